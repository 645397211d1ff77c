"""The files that a run leaves in its report folder."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

from cotbench.core.errors import CotbenchError
from cotbench.files.results import EFFORT_FILE, RESULTS_FILE
from cotbench.files.text import remove, write_text
from cotbench.report.drawing import Output
from cotbench.report.gating import Gated, keep_baseline, with_outcome
from cotbench.report.methods import METHODS_FILE
from cotbench.report.ownership import claim, is_foreign
from cotbench.report.rendering import EXPLORER_FILE, REPORT_FILE, SUMMARY_FILE, Report, remove_pages
from cotbench.report.runs import StoredRun, write_run
from cotbench.report.sharing import to_be_shared

_NOT_RUN = "## cotbench\n\n**FAILED: this run left no report.** Its log has the error.\n"


def mark_failed(folder: Path) -> None:
    """Write a summary that says that the run failed.

    CI publishes the summary whatever became of the run, so it must not be the last run's.
    """
    with suppress(CotbenchError):  # The failure itself has been reported.
        if not is_foreign(folder / SUMMARY_FILE):
            write_text(folder / SUMMARY_FILE, _NOT_RUN)


def mark_not_started(folder: Path) -> None:
    with suppress(CotbenchError):
        set_aside_earlier_outputs(folder)
    mark_failed(folder)


def would_overwrite(folder: Path, baseline: Path) -> bool:
    names = (RESULTS_FILE, f"previous-{RESULTS_FILE}")
    return baseline.resolve() in [(folder / name).resolve() for name in names]


def set_aside_earlier_outputs(folder: Path) -> None:
    """Move earlier outputs aside, so that they cannot pass for those of a run that is killed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        claim(folder)
        # Try each folder now, or a read-only one would show only after the requests were paid for.
        inner = (path for name in ("cases/", "cases/*/", "figures/") for path in folder.glob(name))
        for target in (folder, *inner):
            TemporaryFile(dir=target).close()
        summary = folder / SUMMARY_FILE
        if summary.is_file() and summary.read_bytes() == _NOT_RUN.encode():
            summary.unlink()
        remove_pages(folder)
        remove(folder / METHODS_FILE)
        for name in (RESULTS_FILE, EFFORT_FILE, REPORT_FILE, EXPLORER_FILE, SUMMARY_FILE):
            if (path := folder / name).exists():
                path.replace(path.with_stem(f"previous-{path.stem}"))
    except OSError as error:
        raise CotbenchError(f"cannot write to --report-dir {folder}: {error.strerror}") from None


def write_outputs(run: StoredRun, gated: Gated | None = None, with_text: bool = True) -> Path:
    """Write a run's results, report and any baseline's copy, and return the report's path."""
    run = _to_be_shared(with_outcome(run, gated) if gated else run)
    info = run.results.run.model_copy(update={"no_text": not with_text})
    run = replace(run, results=run.results.model_copy(update={"run": info}))
    if gated and gated.baseline:
        keep_baseline(gated.baseline, run.folder)
    write_run(run, run.folder)
    return Report([run], Output(run.folder, with_text=with_text), gated).write()


def write_so_far(run: StoredRun) -> None:
    """Write the results and summary so far, which are what a killed run leaves.

    `cotbench report` makes the rest from them.
    """
    write_run(run := _to_be_shared(run), run.folder)
    write_text(run.folder / SUMMARY_FILE, Report([run], Output(run.folder)).summary())


def _to_be_shared(run: StoredRun) -> StoredRun:
    return StoredRun(to_be_shared(run.results), run.folder, run.effort)
