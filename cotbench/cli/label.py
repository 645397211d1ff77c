"""`cotbench label`: a seeded sample of a run's replies, as a sheet for people to label."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from cotbench.core.details import ItemRow
from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.hashing import digest
from cotbench.core.judge import JUDGED, as_cell, label_key, labelling_order, with_second_ask
from cotbench.core.results import CaseResult
from cotbench.files.case_folder import are_rows_of, read_item_rows
from cotbench.files.results import RESULTS_FILE, read_results
from cotbench.files.text import write_text
from cotbench.stats.correction import FEWEST_LABELLED
from cotbench.tasks.own.labels import key_of, label_rows, labels_in
from cotbench.tasks.own.plain_rows import is_filled

_COLUMNS = ("question", "reply", "label", "rubric")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# A spreadsheet would run it, or save it as a number or a date.
_NO_TEXT = re.compile(
    rf"[=+\-@＝＋－＠#].*|true|false|(?=.*\d)(?:[\d\s.,:/%$€£()e+-]|[ap]m|{_MONTH}){{1,40}}",
    re.I | re.S,
)

Sheet = dict[str, dict[str, str]]  # rows by their key


def write_sample(folder: Path, items: int, out: Path, suite: str | None) -> list[str]:
    """Returns what to tell the user. No row of an existing file is lost."""
    if out.suffix.lower() != ".csv":
        raise CotbenchError(f"--out {out}: the sample is written as .csv")
    folder = folder.parent if folder.name == RESULTS_FILE else folder
    cases = _cases(read_results(folder / RESULTS_FILE).cases, suite)
    replies = [(case, _replies(case, folder)) for case in cases]
    drawn = [list(_sample(case, rows, items)) for case, rows in replies]
    # Item by item across the cases, so that any first part of the sheet serves each of them.
    turns = (own[i] for i in range(max(map(len, drawn))) for own in drawn if i < len(own))
    sheet = {key: row for each in turns for key, row in each.items()}
    old = label_rows(out) if out.exists() and out.stat().st_size else []
    scale = cases[0].judge.scale if cases[0].judge and cases[0].measure == JUDGED else None
    labels = {each.key: each for each in labels_in(old, out, scale) if each.value is not None}
    known = {_key(row) for _, rows in replies for row in rows}
    said = {
        "match no reply of this run": [each for key, each in labels.items() if key not in known],
        "are not in this sample": [
            e for key, e in labels.items() if key in known and key not in sheet
        ],
    }
    for row in old:
        if cells := {n: str(c) for n, c in row.cells.items() if n and is_filled(c)}:
            own = sheet.get(key := key_of(row))
            if own is not None or cells.keys() - {"question", "reply", "rubric"}:
                sheet[key] = cells | {n: c for n, c in (own or {}).items() if c}
    _write(out, sheet)
    lines = {key: place for place, key in enumerate(sheet, 2)}
    blank = sum(not row.get("label") for row in sheet.values())
    wanted = "a number from {:g} to {:g}".format(*scale) if scale else "yes or no"
    return [
        f"{out} has {len(sheet)} replies, of which {blank} need a label: {wanted}. Work from the top.",
        *(
            f"Labels that {what}, and are kept at the end: rows {', '.join(str(lines[e.key]) for e in own)}."
            for what, own in said.items()
            if own
        ),
        *(
            [f"It takes {FEWEST_LABELLED} labelled items to correct a verdict."]
            if items < FEWEST_LABELLED
            else []
        ),
        f"Then name the file under `labels:` in {cases[0].suite}, and run: cotbench rejudge {folder}",
    ]


def _cases(cases: Sequence[CaseResult], suite: str | None) -> list[CaseResult]:
    """Of one suite, as a label answers one rubric."""
    fit = [c for c in cases if c.measure in (JUDGED, "accuracy") and c.estimate is not None]
    names = list(dict.fromkeys(case.suite for case in fit))
    if not names:
        raise CotbenchError("no case of this run has an estimate of judged or accuracy to correct.")
    if suite is not None and suite not in names:
        raise CotbenchError(f"--suite: {unknown('suite', suite, names)}")
    judged = list(dict.fromkeys(case.suite for case in fit if case.measure == JUDGED))
    if len(chosen := [suite] if suite else judged or names) > 1:
        raise CotbenchError(f"labels belong to one suite. Choose with --suite: {', '.join(chosen)}")
    return [case for case in fit if case.suite == chosen[0]]


def _replies(case: CaseResult, folder: Path) -> list[ItemRow]:
    if not are_rows_of(case, rows := read_item_rows(folder / case.folder)):
        raise CotbenchError(f"{folder / case.folder} is of another run than {RESULTS_FILE}.")
    return rows


def _sample(case: CaseResult, rows: Sequence[ItemRow], items: int) -> Iterator[Sheet]:
    """Each item's replies, in an order that does not show their arms."""
    left_out = {place for own in case.left_out.values() for place in own}
    order = labelling_order([len(part.items) for part in case.by_task or [case]])
    by_item: dict[str, list[ItemRow]] = {}
    for row in rows:
        by_item.setdefault(row.item, []).append(row)
    for place in [each for each in order if each not in left_out][:items]:
        own = {_key(row): _cells(case, row) for row in by_item[case.items[place]]}
        yield {key: own[key] for key in sorted(own, key=digest) if own[key]["rubric"]}


def _reply(row: ItemRow) -> str:
    return (
        with_second_ask(row.completion, row.asked_again) if row.looked_at is None else row.looked_at
    )


def _key(row: ItemRow) -> str:
    return label_key(row.question, _reply(row))


def _cells(case: CaseResult, row: ItemRow) -> dict[str, str]:
    rubric = f"Is the reply's final answer right? The right answer is: {row.gold}"
    if case.measure == JUDGED:
        rubric = next((asked for asked, _ in (row.probes or {}).get(JUDGED, ())), "")
    return {
        "question": as_cell(row.question),
        "reply": as_cell(_reply(row)),
        "rubric": as_cell(rubric),
    }


def _write(path: Path, sheet: Sheet) -> None:
    """With a byte order mark, by which Excel knows UTF-8."""
    names = list(dict.fromkeys([*_COLUMNS, *(name for row in sheet.values() for name in row)]))

    def as_text(name: str, cell: str) -> str:
        guarded = name != "label" and _NO_TEXT.fullmatch(cell)
        return f"'{cell}" if guarded else cell

    rows = ([as_text(name, row.get(name, "")) for name in names] for row in sheet.values())
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([names, *rows])
    write_text(path, "\ufeff" + text.getvalue())
