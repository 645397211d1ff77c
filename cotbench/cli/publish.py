"""`cotbench publish`: one folder with a report, its methods, and all that repeats it."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from cotbench.cli.project import project_files
from cotbench.cli.repeat import MANIFEST, MODELS_FILE, PROJECT, Manifest, Repetition
from cotbench.core.errors import CotbenchError
from cotbench.core.results import Results, RunInfo
from cotbench.files.recipe import YOUR_SERVER, Recipe, read_recipe
from cotbench.files.results import RESULTS_FILE
from cotbench.files.text import write_text, writing
from cotbench.models.registry import LOCAL_PREFIX, PROGRAM_PREFIX
from cotbench.report.drawing import Output
from cotbench.report.exports import keep_numbers
from cotbench.report.markdown import code_block, escape
from cotbench.report.rendering import Report
from cotbench.report.runs import StoredRun, read_run

# Of a run's command, these options decide its figures. The others name a place, or gate it.
_KEPT = re.compile(
    r"--(?:model|judge-model|limit|max-tokens|gate-measure|deselect)=.*|--(?:quick|pilot|extended)"
)
_README = "README.md"
_KEY = rb"\b(?:sk-|hf_|gsk_|xai-|ghp_|AIza)(?=[\w-]*[A-Z])[\w-]{24,}"
_SHORTEST_KEY = 16
Recipes = list[tuple[str, Recipe]]  # Each comes with its suite's name.


def publish(runs: Sequence[StoredRun], folder: Path) -> list[str]:
    """Write the folder, and return what to tell the user."""
    project = folder / PROJECT
    # Whatever is there would be shared too, such as a dataset that a repetition needed.
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise CotbenchError(
            f"{folder} is not empty, and all that it holds would be shared. Choose a new folder."
        )
    recipes = [_recipes(run) for run in runs]
    files, datasets = project_files(
        [(run.results.run, r) for run, of_run in zip(runs, recipes, strict=True) for _, r in of_run]
    )
    _refuse_keys(files)
    # The report is drawn from the copies, which cannot hold any text.
    copies = keep_numbers(list(map(_without_addresses, runs)), None, folder)
    suite_files = {name: f"{PROJECT}/{r.suite}" for of_run in recipes for name, r in of_run}
    output = Output(folder, ("svg", "pdf"), with_text=False, suite_files=suite_files)
    report = Report(list(map(read_run, copies)), output)
    report.write()
    report.export()
    repetitions = [
        Repetition(
            results=(copy / RESULTS_FILE).relative_to(folder).as_posix(),
            arguments=_arguments(run.results.run, of_run),
        )
        for run, of_run, copy in zip(runs, recipes, copies, strict=True)
    ]
    for name, content in files.items():
        with writing(project / name) as target:
            target.write_bytes(content)
    manifest = Manifest(runs=repetitions, datasets=datasets)
    write_text(project / MANIFEST, json.dumps(manifest.model_dump(), indent=1) + "\n")
    lists = _contents(runs, manifest, files)
    write_text(project / _README, _readme(lists))
    return [
        f"Wrote {folder}, with report.md, report.html, methods.md, claims/, figures/, tables/ and runs/.",
        *(
            line
            for title, entries in lists.items()
            for line in (title, *map("  ".__add__, entries))
        ),
        f"To repeat it: cotbench repeat {shlex.quote(str(folder))}",
    ]


def _recipes(run: StoredRun) -> Recipes:
    recipes = []
    for case in run.results.cases:
        if recipe := read_recipe(run.folder / case.folder):
            recipes.append((case.suite, recipe))
        elif case.verdict != "error":
            raise CotbenchError(
                f"{run.folder} does not have the suite as {case.id} was asked. Run it again, which "
                "asks only for what the store lacks."
            )
    if not recipes:
        raise CotbenchError(f"{run.folder} has no result to publish.")
    return recipes


def _refuse_keys(files: dict[str, bytes]) -> None:
    """Code and prompts are copied as they are, so a key that is written in one stops the command."""
    secrets = [
        re.escape(os.fsencode(value))
        for name, value in os.environ.items()
        if re.search("KEY$|TOKEN$|SECRET|PASSWORD", name) and len(value) >= _SHORTEST_KEY
    ]
    for name, content in files.items():
        if found := re.search(b"|".join([_KEY, *secrets]), content):
            line = content.count(b"\n", 0, found.start()) + 1
            raise CotbenchError(
                f"{name}:{line} seems to hold a key. Read it from the environment instead, and run "
                "the suite again, which asks only for what the store lacks."
            )


def _without_addresses(run: StoredRun) -> StoredRun:
    def public(described: Any) -> Any:
        if not isinstance(described, dict):
            return described
        cleaned = {name: public(value) for name, value in described.items()}
        return {name: value for name, value in cleaned.items() if "://" not in str(value)}

    info = run.results.run
    # A gate's outcome stays in words. Its baseline is another run, which is not published.
    gate = info.gate and info.gate.model_copy(update={"baseline_digest": ""})
    changes = {"models": public(info.models), "gate": gate, "command": "cotbench repeat ."}
    return replace(
        run, results=Results(run=info.model_copy(update=changes), cases=run.results.cases)
    )


def _arguments(info: RunInfo, recipes: Recipes) -> list[str]:
    typed = shlex.split(info.command)
    selecting = [
        w for i, word in enumerate(typed) if word in ("-k", "-m") for w in typed[i : i + 2]
    ]
    return [
        *dict.fromkeys(recipe.suite for _, recipe in recipes),
        *selecting,
        *filter(_KEPT.fullmatch, typed),
        *(
            f"--gate-measure={name}"
            for name in info.gate_measures
            if f"--gate-measure={name}" not in typed
        ),
        f"--seed={info.seed}",
        f"--models-file={MODELS_FILE}",
    ]


def _contents(
    runs: Sequence[StoredRun], manifest: Manifest, files: dict[str, bytes]
) -> dict[str, list[str]]:
    return {
        title: entries
        for title, entries in {
            f"{PROJECT}/ has these files. Read them before you share it:": sorted(files),
            f"It leaves out these, which go into {PROJECT}/ to repeat it:": list(
                dict.fromkeys(_left_out(manifest, files[MODELS_FILE].decode()))
            ),
            "The items came from:": sorted(
                {
                    f"{task}: {source}"
                    for run in runs
                    for case in run.results.cases
                    for task, source in case.datasets.items()
                }
            ),
        }.items()
        if entries
    }


def _left_out(manifest: Manifest, models: str) -> Iterator[str]:
    yield from (f"{name}, sha256 {digest}" for name, digest in sorted(manifest.datasets.items()))
    for name, entry in (yaml.safe_load(models) or {}).items():
        weights = entry.get("weights", entry["model"])
        if weights.startswith(LOCAL_PREFIX) and "revision" not in entry:
            yield f"{weights.removeprefix(LOCAL_PREFIX)}, the weights of {name}"
        if weights.startswith(PROGRAM_PREFIX):
            yield f"the program {weights}"
        if entry.get("api_base") == YOUR_SERVER:
            yield f"the address of {name}'s server, in {MODELS_FILE} or as --api-base"


def _readme(lists: dict[str, list[str]]) -> str:
    parts = [
        "# Repeating this result",
        "Install `requirements.txt`, and cotbench at the commit that the report ends on. Then run "
        "this in the folder above, which asks the models again, and says whether the figures are "
        "the same:",
        code_block("cotbench repeat ."),
    ]
    for title, entries in lists.items():
        parts += [escape(title), "\n".join(f"- {escape(entry)}" for entry in entries)]
    return "\n\n".join(parts) + "\n"
