"""Results as plain text, for a terminal."""

from collections.abc import Sequence

from tabulate import tabulate

from cotbench.core.results import CaseResult
from cotbench.core.text import one_line
from cotbench.report.section import in_reading_order
from cotbench.report.wording import VERDICT_HEADERS, verdict_rows


def verdict_table(cases: Sequence[CaseResult]) -> str:
    rows = [list(map(one_line, row)) for row in verdict_rows(in_reading_order(cases))]
    return tabulate(rows, VERDICT_HEADERS, disable_numparse=True)
