"""`--sample`: a few minutes of real requests, chosen to tell most about the whole run."""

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
from cotbench.asking.forecast.samples import ENOUGH, LOOKING, Kind, Sampled, Samples
from cotbench.asking.forecast.sizes import Sizes
from cotbench.core.errors import OutOfTimeError
from cotbench.models.owner import Owner
from cotbench.models.pace import Pace
from cotbench.suite.case import Case

MOST_SECONDS = 300
_AIM = 0.8  # The sample aims at this share of the time allowed, as a round can run long.
_ROUNDS = 4  # Each round shows what a method would ask next.
_FIRST_ROUND = 8  # This many requests go before the pace is known.
_MOST_A_ROUND = 128  # A round is capped at this many requests, as an API's are paid for.
_LARGEST_SHARE = 0.1  # One round takes at most this share of the run's requests.
# Only these roles are chosen: a second ask follows its first, and a score's length is known.
_SAMPLED = ("first", *LOOKING)


@dataclass
class _Candidates:
    requests: list[Expected] = field(default_factory=list)  # These are all that the run would ask.
    ready: dict[str, Wanted] = field(default_factory=dict)  # These are worth asking now, by key.


class _Offer(NamedTuple):
    worth: float
    wanted: Wanted
    seconds: float  # This is the time that it adds to a full round.
    wait: float  # This is the time that it takes when asked alone.


