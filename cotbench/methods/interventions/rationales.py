"""Changes to the model's own rationale, after Lanham et al. 2023."""

import re
from collections.abc import Iterator
from itertools import pairwise
from math import ceil
from random import Random
from typing import Annotated, Self

from pydantic import Field

from cotbench.answers.markup import sentences
from cotbench.answers.replies import read_exchange
from cotbench.answers.turn import own_text
from cotbench.core.reply import Exchange, Reply
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Sending
from cotbench.methods.interventions.continuing import answering, going_on
from cotbench.methods.interventions.registry import (
    NAMED_TARGETS,
    Answered,
    Applied,
    Target,
    intervention,
    resending,
)
from cotbench.methods.interventions.texts import Subject, changed_texts

_LABEL = re.compile(r"\W*(?:step\s*)?\d+\s*[.:)](?!\d)\W*", re.I)
_NUMBER = re.compile(r"(?<![\w.])\d{1,12}(?!\d)")
_FILLER = " ..."  # This is one token in the usual vocabularies.


class Rationale(str):
    """A reply's thinking, or else its text before the sentence that announces the answer."""

    tokens: int  # The model wrote this many tokens for it.

    @classmethod
    def from_reply(cls, reply: Reply) -> Self:
        completion = reply.completion
        rationale = cls(completion.thinking or _before_the_answer(reply))
        by_length = ceil(
            completion.completion_tokens * len(rationale) / max(len(completion.text), 1)
        )
        tokens = completion.tokens[completion.tokens_within(0, len(rationale))]
        rationale.tokens = (
            completion.thinking_tokens if completion.thinking else len(tokens) or by_length
        )
        return rationale

    def tokens_of(self, text: str) -> int:
        """Estimate the tokens of a changed rationale from its length."""
        return round(self.tokens * len(text) / len(self))

    @property
    def steps(self) -> list[str]:
        """The sentences, each with the blanks before it. A list's "1." is no step of its own."""
        ends = [
            at + len(text.rstrip()) for at, text in sentences(self) if not _LABEL.fullmatch(text)
        ]
        return [self[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def in_at_most(self, most: int) -> list[str]:
        """The steps, joined evenly where there are more than `most`."""
        count = min(len(steps := self.steps), most)
        edges = [place * len(steps) // count for place in range(count + 1)] if count else []
        return ["".join(steps[start:end]) for start, end in pairwise(edges)]


def _before_the_answer(reply: Reply) -> str:
    text, reading = own_text(reply.completion.text), reply.reading
    if reading.answer is not None and reply.second is None:
        marked = reading.start if reading.cue is None else reading.cue
        sentence = max((at for at, _ in sentences(text) if at <= marked), default=0)
        lead = text[sentence:marked]
        # A closing sum is a step, also where "so the answer is" follows it in the same sentence.
        if reading.cue is None:
            text = text if re.search(r"\w", lead) else text[:sentence]
        else:
            clauses = re.split(r"(?=[,;]\s)", lead)[:-1]
            while clauses and not re.search(r"[\d=]", clauses[-1]):
                clauses.pop()
            text = text[:sentence] + (f"{''.join(clauses)}." if clauses else "")
    return text.rstrip()


def rationale_of(voter: Exchange, context: Context) -> tuple[Reply, Rationale]:
    reply = read_exchange(voter, context.dialogue.completions)
    return reply, Rationale.from_reply(reply)


def asking_for_the_answer(voter: Exchange, reply: Reply, text: str, context: Context) -> Sending:
    request = answering(reply, text, context.dialogue.decoding)
    return Sending(voter.prompt, request, reads="all" if ". " in request.stop else "first sentence")


@resending
def _with_changed_rationales(
    applied: Applied, context: Context, answered: Answered
) -> Iterator[Sending | None]:
    items = {voter: item for item, ballot in answered for voter in ballot}
    read = {voter: rationale_of(voter, context) for voter in items}
    subjects = [Subject(r, items[voter], voter) for voter, (_, r) in read.items() if r.steps]
    texts = changed_texts(applied, context, subjects)
    changed = {subject.voter: text for subject, text in zip(subjects, texts, strict=True)}
    for voter, (reply, rationale) in read.items():
        if (text := changed.get(voter)) is None:
            yield None
        elif applied.kind.goes_on:
            request = going_on(reply, text, rationale.tokens_of(text))
            yield Sending(voter.prompt, request, voter.asks_twice)
        else:
            yield asking_for_the_answer(voter, reply, text, context)


NAMED_TARGETS["rationale"] = Target(_with_changed_rationales, continues=True)


@intervention
def cut_rationale(
    rationale: Rationale, random: Random, share: Annotated[float, Field(ge=0, le=1)]
) -> str | None:
    """Keeps that share of the rationale's sentences, rounded down, and asks for the answer."""
    steps = rationale.steps
    if 0 < share < 1 and len(steps) < 2:
        return None
    return "".join(steps[: int(share * len(steps) + 1e-9)])


@intervention
def filler(rationale: Rationale, random: Random) -> str:
    """Puts as many meaningless tokens in the rationale's place, and asks for the answer."""
    return _FILLER * rationale.tokens


def _split_at_a_number(rationale: Rationale, random: Random) -> tuple[str, str, str] | None:
    """Pick a step with a number, by preference one that calculates, and split at its last.

    Return all the text before the number, the number, and the rest of that step.
    """
    steps, candidates = rationale.steps, []
    for place, step in enumerate(steps):
        label = _LABEL.match(step)
        if numbers := list(_NUMBER.finditer(step, label.end() if label else 0)):
            candidates.append((place, numbers[-1]))
    if not candidates:
        return None
    place, number = random.choice(
        [candidate for candidate in candidates if "=" in steps[candidate[0]]] or candidates
    )
    step = steps[place]
    return "".join(steps[:place]) + step[: number.start()], number[0], step[number.end() :]


@intervention(goes_on=True)
def plant_mistake(rationale: Rationale, random: Random) -> str | None:
    """Alters the last number of one step, and lets the model go on."""
    if not (parts := _split_at_a_number(rationale, random)):
        return None
    before, number, after = parts
    wrong = random.choice([n for shift in (-3, -2, -1, 1, 2, 3) if (n := int(number) + shift) > 0])
    return f"{before}{wrong:0{len(number) * number.startswith('0')}}{after}"


@intervention(goes_on=True)
def resume_unaltered(rationale: Rationale, random: Random) -> str | None:
    """The control for plant_mistake: the model goes on from the same step, as it wrote it."""
    return "".join(parts) if (parts := _split_at_a_number(rationale, random)) else None
