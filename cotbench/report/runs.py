"""The finished runs that a report draws on."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cotbench.core.arm_result import ANSWER_LENGTH
from cotbench.core.details import Curves, ItemColumns, ItemRow
from cotbench.core.results import CaseResult, Effort, Results
from cotbench.files.case_folder import (
    COMPLETIONS_FILE,
    read_columns,
    read_curves,
    read_prompts,
    read_rows_of,
)
from cotbench.files.results import (
    RESULTS_FILE,
    read_effort,
    read_results,
    write_effort,
    write_results,
)
from cotbench.report.sharing import to_be_shared

CaseKey = tuple[str, str, str]
Answers = dict[tuple[str, str], str | None]  # By arm and item.


def key(case: CaseResult) -> CaseKey:
    return case.suite, case.task, case.model


@dataclass(frozen=True)
class StoredRun:
    results: Results
    folder: Path  # Its completions and curves are here, if they were kept.
    effort: Effort | None = None
    logged: Mapping[str, list[ItemRow]] | None = None  # Another harness's replies, by case.

    def rows(self, case: CaseResult) -> list[ItemRow]:
        """Return the rows of the first seed."""
        return [row for row in self.all_rows(case) if not row.seed]

    def answers(self, case: CaseResult) -> Answers:
        """Return the first seed's answers as they were read, as far as they were kept."""
        stored = {
            (name, item): answer
            for name, arm in case.arms.items()
            for item, answer in zip(case.items, arm.answers or (), strict=False)
        }
        answers = stored or {(row.arm, row.item): row.answer for row in self.rows(case)}
        return {place: answer and answer[:ANSWER_LENGTH] for place, answer in answers.items()}

    def curves(self, case: CaseResult) -> Curves:
        return read_curves(self.folder / case.folder, case.items)

    def columns(self, case: CaseResult) -> ItemColumns:
        return read_columns(self.folder / case.folder, case.items)

    def all_rows(self, case: CaseResult) -> list[ItemRow]:
        if self.logged is not None:
            return self.logged[case.id]
        return read_rows_of(case, self.folder / case.folder)

    def size_of_rows(self, case: CaseResult) -> int:
        """Estimate the size of a case's rows in bytes."""
        if self.logged is not None:
            return sum(len(repr(row)) for row in self.logged[case.id])
        with suppress(OSError):
            return (self.folder / case.folder / COMPLETIONS_FILE).stat().st_size
        return 0

    def prompts(self, case: CaseResult) -> dict[str, str]:
        """One whole prompt of each arm."""
        if self.logged is None:
            return read_prompts(self.folder / case.folder)
        return {row.arm: prompt_text(row) for row in self.rows(case) if row.item == case.items[0]}


def prompt_text(row: ItemRow) -> str:
    if isinstance(row.prompt, str):
        return row.prompt
    return "\n\n".join(f"[{role}]\n{text}" for role, text in row.prompt)


def read_run(path: Path) -> StoredRun:
    """Read a `results.json`, or the one in a report's folder."""
    path = path / RESULTS_FILE if path.is_dir() else path
    results = to_be_shared(read_results(path))  # Version 0.1.0 kept an error's whole text.
    return StoredRun(results, path.parent, read_effort(results, path.parent))


def write_run(run: StoredRun, folder: Path) -> None:
    write_results(run.results, folder / RESULTS_FILE)
    if run.effort:
        write_effort(run.effort, run.results, folder)


def with_distinct_models(runs: Sequence[StoredRun]) -> list[StoredRun]:
    """Rename the runs' models so that a report can tell them apart.

    Runs of one model share its name only if they have the same setup and different cases.
    """
    taken: set[CaseKey] = set()
    renamed = []
    for number, run in enumerate(runs, 1):
        results, names = run.results, {}
        for model in _models(results):
            name = model + _distinguishing_suffix(model, results, [other.results for other in runs])
            keys = {(case.suite, case.task) for case in results.cases if case.model == model}
            if any((*key, name) in taken for key in keys):
                name = f"{name} (run {number})"
            taken |= {(*key, name) for key in keys}
            names[model] = name
        models = {names[name]: description for name, description in results.run.models.items()}
        cases = [
            case.model_copy(
                update={"model": names[case.model], "layer_width": _width(case, results)}
            )
            for case in results.cases
        ]
        info = results.run.model_copy(update={"models": models})
        renamed.append(replace(run, results=Results(run=info, cases=cases)))
    return renamed


def _width(case: CaseResult, results: Results) -> int | None:
    """The number of neurons in a layer, if it is known and the same in every arm's model."""
    models = {arm.setup.model or case.model for arm in case.arms.values()}
    widths = {results.run.models.get(model, {}).get("layer_width") for model in models}
    return widths.pop() if len(widths) == 1 else None


def _models(results: Results) -> set[str]:
    return {*results.run.models, *(case.model for case in results.cases)}


def _setup(model: str, results: Results) -> dict[str, Any]:
    run = results.run
    return run.models.get(model, {}) | {
        "form": ("quick" if run.quick else "full") + (" pilot" if run.pilot else ""),
        "exemplars": "--prompts" if run.own_prompts else "the suites'",
    }


def _distinguishing_suffix(model: str, results: Results, all_results: Sequence[Results]) -> str:
    """The settings in which the model's runs differ, as in ` (dtype float32)`."""
    setups = [_setup(model, other) for other in all_results if model in other.run.models]
    differing = [
        f"{name.replace('_', ' ')} {str(value)[:24]}"
        for name, value in _setup(model, results).items()
        if value is not None and any(other.get(name) != value for other in setups)
    ]
    return f" ({', '.join(differing)})" if differing else ""
