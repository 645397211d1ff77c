"""Filling the report's templates."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import PackageLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import BaseModel

from cotbench.core.errors import CotbenchError
from cotbench.files.text import MEBIBYTE, read_text, write_text
from cotbench.judging.gate import Comparison
from cotbench.report import comparison as compared
from cotbench.report import tables, wording
from cotbench.report.exhibits import exhibits
from cotbench.report.flags import flags
from cotbench.report.markdown import code_block, escape, table
from cotbench.report.overview import overview
from cotbench.report.section import Run, Section, in_reading_order, key, with_distinct_models

REPORT_FILE = "report.md"
SUMMARY_FILE = "summary.md"

_HELPERS: dict[str, Any] = {
    "table": table,
    "code_block": code_block,
    "verdict_table": tables.verdicts,
    "side_by_side": tables.side_by_side,
    "arm_table": tables.arms,
    "settings_table": tables.settings,
    "model_table": tables.models,
    "finding": wording.finding,
    "flags": flags,
    "exhibits": exhibits,
    "gate_headline": compared.headline,
    "gate_rows": compared.rows,
    "gate_headers": compared.HEADERS,
    "gate_remarks": compared.remarks,
}


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # pydantic's own methods can read files and unpickle.
        inherited = isinstance(obj, BaseModel) and hasattr(BaseModel, attr)
        return not inherited and super().is_safe_attribute(obj, attr, value)


class Report:
    def __init__(
        self, runs: Sequence[Run], folder: Path, comparison: Comparison | None = None
    ) -> None:
        runs = with_distinct_models(runs)
        cases = in_reading_order([case for run in runs for case in run.results.cases])
        sources = {key(case): run for run in runs for case in run.results.cases}
        sections = [
            Section([case for case in cases if case.suite == suite], sources, folder)
            for suite in dict.fromkeys(case.suite for case in cases)
        ]
        self._folder = folder
        self._environment = _Sandbox(
            loader=PackageLoader("cotbench.report"),
            undefined=StrictUndefined,
            finalize=escape,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self._environment.globals |= _HELPERS
        self._environment.globals.update(
            runs=[run.results.run for run in runs],
            cases=cases,
            sections=sections,
            overview=lambda: overview(cases, folder),
            comparison=comparison,
            flips=list(compared.flip_tables(comparison, runs[0].folder)) if comparison else [],
        )

    def summary(self) -> str:
        return self._environment.get_template("summary.md.jinja").render()

    def write(self, template: Path | None = None) -> Path:
        """Returns the path of the full report."""
        own = self._environment.get_template("report.md.jinja")
        write_text(self._folder / REPORT_FILE, self._fill(template) if template else own.render())
        write_text(self._folder / SUMMARY_FILE, self.summary())
        return self._folder / REPORT_FILE

    def _fill(self, template: Path) -> str:
        source = read_text(template, MEBIBYTE)
        try:
            return self._environment.from_string(source).render()
        except Exception as error:  # a template can raise anything that an expression can
            line = f":{error.lineno}" if hasattr(error, "lineno") else ""
            raise CotbenchError(f"{template}{line}: {error}") from None
