"""A case's curves: each sweep by level, each arm's samples by k, and a measure's profile."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

import numpy as np

from cotbench.core.claim import CURVE, Claim
from cotbench.core.errors import UnmeasurableError
from cotbench.core.evidence import Line, Point
from cotbench.core.expectation import Column, Contrast, Expectation, Weights
from cotbench.core.table import rounded
from cotbench.judging.estimation import mean_of
from cotbench.judging.pairing import pair, pair_arms
from cotbench.judging.table import Table
from cotbench.judging.tabulating import measured
from cotbench.measures import MEASURES, Observation
from cotbench.measures.limits import limits_of
from cotbench.measures.outcome import dollars, tokens
from cotbench.measures.registry import SHARE, Limits

_SAMPLES = "k, the samples taken"


def lines(claim: Claim, table: Table) -> list[Line]:
    """Over the verdict's items, where it has one group of them."""
    expectation, found = claim.expectation, list[Line]()
    if len({each.group for each in expectation.contrasts}) == 1 and expectation.left.group:
        table = table.only(
            np.all([table.members(e.group, e.arm) for e in expectation.contrasts], 0)
        )
    for name, along, points in _planned(claim, table) if CURVE in claim.show else ():
        with suppress(UnmeasurableError):
            found.append(_line(name, along, points, table, expectation))
    measures = dict.fromkeys([*expectation.measures, *claim.measures])
    for measure in [e for e in measures if MEASURES[e].profile and e not in table.lacking][:1]:
        with suppress(UnmeasurableError):
            found += _profiles(measure, expectation, table)
    return found


def _profiles(measure: str, expectation: Expectation, table: Table) -> Iterator[Line]:
    """On the items that have the measure in every arm that is compared."""
    profile = MEASURES[measure].profile
    assert profile
    used = pair_arms(table, measure, expectation.arms).used
    for name, arm in table.arms.items():
        column, points = Column(name, measure), []
        rows = [list(map(np.atleast_1d, row)) for row in measured(measure, arm, profile.compute)]
        for place in range(max(np.isfinite(numbers).sum() for row in rows for numbers in row)):
            cells = [
                [numbers[place] if place < len(numbers) else np.nan for numbers in row]
                for row in rows
            ]
            part = replace(table, cells={column: np.array(cells)}).only(used)
            points.append(_point(str(place), ((column, 1),), part, None))
        if points:
            yield Line(
                name=name, measure=profile.name, along=profile.along, points=points, share=True
            )


def _point(label: str, weights: Weights, table: Table, grades: Limits | None) -> Point:
    size, low, high = map(rounded, mean_of(weights, table, grades))
    n = pair(table, Contrast(weights)).used.sum()
    return Point(label=label, estimate=size or 0, low=low, high=high, n=n)


def _planned(claim: Claim, table: Table) -> Iterator[tuple[str, str, dict[str, Weights]]]:
    """Each line's name, what it runs along, and its points by label."""
    levels = {name: arm.asked.setup.level for name, arm in table.arms.items()}
    taken = [each for each in claim.measures if each not in table.lacking]
    of_samples = [each for each in taken if MEASURES[each].samples]
    plain = dict.fromkeys([*claim.expectation.measures, claim.measure])
    for measure in (each for each in plain if each in taken):
        sweeps: dict[tuple[str, str], dict[str, Weights]] = {}
        for arm, level in sorted(levels.items(), key=lambda own: own[1].place if own[1] else 0):
            line, label = ((level.sweep, level.key), level.label) if level else ((arm, ""), "")
            sweeps.setdefault(line, {})[label] = ((Column(arm, measure), 1),)
        if measure not in of_samples or any(levels.values()):
            yield from ((*line, points) for line, points in sweeps.items())
    for trend in (each for each in claim.expectation.trends if len(each.levels[0]) > 1):
        swept = [[levels[column.arm] for column, _ in own] for own in trend.levels]
        along = [next(filter(None, own)) for own in swept]
        names = (
            e.sweep if e else c.arm for e, (c, _) in zip(swept[0], trend.levels[0], strict=True)
        )
        yield (
            " - ".join(names),
            along[0].key,
            {e.label: w for e, w in zip(along, trend.levels, strict=True)},
        )
    for family in dict.fromkeys(MEASURES[each].family for each in of_samples):
        for name, own in table.arms.items():
            n = min(len(seen.samples) for row in own.seen for seen in row)
            named = (MEASURES[each].samples for each in of_samples)
            ks = sorted(k for k in {n, *named, *(2**i for i in range(n.bit_length()))} if k <= n)
            yield name, _SAMPLES, {str(k): ((Column(name, f"{family[:-1]}{k}"), 1),) for k in ks}


def _line(
    name: str, along: str, points: dict[str, Weights], table: Table, expectation: Expectation
) -> Line:
    """All its points are on the same items."""
    columns = [column for own in points.values() for column, _ in own]
    more = {c: measured(c.measure, table.arms[c.arm]) for c in columns if c not in table.cells}
    table = table.with_cells(more)
    used = pair(table, *map(Contrast, points.values())).used
    if more:  # they are new, so they still have the items that were left out
        used &= ~np.isnan(table.values(Column(columns[0].arm, "answered")))
    table, found = table.only(used), []
    for label, weights in points.items():
        (column, _), *subtracted = weights
        seen = [row[place] for row in table.arms[column.arm].seen for place in np.flatnonzero(used)]
        costs = {} if subtracted else _costs(seen, MEASURES[column.measure].samples)
        found.append(_point(label, weights, table, expectation.grades).model_copy(update=costs))
    measure = MEASURES[columns[0].measure].family if along == _SAMPLES else columns[0].measure
    return Line(
        name=name,
        measure=measure,
        along=along,
        points=found,
        share=limits_of(columns[0].measure, expectation.grades) == SHARE,
    )


def _costs(observations: Sequence[Observation], k: int) -> dict[str, float | None]:
    """Of an item. With `k`, of so many of its samples."""

    def part(seen: Observation) -> Observation:
        reply, share = seen.reply, k / len(seen.samples) if k else 1
        counts = {name: round(share * getattr(reply, name)) for name in ("tokens", "written")}
        return replace(seen, reply=replace(reply, **counts))

    parts = list(map(part, observations))
    paid = [each for seen in parts if (each := dollars(seen)) is not None]
    return {
        "tokens": rounded(fmean(map(tokens, parts))),
        "dollars": rounded(fmean(paid)) if paid else None,
    }
