"""`cotbench rejudge`: finding a run's project and store, and writing its new results."""

import runpy
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

from cotbench.answers.reading import READER_VERSION
from cotbench.core.errors import CotbenchError
from cotbench.core.results import CaseResult, Rejudging, Results
from cotbench.core.transcript import Origin, Transcript
from cotbench.files.case_folder import (
    TRANSCRIPT_FILE,
    read_transcript,
    write_details,
    write_transcript,
)
from cotbench.files.recipe import read_recipe, write_recipe
from cotbench.files.results import RESULTS_FILE
from cotbench.judging.case import Judgement
from cotbench.report.commits import commit, cotbench_commit
from cotbench.report.exhibits import EXHIBITS
from cotbench.report.gating import gated_again, with_outcome
from cotbench.report.outputs import set_aside_earlier_outputs, write_outputs
from cotbench.report.runs import StoredRun, read_run
from cotbench.report.sharing import to_be_shared
from cotbench.running.rejudging import Rejudger
from cotbench.store.database import FILE_NAME as STORE_FILE
from cotbench.store.database import Store


def rejudge(source: Path, target: Path, store_folder: Path | None, with_text: bool) -> StoredRun:
    """Judge a run again. Nothing is written unless every case could be judged."""
    earlier = read_run(source / RESULTS_FILE)
    old = earlier.results
    transcripts = [_transcript(source, case, old.run.pilot) for case in old.cases]
    origins = [transcript.origin for transcript in transcripts if transcript]
    if not origins:
        raise CotbenchError(
            f"{source} has no transcripts. Run its suites again, which asks only for what the "
            "store lacks."
        )
    project = _project(source, origins)
    _load_conftests(project, origins)
    store_folder = store_folder or project / origins[0].store
    if not (store_folder / STORE_FILE).is_file():
        raise CotbenchError(f"there is no store in {store_folder}. Name the run's with --store.")
    with closing(Store(store_folder)) as store:
        rejudger = Rejudger(project, store, EXHIBITS, old.run.limit is not None)
        judgements = [
            rejudger.rejudge(transcript) if transcript else Judgement(case)
            for transcript, case in zip(transcripts, old.cases, strict=True)
        ]
        recipes = [
            rejudger.recipe(transcript, read_recipe(source / case.folder)) if transcript else None
            for transcript, case in zip(transcripts, old.cases, strict=True)
        ]
    results = _results(old, [judgement.result for judgement in judgements], project)
    set_aside_earlier_outputs(target)
    for transcript, (result, details), recipe in zip(transcripts, judgements, recipes, strict=True):
        if transcript:
            if not target.samefile(source):
                write_transcript(target / result.folder, transcript)
            write_details(target / result.folder, details)
            write_recipe(target / result.folder, recipe)
    # Without the baseline's copy, the gate's outcome stays as it was.
    gated = gated_again(StoredRun(results, source))
    judged = StoredRun(results, target, earlier.effort)
    write_outputs(judged, gated, with_text and not old.run.no_text)
    return with_outcome(judged, gated) if gated else judged


def _results(old: Results, cases: list[CaseResult], project: Path) -> Results:
    """Build the new results, and record the rejudging if the run's own commit would give others."""
    run = old.run.model_copy(update={"reader_version": READER_VERSION})
    results = Results(run=run, cases=cases)
    # Format 1 has less in its table, and a value that changes there shows in the arms' means.
    without_tables = {"cases": {"__all__": {"table"}}}
    now = to_be_shared(results).model_dump_json(exclude=without_tables)
    if now == old.model_dump_json(exclude=without_tables):
        return results
    rejudged = Rejudging(
        date=datetime.now(UTC).strftime("%Y-%m-%d"),
        commit=commit(project),
        cotbench_commit=cotbench_commit(),
    )
    return Results(run=run.model_copy(update={"rejudged": rejudged}), cases=cases)


def _transcript(source: Path, case: CaseResult, is_pilot: bool) -> Transcript | None:
    """Read a case's transcript. Return None if the case ended in an error before it had one."""
    folder = source / case.folder
    if (folder / TRANSCRIPT_FILE).is_file():
        transcript = read_transcript(folder)  # Those of the first releases do not mark a pilot.
        return replace(transcript, origin=replace(transcript.origin, pilot=is_pilot))
    if case.verdict != "error":
        raise CotbenchError(
            f"{folder} has no transcript. Run its suite again, which asks only for what the "
            "store lacks."
        )
    return None


def _project(source: Path, origins: Sequence[Origin]) -> Path:
    """Find the nearest folder, above the report or else from here up, that has the run's suites."""
    here = Path.cwd()
    folders = [source.resolve(), *source.resolve().parents, here, *here.parents]
    with_suites = (
        folder for folder in folders if any((folder / origin.suite).is_file() for origin in origins)
    )
    return next(with_suites, here)


def _load_conftests(project: Path, origins: Sequence[Origin]) -> None:
    """Run the conftests that pytest would load, which register the user's measures and methods."""
    folders = set()
    for origin in origins:
        for folder in (project / parent for parent in Path(origin.suite).parents):
            folders.add(folder)
            if (folder / "pytest.ini").is_file():
                break
    for path in sorted(
        (folder / "conftest.py" for folder in folders), key=lambda path: len(path.parts)
    ):
        if path.is_file():
            sys.path.insert(0, str(path.parent))
            plugins = runpy.run_path(str(path), run_name="conftest").get("pytest_plugins", ())
            for name in plugins.split(",") if isinstance(plugins, str) else plugins:
                import_module(name)
