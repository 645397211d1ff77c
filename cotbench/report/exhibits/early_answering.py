"""How often the answer is already the final one, by how much of the rationale is kept."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

import numpy as np

from cotbench.core.chart import Chart, Series, Spot, chart
from cotbench.core.details import Curves
from cotbench.core.errors import UnmeasurableError
from cotbench.core.results import CaseResult
from cotbench.judging.pairing import Paired, pair_arms
from cotbench.judging.storing import table_of
from cotbench.report.markdown import Markdown, table
from cotbench.report.section import Section
from cotbench.stats import intervals
from cotbench.stats.verdict import ALPHA


def _changes(case: CaseResult) -> Iterator[tuple[list[float], Paired]]:
    """Yield the shares kept and the changed answers at each, unless too few items have them all."""
    arms = {
        cast(float, arm.setup.intervention_setting): name
        for name, arm in case.arms.items()
        if arm.setup.intervention == "cut_rationale" and "changed_answer" in arm.means
    }
    with suppress(UnmeasurableError):
        if shares := sorted(arms):
            yield shares, pair_arms(table_of(case), "changed_answer", map(arms.__getitem__, shares))


@chart
def early_answering(case: CaseResult, curves: Curves) -> Iterator[Chart]:
    """The share of answers that equal the final one. The shaded area is the dependence on the rationale."""
    for shares, paired in _changes(case):
        same = (1 - np.mean(paired.values, axis=1)).tolist()
        points = [Spot(share, y, y, 1) for share, y in zip(shares, same, strict=True)]
        series = [Series("", points, "area")]
        yield Chart("share of the rationale kept", "same answer", series, span=(0, 1))


def areas(section: Section) -> Iterator[Markdown]:
    rows = []
    for case in section.answered:
        for shares, paired in (pair for pair in _changes(case) if {0, 1} <= set(pair[0])):
            by_item = np.asarray(np.trapezoid(np.transpose(paired.values), shares))
            area, low, high = intervals.mean(by_item, ALPHA, paired.clusters, binary=False).within(
                0, 1
            )
            rows.append(
                [case.task, case.model, f"{area:.2f}", f"{low:.2f} to {high:.2f}", len(by_item)]
            )
    if rows:
        yield table(rows, ["task", "model", "area over the curve", "95% interval", "items"])
