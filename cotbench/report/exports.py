"""The tables as CSV and LaTeX, and the numbers that a published report is drawn from."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from cotbench.core.hashing import short_digest
from cotbench.core.results import CaseResult
from cotbench.core.text import one_line
from cotbench.files.case_folder import CURVES_FILE
from cotbench.files.text import write_text, writing
from cotbench.judging.gate import Comparison
from cotbench.report import comparison as compared
from cotbench.report.compared import UNCORRECTED, arm_means
from cotbench.report.flags import arm_flags, short_flags
from cotbench.report.gating import Gated, gated_again, keep_baseline, with_outcome
from cotbench.report.runs import CaseKey, StoredRun, key, write_run
from cotbench.report.wording import (
    arm_mean,
    effect_and_interval,
    expected,
    in_words,
    number,
    percent,
    subject,
)

Cell = str | float | None
Record = dict[str, Cell]
Row = list[object]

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
    "±": r"$\pm$",
}


def write_tables(
    cases: Sequence[CaseResult], forms: Mapping[CaseKey, str], gate: Comparison | None, folder: Path
) -> None:
    """`forms` says of each case whether its run was quick or a pilot, and is otherwise empty."""

    def write_csv(name: str, records: Callable[[CaseResult], Iterable[Record]]) -> None:
        if rows := [r | {"run": forms[key(c)] or "full"} for c in cases for r in records(c)]:
            _write_csv(folder / "tables" / f"{name}.csv", rows)

    def write_tex(
        name: str, headers: list[str], rows: Callable[[CaseResult], Iterable[Row]]
    ) -> None:
        if lines := list(_by_claim(cases, forms, rows, len(headers))):
            write_text(folder / "tables" / f"{name}.tex", _tabular(headers, lines))

    write_csv("findings", lambda case: [_finding(case)])
    write_csv("arms", _arms)
    write_csv("curves", _points)
    write_csv("choices", _standings)
    write_tex(
        "findings", ["task, model", "verdict", "effect (interval)", "level", "n"], _finding_rows
    )
    write_tex("arms", ["task, model", "arm", "measure", "mean (95% interval)", "n"], _arm_rows)
    write_tex(
        "curves", ["task, model", "line", "level or k", "mean (95% interval)", "n"], _point_rows
    )
    if gate:
        _write_csv(folder / "tables" / "baseline.csv", list(_changes(gate)))
        rows = map(_row, compared.rows(gate))
        write_text(
            folder / "tables" / "baseline.tex", _tabular(compared.HEADERS, rows, wraps=False)
        )


def keep_numbers(runs: Sequence[StoredRun], gated: Gated | None, folder: Path) -> list[Path]:
    """Copy each run's results and curves, which hold no dataset text, into the report's folder.

    `gated` is a comparison that the one run does not hold yet. It returns the copies' folders.
    """
    copies = []
    for place, run in enumerate(runs, 1):
        if run.logged is not None or run.folder.resolve().is_relative_to(folder.resolve()):
            continue
        # Named by content, so that it never replaces a copy that this report is drawn from.
        copy_folder = folder / "runs" / f"{place}-{short_digest(run.results.model_dump())}"
        copies.append(copy_folder)
        write_run(with_outcome(run, gated) if gated else run, copy_folder)
        if (kept := gated or gated_again(run)) and kept.baseline:
            keep_baseline(kept.baseline, copy_folder)
        for case in run.results.cases:
            if (curves := run.folder / case.folder / CURVES_FILE).is_file():
                with writing(copy_folder / case.folder / CURVES_FILE) as target:
                    target.write_bytes(curves.read_bytes())
    return copies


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
        **_fields(case, "measure statistic"),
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


def _finding_rows(case: CaseResult) -> Iterator[Row]:
    found = "-" if case.estimate is None else effect_and_interval(case)
    yield [case.verdict, found, f"{100 * case.level:.4g}%", case.n]


def _arm_rows(case: CaseResult) -> Iterator[Row]:
    """The arms that the verdict compares are over its items, and the others over all."""
    means = arm_means(case)
    for mean in means:
        measure = in_words(mean.measure) + f", {UNCORRECTED}" * bool(case.correction)
        arm = ", ".join(filter(None, [mean.arm, mean.group]))
        yield [arm, measure, mean.in_words(case), mean.n]
    for name in (name for name in case.arms if name not in {mean.arm for mean in means}):
        mean_text, n = (
            arm_mean(case, case.arms[name], case.measure),
            case.table.count(name, case.measure),
        )
        yield [name, in_words(case.measure), mean_text, n]


def _point_rows(case: CaseResult) -> Iterator[Row]:
    for line in case.lines:
        for point in line.points:
            mean, low, high = (
                (percent if line.share else number)(value)
                for value in (point.estimate, point.low, point.high)
            )
            name = f"{line.name}, {in_words(line.measure)}"
            text = f"{mean} ({low} to {high})"
            if line.is_difference and line.share:
                text = text.replace("%", " points", 1).replace("%", "")
            yield [name, point.label, text, point.n]


def _by_claim(
    cases: Sequence[CaseResult],
    forms: Mapping[CaseKey, str],
    rows: Callable[[CaseResult], Iterable[Row]],
    columns: int,
) -> Iterator[str]:
    def across(text: str) -> str:
        return rf"\multicolumn{{{columns}}}{{@{{}}p{{0.95\linewidth}}@{{}}}}{{{text}}} \\"

    for _, of_suite in groupby(cases, lambda case: case.suite):
        if not (listed := [(case, its) for case in of_suite if (its := list(rows(case)))]):
            continue
        first = listed[0][0]
        contrasts = dict.fromkeys(
            subject(case).replace("_", " ") + f", expected {expected(case)}" * bool(case.side)
            for case, _ in listed
        )
        claim = rf"\rule{{0pt}}{{3ex}}\emph{{{_latex(first.claim or first.suite)}}}"
        yield across(f"{claim} ({_latex('; '.join(contrasts))})")
        for case, its in listed:
            where = f"{case.task.replace('_', ' ')}, {case.model}"
            yield from (_row(["" if place else where, *row]) for place, row in enumerate(its))
            if notes := "; ".join(filter(None, [forms[key(case)], short_flags(case)])):
                yield across(rf"\footnotesize Note: {_latex(notes)}.")


def _latex(cell: object) -> str:
    text = "".join(_LATEX.get(char, char) for char in one_line(cell))
    return re.sub(r"-(?=-)", "-{}", re.sub(r"(?<![\w-])-(?=\d)", "$-$", text))


def _row(cells: Iterable[object]) -> str:
    return " & ".join(rf"\raggedright {_latex(cell)}" for cell in cells) + r" \tabularnewline"


def _tabular(headers: Sequence[str], rows: Iterable[str], wraps: bool = True) -> str:
    """Make a LaTeX table that needs no package, and fits the line if its columns wrap."""
    widths = (
        (0.22, 0.13, 0.35, 0.07, 0.05) if "verdict" in headers else (0.2, 0.16, 0.14, 0.27, 0.05)
    )
    columns = "".join(rf"p{{{w}\linewidth}}" for w in widths) if wraps else "l" * len(headers)
    lines = [
        rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
        r"\hline",
        _row(headers),
        r"\hline",
        *rows,
    ]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])
