"""`cotbench compare`: two runs of ours, or two logs of another harness."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cotbench.core.errors import CotbenchError
from cotbench.core.log import Log
from cotbench.core.results import CaseResult, Results, RunInfo
from cotbench.judging.gate import Baseline, Gate
from cotbench.judging.logs import judge_logs
from cotbench.logs import read_logs
from cotbench.logs.matching import choose_metric, pair_logs, under_one_name
from cotbench.report.gating import Gated, compared
from cotbench.report.runs import StoredRun, read_run
from cotbench.stats.verdict import ALPHA


class Compared(NamedTuple):
    run: StoredRun
    gated: Gated


def compare(old: Path, new: Path, gate: Gate, metrics: Sequence[str]) -> Compared:
    before, now = read_logs(old), read_logs(new)
    if before and now:
        return _compare_logs(pair_logs(before, now), gate, metrics, new.parent)
    runs = [read_run(path) for path, logs in ((old, before), (new, now)) if not logs]
    if before or now:
        raise CotbenchError(
            f"{old if before else new} is another harness's log, and its items cannot be paired "
            "with those of a results.json."
        )
    if metrics:
        raise CotbenchError("--metric is for other harnesses' logs. Here, use --gate-measure.")
    baseline, run = runs
    return Compared(run, compared(run.results, baseline, gate))


def _compare_logs(
    pairs: Sequence[tuple[Log, Log]], gate: Gate, metrics: Sequence[str], folder: Path
) -> Compared:
    if gate.gate_measure or gate.baseline_model:
        raise CotbenchError("--gate-measure and --baseline-model are not for logs. Use --metric.")
    pairs = [(under_one_name(old, new, metrics), new) for old, new in pairs]
    old_logs, new_logs = zip(*pairs, strict=True)
    old_model, model = map(_model, (old_logs, new_logs))
    judged = [
        judge_logs(old, new, choose_metric(old, new, metrics), model, ALPHA / len(pairs))
        for old, new in pairs
    ]
    earlier = [task.old.model_copy(update={"model": old_model}) for task in judged]
    baseline = Baseline(_results(old_logs, earlier), [model], gate)
    # A log that finished with fewer samples was given a limit. One that lost scores was not.
    is_limited = any(len(new.samples) < len(old.samples) for old, new in pairs)
    limit = min(len(log.samples) for log in new_logs) if is_limited else None
    comparison = baseline.compare(_results(new_logs, [task.new for task in judged], limit))
    both = _results(new_logs, [task.both for task in judged])
    return Compared(
        StoredRun(both, folder, logged={task.both.id: task.rows for task in judged}),
        Gated(comparison, None),
    )


def _model(logs: Sequence[Log]) -> str:
    """Name the logs' model. If they do not say which it is, their file or folder stands for it."""
    return logs[0].model or (logs[0].place.split("/")[0] if logs[1:] else logs[0].place)


def _results(logs: Sequence[Log], cases: list[CaseResult], limit: int | None = None) -> Results:
    complete = all(log.complete for log in logs)
    return Results(
        run=RunInfo(date=logs[0].date, complete=complete, reader_version=0, limit=limit),
        cases=cases,
    )
