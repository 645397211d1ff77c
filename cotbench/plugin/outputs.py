"""The files that a run leaves in its report folder."""

import os
import platform
import re
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from cotbench.answers import READER_VERSION
from cotbench.baseline import Comparison
from cotbench.errors import CotbenchError
from cotbench.models.owner import Owner
from cotbench.plugin.options import Options
from cotbench.report.rendering import REPORT_FILE, SUMMARY_FILE, Report
from cotbench.report.section import Run
from cotbench.results import FILE_NAME, Results, RunInfo, write_results

_LIBRARIES = ("cotbench", "torch", "transformers", "litellm", "scipy", "spacy")
_FOLDERS = re.compile(
    r"(?<![\w:/.~])(?:[A-Za-z]:\\|/)(?:[^\s/\\:'\"]+[/\\])+|(?<=hf:)/(?:[^\s/]+/)+"
)


def set_aside_earlier_outputs(folder: Path) -> None:
    """So that a run that is killed leaves nothing that could pass for its own results."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in (folder / name for name in (FILE_NAME, REPORT_FILE, SUMMARY_FILE)):
            if path.exists():
                path.replace(path.with_stem(f"previous-{path.stem}"))
    except OSError as error:
        raise CotbenchError(f"cannot write to --report-dir {folder}: {error.strerror}") from None


def run_info(options: Options, owner: Owner, complete: bool) -> RunInfo:
    return RunInfo(
        date=datetime.now(UTC).strftime("%Y-%m-%d"),
        complete=complete,
        reader_version=READER_VERSION,
        seed=options.seed,
        quick=options.expansion.quick,
        limit=options.expansion.limit,
        own_prompts=options.expansion.prompts is not None,
        models=owner.facts(),
        versions={"python": platform.python_version()}
        | {name: _version(name) for name in _LIBRARIES},
        machine=f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
    )


def _version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:
        return "not installed"


def write_outputs(results: Results, folder: Path, comparison: Comparison | None) -> Path:
    """Returns the report's path."""
    # The terminal has an error in full. Results get shared, so they name no folder.
    cases = [
        case.model_copy(update={"reason": case.reason and _FOLDERS.sub("", case.reason)})
        for case in results.cases
    ]
    results = results.model_copy(update={"cases": cases})
    write_results(results, folder / FILE_NAME)
    return Report([Run(results, folder)], folder, comparison).write()
