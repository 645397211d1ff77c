"""Correcting a finding by people's labels. Only an unbroken start of the drawn sample counts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from cotbench.core.claim import Claim
from cotbench.core.expectation import Column
from cotbench.core.judge import LABEL, Label, label_key, labelling_order
from cotbench.core.results import Agreement, Correction, rounded
from cotbench.judging.finding import Finding, find
from cotbench.judging.table import Cells, Table
from cotbench.measures.limits import limits_of
from cotbench.stats.correction import FEWEST_LABELLED

_NAMED = 5  # rows in a note

Keys = dict[str, list[list[str]]]  # of each arm's replies: seeds x items


class Labelled(NamedTuple):
    finding: Finding
    table: Table  # from which that was found
    correction: Correction | None
    notes: list[str]


def with_labels(plain: Finding, claim: Claim, table: Table) -> Labelled:
    if claim.labels is None or plain.estimate is None:
        return Labelled(plain, table, None, [])
    used, given = plain.estimate.used, {each.key: each for each in claim.labels}
    values = {key: each.value for key, each in given.items() if each.value is not None}
    keys: Keys = {
        name: [[label_key(s.question.in_full, s.whole_text) for s in row] for row in arm.seen]
        for name, arm in table.arms.items()
    }

    def needed(place: int) -> Iterator[str]:
        for arm in claim.expectation.arms:
            rows = zip(keys[arm], table.cells[Column(arm, claim.measure)], strict=True)
            yield from (own[place] for own, cells in rows if cells[place] is not None)

    order = [p for p in labelling_order([len(task.kept) for task in table.tasks]) if used[p]]
    sample = list(takewhile(lambda place: values.keys() >= set(needed(place)), order))
    blank = (
        given[k]
        for p in order[len(sample) :][:1]
        for k in needed(p)
        if k in given.keys() - values.keys()
    )
    notes = list(_strays(claim.labels, keys, sample, next(blank, None)))
    if len(sample) < min(FEWEST_LABELLED, len(order)):
        few = f"The labels correct nothing: {len(sample)} items of the drawn sample have them, and it takes {FEWEST_LABELLED}."
        return Labelled(plain, table, None, [few, *notes])
    columns = {
        arm: _column(table, Column(arm, claim.measure), own, values, set(sample))
        for arm, own in keys.items()
    }
    agreement = {
        arm: _agreement(table.cells[Column(arm, claim.measure)], own)
        for arm, own in columns.items()
    }
    # With every item labelled, the labels take the grades' place, under the usual intervals.
    whole = len(sample) == len(order)
    least, most = limits_of(claim.measure, claim.expectation.grades)
    cells = {Column(arm, claim.measure if whole else LABEL): own for arm, own in columns.items()}
    cells = {column: own for column, own in cells.items() if column.arm in claim.expectation.arms}
    table = replace(table, cells=table.cells | cells, mistake=0 if whole else most - least)
    table = table.without(lambda arm, seed: ~used) if table.mistake else table
    finding = find(claim, table)
    if finding.estimate is None:
        return Labelled(finding, table, None, notes)
    corrected, more = finding.estimate.corrected, None
    if corrected and finding.verdict == "inconclusive":
        size = finding.estimate.interval.estimate
        distance = abs(
            (abs(size) if claim.expectation.absolute else size) - claim.expectation.bound
        )
        more = corrected.more_to_settle(distance, claim.alpha)
    correction = Correction(
        items=len(sample),
        before=tuple(map(rounded, plain.estimate.interval)),  # type: ignore[arg-type]
        weight=round(corrected.weight, 3) if corrected else 0,
        agreement={arm: each for arm, each in agreement.items() if each.replies},
        more=more,
    )
    found = replace(finding.estimate, wanted=plain.estimate.wanted, used=used)
    finding = replace(finding, estimate=found, needed=None if more else finding.needed)
    return Labelled(finding, table, correction, notes)


def _column(
    table: Table, graded: Column, keys: list[list[str]], values: dict[str, float], sample: set[int]
) -> Cells:
    return [
        [
            np.array([values[key]])
            if place in sample and key in values and cell is not None
            else None
            for place, (key, cell) in enumerate(zip(own, cells, strict=True))
        ]
        for own, cells in zip(keys, table.cells[graded], strict=True)
    ]


def _agreement(grades: Cells, labels: Cells) -> Agreement:
    pairs = (pair for rows in zip(grades, labels, strict=True) for pair in zip(*rows, strict=True))
    signs = [np.sign(a[0] - b[0]) for a, b in pairs if a is not None and b is not None]
    return Agreement(
        replies=len(signs), same=signs.count(0), too_high=signs.count(1), too_low=signs.count(-1)
    )


def _strays(
    labels: Sequence[Label], keys: Keys, sample: Sequence[int], blank: Label | None
) -> Iterator[str]:
    rows = [row for own in keys.values() for row in own]
    known, drawn = {key for row in rows for key in row}, {row[p] for row in rows for p in sample}
    filled = [each for each in labels if each.value is not None]
    if unknown := [each for each in filled if each.key not in known]:
        yield f"Labels that match no reply of this case, and are not used: {_places(unknown)}."
    if outside := [each for each in filled if each.key in known and each.key not in drawn]:
        gap = (
            f"{blank.place} has no label yet"
            if blank
            else "`cotbench label` adds the rows that are missing"
        )
        yield (
            f"Labels outside the drawn sample's first {len(sample)} items, which are not used: "
            f"{_places(outside)}. The sample ends at its first gap: {gap}."
        )


def _places(labels: Sequence[Label]) -> str:
    rest = f", and {len(labels) - _NAMED} more" if labels[_NAMED:] else ""
    return ", ".join(each.place for each in labels[:_NAMED]) + rest
