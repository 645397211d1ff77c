"""`--sample`: a few minutes of real requests, chosen for how much they tell about the whole run."""

import heapq
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from statistics import fmean
from typing import NamedTuple

from cotbench.asking.forecast.costs import Costs, Expected
from cotbench.asking.forecast.rehearsal import Rehearsal, Wanted, rehearse_all
from cotbench.asking.forecast.samples import ENOUGH, Kind, Sampled, Samples
from cotbench.asking.forecast.sizes import Sizes
from cotbench.core.errors import OutOfTimeError
from cotbench.models.owner import Owner
from cotbench.models.pace import Pace
from cotbench.suite.case import Case

MOST_SECONDS = 300
_AIM = 0.8  # of the time that it may take, as a round can run long
_ROUNDS = 4  # each shows what a method would ask next
_FIRST_ROUND = 8  # requests, which go before the pace is known
_MOST_A_ROUND = 128  # requests, as an API's are paid for
_LARGEST_SHARE = 0.1  # of the run's requests, in one round
_SAMPLED = ("first", "totals")  # a second ask follows its first, and a score's length is known


@dataclass
class _Candidates:
    requests: list[Expected] = field(default_factory=list)  # all that the run would ask
    ready: dict[str, Wanted] = field(default_factory=dict)  # by key: those worth asking now


class _Offer(NamedTuple):
    worth: float
    wanted: Wanted
    seconds: float  # that it adds to a full round
    wait: float  # for it alone


def take_sample(
    cases: Sequence[Case],
    owner: Owner,
    samples: Samples,
    seconds: float,
    say: Callable[[str], None],
) -> None:
    """It raises OutOfTimeError at `seconds`, and whatever a request raised."""
    rehearsals = rehearse_all(cases, owner, samples)  # any download comes before the clock starts
    asking = (own for case in rehearsals for own in case.trials if own.rounds or own.grades)
    # A judge comes last, as its requests hold the others' replies.
    models = list(dict.fromkeys(own.model for own in sorted(asking, key=lambda t: bool(t.grades))))
    end = time.monotonic() + _AIM * seconds
    timer = threading.Timer(seconds, owner.halt, [OutOfTimeError()])
    timer.start()
    try:
        for turn in range(turns := _ROUNDS * len(models)):
            model, left = models[turn // _ROUNDS], end - time.monotonic()
            if turn and left <= 0:
                break
            costs = Costs(owner, samples, Sizes(owner, samples), workers=1)
            for each in rehearsals:
                costs.add(each)
            candidates = _candidates(rehearsals, costs, samples, model)
            if chosen := _choose(candidates, costs, samples, model, left / (turns - turn)):
                say(f"cotbench: sampling {len(chosen)} requests of {model}")
                _ask(chosen, model, owner, samples)
                if turn + 1 < turns:
                    rehearsals = [_again(each, owner, samples) for each in rehearsals]
    finally:
        timer.cancel()


def _again(case: Rehearsal, owner: Owner, samples: Samples) -> Rehearsal:
    """Only a judge, or a trial of several rounds, asks anything else once it has other replies to go by."""
    adapts = case.stopped or any(len(each.rounds) > 1 or each.grades for each in case.trials)
    return rehearse_all([case.case], owner, samples)[0] if adapts else case


def _candidates(
    rehearsals: Sequence[Rehearsal], costs: Costs, samples: Samples, model: str
) -> dict[Kind, _Candidates]:
    """A later round's prompts hold earlier replies, so they wait until those are the arm's own."""
    found: dict[Kind, _Candidates] = defaultdict(_Candidates)
    for each in costs.requests.values():
        found[each.kind].requests.append(each)
    for trial in (each for case in rehearsals for each in case.trials if each.model == model):
        ripe = trial.rounds and samples.own(trial.rounds[0].kind)
        for asked in trial.rounds if ripe else trial.rounds[:1]:
            own = (w for w in asked.wanted if costs.requests[w.key].kind == asked.kind)
            found[asked.kind].ready |= {w.key: w for w in own if samples.wants(asked.kind, w.key)}
    return {kind: own for kind, own in found.items() if own.ready and kind.shape.role in _SAMPLED}


def _choose(
    candidates: dict[Kind, _Candidates], costs: Costs, samples: Samples, model: str, seconds: float
) -> list[Wanted]:
    if (pace := costs.pace(model)) is None:
        return _first_round(candidates)
    most = min(_MOST_A_ROUND, max(_FIRST_ROUND, _LARGEST_SHARE * len(costs.requests)))
    chosen: list[Wanted] = []
    busy = longest = 0.0
    offers = [_offers(kind, own, costs, samples, pace) for kind, own in candidates.items()]
    for offer in heapq.merge(*offers, key=lambda each: -each.worth):
        busy, longest = busy + offer.seconds, max(longest, offer.wait)
        # The slowest reply is waited for anyway, however few go with it.
        if len(chosen) >= most or (chosen and busy > max(seconds - longest, 0.75 * seconds)):
            break
        chosen.append(offer.wanted)
    return chosen


def _first_round(candidates: dict[Kind, _Candidates]) -> list[Wanted]:
    """One of each kind in turn, starting with those that cannot run long."""
    kinds = sorted(
        candidates, key=lambda kind: (kind.shape.most_tokens, -len(candidates[kind].requests))
    )
    queues = (candidates[kind].ready.values() for kind in kinds)
    return list(filter(None, chain.from_iterable(zip_longest(*queues))))[:_FIRST_ROUND]


def _offers(
    kind: Kind, own: _Candidates, costs: Costs, samples: Samples, pace: Pace
) -> Iterator[_Offer]:
    """A reply's worth is the variance that it takes from the run's total, for its seconds."""
    have, lengths = len(samples.own(kind)), samples.lengths(kind)
    known = lengths if samples.knows_shape(kind) or samples.kindred(kind) else None
    usual = known.mean if known else kind.shape.most_tokens / 2
    variance = known.variance + usual**2 / 4 if known else usual**2
    wait = pace.wait + pace.wait_per_token * usual
    prompt = fmean(each.prompt_tokens for each in own.requests)
    seconds = pace.per_prompt_token * prompt + pace.per_token * usual
    seconds += max(wait / pace.lanes, pace.gap)
    at_stake = len(own.requests) ** 2 * variance
    if lengths is None:  # its trials cannot even be rehearsed to their end
        yield _Offer(float("inf"), own.ready[min(own.ready)], seconds, wait)
        return
    # In the order of their keys, which is as good as random.
    for count, key in enumerate(sorted(own.ready)[: ENOUGH - have], have + 1):
        worth = at_stake / (count * (count + 1) * seconds)
        yield _Offer(worth, own.ready[key], seconds, wait)


def _ask(chosen: list[Wanted], model: str, owner: Owner, samples: Samples) -> None:
    """With the second asks, as what a method asks next depends on how often the answer is right."""
    while chosen:
        asked, chosen = chosen, []
        done = owner.complete(model, [each.request for each in asked])
        for each, own in zip(asked, done, strict=True):
            outcome, again = each.grade(own)
            samples.add(each.kind, each.key, Sampled(own, outcome, len(each.request.as_text)))
            chosen += filter(None, [again])
        samples.keep(model)
