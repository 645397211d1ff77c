"""Keeping a gate with its run: the outcome in the results, and the baseline's copy beside them."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import short_digest
from cotbench.core.results import KeptGate, Results
from cotbench.files.results import RESULTS_FILE, write_results
from cotbench.files.text import MEBIBYTE, read_text, write_text
from cotbench.judging.gate import Baseline, Comparison, Gate
from cotbench.report.comparison import headline
from cotbench.report.runs import StoredRun, read_run

GATE_FOLDER = "gate"
# It says where the baseline's replies were, relative to the run's folder.
_SOURCE_FILE = "source.json"


class Gated(NamedTuple):
    comparison: Comparison
    baseline: StoredRun | None  # It is None where the run has the baseline as an arm.
    options: Gate = Gate()


def compared(results: Results, baseline: StoredRun, options: Gate) -> Gated:
    models = list(dict.fromkeys(case.model for case in results.cases))
    comparison = Baseline(baseline.results, models, options, results.run.seed).compare(results)
    return Gated(comparison, baseline, options)


def with_outcome(run: StoredRun, gated: Gated) -> StoredRun:
    if gated.baseline is None:
        return run
    kept = KeptGate(
        failures=gated.comparison.failures,
        headline=headline(gated.comparison),
        options=gated.options._asdict(),
        baseline_digest=_digest(gated.baseline.results),
    )
    info = run.results.run.model_copy(update={"gate": kept})
    return replace(run, results=Results(run=info, cases=run.results.cases))


def keep_baseline(baseline: StoredRun, folder: Path) -> None:
    write_results(baseline.results, folder / GATE_FOLDER / RESULTS_FILE)
    source = os.path.relpath(baseline.folder, folder)
    write_text(folder / GATE_FOLDER / _SOURCE_FILE, json.dumps(Path(source).as_posix()))


def gated_again(run: StoredRun) -> Gated | None:
    """Repeat a run's comparison.

    Return None if it had no gate, or its folder no longer has that baseline.
    """
    if kept := run.results.run.gate:
        with suppress(CotbenchError, TypeError, ValueError):
            baseline = read_run(run.folder / GATE_FOLDER / RESULTS_FILE)
            if _digest(baseline.results) == kept.baseline_digest:
                source = json.loads(read_text(run.folder / GATE_FOLDER / _SOURCE_FILE, MEBIBYTE))
                baseline = replace(baseline, folder=run.folder / source)
                return compared(run.results, baseline, Gate(**kept.options))
    return None


def outcome_in_words(run: StoredRun) -> str | None:
    """Say how a run's gate ended, for when its comparison cannot be shown in full."""
    info = run.results.run
    if info.gate:
        return info.gate.headline
    if "--baseline" in info.command:
        return "This run was gated, and its results do not say how that ended. `cotbench compare` does."
    return None


def _digest(results: Results) -> str:
    accuracies = (
        (
            case.id,
            case.items,
            [case.table.values(arm, "accuracy") or [None] * len(case.items) for arm in case.arms],
        )
        for case in results.cases
    )
    return short_digest(results.run.date, results.run.command, list(accuracies))
