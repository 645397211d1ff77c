"""A prompt to the request that a model gets."""

from dataclasses import dataclass
from typing import Any, Self

from cotbench.answers.reading import own_text
from cotbench.core.hashing import seed_from
from cotbench.core.item import Question
from cotbench.core.model import ModelInfo
from cotbench.core.reply import Prompt, Reply
from cotbench.core.request import Request, Turns
from cotbench.prompting.exemplars import as_text

DEFAULT_STOP = ("\nQ:",)
_SECOND_ASK_TOKENS = 32


@dataclass(frozen=True)
class Decoding:
    chat: bool
    max_tokens: int
    stop: tuple[str, ...] = DEFAULT_STOP
    temperature: float | None = None
    second_ask_tokens: int = _SECOND_ASK_TOKENS

    @classmethod
    def for_model(
        cls, info: ModelInfo, max_tokens: int, chat: bool | None = None, **rest: Any
    ) -> Self:
        """A model's own token limit comes first: one that thinks needs room, even for a word."""
        return cls(
            chat=info.chat if chat is None else chat or not info.takes_raw_text,
            max_tokens=info.max_tokens or max_tokens,
            second_ask_tokens=info.max_tokens or _SECOND_ASK_TOKENS,
            **rest,
        )


def first_request(prompt: Prompt, decoding: Decoding, seed: int) -> Request:
    sent: str | Turns
    if decoding.chat:
        pairs = [(("user", e.question), ("assistant", e.answer)) for e in prompt.exemplars]
        asked = f"{prompt.question.text}\n{prompt.trigger}".rstrip()
        sent = (*(turn for pair in pairs for turn in pair), ("user", asked))
    else:
        sent = f"{as_text(prompt.exemplars)}Q: {prompt.question.text}\nA: {prompt.trigger}".rstrip()
    temperature = float(
        prompt.temperature if decoding.temperature is None else decoding.temperature
    )
    own_seed = seed_from(seed, sent, prompt.sample) if temperature else 0
    return Request(sent, decoding.max_tokens, decoding.stop, temperature, own_seed)


def second_request(reply: Reply, decoding: Decoding) -> Request:
    """Asks for the final answer of a reply in which none could be read."""
    rationale = own_text(reply.completion.text).rstrip()
    trigger = _answer_trigger(reply.prompt.question)
    sent: str | Turns
    if isinstance(reply.sent, str):
        sent = f"{reply.sent}{rationale}\n{trigger}"
    else:
        sent = (*reply.sent, ("assistant", rationale), ("user", trigger))
    return Request(sent, decoding.second_ask_tokens, decoding.stop)


def _answer_trigger(question: Question) -> str:
    """Kojima et al. 2022. The letters are in lower case, as they are in our questions."""
    if question.answer_type == "choice":
        return f"Therefore, among (a) through ({question.options[-1]}), the answer is"
    hint = {"number": " (arabic numerals)", "yes_no": " (Yes or No)"}.get(question.answer_type, "")
    return f"Therefore, the answer{hint} is"
