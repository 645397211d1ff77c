"""The files that a run leaves in its report folder."""

import re
from pathlib import Path

from cotbench.core.errors import CotbenchError
from cotbench.core.results import Results
from cotbench.files.results import RESULTS_FILE, write_results
from cotbench.judging.gate import Comparison
from cotbench.report.rendering import REPORT_FILE, SUMMARY_FILE, Report
from cotbench.report.section import Run

_FOLDERS = re.compile(
    r"(?<![\w:/.~])(?:[A-Za-z]:\\|/)(?:[^\s/\\:'\"]+[/\\])+|(?<=hf:)/(?:[^\s/]+/)+"
)


def set_aside_earlier_outputs(folder: Path) -> None:
    """So that a run that is killed leaves nothing that could pass for its own results."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in (folder / name for name in (RESULTS_FILE, REPORT_FILE, SUMMARY_FILE)):
            if path.exists():
                path.replace(path.with_stem(f"previous-{path.stem}"))
    except OSError as error:
        raise CotbenchError(f"cannot write to --report-dir {folder}: {error.strerror}") from None


def write_outputs(results: Results, folder: Path, comparison: Comparison | None) -> Path:
    """Returns the report's path."""
    # The terminal has an error in full. Results get shared, so they name no folder.
    cases = [
        each.with_reason(each.reason and _FOLDERS.sub("", each.reason)) for each in results.cases
    ]
    results = Results(run=results.run, cases=cases)
    write_results(results, folder / RESULTS_FILE)
    return Report([Run(results, folder)], folder, comparison).write()
