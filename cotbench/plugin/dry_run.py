"""The table that a dry run ends on."""

from collections.abc import Sequence

import pytest
from tabulate import tabulate

from cotbench.asking.forecast import Forecast
from cotbench.plugin.item import FORECAST_ATTRIBUTE
from cotbench.report.wording import span

_COUNTS = ("requests", "prompt_tokens", "completion_tokens")


class DryRunSummary:
    def __init__(self) -> None:
        self._forecasts: list[Forecast] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if text := getattr(report, FORECAST_ATTRIBUTE, None):
            self._forecasts.append(Forecast.model_validate_json(text))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        groups: dict[tuple[str, str], list[Forecast]] = {}
        for each in self._forecasts:
            groups.setdefault((each.model, each.suite), []).append(each)
        rows = [[suite, model, *_cells(own)] for (model, suite), own in sorted(groups.items())]
        rows.append(["total", "", *_cells(self._forecasts)])
        headers = ["suite", "model", *(name.replace("_", " ") for name in _COUNTS), "cost"]
        terminalreporter.section("dry run: what the store lacks")
        terminalreporter.line(tabulate(rows, headers, disable_numparse=True))
        terminalreporter.line("A request that suites share is counted under the first to ask.")


def _cells(forecasts: Sequence[Forecast]) -> list[str]:
    ends = [[each.least for each in forecasts], [each.most for each in forecasts]]
    counts = [[sum(getattr(usage, name) for usage in end) for end in ends] for name in _COUNTS]
    low, high = (sum(usage.cost or 0 for usage in end) for end in ends)
    known = all(each.most.cost is not None for each in forecasts)
    cost = span(low, high, "${:,.4f}" if high < 1 else "${:,.2f}") if known else "no known price"
    return [*(span(fewest, most) for fewest, most in counts), cost]
