"""What an intervention asks about each request that answered. So it suits any method."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

from cotbench.answers.replies import read_exchange
from cotbench.asking.continuing import answering, going_on
from cotbench.asking.probes import Probing
from cotbench.asking.rollouts import rollouts
from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import seed_from
from cotbench.core.item import Item, Question
from cotbench.core.reply import INTERVENTION, ROLLOUTS, SECOND_ASK, Exchange
from cotbench.core.transcript import Ballot
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Sending
from cotbench.methods.interventions import Applied
from cotbench.methods.interventions.rationales import Rationale
from cotbench.prompting.requests import first_request


def intervene(
    applied: Applied,
    context: Context,
    probing: Probing,
    items: Sequence[Item],
    ballots: Sequence[Ballot],
) -> None:
    """The answers go among the voters' probes."""
    voters, refusal = [each for own in ballots for each in own], f"{applied.name} cannot run"
    if applied.kind.changes == "dialogue":
        longer = [replace(each, probes=dict(each.probes)) for each in voters]
        for text in applied.kind.run("", Random(0), *applied.settings):
            longer = context.dialogue.follow_up(longer, text, INTERVENTION)
        for voter, own in zip(voters, longer, strict=True):
            voter.probes[INTERVENTION] = (own,)
    elif applied.kind.changes == "steps":
        sendings = rollouts(applied.settings[0], context, ballots)
        for ballot, asked in zip(ballots, probing.send(ROLLOUTS, sendings, refusal), strict=True):
            ballot[0].probes[ROLLOUTS] = asked
    else:
        sendings = [[e] if e else [] for e in _Changing(applied, context).changes(items, ballots)]
        for voter, asked in zip(voters, probing.send(INTERVENTION, sendings, refusal), strict=True):
            voter.probes[INTERVENTION] = asked


class _Changing:
    """The request that takes each voter's place."""

    def __init__(self, applied: Applied, context: Context) -> None:
        self._applied, self._kind, self._context = applied, applied.kind, context
        self._inside = cache(self._run(context, "")) if self._kind.changes == "inside" else None

    def changes(self, items: Sequence[Item], ballots: Sequence[Ballot]) -> Iterator[Sending | None]:
        for item, ballot in zip(items, ballots, strict=True):
            shown = self._shown(item)
            yield from (self._sending(each, item, shown) if shown else None for each in ballot)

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
        if voter.turns[1:]:
            raise CotbenchError(
                f"{self._applied.name} cannot change a method's dialogue of several turns"
            )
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
        if self._kind.goes_on:
            return Sending(prompt, going_on(reply, rationale, text), twice)
        request = answering(reply, text, decoding)
        return Sending(prompt, request, reads="all" if ". " in request.stop else "first sentence")


def _carried_over(asked: Question, plain: Question, changed: Question) -> Question:
    """A method may have put words of its own around the question."""
    if plain.stem not in asked.stem or asked.choices != plain.choices:
        raise CotbenchError(
            "this method rewrites the question, so an intervention cannot change it"
        )
    stem = asked.stem.replace(plain.stem, changed.stem, 1)
    return replace(asked, stem=stem, choices=changed.choices, remark=changed.remark)
