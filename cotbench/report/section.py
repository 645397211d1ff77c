"""A suite's part of the report, and the runs that it draws on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cotbench.core.details import ItemCurves
from cotbench.core.results import CaseResult, Results, file_name
from cotbench.files.case_folder import read_curves, read_prompts
from cotbench.stats.interval import Values


class Run(NamedTuple):
    results: Results
    folder: Path  # where its completions and curves are, if they were kept


def key(case: CaseResult) -> tuple[str, str, str]:
    return case.suite, case.task, case.model


@dataclass(frozen=True)
class Section:
    """Its paths are private, so that a user's template cannot reach the file system."""

    cases: list[CaseResult]
    _runs: Mapping[tuple[str, str, str], Run]  # by `key`
    _folder: Path  # of the report

    @property
    def first(self) -> CaseResult:
        return self.cases[0]

    @property
    def answered(self) -> list[CaseResult]:
        return [case for case in self.cases if case.arms]

    @property
    def prompts(self) -> dict[str, str]:
        """One whole prompt for each arm, from the first case that kept any."""
        kept = (read_prompts(self._runs[key(case)].folder / case.folder) for case in self.answered)
        return next(filter(None, kept), {})

    def curves(self, case: CaseResult, measure: str) -> dict[str, ItemCurves]:
        """By arm."""
        folder = self._runs[key(case)].folder / case.folder
        return read_curves(folder, case.items).measures.get(measure, {})

    def layer_differences(self, case: CaseResult) -> Values:
        """Items x layers: the active neurons of the case's first arm, less its second's."""
        curves = self.curves(case, "layer_neurons")
        if not (case.contrast and curves.keys() >= set(case.contrast)):
            return np.empty(0)
        pairs = zip(*(curves[arm] for arm in case.contrast), strict=True)
        return np.array([np.subtract(a, b) for a, b in pairs if a and b])

    def facts(self, case: CaseResult) -> dict[str, Any]:
        """The description of the case's model. Users' templates know it by this name."""
        return self._runs[key(case)].results.run.models.get(case.model, {})


def figure_path(section: Section, name: str) -> tuple[Path, str]:
    """Where a figure goes, and the report's link to it."""
    link = f"figures/{file_name(f'{section.first.suite}-{name}')}.png"
    return section._folder / link, link


def in_reading_order(cases: Sequence[CaseResult]) -> list[CaseResult]:
    """By suite and task, with each control after the claim that it checks."""
    suites = {case.suite for case in cases}
    tasks = list(dict.fromkeys((case.suite, case.task) for case in cases))

    def place(case: CaseResult) -> tuple[str, bool, str, int]:
        checked = case.controls if case.controls in suites else None
        task = tasks.index((case.suite, case.task))
        return checked or case.suite, bool(checked), case.suite, task

    return sorted(cases, key=place)


def with_distinct_models(runs: Sequence[Run]) -> list[Run]:
    """A later run's model is numbered, unless it only adds cases to the same model's."""
    renamed: list[Run] = []
    for number, (results, folder) in enumerate(runs, 1):
        names = {
            name: f"{name} (run {number})"
            if any(_clash(name, results, earlier.results) for earlier in renamed)
            else name
            for name in _models(results)
        }
        models = {names[name]: description for name, description in results.run.models.items()}
        cases = [case.model_copy(update={"model": names[case.model]}) for case in results.cases]
        info = results.run.model_copy(update={"models": models})
        renamed.append(Run(Results(run=info, cases=cases), folder))
    return renamed


def _models(results: Results) -> set[str]:
    return {*results.run.models, *(case.model for case in results.cases)}


def _clash(model: str, one: Results, other: Results) -> bool:
    if model not in _models(other):
        return False
    setups = [(r.run.models.get(model), r.run.quick, r.run.own_prompts) for r in (one, other)]
    cases = {key(case) for case in one.cases if case.model == model}
    return setups[0] != setups[1] or any(key(case) in cases for case in other.cases)
