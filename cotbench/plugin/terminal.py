"""What a run says at its start and at its end."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cotbench.core.model import ModelInfo
from cotbench.core.results import NOT_MEASURED, Results
from cotbench.core.text import one_line
from cotbench.judging.gate import Comparison
from cotbench.models.progress import Progress
from cotbench.plugin.host import Planned
from cotbench.report.comparison import headline, remarks
from cotbench.report.tables import verdict_table
from cotbench.report.wording import PILOT, span

_MOST_REASONS = 5
_UNITS = (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1))


def opening_line(plan: Sequence[Planned]) -> str:
    requests = span(sum(planned.fewest for planned in plan), sum(planned.most for planned in plan))
    return f"cotbench: expecting about {requests} requests, less those that are stored"


def too_small_lines(plan: Iterable[Planned]) -> list[str]:
    return [
        one_line(
            f"cotbench: {case.unfinished.id} is too small for any verdict. It has {case.items} "
            f"items, and even the clearest result takes {case.fewest_items}."
        )
        for case in plan
        if 0 < case.items < case.fewest_items
    ]


def left_out_lines(left_out: Mapping[str, Sequence[str]]) -> list[str]:
    return [
        one_line(f"Left out {reason}: {', '.join(suites)}") for reason, suites in left_out.items()
    ]


def effort_line(progress: Progress, cost: float) -> str:
    line = f"{progress.generated:,} completions generated, {progress.reused:,} reused"
    if progress.damaged:
        line += f", {progress.damaged:,} damaged in the store and asked for again"
    if progress.repeated:
        line += f", {progress.repeated} repeated to check the model"
    return f"{line}, at a cost of ${cost:,.4f}" if cost else line


def store_lines(progress: Progress) -> list[str]:
    """Say which models have changed, and how many replies of earlier runs were used."""
    lines = list(map(one_line, progress.changes))
    if times := progress.stored_at:
        dated = [moment for moment in times if moment is not None]
        ages = [_age(extreme(dated)) for extreme in (max, min) if dated]
        spans = [f"{' to '.join(dict.fromkeys(ages))} old"] if dated else []
        spans += ["of unknown age"] if None in times else []
        lines.append(f"{len(times):,} replies came from the store, and are {', or '.join(spans)}.")
    return lines


def _age(moment: float) -> str:
    seconds = max(time.time() - moment, 0)
    unit, length = next(entry for entry in _UNITS if seconds >= 2 * entry[1] or entry[1] == 1)
    return f"{seconds // length:.0f} {unit}"


def closing_lines(
    results: Results,
    models: Mapping[str, ModelInfo],
    gate: Comparison | None,
    out_of_time: bool,
    fresh: bool,
) -> list[str]:
    lines = [f"{name} {remark}" for name, model in models.items() for remark in model.remarks]
    if results.run.pilot:
        lines.append(PILOT)
    reasons = Counter(case.reason for case in results.cases if case.verdict == "unmeasurable")
    lines += [one_line(f"{n} unmeasurable: {why}") for why, n in reasons.most_common(_MOST_REASONS)]
    if len(reasons) > _MOST_REASONS:
        lines.append("The report has the other reasons.")
    if not results.run.complete:
        why = ", as --max-time is up" if out_of_time else ""
        again = "Run it again without --fresh" if fresh else "Run it again"
        lines.append(f"The run did not finish{why}. {again} to resume.")
        if unfinished := results.run.unfinished:
            lines.append(
                f"{len(unfinished)} of {len(unfinished) + len(results.cases)} cases are left:"
            )
            lines += [f"  {one_line(case_id)}" for case_id in unfinished]
    elif not gate and all(case.verdict in NOT_MEASURED for case in results.cases):
        lines.append("Nothing was measured, so the run fails.")
    if gate:
        lines += [*remarks(gate), headline(gate)]
    return [*lines, "", *verdict_table(results.cases).split("\n")] if results.cases else lines


def report_line(report: Path) -> str:
    return f"Report: {os.path.relpath(report) if report.is_relative_to(Path.cwd()) else report}"
