"""What a run says at its start and at its end."""

import os
from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

from cotbench.baseline import Comparison
from cotbench.models.progress import Progress
from cotbench.plugin.host import Planned
from cotbench.report.comparison import headline, remarks
from cotbench.report.section import in_reading_order
from cotbench.report.wording import VERDICT_HEADERS, span, verdict_rows
from cotbench.results import Results


def opening_line(plan: Sequence[Planned]) -> str:
    requests = span(sum(each.fewest for each in plan), sum(each.most for each in plan))
    return f"cotbench: expecting about {requests} requests, less those that are stored"


def closing_lines(
    results: Results, progress: Progress, cost: float, report: Path, gate: Comparison | None
) -> list[str]:
    lines = ["", f"{progress.generated:,} completions generated, {progress.reused:,} reused"]
    if cost:
        lines[-1] += f", at a cost of ${cost:,.4f}"
    for name, facts in results.run.models.items():
        if str(facts.get("engine")).startswith("plain"):
            lines.append(f"{name} took the slower engine: {facts['engine']}")
    if not results.run.complete:
        lines.append("The run did not finish. Run it again to resume.")
    elif not gate and all(case.estimate is None for case in results.cases):
        lines.append("Nothing was measured, so the run fails.")
    if gate:
        lines += [*remarks(gate), headline(gate)]
    rows = verdict_rows(in_reading_order(results.cases))
    table = tabulate(rows, VERDICT_HEADERS, disable_numparse=True)
    path = os.path.relpath(report) if report.is_relative_to(Path.cwd()) else report
    return [*lines, "", *table.split("\n"), "", f"Report: {path}"]
