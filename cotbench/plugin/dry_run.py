"""A dry run rehearses its cases together, after any sample, and ends on the forecast."""

import time
from collections.abc import Generator

import psutil
import pytest

from cotbench.asking.forecast.rehearsal import Rehearsal, rehearse_all
from cotbench.asking.forecast.samples import Samples
from cotbench.asking.forecast.sampling import MOST_SECONDS, take_sample
from cotbench.core.errors import CotbenchError, OutOfTimeError
from cotbench.core.text import printable
from cotbench.models.drift import MOST_REPEATS
from cotbench.plugin.advice import Setup
from cotbench.plugin.controller import Controller
from cotbench.plugin.forecast import ForecastText, prompt_lines
from cotbench.plugin.item import CaseItem
from cotbench.plugin.options import Options


class DryRun:
    def __init__(self, config: pytest.Config, options: Options, controller: Controller) -> None:
        self._options, self._controller = options, controller
        self._workers = _turn_off_workers(config)
        # A worker loads no more than this process has.
        self._process_bytes = psutil.Process().memory_info().rss
        self._rehearsals: list[Rehearsal] = []
        self._forecast: ForecastText | None = None
        self._remarks: list[str] = []
        self._sample_failed = False
        self._lost = False  # Whether a file or a case has failed.

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        items = [item for item in session.items if isinstance(item, CaseItem)]
        if items and self._controller.start(session):
            self._rehearse(items)
        return (yield)

    def _rehearse(self, items: list[CaseItem]) -> None:
        controller, cases = self._controller, [item.as_asked(item.case) for item in items]
        # Workers start and collect after the controller has started.
        start = (time.monotonic() - controller.began) * min(self._workers, 2)
        owner, samples = controller.owner, Samples(controller.store)
        try:
            if self._options.sample:
                seconds = min(self._options.max_time or MOST_SECONDS, MOST_SECONDS)
                take_sample(cases, owner, samples, seconds, controller.say)
        except OutOfTimeError:
            self._remarks.append(
                "The sample ran out of time and lacks its longest replies, so this errs short."
            )
        except CotbenchError as error:
            self._remarks.append(f"ERROR  the sample stopped: {error}")
            self._sample_failed = True
        self._rehearsals = rehearse_all(cases, owner, samples)
        for item, rehearsal in zip(items, self._rehearsals, strict=True):
            item.dry_run_error = rehearsal.error
        if owner.generations(name for name, info in owner.opened().items() if info.may_change):
            self._remarks.append(
                f"This leaves out the up to {MOST_REPEATS} stored requests that a run repeats, "
                "to check each API model."
            )
        files = {item.case.name.suite: item.nodeid.partition("::")[0] for item in items}
        setup = Setup(self._workers, start, self._process_bytes, self._options.max_time, files)
        self._forecast = ForecastText(self._rehearsals, owner, samples, setup)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._lost = bool(session.testsfailed)
        if self._sample_failed and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._forecast is None:
            return
        terminalreporter.section("dry run: a prompt of each arm")
        for line in prompt_lines(self._rehearsals):
            terminalreporter.line(printable(line))
        terminalreporter.section("dry run: what the store lacks")
        for line in [*self._forecast.lines(whole=not self._lost), *self._remarks]:
            terminalreporter.line(printable(line))


def _turn_off_workers(config: pytest.Config) -> int:
    """Turn xdist off, and return how many workers the run would have.

    One process has to see all the cases, to count what they share.
    """
    workers = len(config.getoption("tx", None) or ())
    if workers:
        config.option.dist, config.option.tx = "no", []
    return max(workers, 1)
