"""What a dry run ends on: each arm's prompt, and what the run would take."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import pytest
from tabulate import tabulate

from cotbench.asking.forecast import Expected, Forecast
from cotbench.core.text import one_line, printable
from cotbench.plugin.item import FORECAST_ATTRIBUTE
from cotbench.report.wording import span

_COUNTS = ("requests", "prompt_tokens", "completion_tokens")
_NO_SAMPLE = "For expected dollars and hours, first run a sample: the same command with --limit=8."


class DryRunSummary:
    def __init__(self) -> None:
        self._forecasts: list[Forecast] = []
        self._lost: set[str] = set()  # files and cases that failed

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._lost.add(report.nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if text := getattr(report, FORECAST_ATTRIBUTE, None):
            self._forecasts.append(Forecast.model_validate_json(text))
        if report.failed:
            self._lost.add(report.nodeid)

    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter, exitstatus: int
    ) -> None:
        groups: dict[tuple[str, str], list[Forecast]] = {}
        for each in sorted(self._forecasts, key=lambda each: (each.model, each.suite)):
            groups.setdefault((each.model, each.suite), []).append(each)
        terminalreporter.section("dry run: a prompt of each arm")
        for line in _prompts(self._forecasts):
            terminalreporter.line(printable(line))
        terminalreporter.section("dry run: what the store lacks")
        for line in self._table(groups, whole=not self._lost and exitstatus == 0):
            terminalreporter.line(printable(line))

    def _table(self, groups: dict[tuple[str, str], list[Forecast]], whole: bool) -> Iterator[str]:
        askers = Counter(key for own in groups.values() for key in _expected(own))
        rows = []
        for (model, suite), own in groups.items():
            alone = [each for key, each in _expected(own).items() if askers[key] == 1]
            cells = [
                *_ranges(own),
                _sum(own, _expected(own).values()),
                _sum(self._forecasts, alone),
            ]
            rows.append([suite, model, *(["failed"] if any(each.error for each in own) else cells)])
        if whole:
            everything = self._forecasts
            rows.append(
                [
                    "total",
                    "",
                    *_ranges(everything),
                    _sum(everything, _expected(everything).values()),
                ]
            )
        headers = ["suite", "model", *(name.replace("_", " ") for name in _COUNTS), "cost"]
        headers += ["expected", "dropping it saves"]
        padded = [[*map(one_line, row), *[""] * (len(headers) - len(row))] for row in rows]
        yield tabulate(padded, headers, disable_numparse=True)
        yield "In the ranges, a request that suites share is counted under the first to ask."
        if not whole:
            yield "There is no total, as not every case could be counted. The errors are above."
        if not all(each.sampled for each in self._forecasts):
            yield _NO_SAMPLE
        for each in (each for each in self._forecasts if each.unmeasurable):
            yield one_line(f"{each.case} would ask nothing: {each.unmeasurable}")


def _prompts(forecasts: Sequence[Forecast]) -> Iterator[str]:
    """Of each suite's first case. Suites share arms, so each text comes once."""
    firsts = {(each.model, each.suite): each for each in reversed(forecasts) if each.prompts}
    seen: dict[str, str] = {}
    for _, own in sorted(firsts.items()):
        for arm, text in own.prompts.items():
            name = one_line(f"{own.case}, {arm}")
            first = seen.setdefault(text, name)
            yield f"--- {name}\n{text}\n" if first == name else f"--- {name}: as in {first}"


def _expected(forecasts: Sequence[Forecast]) -> dict[str, Expected]:
    return {key: each for own in forecasts for key, each in own.expected.items()}


def _dollars(most: float) -> str:
    return "${:,.4f}" if most < 1 else "${:,.2f}"


def _sum(forecasts: Sequence[Forecast], requests: Collection[Expected]) -> str:
    if not all(each.sampled and not each.error for each in forecasts):
        return "needs a sample"
    cost, time = "no known price", "no known pace"
    if all(each.dollars is not None for each in requests):
        dollars = sum(each.dollars or 0 for each in requests)
        cost = _dollars(dollars).format(dollars)
    if all(each.seconds is not None for each in requests):
        hours = sum(each.seconds or 0 for each in requests) / 3600
        time = f"{hours:,.1f} hours" if hours >= 1 else f"{60 * hours:.1f} min"
    return f"{cost}, {time}"


def _ranges(forecasts: Sequence[Forecast]) -> list[str]:
    ends = [[each.least for each in forecasts], [each.most for each in forecasts]]
    counts = [[sum(getattr(usage, name) for usage in end) for end in ends] for name in _COUNTS]
    low, high = (sum(usage.cost or 0 for usage in end) for end in ends)
    known = all(each.most.cost is not None for each in forecasts)
    cost = span(low, high, _dollars(high)) if known else "no known price"
    return [*(span(fewest, most) for fewest, most in counts), cost]
