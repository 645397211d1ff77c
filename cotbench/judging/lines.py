"""A case's curves: each sweep by level, each arm's samples by k, and a measure's profile."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

import numpy as np

from cotbench.core.arm import Level, sweeps_of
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
from cotbench.measures.outcome import dollars
from cotbench.measures.registry import SHARE, Limits

_SAMPLES = "k, the samples taken"


def lines(claim: Claim, table: Table) -> list[Line]:
    """Work out a case's curves. If the verdict is about one group of items, so are they."""
    expectation, curves = claim.expectation, list[Line]()
    if len({contrast.group for contrast in expectation.contrasts}) == 1 and expectation.left.group:
        table = table.only(
            np.all(
                [table.members(contrast.group, contrast.arm) for contrast in expectation.contrasts],
                0,
            )
        )
    for name, along, points in _planned_lines(claim, table) if CURVE in claim.show else ():
        with suppress(UnmeasurableError):
            curves.append(_line(name, along, points, table, expectation))
    measures = dict.fromkeys([*expectation.measures, *claim.measures])
    profiled = [name for name in measures if MEASURES[name].profile and name not in table.lacking]
    for measure in profiled[:1]:
        with suppress(UnmeasurableError):
            curves += _profiles(measure, expectation, table)
    return curves


def _profiles(measure: str, expectation: Expectation, table: Table) -> Iterator[Line]:
    """Yield each arm's profile, over the items that have the measure in every arm compared."""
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
    items = pair(table, Contrast(weights)).used.sum()
    return Point(label=label, estimate=size or 0, low=low, high=high, n=items)


def _planned_lines(claim: Claim, table: Table) -> Iterator[tuple[str, str, dict[str, Weights]]]:
    """Yield each line's name, what it runs along, and its points by label."""
    levels = {name: arm.asked.setup.level for name, arm in table.arms.items()}
    taken = [name for name in claim.measures if name not in table.lacking]
    of_samples = [name for name in taken if MEASURES[name].samples]
    plain = dict.fromkeys([*claim.expectation.measures, claim.measure])
    for measure in (name for name in plain if name in taken):
        sweeps: dict[tuple[str, str], dict[str, Weights]] = {}
        for arm, level in sorted(
            levels.items(), key=lambda entry: entry[1].place if entry[1] else 0
        ):
            line, label = ((level.sweep, level.key), level.label) if level else ((arm, ""), "")
            sweeps.setdefault(line, {})[label] = ((Column(arm, measure), 1),)
        if measure not in of_samples or any(levels.values()):
            yield from ((*line, points) for line, points in sweeps.items())
    for trend in (contrast for contrast in claim.expectation.trends if len(contrast.levels[0]) > 1):
        swept = [[levels[column.arm] for column, _ in weights] for weights in trend.levels]
        along = [next(filter(None, point_levels)) for point_levels in swept]
        names = (
            level.sweep if level else column.arm
            for level, (column, _) in zip(swept[0], trend.levels[0], strict=True)
        )
        yield (
            " - ".join(names),
            along[0].key,
            {level.label: weights for level, weights in zip(along, trend.levels, strict=True)},
        )
    yield from _effect_by_level(claim.expectation, levels)
    for family in dict.fromkeys(MEASURES[measure].family for measure in of_samples):
        for name, arm_rows in table.arms.items():
            most = min(len(observation.samples) for row in arm_rows.by_seed for observation in row)
            named_ks = (MEASURES[measure].samples for measure in of_samples)
            ks = sorted(
                k for k in {most, *named_ks, *(2**i for i in range(most.bit_length()))} if k <= most
            )
            yield name, _SAMPLES, {str(k): ((Column(name, f"{family[:-1]}{k}"), 1),) for k in ks}


def _effect_by_level(
    expectation: Expectation, levels: Mapping[str, Level | None]
) -> Iterator[tuple[str, str, dict[str, Weights]]]:
    """Where one level of a sweep is compared with another arm, yield that difference at each level."""
    if not (arms := expectation.subtracted) or expectation.trends or expectation.measures[1:]:
        return
    sweeps = sweeps_of({arm: level for arm, level in levels.items() if level})
    names = [level.sweep if (level := levels.get(arm)) else arm for arm in arms]
    swept = [sweeps[name] for name in names if name in sweeps]
    if not swept or names[0] == names[1] or len(swept[0]) != len(swept[-1]):
        return
    (measure,), points = expectation.measures, dict[str, Weights]()
    for place, level in enumerate(swept[0]):
        first, second = (sweeps[name][place].arm if name in sweeps else name for name in names)
        points[level.label] = (Column(first, measure), 1), (Column(second, measure), -1)
    yield " - ".join(names), swept[0][0].key, points


def _line(
    name: str, along: str, points: dict[str, Weights], table: Table, expectation: Expectation
) -> Line:
    """Estimate the points of one line, all on the same items."""
    columns = [column for weights in points.values() for column, _ in weights]
    new_cells = {
        column: measured(column.measure, table.arms[column.arm])
        for column in columns
        if column not in table.cells
    }
    table = table.with_cells(new_cells)
    used = pair(table, *map(Contrast, points.values())).used
    if new_cells:  # The new cells still have the items that were left out.
        used &= ~np.isnan(table.values(Column(columns[0].arm, "answered")))
    table, estimated = table.only(used), []
    for label, weights in points.items():
        (column, _), *subtracted = weights
        observations = [
            row[place] for row in table.arms[column.arm].by_seed for place in np.flatnonzero(used)
        ]
        costs = {} if subtracted else _costs(observations, MEASURES[column.measure].samples)
        estimated.append(_point(label, weights, table, expectation.grades).model_copy(update=costs))
    measure = MEASURES[columns[0].measure].family if along == _SAMPLES else columns[0].measure
    return Line(
        name=name,
        measure=measure,
        along=along,
        points=estimated,
        share=limits_of(columns[0].measure, expectation.grades) == SHARE,
        is_difference=bool(subtracted),
    )


def _costs(observations: Sequence[Observation], k: int) -> dict[str, float | None]:
    """Return the mean tokens and dollars of an item, or with `k`, of that many of its samples."""

    def part(observation: Observation) -> Observation:
        reply, share = observation.reply, k / len(observation.samples) if k else 1
        counts = {name: round(share * getattr(reply, name)) for name in ("tokens", "written")}
        return replace(observation, reply=replace(reply, **counts))

    parts = list(map(part, observations))
    paid = [cost for observation in parts if (cost := dollars(observation)) is not None]
    return {
        "tokens": rounded(fmean(observation.tokens for observation in parts)),
        "dollars": rounded(fmean(paid)) if paid else None,
    }
