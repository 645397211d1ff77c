"""What is particular to a judge's grades: that some cannot be read, and whose word they are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np

from cotbench.core.claim import Claim
from cotbench.core.expectation import Column, Expectation
from cotbench.core.judge import JUDGED, NO_JUDGE
from cotbench.core.results import JudgeResult
from cotbench.core.table import UNREAD_GRADE
from cotbench.core.transcript import Transcript
from cotbench.judging.finding import Finding, find
from cotbench.judging.table import Mask, Table
from cotbench.measures import MEASURES

# This column has a value where the judge was asked and its grade cannot be read. As it is a column,
# whatever drops a reply from the table drops its mark too.
_UNGRADED = "(ungraded)"


def why_no_grades(transcript: Transcript) -> dict[str, str]:
    """Return the reason under the measure's name, unless the claim's own judge was asked."""
    judge, asked = transcript.claim.judge, transcript.judge
    if judge and not judge.model:
        return {JUDGED: NO_JUDGE}
    if not asked or asked.judge != judge:
        return {JUDGED: "this judge and rubric were not asked. Run the suite again"}
    return {}


def judge_result(transcript: Transcript, items: Sequence[str]) -> JudgeResult | None:
    if (asked := transcript.judge) is None:
        return None
    return JudgeResult(
        model=str(asked.judge.model),
        digest=asked.digest,
        scale=asked.judge.scale,
        served_as=asked.served_as,
        rubrics=[asked.rubrics[item] for item in items] if asked.rubrics else [],
    )


def with_unread_grades(table: Table, claim: Claim) -> Table:
    """Add the column that tells a lost grade from one that a better model had no need of."""
    only = MEASURES.get(claim.judge.only or "") if claim.judge else None
    if not (only and (only.less_is_better or only.describes)):
        return table
    marks = (column for column in table.cells if column.measure == _UNGRADED)
    return table.with_cells(
        {Column(mark.arm, UNREAD_GRADE): np.nan_to_num(table.cells[mark]) for mark in marks}
    )


def with_ungraded_marked(table: Table) -> Table:
    marks = {}
    for column in (column for column in table.cells if column.measure == JUDGED):
        asked = table.arms[column.arm].where(lambda observation: observation.probes.get(JUDGED))
        unread = asked & np.isnan(table.by_seed(column))
        marks[Column(column.arm, _UNGRADED)] = np.where(unread, 1.0, np.nan)
    return table.with_cells(marks)


def count_ungraded(table: Table, arms: Iterable[str]) -> int:
    return sum(int(np.nansum(table.cells.get(Column(arm, _UNGRADED), 0))) for arm in arms)


def with_grades(table: Table, grades: Mapping[str, float]) -> Table:
    """Replace each grade that cannot be read by the one that is given for its arm."""
    filled = {
        column: np.where(table.cells[Column(column.arm, _UNGRADED)] == 1, grades[column.arm], cells)
        for column, cells in table.cells.items()
        if column.measure == JUDGED
    }
    return table.with_cells(filled)


def ungraded_items(expectation: Expectation, table: Table) -> Mask:
    """Mark the items that lack nothing but a grade that can be read."""
    columns = [column for column in expectation.columns if column in table.cells]
    graded, filled = (
        np.isfinite([np.zeros(len(table.items)), *map(version.values, columns)]).all(axis=0)
        for version in (table, with_grades(table, dict.fromkeys(table.arms, 0)))
    )
    return np.asarray(filled & ~graded)


def is_about_grades(claim: Claim) -> bool:
    return JUDGED in claim.expectation.measures


def conclusions_with_any_grades(finding: Finding, claim: Claim, table: Table) -> Iterator[str]:
    """Yield the conclusions at the two extremes of what the grades that cannot be read could be.

    A judge that is at a loss over one arm's bad replies would make that arm look good.
    """
    raising = _arms_with_positive_weight(claim.expectation.about(finding.arm))
    for first, rest in permutations(claim.judge.grades if claim.judge else ()):
        grades = dict.fromkeys(table.arms, rest) | dict.fromkeys(raising, first)
        yield find(claim, with_grades(table, grades)).conclusion


def _arms_with_positive_weight(expectation: Expectation) -> list[str]:
    """Return the arms whose higher scores raise the estimate."""
    signed = [(expectation.left, 1), *((rival, -1) for rival in expectation.right)]
    return [
        column.arm
        for contrast, sign in signed
        for column, weight in contrast.weights
        if sign * weight > 0
    ]
