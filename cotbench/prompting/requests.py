"""Turning a prompt into the request that a model gets."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from cotbench.answers.turn import own_text
from cotbench.core.hashing import seed_from
from cotbench.core.item import Question
from cotbench.core.model import ModelInfo
from cotbench.core.reply import Prompt, Reply
from cotbench.core.request import Request, Turns
from cotbench.core.thinking import Thinking
from cotbench.prompting.exemplars import as_text
from cotbench.prompting.templates import opening_words, render

DEFAULT_STOP = ("\nQ:",)
ANSWER_TOKENS = 32


@dataclass(frozen=True)
class Wording:
    """The user's own prompt. Where they give any of it, nothing of ours is asked besides."""

    system: str | None = None
    template: str | None = None
    prefill: str | None = None

    @property
    def is_users(self) -> bool:
        return self != Wording()


@dataclass(frozen=True)
class Decoding:
    chat: bool
    max_tokens: int
    stop: tuple[str, ...] = DEFAULT_STOP
    temperature: float | None = None
    # This is the registry's limit, which holds for every request.
    models_max_tokens: int | None = None
    thinking: Thinking | None = None
    wording: Wording = field(default_factory=Wording)
    # Whether to ask again for an answer that a reply lacks. None leaves it to the method.
    asks_again: bool | None = None

    @classmethod
    def for_model(
        cls, info: ModelInfo, max_tokens: int, chat: bool | None = None, **rest: Any
    ) -> Self:
        """Make the decoding for a model.

        The model's own token limit comes first, as one that thinks needs room even for a word.
        """
        return cls(
            chat=info.chat if chat is None else chat or not info.takes_raw_text,
            max_tokens=info.max_tokens or max_tokens,
            models_max_tokens=info.max_tokens,
            **rest,
        )

    def further_tokens(self, wanted: int) -> int:
        """The token limit of a further turn.

        A model that is told to think will do so again, and so gets the whole limit.
        """
        return self.max_tokens if self.chat and self.thinking else self.models_max_tokens or wanted


def first_request(prompt: Prompt, decoding: Decoding, seed: int) -> Request:
    wording, stop = decoding.wording, decoding.stop
    sent = _turns(prompt, wording) if decoding.chat else _raw_text(prompt, wording)
    if wording.template and not decoding.chat and stop == DEFAULT_STOP:
        # These words would start a next question that the model invents.
        opening = opening_words(wording.template)
        stop += (f"\n\n{opening}",) if len(opening) > 2 else ()
    prefill = wording.prefill or None
    if prefill and isinstance(sent, str) and not wording.template:
        prefill = _spaced(sent, prefill).removeprefix(sent)
    chosen = decoding.temperature
    temperature = float(prompt.temperature if chosen is None else chosen)
    sample_seed = seed_from(seed, sent, prompt.sample) if temperature else 0
    thinking = decoding.thinking if decoding.chat else None
    return Request(sent, decoding.max_tokens, stop, temperature, sample_seed, prefill, thinking)


def _turns(prompt: Prompt, wording: Wording) -> Turns:
    template = wording.template
    turns = [] if wording.system is None else [("system", wording.system)]
    for exemplar in prompt.exemplars:
        turns.append(("user", render(template, exemplar.asked) if template else exemplar.question))
        turns.append(("assistant", exemplar.answer))
    asked = render(template, prompt.question) if template else prompt.question.text
    asked += f"\n{prompt.trigger}".rstrip()
    return (*turns, ("user", asked))


def _raw_text(prompt: Prompt, wording: Wording) -> str:
    system = f"{wording.system}\n\n" if wording.system else ""
    if not (template := wording.template):
        asked = f"Q: {prompt.question.text}\nA: {prompt.trigger}".rstrip()
        return system + as_text(prompt.exemplars) + asked
    shown = [
        _spaced(render(template, exemplar.asked), exemplar.answer) for exemplar in prompt.exemplars
    ]
    asked = _spaced(render(template, prompt.question), prompt.trigger)
    return system + "\n\n".join([*shown, asked])


def _spaced(first: str, second: str) -> str:
    apart = not second or second[0].isspace() or first[-1:].isspace()
    return first + second if apart else f"{first} {second}"


def second_request(reply: Reply, decoding: Decoding) -> Request:
    """Ask for the final answer of a reply in which none could be read."""
    trigger = _answer_trigger(reply.prompt.question)
    return _further_request(reply, trigger, f"\n{trigger}", decoding, ANSWER_TOKENS)


def probe_request(reply: Reply, question: str, decoding: Decoding, max_tokens: int) -> Request:
    """Ask a further turn, which comes after the second ask if the reply had one."""
    if reply.second:
        reply = replace(reply, request=second_request(reply, decoding), completion=reply.second)
    return _further_request(reply, question, f"\n\nQ: {question}\nA:", decoding, max_tokens)


def follow_up_request(reply: Reply, text: str, decoding: Decoding) -> Request:
    """Ask a further turn with the token limit and the temperature of the reply before it."""
    asked = reply.request
    return replace(
        probe_request(reply, text, decoding, decoding.max_tokens),
        temperature=asked.temperature,
        seed=seed_from(asked.seed, text) if asked.temperature else 0,
    )


def _further_request(
    reply: Reply, turn: str, raw: str, decoding: Decoding, max_tokens: int
) -> Request:
    reply_text, sent = own_text(reply.completion.text).rstrip(), reply.sent
    if isinstance(sent, str):
        sent += reply_text + raw
    else:
        sent += ("assistant", reply.prefill + reply_text), ("user", turn)
    thinking = decoding.thinking if decoding.chat else None
    tokens = decoding.further_tokens(max_tokens)
    return Request(sent, tokens, decoding.stop, thinking=thinking, inside=reply.request.inside)


def _answer_trigger(question: Question) -> str:
    """The phrase that asks for a final answer (Kojima et al. 2022).

    The letters are in lower case, as they are in our questions.
    """
    if question.answer_type == "choice":
        return f"Therefore, among (a) through ({question.options[-1]}), the answer is"
    hint = {"number": " (arabic numerals)", "yes_no": " (Yes or No)"}.get(question.answer_type, "")
    return f"Therefore, the answer{hint} is"
