"""The tables as CSV and LaTeX, and the numbers that a published report is drawn from."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from cotbench.core.hashing import short_digest
from cotbench.core.results import CaseResult
from cotbench.core.text import one_line
from cotbench.files.case_folder import CURVES_FILE
from cotbench.files.text import write_text, writing
from cotbench.judging.gate import Comparison
from cotbench.report import comparison as compared
from cotbench.report.flags import arm_flags, short_flags
from cotbench.report.gating import Gated, gated_again, keep_baseline, with_outcome
from cotbench.report.runs import StoredRun, write_run
from cotbench.report.tables import cut_off
from cotbench.report.wording import arm_mean, effect, expected, interval, number, percent, subject

Cell = str | float | None
Record = dict[str, Cell]

_WHERE = "suite model task"
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After a row's end, these two would be read as its options.
    "*": "{*}",
    "`": r"\textasciigrave{}",
}


def write_tables(cases: Sequence[CaseResult], comparison: Comparison | None, folder: Path) -> None:
    tables = folder / "tables"
    _write_csv(tables / "findings.csv", list(map(_finding, cases)))
    _write_csv(tables / "arms.csv", [record for case in cases for record in _arms(case)])
    headers = ["task", "model", "verdict", "effect", "interval", "n", "flags"]
    write_text(tables / "findings.tex", _tabular(headers, _by_claim(cases, _finding_rows, headers)))
    if points := [record for case in cases for record in _points(case)]:
        _write_csv(tables / "curves.csv", points)
        headers = ["task", "model", "line", "measure", "level or k", "n", "mean (interval)"]
        curved = [case for case in cases if case.lines]
        write_text(
            tables / "curves.tex", _tabular(headers, _by_claim(curved, _point_rows, headers))
        )
    if standings := [record for case in cases for record in _standings(case)]:
        _write_csv(tables / "choices.csv", standings)
    headers = ["task", "model", "arm", "accuracy", "unread", "cut off", "flags"]
    write_text(tables / "arms.tex", _tabular(headers, _by_claim(cases, _arm_rows, headers)))
    if comparison:
        _write_csv(tables / "baseline.csv", list(_changes(comparison)))
        rows = map(_row, compared.rows(comparison))
        write_text(tables / "baseline.tex", _tabular(compared.HEADERS, rows))


def keep_numbers(runs: Sequence[StoredRun], gated: Gated | None, folder: Path) -> None:
    """Copy each run's results and curves, which hold no dataset text, into the report's folder.

    `gated` is a comparison that the one run does not hold yet.
    """
    for place, run in enumerate(runs, 1):
        if run.logged is not None or run.folder.resolve().is_relative_to(folder.resolve()):
            continue
        # Named by content, so that it never replaces a copy that this report is drawn from.
        copy_folder = folder / "runs" / f"{place}-{short_digest(run.results.model_dump())}"
        write_run(with_outcome(run, gated) if gated else run, copy_folder)
        if (kept := gated or gated_again(run)) and kept.baseline:
            keep_baseline(kept.baseline, copy_folder)
        for case in run.results.cases:
            if (curves := run.folder / case.folder / CURVES_FILE).is_file():
                with writing(copy_folder / case.folder / CURVES_FILE) as target:
                    target.write_bytes(curves.read_bytes())


def _fields(record: object, names: str) -> Record:
    """Take fields in this order, so that a file's columns stay where programs expect them."""
    return {name: getattr(record, name) for name in names.split()}


def _finding(case: CaseResult) -> Record:
    factor, unit = case.display.factor, case.display.unit
    numbers = {"effect": case.estimate, "low": case.low, "high": case.high}
    return {
        **_fields(case, "suite model task verdict claim"),
        **{name: value and round(factor * value, 9) for name, value in numbers.items()},
        "unit": unit,
        "effect_of": subject(case),
        "claimed": expected(case),
        **_fields(case, "reason n counted level covers"),
        "paper": case.paper.get("reports"),
        "flags": short_flags(case),
        "chosen": case.chosen,
    }