def take_sample(
    cases: Sequence[Case],
    owner: Owner,
    samples: Samples,
    seconds: float,
    say: Callable[[str], None],
) -> None:
    """Ask the models for a sample of the run's requests, and add the replies to `samples`.

    It raises OutOfTimeError after `seconds`, and whatever a request raised.
    """
    rehearsals = rehearse_all(cases, owner, samples)  # Any download comes before the clock starts.
    asking = (
        trial
        for rehearsal in rehearsals
        for trial in rehearsal.trials
        if trial.rounds or trial.graded or trial.stopped
    )
    # A judge comes last, as its requests hold the others' replies.
    models = list(
        dict.fromkeys(trial.model for trial in sorted(asking, key=lambda t: bool(t.graded)))
    )
    end = time.monotonic() + _AIM * seconds
    timer = threading.Timer(seconds, owner.halt, [OutOfTimeError()])
    timer.start()
    try:
        for turn in range(turns := _ROUNDS * len(models)):
            model, seconds_left = models[turn // _ROUNDS], end - time.monotonic()
            if turn and seconds_left <= 0:
                break
            costs = Costs(owner, samples, Sizes(owner, samples), workers=1)
            for rehearsal in rehearsals:
                costs.add(rehearsal)
            candidates = _candidates(rehearsals, costs, samples, model)
            if chosen := _choose(candidates, costs, samples, model, seconds_left / (turns - turn)):
                say(f"cotbench: sampling {len(chosen)} requests of {model}")
                _ask(chosen, model, owner, samples)
                if turn + 1 < turns:
                    rehearsals = [
                        _rehearse_again(rehearsal, owner, samples) for rehearsal in rehearsals
                    ]
    finally:
        timer.cancel()


def _rehearse_again(rehearsal: Rehearsal, owner: Owner, samples: Samples) -> Rehearsal:
    """Rehearse a case again if new sampled replies could change what it asks.

    That is so only if it stopped, or has a judge or a trial of several rounds.
    """
    adapts = rehearsal.stopped or any(
        len(trial.rounds) > 1 or trial.graded for trial in rehearsal.trials
    )
    return rehearse_all([rehearsal.case], owner, samples)[0] if adapts else rehearsal


def _candidates(
    rehearsals: Sequence[Rehearsal], costs: Costs, samples: Samples, model: str
) -> dict[Kind, _Candidates]:
    """The model's requests that could be sampled now, by kind.

    A later round's prompts hold earlier replies, so they wait until those are the arm's own.
    """
    by_kind: dict[Kind, _Candidates] = defaultdict(_Candidates)
    for expected in costs.requests.values():
        by_kind[expected.kind].requests.append(expected)
    trials = chain.from_iterable(rehearsal.trials for rehearsal in rehearsals)
    for trial in (trial for trial in trials if trial.model == model):
        has_replies = trial.rounds and samples.of_kind(trial.rounds[0].kind)
        for round_ in trial.rounds if has_replies else trial.rounds[:1]:
            of_kind = (w for w in round_.wanted if costs.requests[w.key].kind == round_.kind)
            by_kind[round_.kind].ready |= {
                w.key: w for w in of_kind if samples.wants(round_.kind, w.key)
            }
    return {
        kind: group
        for kind, group in by_kind.items()
        if group.ready and kind.shape.role in _SAMPLED
    }


def _choose(
    candidates: dict[Kind, _Candidates], costs: Costs, samples: Samples, model: str, seconds: float
) -> list[Wanted]:
    if (pace := costs.pace(model)) is None:
        return _first_round(candidates)
    most = min(_MOST_A_ROUND, max(_FIRST_ROUND, _LARGEST_SHARE * len(costs.requests)))
    chosen: list[Wanted] = []
    busy = longest = 0.0
    offers = [_offers(kind, group, costs, samples, pace) for kind, group in candidates.items()]
    for offer in heapq.merge(*offers, key=lambda offer: -offer.worth):
        busy, longest = busy + offer.seconds, max(longest, offer.wait)
        # The slowest reply is waited for anyway, however few go with it.
        if len(chosen) >= most or (chosen and busy > max(seconds - longest, 0.75 * seconds)):
            break
        chosen.append(offer.wanted)
    return chosen


def _first_round(candidates: dict[Kind, _Candidates]) -> list[Wanted]:
    """Choose one request of each kind in turn, starting with those that cannot run long."""
    kinds = sorted(
        candidates, key=lambda kind: (kind.shape.most_tokens, -len(candidates[kind].requests))
    )
    queues = (candidates[kind].ready.values() for kind in kinds)
    return list(filter(None, chain.from_iterable(zip_longest(*queues))))[:_FIRST_ROUND]


def _offers(
    kind: Kind, candidates: _Candidates, costs: Costs, samples: Samples, pace: Pace
) -> Iterator[_Offer]:
    """Yield the requests of one kind, the most worthwhile first.

    A reply's worth is the variance that it takes from the run's total, per second.
    """
    sampled, lengths = len(samples.of_kind(kind)), samples.lengths(kind)
    known = lengths if samples.knows_shape(kind) or samples.kindred(kind) else None
    usual = known.mean if known else kind.shape.guess
    variance = known.variance + usual**2 / 4 if known else usual**2
    wait = pace.wait + pace.wait_per_token * usual
    prompt = fmean(expected.prompt_tokens for expected in candidates.requests)
    seconds = pace.per_prompt_token * prompt + pace.per_token * usual
    seconds += max(wait / pace.lanes, pace.gap)
    at_stake = len(candidates.requests) ** 2 * variance
    if lengths is None:  # Without a reply, its trials cannot even be rehearsed to their end.
        yield _Offer(float("inf"), candidates.ready[min(candidates.ready)], seconds, wait)
        return
    # They are offered in the order of their keys, which is as good as random.
    for count, key in enumerate(sorted(candidates.ready)[: ENOUGH - sampled], sampled + 1):
        worth = at_stake / (count * (count + 1) * seconds)
        yield _Offer(worth, candidates.ready[key], seconds, wait)


def _ask(chosen: list[Wanted], model: str, owner: Owner, samples: Samples) -> None:
    """Send the chosen requests and any second asks, and add the replies to `samples`.

    The second asks matter because what a method asks next depends on how often it is right.
    """
    while chosen:
        asked, chosen = chosen, []
        completions = owner.complete(model, [wanted.request for wanted in asked])
        for wanted, completion in zip(asked, completions, strict=True):
            outcome, second = wanted.grade(completion)
            samples.add(
                wanted.kind, wanted.key, Sampled(completion, outcome, len(wanted.request.as_text))
            )
            chosen += filter(None, [second])
        samples.keep(model)
