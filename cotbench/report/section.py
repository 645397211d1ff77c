"""A suite's part of the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cotbench.core.details import Curves, ItemCurves, ItemRow
from cotbench.core.results import CaseResult, file_name
from cotbench.report.runs import CaseKey, Run, key
from cotbench.stats.interval import Values

CLAIMS_FOLDER = "claims"


class Output(NamedTuple):
    """Where a page's figures go, and what the page may hold."""

    folder: Path  # of the report
    formats: Sequence[str] = ()  # of figures, besides PNG
    with_text: bool = True
    up: str = ""  # from the page to the folder

    def figure(self, name: str) -> tuple[list[Path], str]:
        """A figure's files, and the page's link to it."""
        stem = f"figures/{file_name(name)}"
        files = [self.folder / f"{stem}.{each}" for each in ("png", *self.formats)]
        return files, f"{self.up}{stem}.png"


@dataclass(frozen=True)
class Section:
    """Its paths are private, so that a user's template cannot reach the file system."""

    cases: list[CaseResult]
    _runs: Mapping[CaseKey, Run]
    _output: Output

    @property
    def first(self) -> CaseResult:
        return self.cases[0]

    @property
    def answered(self) -> list[CaseResult]:
        return [case for case in self.cases if case.arms]

    @property
    def prompts(self) -> dict[str, str]:
        """One whole prompt for each arm, from the first case that kept any."""
        kept = (self._runs[key(case)].prompts(case) for case in self._quotable)
        return next(filter(None, kept), {})

    @property
    def examples(self) -> tuple[CaseResult, list[ItemRow]] | None:
        """Two replies of the first case that kept any. They are the first, so none is picked."""
        for case in self._quotable:
            if rows := self._runs[key(case)].rows(case):
                arms = case.contrast or list(case.arms)[:2]
                own = [row for row in rows if row.arm in arms]
                return case, sorted(own, key=lambda row: row.item != case.items[0])[:2]
        return None

    @property
    def _quotable(self) -> list[CaseResult]:
        return self.answered if self._output.with_text else []

    def curves(self, case: CaseResult, measure: str) -> dict[str, ItemCurves]:
        """By arm."""
        return self.all_curves(case).measures.get(measure, {})

    def all_curves(self, case: CaseResult) -> Curves:
        return self._runs[key(case)].curves(case)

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


def figure_files(section: Section, name: str) -> tuple[list[Path], str]:
    return section._output.figure(f"{section.first.suite}-{name}")


def page_of(suite: str) -> str:
    """Its path below the report's folder."""
    return f"{CLAIMS_FOLDER}/{file_name(suite)}.md"


def in_reading_order(cases: Sequence[CaseResult]) -> list[CaseResult]:
    """By suite and task, with each control after the claim that it checks."""
    suites = {case.suite for case in cases}
    tasks = list(dict.fromkeys((case.suite, case.task) for case in cases))

    def place(case: CaseResult) -> tuple[str, bool, str, int]:
        checked = case.controls if case.controls in suites else None
        task = tasks.index((case.suite, case.task))
        return checked or case.suite, bool(checked), case.suite, task

    return sorted(cases, key=place)
