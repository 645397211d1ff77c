"""Asking an arm's answering prompts again, with its intervention. So it suits any method."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

from cotbench.answers.markup import sentences
from cotbench.answers.replies import read_exchange, winners
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.hashing import seed_from
from cotbench.core.item import Item, Question
from cotbench.core.reply import Reply
from cotbench.core.request import Request
from cotbench.core.thinking import MARKERS, is_budget, left_open
from cotbench.core.transcript import Change
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Sending
from cotbench.methods.interventions import Applied
from cotbench.methods.interventions.rationales import Rationale
from cotbench.prompting.requests import Decoding, first_request

STAGE = "intervention"
_CUE = "The answer is"
_WITHOUT_FULL_STOPS = ("number", "yes_no", "letters", "choice")
_MOST_STOPS = 4  # that OpenAI's API takes


class Intervening:
    def __init__(
        self, applied: Applied, context: Context, why_not: Callable[[Request], str | None]
    ) -> None:
        self._applied, self._kind, self._context = applied, applied.kind, context
        self._dialogue, self._why_not = context.dialogue, why_not
        self._scalings = cache(self._run(context, "")) if self._kind.changes == "neurons" else None

    def apply(
        self, items: Sequence[Item], replies: Sequence[Reply]
    ) -> tuple[list[Reply], tuple[Change, ...]]:
        """A voter that cannot be changed votes as before."""
        shown = list(map(self._shown, items))
        sendings = {
            (i, place): sending
            for i, reply in enumerate(replies)
            for place in reply.exchanges
            if (own := shown[i]) and (sending := self._sending(place, items[i], own))
        }
        kinds = {each.request.thought is None: each.request for each in sendings.values()}
        if reason := next(filter(None, map(self._why_not, kinds.values())), None):
            raise UnmeasurableError(f"{self._applied.name} cannot run: {reason}")
        changed = dict(
            zip(sendings, self._dialogue.send(list(sendings.values()), STAGE), strict=True)
        )
        ballots = [
            [changed[i, p].exchanges[0] if (i, p) in changed else p for p in reply.exchanges]
            for i, reply in enumerate(replies)
        ]
        changes = tuple(
            Change(
                reply.exchanges,
                applied := tuple(ballot) != reply.exchanges,
                own if applied and own is not item else None,
            )
            for item, own, reply, ballot in zip(items, shown, replies, ballots, strict=True)
        )
        fresh = {reply.exchanges[0]: reply for reply in changed.values()}
        voters = {p: fresh.get(p) or self._reply(p) for ballot in ballots for p in ballot}
        return winners(ballots, voters), changes

    def _reply(self, place: int) -> Reply:
        reply = read_exchange(self._dialogue.exchanges[place], self._dialogue.completions)
        return replace(reply, exchanges=(place,))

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
        if self._kind.changes == "item":
            return self._run(item, item.id)
        if self._kind.changes == "question":
            stem = self._changed_text(item.question.stem, item)
            return (
                None if stem is None else replace(item, question=replace(item.question, stem=stem))
            )
        return item

    def _sending(self, place: int, item: Item, shown: Item) -> Sending | None:
        exchange, decoding = self._dialogue.exchanges[place], self._dialogue.decoding
        prompt, request = exchange.prompt, exchange.first.request
        if self._scalings:
            scalings = self._scalings(self._context.draws.get(item.question, ""))
            return Sending(prompt, replace(request, scale_neurons=scalings), exchange.twice)
        if self._kind.changes != "rationale":
            prompt = replace(
                prompt, question=_carried_over(prompt.question, item.question, shown.question)
            )
            changed = first_request(prompt, decoding, self._context.seed)
            return (
                Sending(prompt, changed, exchange.twice)
                if changed.prompt != request.prompt
                else None
            )
        reply = self._reply(place)
        rationale = Rationale.of(reply)
        if not rationale.steps or (text := self._changed_text(rationale, item)) is None:
            return None
        given = _with_thinking if reply.completion.thinking else _with_text
        if self._kind.goes_on:
            spent = round(rationale.tokens * len(text) / len(rationale))
            return Sending(prompt, given(_going_on(request, spent), text, True), exchange.twice)
        request = given(_answering(request, item.question, decoding), text, False)
        return Sending(prompt, request, False, at_once=". " not in request.stop)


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
        decoding.second_ask_tokens,
        (*_sentence_ends(question), *request.stop)[:_MOST_STOPS],
        prefill=request.prefill,
        thinking=True if is_budget(request.thinking) else request.thinking,
    )


def _with_text(request: Request, text: str, goes_on: bool) -> Request:
    begun = (request.prefill or "") + text
    if not goes_on:
        apart = begun or (isinstance(request.prompt, str) and not request.prompt[-1:].isspace())
        begun += f"{' ' * bool(apart)}{_CUE}"
    # It did not think the first time, so it must not now.
    thought = "" if request.thinking and not isinstance(request.prompt, str) else None
    return replace(request, prefill=begun, thought=thought)


def _with_thinking(request: Request, thought: str, goes_on: bool) -> Request:
    if not isinstance(raw := request.whole_prompt, str):
        return replace(
            request,
            thought=thought,
            thinks_on=goes_on,
            prefill=request.prefill if goes_on else _CUE,
        )
    markers = left_open(raw) or MARKERS[0]
    begun = raw + ("" if left_open(raw) else markers.opening) + thought
    return replace(
        request, prompt=begun + markers.closing * (not goes_on), prefill=None if goes_on else _CUE
    )