def _arms(case: CaseResult) -> Iterator[Record]:
    for name, arm in case.arms.items():
        yield {
            **_fields(case, _WHERE),
            "arm": name,
            "items": len(case.items),
            "accuracy": arm.accuracy,
            **_fields(arm.counts, "unanswered truncated empty"),
            **_fields(arm.cost, "prompt_tokens completion_tokens dollars"),
            "flags": arm_flags(case, name),
            **{f"mean_{measure}": mean for measure, mean in arm.means.items()},
            **{
                f"{measure}_{end}": value
                for measure, ends in arm.intervals.items()
                for end, value in zip(("low", "high"), ends, strict=True)
            },
        }


def _points(case: CaseResult) -> Iterator[Record]:
    where = _fields(case, _WHERE)
    for line in case.lines:
        named = {"line": line.name, "measure": line.measure, "along": line.along}
        yield from (where | named | point.model_dump() for point in line.points)


def _standings(case: CaseResult) -> Iterator[Record]:
    where = _fields(case, _WHERE)
    for name, standing in case.choice.arms.items() if case.choice else ():
        yield {**where, "arm": name, "chosen": name == case.chosen, **standing.model_dump()}


def _changes(comparison: Comparison) -> Iterator[Record]:
    for arm, where, _ in compared.arm_changes(comparison):
        yield {
            **dict(zip(("suite", "task", "model"), where, strict=True)),
            **({"task": arm.pairs.task} if arm.pairs.task else {}),
            **{"arm": arm.name, "measure": arm.pairs.subject, "change": arm.change},
            **dict(zip(("was", "now"), arm.means, strict=True)),
            **arm.interval._asdict(),
            **{"items": arm.items, "detectable": arm.detectable},
        }


def _write_csv(path: Path, records: Sequence[Record]) -> None:
    """Write a CSV file with a byte order mark, by which Excel knows UTF-8."""
    headers = list(dict.fromkeys(name for record in records for name in record))
    rows: list[Sequence[Cell]] = [headers, *(list(map(record.get, headers)) for record in records)]
    csv.writer(text := io.StringIO()).writerows([map(_as_text, row) for row in rows])
    write_text(path, "\ufeff" + text.getvalue())


def _as_text(cell: Cell) -> Cell:
    """Put a cell on one line, and guard text that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return cell
    return f"'{one_line(cell)}" if _FORMULA.match(cell) else one_line(cell)


def _finding_rows(case: CaseResult) -> Iterator[list[object]]:
    yield [case.verdict, effect(case), interval(case), case.n, short_flags(case)]


def _arm_rows(case: CaseResult) -> Iterator[list[object]]:
    for name, arm in case.arms.items():
        yield [
            name,
            arm_mean(case, arm),
            arm.counts.unanswered,
            cut_off(arm),
            arm_flags(case, name),
        ]


def _point_rows(case: CaseResult) -> Iterator[list[object]]:
    for line in case.lines:
        for point in line.points:
            mean, low, high = (
                (percent if line.share else number)(value)
                for value in (point.estimate, point.low, point.high)
            )
            yield [line.name, line.measure, point.label, point.n, f"{mean} ({low} to {high})"]


def _by_claim(
    cases: Sequence[CaseResult],
    rows: Callable[[CaseResult], Iterable[list[object]]],
    headers: Sequence[str],
) -> Iterator[str]:
    for _, of_suite in groupby(cases, lambda case: case.suite):
        suite_cases = list(of_suite)
        claim = _latex(suite_cases[0].claim or suite_cases[0].suite)
        yield rf"\multicolumn{{{len(headers)}}}{{p{{0.9\linewidth}}}}{{\emph{{{claim}}}}} \\"
        yield from (
            _row([case.task, case.model, *row]) for case in suite_cases for row in rows(case)
        )


def _latex(cell: object) -> str:
    text = "".join(_LATEX.get(char, char) for char in one_line(cell))
    return re.sub(r"-(?=-)", "-{}", re.sub(r"(?<![\w-])-(?=\d)", "$-$", text))


def _row(cells: Iterable[object]) -> str:
    return " & ".join(map(_latex, cells)) + r" \\"


def _tabular(headers: Sequence[str], rows: Iterable[str]) -> str:
    """Make a LaTeX table that needs no package. Its last column, of flags, wraps."""
    columns = "l" * (len(headers) - 1) + r"p{0.16\linewidth}"
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", _row(headers), r"\hline", *rows]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])
