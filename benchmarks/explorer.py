"""Time how long `report.html` takes to open in Chromium, with a run's replies repeated.

python -m benchmarks.explorer reports/latest [REPLIES]
"""

import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from cotbench.core.table import StoredTable
from cotbench.report.explorer import write_explorer
from cotbench.report.explorer.contents import Shown
from cotbench.report.runs import StoredRun, read_run


def repeated(run: StoredRun, replies: int) -> StoredRun:
    """Build a run of one case by copying its replies.

    The copies' texts differ, so that the page cannot share them.
    """
    case = max(
        run.results.cases,
        key=lambda candidate: run.size_of_rows(candidate) / max(len(candidate.arms), 1),
    )
    rows = run.rows(case)
    copies = range(-(-replies // len(rows)))
    columns = {
        measure: column.model_copy(
            update={"arms": {arm: [seeds[0] * len(copies)] for arm, seeds in column.arms.items()}}
        )
        for measure, column in case.table.columns.items()
    }
    items = [f"{item}-{copy}" for copy in copies for item in case.items]
    many = [
        replace(
            row,
            item=f"{row.item}-{copy}",
            question=f"{row.question} {copy}",
            completion=f"{row.completion} {copy}",
        )
        for copy in copies
        for row in rows
    ]
    case = case.model_copy(
        update={"items": items, "table": StoredTable(columns=columns), "by_task": []}
    )
    return StoredRun(
        run.results.model_copy(update={"cases": [case]}), run.folder, logged={case.id: many}
    )


def main(folder: str, replies: str = "10000") -> None:
    run = repeated(read_run(Path(folder) / "results.json"), int(replies))
    (case,) = run.results.cases
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        shown = Shown([(case, run)], [run], None, (), {}, {}, {}, with_text=True)
        write_explorer(path := Path(scratch) / "report.html", shown)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        seconds = []
        for _ in range(5):
            page, began = browser.new_page(), time.perf_counter()
            page.goto(path.as_uri())
            page.get_by_role("link", name=case.verdict).click()
            count = page.locator("#count").text_content()
            seconds.append(time.perf_counter() - began)
            page.close()
        print(f"{len(run.rows(case)):,} replies, {path.stat().st_size / 1e6:.1f} MB, {count}")
        print(f"to the first item: median {median(seconds):.2f} s, slowest {max(seconds):.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
