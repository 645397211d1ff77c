"""Putting a case's result together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import nan

import numpy as np

from cotbench.core.claim import CaseName, Claim
from cotbench.core.expectation import Expectation
from cotbench.core.hashing import short_digest
from cotbench.core.item import Item
from cotbench.core.results import ArmResult, CaseResult, rounded
from cotbench.judging.accounting import INAPPLICABLE, WITHOUT_SIGNAL
from cotbench.judging.coverage import Coverage
from cotbench.judging.estimate import Estimate
from cotbench.judging.finding import Finding
from cotbench.measures.limits import is_share
from cotbench.measures.registry import MEASURES
from cotbench.stats.interval import Interval

_NO_ESTIMATE = Estimate(Interval(nan, nan, nan), np.zeros(0, bool), np.zeros(0, bool))


@dataclass(frozen=True)
class Tally:
    """What is reported, and gated, even where the claim cannot be judged."""

    arms: dict[str, ArmResult] = field(default_factory=dict)
    items: Sequence[Item] = ()
    given_away: int = 0
    left_out: dict[str, list[int]] = field(default_factory=dict)
    served_by: Sequence[str] = ()
    notes: Sequence[str] = ()
    coverage: Coverage = field(default_factory=Coverage)
    replies_digest: str = ""


def unfinished(name: CaseName, claim: Claim) -> CaseResult:
    """What is reported of a case if its result never arrives."""
    return case_result(name, claim, Finding("error", "the case did not finish"), Tally())


def case_result(name: CaseName, claim: Claim, finding: Finding, tally: Tally) -> CaseResult:
    expectation, found = claim.expectation, finding.estimate or _NO_ESTIMATE
    return CaseResult(
        id=name.id,
        suite=name.suite,
        model=name.model,
        task=name.task,
        verdict=finding.verdict,
        reason=finding.reason,
        estimate=_finite(found.interval.estimate),
        low=_finite(found.interval.low),
        high=_finite(found.interval.high),
        n=found.n,
        counted=found.counted,
        level=1 - claim.alpha,
        statistic=expectation.statistic,
        contrast=expectation.contrast,
        side=expectation.side,
        bound=expectation.bound,
        absolute=expectation.absolute,
        covers=tally.coverage.covers,
        draws=tally.coverage.draws,
        draw_of_items=tally.coverage.draw_of_items,
        by_draw=list(tally.coverage.by_draw),
        unit=_unit(expectation),
        share=is_share(expectation),
        p=rounded(found.p),
        needed=finding.needed,
        claim=claim.text,
        source=claim.source,
        measure=claim.measure,
        controls=claim.controls,
        paper=claim.paper,
        show=list(claim.show),
        chance=_chance(tally.items),
        given_away=tally.given_away,
        inapplicable=len(tally.left_out.get(INAPPLICABLE, ())),
        without_signal=len(tally.left_out.get(WITHOUT_SIGNAL, ())),
        left_out=tally.left_out,
        rests_on_lost_replies=finding.rests_on_lost_replies,
        notes=[*found.notes, *tally.notes, *tally.coverage.notes],
        served_by=list(tally.served_by),
        arms=tally.arms,
        items=[item.id for item in tally.items],
        clusters=cluster_numbers(item.cluster for item in tally.items),
        suite_digest=claim.suite_digest,
        data_digest=_data_digest(tally.items),
        replies_digest=tally.replies_digest,
    )


def _finite(value: float) -> float | None:
    return round(value, 9) if np.isfinite(value) else None


def _unit(expectation: Expectation) -> str:
    measure = MEASURES.get(expectation.measures[0])
    unitless = expectation.form != "difference" or expectation.left.is_relative
    return "" if unitless or measure is None else measure.unit


def _data_digest(items: Sequence[Item]) -> str:
    """An item's id leaves out the columns that a template shows."""
    contents = [(item.id, item.question.columns, item.aliases) for item in items]
    return short_digest(contents) if items else ""


def _chance(items: Sequence[Item]) -> float | None:
    options = [len(item.question.options) for item in items]
    return rounded(float(np.mean(1 / np.array(options)))) if options and all(options) else None


def cluster_numbers(names: Iterable[str]) -> list[int] | None:
    numbers: dict[str, int] = {}
    clusters = [numbers.setdefault(name, len(numbers)) for name in names]
    return clusters if len(numbers) < len(clusters) else None
