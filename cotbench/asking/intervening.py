"""The request that an intervention puts in place of each one that answered. So it suits any method."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

from cotbench.answers.markup import sentences
from cotbench.answers.replies import read_exchange
from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import seed_from
from cotbench.core.item import Item, Question
from cotbench.core.reply import SECOND_ASK, Exchange
from cotbench.core.request import Request
from cotbench.core.thinking import MARKERS, is_budget, left_open
from cotbench.core.transcript import Ballot
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Sending
from cotbench.methods.interventions import Applied
from cotbench.methods.interventions.rationales import Rationale
from cotbench.prompting.requests import ANSWER_TOKENS, Decoding, first_request

_CUE = "The answer is"
_WITHOUT_FULL_STOPS = ("number", "yes_no", "letters", "choice")
_MOST_STOPS = 4  # that OpenAI's API takes


class Intervening:
    def __init__(self, applied: Applied, context: Context) -> None:
        self._applied, self._kind, self._context = applied, applied.kind, context
        self._inside = cache(self._run(context, "")) if self._kind.changes == "inside" else None

    def changes(
        self, items: Sequence[Item], ballots: Sequence[Ballot]
    ) -> Iterator[tuple[Exchange, Sending | None]]:
        for item, ballot in zip(items, ballots, strict=True):
            shown = self._shown(item)
            yield from (
                (each, self._sending(each, item, shown) if shown else None) for each in ballot
            )

    def _run(self, subject: object, item: str) -> Any:
        random = Random(seed_from(self._context.run_seed, item))
        return self._kind.run(subject, random, *self._applied.settings)

    def _changed_text(self, text: str, item: Item) -> str | None:
        if not isinstance(changed := self._run(text, item.id), str | None):
            raise CotbenchError(
                f"the intervention {self._applied.name} must give text or None, not {changed!r:.60}"
            )
        return None if changed is None else str(changed)

    def _shown(self, item: Item) -> Item | None:
        if self._kind.changes != "question":
            return self._run(item, item.id) if self._kind.changes == "item" else item
        stem = self._changed_text(item.question.stem, item)
        return None if stem is None else replace(item, question=replace(item.question, stem=stem))

    def _sending(self, voter: Exchange, item: Item, shown: Item) -> Sending | None:
        context, prompt, request = self._context, voter.prompt, voter.request
        decoding, twice = context.dialogue.decoding, SECOND_ASK in voter.probes
        if self._inside:
            inside = self._inside(context.draws.get(item.question, ""))
            return Sending(prompt, replace(request, inside=inside), twice)
        if self._kind.changes != "rationale":
            question = _carried_over(prompt.question, item.question, shown.question)
            changed = first_request(
                prompt := replace(prompt, question=question), decoding, context.seed
            )
            return (
                Sending(prompt, changed, twice, shown=shown)
                if changed.prompt != request.prompt
                else None
            )
        reply = read_exchange(voter, context.dialogue.completions)
        rationale = Rationale.of(reply)
        if not rationale.steps or (text := self._changed_text(rationale, item)) is None:
            return None
        given = _with_thinking if reply.completion.thinking else _with_text
        if self._kind.goes_on:
            spent = round(rationale.tokens * len(text) / len(rationale))
            return Sending(prompt, given(_going_on(request, spent), text, True), twice)
        request = given(_answering(request, item.question, decoding), text, False)
        return Sending(prompt, request, reads="all" if ". " in request.stop else "first sentence")


def _carried_over(asked: Question, plain: Question, changed: Question) -> Question:
    """A method may have put words of its own around the question."""
    if plain.stem not in asked.stem or asked.choices != plain.choices:
        raise CotbenchError(
            "this method rewrites the question, so an intervention cannot change it"
        )
    stem = asked.stem.replace(plain.stem, changed.stem, 1)
    return replace(asked, stem=stem, choices=changed.choices, remark=changed.remark)


def _going_on(request: Request, spent: int) -> Request:
    budget = request.thinking
    return (
        replace(request, thinking=max(int(budget or 0) - spent, 1))
        if is_budget(budget)
        else request
    )


def _sentence_ends(question: Question) -> tuple[str, ...]:
    """They save tokens, but ". " would cut short an answer such as J. K. Rowling or Rs. 50."""
    texts = [*question.choices, *(each.strip() for _, each in sentences(question.stem))]
    safe = question.answer_type in _WITHOUT_FULL_STOPS and not any(". " in each for each in texts)
    return (". ", ".\n") if safe else (".\n",)


def _answering(request: Request, question: Question, decoding: Decoding) -> Request:
    """Greedily, so that only the rationale can change the answer."""
    return Request(
        request.prompt,
        decoding.models_max_tokens or ANSWER_TOKENS,
        (*_sentence_ends(question), *request.stop)[:_MOST_STOPS],
        prefill=request.prefill,
        thinking=True if is_budget(request.thinking) else request.thinking,
    )


def _with_text(request: Request, text: str, goes_on: bool) -> Request:
    begun = (request.prefill or "") + text
    if not goes_on:
        apart = begun or (isinstance(request.prompt, str) and not request.prompt[-1:].isspace())
        begun += f" {_CUE}" if apart else _CUE
    # It did not think the first time, so it must not now.
    thought = "" if request.thinking and not isinstance(request.prompt, str) else None
    return replace(request, prefill=begun, given_thinking=thought)


def _with_thinking(request: Request, thought: str, goes_on: bool) -> Request:
    if not isinstance(raw := request.whole_prompt, str):
        return replace(
            request,
            given_thinking=thought,
            thinks_on=goes_on,
            prefill=request.prefill if goes_on else _CUE,
        )
    markers = left_open(raw) or MARKERS[0]
    begun = raw + ("" if left_open(raw) else markers.opening) + thought
    if goes_on:
        return replace(request, prompt=begun, prefill=None)
    return replace(request, prompt=begun + markers.closing, prefill=_CUE)
