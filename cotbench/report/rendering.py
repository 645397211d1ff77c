"""Filling the report's templates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import PackageLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import BaseModel

from cotbench.core.errors import CotbenchError
from cotbench.core.results import CaseResult
from cotbench.files.text import MEBIBYTE, read_text, remove, write_text
from cotbench.judging.slices import Slice
from cotbench.report import comparison as compared
from cotbench.report import interventions, tables, wording
from cotbench.report.across_models import across_models, holds_on, overview, pooled_in_words
from cotbench.report.compared import definitions, gained_and_lost, table_of_means
from cotbench.report.drawing import Output
from cotbench.report.examples import example
from cotbench.report.exhibits import exhibits
from cotbench.report.explorer import write_explorer
from cotbench.report.explorer.contents import Shown
from cotbench.report.exports import keep_numbers, write_tables
from cotbench.report.findings import claim_link, findings, papers_gain
from cotbench.report.flags import flags
from cotbench.report.flips import flip_tables
from cotbench.report.gating import Gated, gated_again, outcome_in_words
from cotbench.report.markdown import Markdown, code_block, escape, link, table
from cotbench.report.methods import METHODS_FILE, methods
from cotbench.report.ownership import claim, note_as_ours, refusal
from cotbench.report.run_details import run_details
from cotbench.report.runs import CaseKey, StoredRun, key, with_distinct_models
from cotbench.report.section import CLAIMS_FOLDER, Section, in_reading_order, page_of
from cotbench.report.sentences import sentence
from cotbench.report.slices import find_slices, slice_sentence, slice_table

REPORT_FILE = "report.md"
SUMMARY_FILE = "summary.md"
EXPLORER_FILE = "report.html"
_BASELINE_PAGE = f"{CLAIMS_FOLDER}/against-the-baseline.md"  # No suite's page has such a name.
_PAGE_START = "[All findings](../report.md)"

_HELPERS: dict[str, Any] = {
    "table": table,
    "code_block": code_block,
    "verdict_table": tables.verdicts,
    "arm_table": tables.arms,
    "choice_table": lambda case: table(*tables.standings(case)),
    "side_table": lambda case: table(*table_of_means(case)),
    "gained_and_lost": gained_and_lost,
    "definitions": lambda cases: dict(pair for case in cases for pair in definitions(case)),
    "slice_sentence": slice_sentence,
    "slice_table": lambda case, slices: table(*slice_table(case, slices)),
    "holds_on": holds_on,
    "pooled_in_words": pooled_in_words,
    "turn_table": lambda case: table(*tables.turns(case)),
    "agreement_table": lambda case: table(*tables.agreements(case)),
    "before_the_labels": wording.before_the_labels,
    "task_table": tables.by_task,
    "settings_table": tables.settings,
    "finding": wording.finding,
    "sentence": sentence,
    "papers_gain": papers_gain,
    "neurons": interventions.neurons,
    "claim_link": partial(claim_link, up="../"),
    "tally": wording.tally,
    "names": wording.names,
    "example": example,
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


# All reports share this, as a run writes its summary after every case, and compiling is slow.
_TEMPLATES = _Sandbox(
    loader=PackageLoader("cotbench.report"),
    undefined=StrictUndefined,
    finalize=escape,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def remove_pages(folder: Path) -> None:
    """Remove an earlier report's pages, which their first line tells from a user's own files."""
    for path in (folder / CLAIMS_FOLDER).glob("*.md"):
        if path.is_file() and path.read_bytes().startswith(_PAGE_START.encode()):
            remove(path)


def _unfinished(runs: Sequence[StoredRun], cases: Sequence[CaseResult]) -> list[str]:
    """List the cases that the runs left unfinished, unless another run finished them."""
    finished = {case.id for case in cases}
    unfinished = (
        case_id for run in runs for case_id in run.results.run.unfinished if case_id not in finished
    )
    return list(dict.fromkeys(unfinished))


def _left_out(runs: Sequence[StoredRun], cases: Sequence[CaseResult]) -> dict[str, list[str]]:
    present, by_reason = {case.suite for case in cases}, dict[str, list[str]]()
    for run in runs:
        for reason, suites in run.results.run.left_out.items():
            by_reason[reason] = sorted({*by_reason.get(reason, ()), *suites} - present)
    return {reason: suites for reason, suites in by_reason.items() if suites}


def _as_it_ended(run: StoredRun) -> Gated | None:
    """Repeat a run's comparison, but keep its stored outcome, even if today's gate has another."""
    if (gated := gated_again(run)) is None or (kept := run.results.run.gate) is None:
        return None
    return gated._replace(comparison=replace(gated.comparison, failures=kept.failures))


class Report:
    def __init__(
        self,
        runs: Sequence[StoredRun],
        output: Output,
        gated: Gated | None = None,
    ) -> None:
        self._given, self._output, self._folder = runs, output, output.folder
        self._new_gate, runs = gated, with_distinct_models(runs)
        with_gate = [run for run in runs if outcome_in_words(run)]
        self._gated = gated = gated or (_as_it_ended(*with_gate) if len(with_gate) == 1 else None)
        self._comparison = comparison = gated.comparison if gated else None
        self._gate_notices = [] if gated else list(filter(None, map(outcome_in_words, runs)))
        all_cases = [case for run in runs for case in run.results.cases]
        models = list(dict.fromkeys(case.model for case in all_cases))
        self._cases = cases = in_reading_order(
            sorted(all_cases, key=lambda case: models.index(case.model))
        )
        self._sources = {key(case): run for run in runs for case in run.results.cases}
        self._sections = [
            Section([case for case in cases if case.suite == suite], self._sources, output)
            for suite in dict.fromkeys(case.suite for case in cases)
        ]
        self._runs, suites = runs, {case.suite for case in cases}
        self._sizes = {
            name: size
            for run in runs
            for name, described in run.results.run.models.items()
            if isinstance(size := described.get("parameters"), int)
        }
        self._controls_not_run = not_run = {
            control: checked
            for run in runs
            for control, checked in run.results.run.controls_not_run.items()
            if control not in suites
        }
        quoted = (with_gate or runs)[0] if output.with_text else None
        self._values = dict(
            _HELPERS,
            findings=partial(findings, not_run=not_run),
            controls_not_run=not_run,
            runs=[run.results.run for run in runs],
            cases=cases,
            unfinished=_unfinished(runs, cases),
            left_out=_left_out(runs, cases),
            models=models,
            sections=self._sections,
            with_text=output.with_text,
            pilot=wording.PILOT if any(run.results.run.pilot for run in runs) else "",
            overview=lambda: overview(cases, output),
            across_models=lambda: across_models(cases, {}, output, "effects"),
            run_details=lambda: run_details(runs),
            comparison=comparison,
            gate_notices=self._gate_notices,
            flips=list(flip_tables(gated, quoted)) if gated else [],
            baseline_page=Markdown(_BASELINE_PAGE),
        )

    @property
    def _sourced(self) -> list[tuple[CaseResult, StoredRun]]:
        return [(case, self._sources[key(case)]) for case in self._cases]

    @cached_property
    def _slices(self) -> dict[CaseKey, list[Slice]]:
        return find_slices(self._sourced, self._comparison, self._output.with_text)

    def summary(self) -> str:
        return self._render("summary")

    def write(self, template: Path | None = None) -> Path:
        """Write every page, and return the path of the full report."""
        claim(self._folder)
        front = self._fill(template) if template else self._render("report")
        pages = {
            page_of(section.first.suite): self._claim_page(section) for section in self._sections
        }
        if self._comparison:
            pages[_BASELINE_PAGE] = self._render("baseline")
        remove_pages(self._folder)
        if taken := next(filter(Path.exists, map(self._folder.joinpath, pages)), None):
            raise refusal(taken)
        if template:
            note_as_ours(self._folder, front)
        for name, text in pages.items():
            write_text(self._folder / name, f"{_PAGE_START}\n\n{text}")
        shown = Shown(
            self._sourced,
            self._runs,
            self._gated,
            self._gate_notices,
            self._slices,
            self._sizes,
            self._controls_not_run,
            self._output.with_text,
        )
        write_explorer(self._folder / EXPLORER_FILE, shown)
        write_text(self._folder / REPORT_FILE, front)
        write_text(self._folder / SUMMARY_FILE, self.summary())
        return self._folder / REPORT_FILE

    def export(self) -> None:
        """Write the tables and numbers that a paper, or a published report's reader, needs."""
        infos = [(case, run.results.run) for case, run in self._sourced]
        forms = {key(case): info.form for case, info in infos}
        write_tables(self._cases, forms, self._comparison, self._folder)
        write_text(self._folder / METHODS_FILE, methods(infos))
        keep_numbers(self._given, self._new_gate, self._folder)

    def _render(self, name: str, **values: object) -> str:
        return _TEMPLATES.get_template(f"{name}.md.jinja").render(self._values | values)

    def _claim_page(self, section: Section) -> str:
        output, first = self._output._replace(up="../"), section.first
        return self._render(
            "claim",
            section=replace(section, _output=output),
            effects=across_models(section.cases, self._sizes, output, f"{first.suite}-effects"),
            suite_file=(path := output.suite_files.get(first.suite))
            and link(path, f"../{quote(path)}"),
            slices=lambda case: self._slices.get(key(case), []),
            controls=[other for other in self._sections if other.first.controls == first.suite],
            checked=[
                other.first for other in self._sections if other.first.suite == first.controls
            ],
        )

    def _fill(self, template: Path) -> str:
        source = read_text(template, MEBIBYTE)
        try:
            return _TEMPLATES.from_string(source, self._values).render()
        except Exception as error:  # A template can raise anything that an expression can.
            line = f":{error.lineno}" if hasattr(error, "lineno") else ""
            raise CotbenchError(f"{template}{line}: {error}") from None
