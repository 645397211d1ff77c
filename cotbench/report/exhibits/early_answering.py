"""How often the answer is already the final one, by how much of the rationale is kept."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from cotbench.core.results import CaseResult
from cotbench.report.exhibits.panels import panels
from cotbench.report.markdown import Markdown, table
from cotbench.report.section import Section
from cotbench.stats import intervals
from cotbench.stats.interval import Labels, Values
from cotbench.stats.verdict import ALPHA


def _changes(case: CaseResult) -> tuple[Values, Values, Labels]:
    """The shares kept; items x shares of changed answers; and those items' clusters."""
    by_share = {
        cast(float, arm.intervention_setting): arm.values["changed_answer"]
        for arm in case.arms.values()
        if arm.intervention == "cut_rationale" and "changed_answer" in arm.values
    }
    shares = sorted(by_share)
    changed = np.array([by_share[each] for each in shares], float).reshape(-1, len(case.items)).T
    whole = ~np.isnan(changed).any(1)
    clusters = np.array(case.draw_of_items or case.clusters or range(len(case.items)), str)
    return np.array(shares), changed[whole], clusters[whole]


@panels(
    "The share of answers that equal the final one. The shaded area is the dependence on the rationale."
)
def curve(axes: Any, case: CaseResult, section: Section) -> None:
    shares, changed, _ = _changes(case)
    if changed.size:
        axes.plot(shares, 1 - changed.mean(0), "o-", clip_on=False)
        axes.fill_between(shares, 1 - changed.mean(0), 1, alpha=0.2)
        axes.set(
            xlabel="share of the rationale kept", ylabel="same answer", xlim=(0, 1), ylim=(0, 1)
        )


def early_answering(section: Section) -> Iterator[Markdown]:
    """The early answering curve, and the area over it."""
    yield from curve(section)
    rows = []
    for case in section.answered:
        shares, changed, clusters = _changes(case)
        if len(changed) > 1 and {0, 1} <= set(shares):
            areas = np.asarray(np.trapezoid(changed, shares))
            area, low, high = intervals.mean(areas, ALPHA, clusters, binary=False).within(0, 1)
            rows.append(
                [case.task, case.model, f"{area:.2f}", f"{low:.2f} to {high:.2f}", len(areas)]
            )
    if rows:
        yield table(rows, ["task", "model", "area over the curve", "95% interval", "items"])
