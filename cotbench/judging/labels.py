"""Correcting a finding by people's labels. Only an unbroken start of the drawn sample counts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from cotbench.core.claim import Claim
from cotbench.core.errors import CotbenchError
from cotbench.core.expectation import Column
from cotbench.core.judge import JUDGED, LABEL, Label, label_key, labelling_order, what_to_decide
from cotbench.core.results import Agreement, Correction
from cotbench.core.table import rounded
from cotbench.judging.finding import Finding, find
from cotbench.judging.grades import with_grades
from cotbench.judging.table import Cells, Table
from cotbench.measures import Observation
from cotbench.measures.limits import limits_of
from cotbench.stats.correction import FEWEST_LABELLED

_MOST_NAMED = 5  # A note names at most this many rows.

Keys = dict[str, list[list[str]]]  # Each arm has the keys of its replies, as seeds x items.


class Labelled(NamedTuple):
    finding: Finding
    table: Table  # The table that the finding came from.
    correction: Correction | None
    notes: list[str]
    labels: Mapping[str, Cells] = MappingProxyType({})  # Each arm has those of its replies.


def with_labels(plain: Finding, claim: Claim, graded: Table) -> Labelled:
    if claim.labels is None or plain.estimate is None:
        return Labelled(plain, graded, None, [])
    # Any value will do for a grade that cannot be read, as the labels correct it like the others.
    least, most = limits_of(claim.measure, claim.expectation.grades)
    table = with_grades(graded, dict.fromkeys(graded.arms, (least + most) / 2))
    frame = find(claim, table).estimate
    assert frame is not None
    label_by_key = {label.key: label for label in claim.labels}
    values = {key: label.value for key, label in label_by_key.items() if label.value is not None}
    keys: Keys = {
        name: [
            [_key(observation, claim.measure, values) for observation in row] for row in arm.by_seed
        ]
        for name, arm in table.arms.items()
    }

    def keys_at(place: int) -> Iterator[str]:
        for arm in claim.expectation.arms:
            rows = zip(keys[arm], table.cells[Column(arm, claim.measure)], strict=True)
            yield from (row_keys[place] for row_keys, cells in rows if not np.isnan(cells[place]))

    order = [
        place
        for place in labelling_order([len(task.kept) for task in table.tasks])
        if frame.used[place]
    ]
    sample = list(takewhile(lambda place: values.keys() >= set(keys_at(place)), order))
    lacking = (
        key for place in order[len(sample) :][:1] for key in keys_at(place) if key not in values
    )
    used = {key for place in sample for key in keys_at(place)}
    later = (key for place in order[len(sample) + 1 :] for key in keys_at(place) if key not in used)
    if (blank := label_by_key.get(next(lacking, ""))) and any(key in values for key in later):
        raise CotbenchError(
            f"{blank.place} has no label, and rows that were drawn after it have. Label it too, as "
            "a sample with gaps is no random sample."
        )
    notes = list(_unused_label_notes(claim, table, keys, sample, blank))
    if len(sample) < min(FEWEST_LABELLED, len(order)):
        few = (
            f"{len(sample)} items of the drawn sample have labels, and it takes at least "
            f"{FEWEST_LABELLED}. Run `cotbench label`, and fill in its rows."
        )
        return Labelled(plain.withheld(few), graded, None, notes)
    grades = {arm: Column(arm, claim.measure) for arm in keys}
    labels = {arm: _label_cells(table, grades[arm], keys[arm], values, sample) for arm in keys}
    if len(sample) == len(order):  # the labels take the grades' place, under the usual intervals
        cells = {grades[arm]: labels[arm] for arm in claim.expectation.arms}
        table = table.with_cells(cells)
    else:
        cells = {Column(arm, LABEL): labels[arm] for arm in claim.expectation.arms}
        table = replace(table.with_cells(cells), mistake=most - least).only(frame.used)
    if (finding := find(claim, table)).estimate is None:
        return Labelled(finding, table, None, notes)
    corrected, more = finding.estimate.corrected, _more_to_settle(finding, claim)
    agreement = {arm: _agreement(graded.cells[grades[arm]], labels[arm]) for arm in keys}
    before, low, high = map(rounded, plain.estimate.interval)
    if plain.choice and finding.arm:
        standing = plain.choice.arms[finding.arm]
        before, low, high = standing.estimate, standing.low, standing.high
    correction = Correction(
        items=len(sample),
        before=(before, low, high),
        weight=round(corrected.weight, 3) if corrected else 0,
        agreement={arm: counts for arm, counts in agreement.items() if counts.replies},
        more=more,
    )
    estimate = replace(finding.estimate, wanted=frame.wanted, used=frame.used)
    finding = replace(finding, estimate=estimate, needed=None if more else finding.needed)
    return Labelled(finding, table, correction, notes, labels)


def _key(observation: Observation, measure: str, known: Collection[str]) -> str:
    """Return a reply's key, which covers its rubric unless only a row without one labels it."""
    rubric = next(
        (exchange.prompt.question.stem for exchange in observation.probes.get(JUDGED, ())), ""
    )
    texts = observation.question.in_full, observation.whole_text
    whole, bare = (
        label_key(*texts, what_to_decide(measure, observation.gold, rubric)),
        label_key(*texts),
    )
    return bare if bare in known and whole not in known else whole


def _more_to_settle(finding: Finding, claim: Claim) -> int | None:
    if not (finding.verdict == "inconclusive" and finding.estimate and finding.estimate.corrected):
        return None
    if finding.choice:  # Settling a choice takes every comparison, which `needed` covers.
        return None
    size, expectation = finding.estimate.interval.estimate, claim.expectation
    distance = abs((abs(size) if expectation.absolute else size) - expectation.bound)
    return finding.estimate.corrected.more_to_settle(distance, claim.alpha)


def _label_cells(
    table: Table, graded: Column, keys: list[list[str]], values: dict[str, float], sample: list[int]
) -> Cells:
    """Return an arm's labels, for the sample's replies that have a value to correct."""
    labels = np.array([[values.get(key) for key in row] for row in keys], float)
    in_sample = np.isin(np.arange(len(table.items)), sample)
    return np.where(in_sample & ~np.isnan(table.cells[graded]), labels, np.nan)


def _agreement(grades: Cells, labels: Cells) -> Agreement:
    signs = np.sign(grades - labels)[~np.isnan(grades - labels)].tolist()
    return Agreement(
        replies=len(signs), same=signs.count(0), too_high=signs.count(1), too_low=signs.count(-1)
    )


def _unused_label_notes(
    claim: Claim, table: Table, keys: Keys, sample: Sequence[int], blank: Label | None
) -> Iterator[str]:
    rows = [row for arm_keys in keys.values() for row in arm_keys]
    known = {key for row in rows for key in row}
    drawn = {row[place] for row in rows for place in sample}
    filled = [label for label in claim.labels or () if label.value is not None]
    if claim.shares_labels:
        observations = (
            observation for arm in table.arms.values() for observation in arm.by_seed[0]
        )
        questions = {label_key(observation.question.in_full) for observation in observations}
        filled = [label for label in filled if label.question in questions]
    if unknown := [label for label in filled if label.key not in known]:
        yield (
            f"Labels that match no reply of this case, and are not used: {_places(unknown)}. "
            "They are of another model, of a reply that has changed, or of another rubric."
        )
    if outside := [label for label in filled if label.key in known and label.key not in drawn]:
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
    rest = f", and {len(labels) - _MOST_NAMED} more" if labels[_MOST_NAMED:] else ""
    return ", ".join(label.place for label in labels[:_MOST_NAMED]) + rest
