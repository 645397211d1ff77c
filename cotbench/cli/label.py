"""`cotbench label`: a seeded sample of a run's replies, as a sheet for people to label."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from cotbench.core.details import ItemRow
from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.hashing import digest
from cotbench.core.judge import (
    JUDGED,
    as_cell,
    grades_in_words,
    label_key,
    labelling_order,
    what_to_decide,
    with_second_ask,
)
from cotbench.core.results import UNGRADED, CaseResult
from cotbench.files.case_folder import read_all_rows_of
from cotbench.files.results import RESULTS_FILE, read_results
from cotbench.files.text import write_text
from cotbench.report.wording import names
from cotbench.stats.correction import FEWEST_LABELLED
from cotbench.tasks.own.labels import COLUMNS, key_of, label_rows, labels_in
from cotbench.tasks.own.plain_rows import is_filled
from cotbench.tasks.own.rows import Row

_COLUMNS = (*COLUMNS, "rubric")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# A spreadsheet would run a cell that matches, or save it as a number or a date.
_NO_TEXT = re.compile(
    rf"[=+\-@＝＋－＠#].*|true|false|(?=.*\d)(?:[\d\s.,:/%$€£()e+-]|[ap]m|{_MONTH}){{1,40}}",
    re.I | re.S,
)

Sheet = dict[str, dict[str, str]]  # The rows are keyed by `label_key`.


def write_sample(folder: Path, items: int, out: Path, suite: str | None) -> list[str]:
    """Write the sheet, keeping every row of an existing file, and return what to tell the user."""
    if out.suffix.lower() != ".csv":
        raise CotbenchError(
            f'--out {out}: it takes a .csv. To add to a workbook, save that as "CSV UTF-8" first.'
        )
    folder = folder.parent if folder.name == RESULTS_FILE else folder
    cases = _cases_to_label(read_results(folder / RESULTS_FILE).cases, suite)
    replies = [(case, read_all_rows_of(case, folder / case.folder)) for case in cases]
    drawn = [list(_sample(case, rows, items)) for case, rows in replies]
    # Item by item across the cases, so that any first part of the sheet serves each of them.
    interleaved = (
        sample[i] for i in range(max(map(len, drawn))) for sample in drawn if i < len(sample)
    )
    sheet = {key: row for item_rows in interleaved for key, row in item_rows.items()}
    old = label_rows(out) if out.exists() and out.stat().st_size else []
    scale = cases[0].judge.scale if cases[0].judge and cases[0].measure == JUDGED else None
    # A label that cannot be read is an error before anything is written.
    labels_in(old, out, scale)
    stale = _carry_over(old, sheet)
    _write(out, sheet)
    known = {label_key(*_cells(case, row).values()) for case, rows in replies for row in rows}
    known |= {label_key(row.question, _reply(row)) for _, rows in replies for row in rows}
    lines = {key: str(place) for place, key in enumerate(sheet, 2)}
    blank = sum(not row.get("label") for row in sheet.values())
    wanted = grades_in_words(scale)
    messages = [
        f"{out} has {len(sheet)} replies, of which {blank} need a label: {wanted}. Work from the top."
    ]
    for what, is_known in (
        ("match no reply of this run under its rubric", False),
        ("are not in this sample", True),
    ):
        if stale_lines := [lines[key] for key in stale if (key in known) == is_known]:
            messages.append(
                f"Labels that {what}, and are kept at the end: rows {names(stale_lines, 5)}."
            )
    if items < FEWEST_LABELLED:
        messages.append(f"It takes at least {FEWEST_LABELLED} labelled items to correct a verdict.")
    return [
        *messages,
        f"Then, with the file under `labels:` in {cases[0].suite}, run: cotbench rejudge {folder}",
    ]


def _carry_over(old: Sequence[Row], sheet: Sheet) -> list[str]:
    """Put all that people typed into the sheet, and return the keys of the rows that it lacked."""
    places: dict[str, list[str]] = {}
    for key, row_cells in sheet.items():
        for alias in (key, label_key(row_cells["question"], row_cells["reply"])):
            places.setdefault(alias, []).append(key)
    for row in old:
        cells = {name: str(cell) for name, cell in row.cells.items() if name and is_filled(cell)}
        typed = {
            name: cell
            for name, cell in cells.items()
            if name not in ("question", "reply", "rubric")
        }
        for key in places.get(key_of(row), [key_of(row)] if typed else []):
            sheet[key] = sheet.get(key, cells) | typed
    return [key for key in sheet if key not in places]


def _cases_to_label(cases: Sequence[CaseResult], suite: str | None) -> list[CaseResult]:
    """Choose the cases that labels can correct.

    They are of one suite, as a label answers one rubric.
    """
    correctable = [
        case for case in cases if case.measure in (JUDGED, "accuracy") and case.estimate is not None
    ]
    suites = list(dict.fromkeys(case.suite for case in correctable))
    if not suites:
        raise CotbenchError("no case of this run has an estimate of judged or accuracy to correct.")
    if suite is not None and suite not in suites:
        raise CotbenchError(f"--suite: {unknown('suite', suite, suites)}")
    judged = list(dict.fromkeys(case.suite for case in correctable if case.measure == JUDGED))
    if len(chosen := [suite] if suite else judged or suites) > 1:
        raise CotbenchError(f"labels belong to one suite. Choose with --suite: {', '.join(suites)}")
    return [case for case in correctable if case.suite == chosen[0]]


def _sample(case: CaseResult, rows: Sequence[ItemRow], items: int) -> Iterator[Sheet]:
    """Yield each drawn item's replies, in an order that does not show their arms."""
    left_out = {
        place for why, places in case.left_out.items() if why != UNGRADED for place in places
    }
    order = labelling_order([task.size for task in case.by_task] or [len(case.items)])
    by_item: dict[str, list[ItemRow]] = {}
    for row in rows:
        by_item.setdefault(row.item, []).append(row)
    for place in [place for place in order if place not in left_out][:items]:
        cells = (_cells(case, row) for row in by_item[case.items[place]])
        by_key = {label_key(*row_cells.values()): row_cells for row_cells in cells}
        yield {key: by_key[key] for key in sorted(by_key, key=digest) if by_key[key]["rubric"]}


def _reply(row: ItemRow) -> str:
    return (
        with_second_ask(row.completion, row.asked_again) if row.looked_at is None else row.looked_at
    )


def _cells(case: CaseResult, row: ItemRow) -> dict[str, str]:
    asked = next((rubric for rubric, _ in (row.probes or {}).get(JUDGED, ())), "")
    texts = row.question, _reply(row), what_to_decide(case.measure, row.gold, asked)
    return dict(zip(("question", "reply", "rubric"), map(as_cell, texts), strict=True))


def _write(path: Path, sheet: Sheet) -> None:
    """Write the sheet with a byte order mark, by which Excel knows UTF-8."""
    columns = list(dict.fromkeys([*_COLUMNS, *(name for row in sheet.values() for name in row)]))

    def as_text(name: str, cell: str) -> str:
        guarded = name != "label" and _NO_TEXT.fullmatch(cell)
        return f"'{cell}" if guarded else cell

    rows = ([as_text(name, row.get(name, "")) for name in columns] for row in sheet.values())
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([columns, *rows])
    write_text(path, "\ufeff" + text.getvalue())
