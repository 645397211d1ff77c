"""What a run says at its start and at its end."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from cotbench.core.model import ModelInfo
from cotbench.core.results import NOT_MEASURED, Results
from cotbench.judging.gate import Comparison
from cotbench.models.progress import Progress
from cotbench.plugin.host import Planned
from cotbench.report.comparison import headline, remarks
from cotbench.report.console import verdict_table
from cotbench.report.wording import PILOT, span


def opening_line(plan: Sequence[Planned]) -> str:
    requests = span(sum(each.fewest for each in plan), sum(each.most for each in plan))
    return f"cotbench: expecting about {requests} requests, less those that are stored"


def closing_lines(
    results: Results,
    models: Mapping[str, ModelInfo],
    progress: Progress,
    cost: float,
    gate: Comparison | None,
) -> list[str]:
    lines = ["", f"{progress.generated:,} completions generated, {progress.reused:,} reused"]
    if progress.damaged:
        lines[-1] += f", {progress.damaged:,} damaged in the store and asked for again"
    if cost:
        lines[-1] += f", at a cost of ${cost:,.4f}"
    lines += [f"{name} {remark}" for name, model in models.items() for remark in model.remarks]
    if results.run.pilot:
        lines.append(PILOT)
    if not results.run.complete:
        lines.append("The run did not finish. Run it again to resume.")
    elif not gate and all(case.verdict in NOT_MEASURED for case in results.cases):
        lines.append("Nothing was measured, so the run fails.")
    if gate:
        lines += [*remarks(gate), headline(gate)]
    table = verdict_table(results.cases)
    return [*lines, "", *table.split("\n")]


def report_line(report: Path) -> str:
    return f"Report: {os.path.relpath(report) if report.is_relative_to(Path.cwd()) else report}"
