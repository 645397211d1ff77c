"""Filling the report's templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import PackageLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from cotbench.files import write_text
from cotbench.report import tables, wording
from cotbench.report.flags import flags
from cotbench.report.markdown import escape, table
from cotbench.results import CaseResult, Results

REPORT_FILE = "report.md"


@dataclass(frozen=True)
class Section:
    """One suite's cases."""

    cases: list[CaseResult]

    @property
    def first(self) -> CaseResult:
        return self.cases[0]


def in_reading_order(cases: Sequence[CaseResult]) -> list[CaseResult]:
    """By suite and task, with each control after the claim that it checks."""
    suites = {case.suite for case in cases}
    tasks = list(dict.fromkeys((case.suite, case.task) for case in cases))

    def place(case: CaseResult) -> tuple[str, bool, str, int]:
        checked = case.controls if case.controls in suites else None
        return (
            checked or case.suite,
            bool(checked),
            case.suite,
            tasks.index((case.suite, case.task)),
        )

    return sorted(cases, key=place)


def _environment() -> ImmutableSandboxedEnvironment:
    environment = ImmutableSandboxedEnvironment(
        loader=PackageLoader("cotbench.report"),
        undefined=StrictUndefined,
        finalize=escape,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    helpers: dict[str, Any] = {
        "table": table,
        "verdict_table": tables.verdicts,
        "arm_table": tables.arms,
        "settings_table": tables.settings,
        "model_table": tables.models,
        "finding": wording.finding,
        "flags": flags,
    }
    environment.globals.update(helpers)
    return environment


def write_report(results: Results, folder: Path) -> Path:
    cases = in_reading_order(results.cases)
    suites = dict.fromkeys(case.suite for case in cases)
    sections = [Section([case for case in cases if case.suite == suite]) for suite in suites]
    text = (
        _environment()
        .get_template("report.md.jinja")
        .render(runs=[results.run], cases=cases, sections=sections)
    )
    write_text(folder / REPORT_FILE, text)
    return folder / REPORT_FILE
