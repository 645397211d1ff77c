"""The process that owns the models: it gathers the results, and writes the report."""

import os
import sys
import threading
import time
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest

from cotbench.asking.trials import Asker
from cotbench.core.claim import CaseName
from cotbench.core.errors import CotbenchError
from cotbench.core.results import NOT_MEASURED, CaseResult, Effort, Results
from cotbench.core.text import printable
from cotbench.judging.gate import Baseline
from cotbench.models.api.limits import Budget
from cotbench.models.language import LanguageTools
from cotbench.models.opening import BackendOpener
from cotbench.models.owner import Owner
from cotbench.models.progress import Progress
from cotbench.plugin.collection import SUITE_SUFFIXES
from cotbench.plugin.host import Planned
from cotbench.plugin.item import RESULT_ATTRIBUTE
from cotbench.plugin.options import Options, leaves_a_report, usage_error
from cotbench.plugin.run_info import at_the_end, at_the_start
from cotbench.plugin.sharing import share
from cotbench.plugin.terminal import closing_lines, opening_line, report_line
from cotbench.plugin.worker import TICKET
from cotbench.report.comparison import describe_change
from cotbench.report.outputs import (
    mark_failed,
    mark_not_started,
    set_aside_earlier_outputs,
    write_outputs,
)
from cotbench.report.runs import Run, read_run
from cotbench.store.database import Store
from cotbench.suite.expansion import SUITES_FOLDER


class Controller:
    """It does nothing in a run without cases, such as a project's own tests."""

    def __init__(self, config: pytest.Config, options: Options) -> None:
        self._config = config
        self._began = time.monotonic()
        self._baseline_run, self._baseline = _read_baseline(config, options)
        self._given_seed = options.seed
        self._options = replace(options, seed=self._baseline.seed) if self._baseline else options
        self._lost_a_file = False  # to a collection error
        self._lock = threading.Lock()
        self._ticket: dict[str, Any] | None = None
        self._plan: dict[str, Planned] = {}
        self._results: dict[str, CaseResult] = {}
        self._first_with_error: dict[str, str] = {}
        self._asker: Asker | None = None
        self._budget = Budget(options.max_cost)
        # A copy, because pytest redirects the descriptor itself while a case runs.
        self._terminal = os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding or "utf-8")
        self._progress = Progress(self._terminal)
        config.add_cleanup(self._terminal.close)

    @property
    def asker(self) -> Asker:
        assert self._asker is not None
        return self._asker

    def announce(self, plan: list[Planned]) -> None:
        with self._lock:
            self._plan = self._plan or {each.node_id: each for each in plan}

    def baseline_items(self, name: CaseName) -> dict[str, int | None]:
        return self._baseline.items_of(name) if self._baseline else {}

    def gate(self, result: CaseResult) -> str | None:
        if self._baseline and self._baseline.fails(found := self._baseline.compare_case(result)):
            return describe_change(found)
        return None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._ticket = self._ticket or share(
            owner=lambda: self.asker.owner,
            language=lambda: self.asker.language,
            controller=lambda: SimpleNamespace(
                announce=self.announce, gate=self.gate, baseline_items=self.baseline_items
            ),
        )
        node.workerinput[TICKET] = self._ticket | {"seed": self._options.seed}

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        if self._plan and self._config.option.maxschedchunk is None:
            self._config.option.maxschedchunk = 1
        self._start()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if not session.testsfailed:
            self._start()

    def _start(self) -> None:
        if self._asker or not self._plan:
            return
        options = self._options
        self._run_info = at_the_start(self._config, options)
        try:
            if not options.dry_run:
                set_aside_earlier_outputs(options.report_dir)
            store = Store(options.store)
        except CotbenchError as error:
            raise pytest.UsageError(printable(error)) from None
        self._config.add_cleanup(store.close)
        owner = Owner(
            options.every_model,
            BackendOpener(store, self._budget, options.fresh, options.dry_run, options.ray).open,
            store,
            fresh=options.fresh,
            progress=self._progress,
        )
        self._asker = Asker(owner, LanguageTools(store), options.seed)
        self._progress.expect({p.unfinished.id: (p.fewest, p.most) for p in self._plan.values()})
        self._say(opening_line(list(self._plan.values())))
        if options.seed != self._given_seed:
            self._say(
                f"cotbench: using the baseline's seed, {options.seed}, for its items and draws"
            )

    def _say(self, *lines: str) -> None:
        if reporter := self._config.pluginmanager.get_plugin("terminalreporter"):
            for line in lines:
                reporter.write_line(printable(line))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._lost_a_file |= report.failed and report.nodeid.lower().endswith(SUITE_SUFFIXES)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (planned := self._plan.get(report.nodeid)) is None:
            return
        if text := getattr(report, RESULT_ATTRIBUTE, None):
            result = CaseResult.model_validate_json(text)
        elif report.failed and report.nodeid not in self._results:
            cause = report.longreprtext.strip().split("\n")[-1]
            result = planned.unfinished.with_reason(cause)
        else:
            return
        self._results[report.nodeid] = result
        self._progress.case_ended(result.id)
        if text and result.verdict == "error":
            first = self._first_with_error.setdefault(str(result.reason), result.id)
            if first != result.id:
                report.longrepr = printable(f"ERROR  as in {first}")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        """Wraps pytest's own summary, so that the terminal ends on the verdicts."""
        lines = []
        if self._asker and not self._options.dry_run:
            lines = self._finish(session, self._asker.owner)
        elif session.exitstatus and leaves_a_report(self._config) and self._meant_to_run_suites():
            mark_not_started(self._options.report_dir)
        yield
        self._say(*lines)

    def _meant_to_run_suites(self) -> bool:
        paths = map(Path, self._config.args)
        named = any(SUITES_FOLDER in p.parts or p.suffix in SUITE_SUFFIXES for p in paths)
        return bool(named or self._plan or self._lost_a_file or self._baseline)

    def _finish(self, session: pytest.Session, owner: Owner) -> list[str]:
        """Writes the outputs, sets the exit status, and returns the terminal's last lines."""
        self._progress.close()
        owner.close()
        cases = [self._results.get(node, each.unfinished) for node, each in self._plan.items()]
        complete = len(self._results) == len(self._plan) and not self._lost_a_file
        results = Results(run=at_the_end(self._run_info, owner, complete), cases=cases)
        gate = self._baseline.compare(results) if self._baseline else None
        measured = any(case.verdict not in NOT_MEASURED for case in cases)
        passed = not gate.failures if gate else complete and measured
        effort = Effort(
            seconds=round(time.monotonic() - self._began, 1),
            generated=self._progress.generated,
            reused=self._progress.reused,
            dollars=self._budget.spent,
        )
        run = Run(results, self._options.report_dir, effort)
        try:
            last = report_line(
                write_outputs(run, gate, self._baseline_run, self._options.with_text)
            )
        except CotbenchError as error:
            mark_failed(self._options.report_dir)
            passed, last = False, f"ERROR  {error}. The completions are stored: run it again."
        if session.exitstatus == pytest.ExitCode.OK and not passed:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        spent = self._budget.spent
        return [*closing_lines(results, owner.opened(), self._progress, spent, gate), "", last]


def _read_baseline(config: pytest.Config, options: Options) -> tuple[Run | None, Baseline | None]:
    if options.baseline is None:
        return None, None
    try:
        run = read_run(options.baseline)
        return run, Baseline(run.results, list(options.models), options.gate)
    except CotbenchError as error:
        raise usage_error(config, options.report_dir, error) from None
