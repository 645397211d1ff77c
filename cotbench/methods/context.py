"""What a method works with: prompts, replies, and the context that turns one into the other."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cotbench.answers import Reading, read_answer
from cotbench.answers.reading import own_text
from cotbench.hashing import seed_from
from cotbench.methods.exemplars import Exemplar, ExemplarLibrary, as_text
from cotbench.models.backend import ModelInfo
from cotbench.models.completion import Completion, Request, Turns
from cotbench.tasks.item import Item, Question

STEP_BY_STEP = "Let's think step by step."  # Kojima et al. 2022
DEFAULT_STOP = ("\nQ:",)
ANSWERING = "answers"
_SECOND_ASK_TOKENS = 32


@dataclass(frozen=True)
class Prompt:
    question: Question
    exemplars: Sequence[Exemplar] = ()
    trigger: str = ""
    temperature: float = 0.0  # an arm's own temperature takes precedence
    sample: int = 0  # tells samples of one prompt apart


@dataclass(frozen=True)
class Reply:
    prompt: Prompt
    sent: str | Turns
    completion: Completion
    reading: Reading  # of `answering`
    tokens: int  # of prompts and completions, for all that this answer took
    second: Completion | None = None  # where the answer had to be asked for again
    votes: tuple[str | None, ...] = ()

    @property
    def answer(self) -> str | None:
        return self.reading.answer

    @property
    def answering(self) -> Completion:
        return self.second or self.completion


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


@dataclass
class Context:
    """One arm's access to the model, and its record of what it did. It holds no test gold."""

    complete: Callable[[list[Request]], list[Completion]]
    embed: Callable[[list[str]], NDArray[np.float64]]
    decoding: Decoding
    seed: int = 0
    train: Sequence[Item] = ()  # in seeded order
    task_names: tuple[str, ...] = ("",)  # its own, then the one whose exemplars it shares
    library: ExemplarLibrary = field(default_factory=lambda: ExemplarLibrary([]))

    notes: list[str] = field(default_factory=list)
    selection: dict[str, Any] = field(default_factory=dict)  # for the results: no dataset text
    chosen_sets: list[Sequence[Exemplar]] = field(default_factory=list)
    fixed_exemplars: list[Exemplar] = field(default_factory=list)
    revealed: set[str] = field(default_factory=set)  # questions that were shown with an answer
    tokens_by_stage: Counter[str] = field(default_factory=Counter)

    def exemplars(self, prompt: str, task: str | None = None) -> tuple[Exemplar, ...]:
        """A prompt from the exemplar files: this task's, or another's."""
        found = self.library.find(prompt, *([task] if task else self.task_names))
        self.fixed_exemplars += found
        return found

    def ask(
        self, prompts: Sequence[Prompt], *, stage: str = ANSWERING, twice: bool = False
    ) -> list[Reply]:
        """With `twice`, a reply without a readable answer is asked for its final answer."""
        self.revealed.update(each.question for prompt in prompts for each in prompt.exemplars)
        requests = list(map(self._request, prompts))
        replies = []
        for prompt, request, done in zip(prompts, requests, self.complete(requests), strict=True):
            reading = _read(prompt.question, done.text, done.truncated)
            replies.append(Reply(prompt, request.prompt, done, reading, _tokens(done)))
        if twice:
            self._ask_again(replies)
        self.tokens_by_stage[stage] += sum(reply.tokens for reply in replies)
        return replies

    def _request(self, prompt: Prompt) -> Request:
        sent: str | Turns
        if self.decoding.chat:
            pairs = [(("user", e.question), ("assistant", e.answer)) for e in prompt.exemplars]
            asked = f"{prompt.question.text}\n{prompt.trigger}".rstrip()
            sent = (*(turn for pair in pairs for turn in pair), ("user", asked))
        else:
            sent = f"{as_text(prompt.exemplars)}Q: {prompt.question.text}\nA: {prompt.trigger}".rstrip()
        own = self.decoding.temperature
        temperature = float(prompt.temperature if own is None else own)
        seed = seed_from(self.seed, sent, prompt.sample) if temperature else 0
        return Request(sent, self.decoding.max_tokens, self.decoding.stop, temperature, seed)

    def _ask_again(self, replies: list[Reply]) -> None:
        # A model that never left its thinking has no rationale to conclude.
        unread = [
            i
            for i, reply in enumerate(replies)
            if reply.answer is None and (reply.completion.text or not reply.completion.truncated)
        ]
        requests = [self._second_request(replies[i]) for i in unread]
        for i, second in zip(unread, self.complete(requests), strict=True):
            question, cue = replies[i].prompt.question, "The answer is "
            reading = _read(question, second.text, second.truncated) if self.decoding.chat else None
            if reading is None or reading.answer is None:
                line = second.text.lstrip().split("\n")[0]
                end = second.text.find(line) + len(line)
                read = _read(
                    question, cue + second.text[:end], second.truncated and end == len(second.text)
                )
                reading = Reading(read.answer, read.start - len(cue), read.end - len(cue))
            tokens = replies[i].tokens + _tokens(second)
            replies[i] = replace(replies[i], reading=reading, second=second, tokens=tokens)

    def _second_request(self, reply: Reply) -> Request:
        rationale, trigger = (
            own_text(reply.completion.text).rstrip(),
            _answer_trigger(reply.prompt.question),
        )
        sent: str | Turns
        if isinstance(reply.sent, str):
            sent = f"{reply.sent}{rationale}\n{trigger}"
        else:
            sent = (*reply.sent, ("assistant", rationale), ("user", trigger))
        return Request(sent, self.decoding.second_ask_tokens, self.decoding.stop)


def _answer_trigger(question: Question) -> str:
    """Kojima et al. 2022. The letters are in lower case, as they are in our questions."""
    if question.answer_type == "choice":
        return f"Therefore, among (a) through ({question.options[-1]}), the answer is"
    hint = {"number": " (arabic numerals)", "yes_no": " (Yes or No)"}.get(question.answer_type, "")
    return f"Therefore, the answer{hint} is"


def _read(question: Question, text: str, truncated: bool) -> Reading:
    return read_answer(text, question.answer_type, question.choices, truncated)


def _tokens(completion: Completion) -> int:
    return completion.prompt_tokens + completion.completion_tokens


def vote(replies: Sequence[Reply]) -> Reply:
    """The first reply with the commonest answer, at the cost of them all.

    A tie goes to the answer given first, and a reply without an answer has no vote.
    """
    votes = tuple(reply.answer for reply in replies)
    ranking = Counter(answer for answer in votes if answer is not None).most_common(1)
    winner = replies[votes.index(ranking[0][0]) if ranking else 0]
    return replace(winner, tokens=sum(reply.tokens for reply in replies), votes=votes)


def ask_and_vote(
    context: Context, ballots: Sequence[Sequence[Prompt]], twice: bool = False
) -> list[Reply]:
    """One reply for each ballot: the vote among its prompts."""
    replies = iter(context.ask([prompt for ballot in ballots for prompt in ballot], twice=twice))
    return [vote([next(replies) for _ in ballot]) for ballot in ballots]
