"""A suite's part of the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cotbench.core.chart import Chart
from cotbench.core.details import Curves, ItemRow
from cotbench.core.results import CaseResult, file_name
from cotbench.report.drawing import Output
from cotbench.report.markdown import Markdown
from cotbench.report.runs import CaseKey, StoredRun, key

CLAIMS_FOLDER = "claims"


@dataclass(frozen=True)
class Section:
    """One suite's cases. The paths are private, so that a user's template cannot reach files."""

    cases: list[CaseResult]
    _runs: Mapping[CaseKey, StoredRun]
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
        """The first case that kept any replies, with two of them.

        They are its first two, so none is cherry-picked.
        """
        for case in self._quotable:
            if rows := self._runs[key(case)].rows(case):
                arms = case.contrast or list(case.arms)[:2]
                of_arms = [row for row in rows if row.arm in arms]
                return case, sorted(of_arms, key=lambda row: row.item != case.items[0])[:2]
        return None

    @property
    def _quotable(self) -> list[CaseResult]:
        return self.answered if self._output.with_text else []

    def curves(self, case: CaseResult) -> Curves:
        return self._runs[key(case)].curves(case)

    def model_description(self, case: CaseResult) -> dict[str, Any]:
        return self._runs[key(case)].results.run.models.get(case.model, {})


def figure_of(section: Section, name: str, title: str, charts: Sequence[Chart]) -> Markdown:
    """Save a section's figure. It is no method, as a user's template could then write files."""
    return section._output.figure(f"{section.first.suite}-{name}", title, charts)


def page_of(suite: str) -> str:
    """Return the path of a suite's page below the report's folder."""
    return f"{CLAIMS_FOLDER}/{file_name(suite)}.md"


def in_reading_order(cases: Sequence[CaseResult]) -> list[CaseResult]:
    """Sort cases by suite and task, with each control after the claim that it checks."""
    suites = {case.suite for case in cases}
    tasks = list(dict.fromkeys((case.suite, case.task) for case in cases))

    def place(case: CaseResult) -> tuple[str, bool, str, int]:
        checked = case.controls if case.controls in suites else None
        task = tasks.index((case.suite, case.task))
        return checked or case.suite, bool(checked), case.suite, task

    return sorted(cases, key=place)
