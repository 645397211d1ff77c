"""The process that owns the models: it gathers the results, and writes the report."""

import os
import re
import sys
import threading
import time
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from cotbench.core.claim import CaseName
from cotbench.core.errors import CotbenchError, InterruptedRunError, OutOfTimeError
from cotbench.core.hashing import digest
from cotbench.core.results import NOT_MEASURED, CaseResult, Effort, Results
from cotbench.core.text import printable
from cotbench.judging.gate import Baseline
from cotbench.models.api.limits import Budget
from cotbench.models.opening import BackendOpener
from cotbench.models.owner import PATIENCE, Owner
from cotbench.models.progress import Progress
from cotbench.models.reuse import Policy
from cotbench.plugin.host import TICKET, Plan, Planned
from cotbench.plugin.item import RESULT_ATTRIBUTE
from cotbench.plugin.junit import add_failure
from cotbench.plugin.options import Options, leaves_a_report, usage_error
from cotbench.plugin.run_info import at_the_start
from cotbench.plugin.schedule import Deadline, Turns, run_began
from cotbench.plugin.sharing import share
from cotbench.plugin.terminal import (
    closing_lines,
    effort_line,
    left_out_lines,
    opening_line,
    report_line,
    store_lines,
    too_small_lines,
)
from cotbench.report.comparison import describe_change, headline
from cotbench.report.gating import Gated
from cotbench.report.outputs import (
    mark_failed,
    mark_not_started,
    set_aside_earlier_outputs,
    write_outputs,
    write_so_far,
)
from cotbench.report.runs import StoredRun, read_run
from cotbench.store.database import Store
from cotbench.store.generations import end_resuming
from cotbench.suite.layers import SUITE_SUFFIXES, SUITES_FOLDER

_FREE_WRITING, _WRITING_SHARE = 0.5, 0.03  # These bound the seconds spent on unfinished results.


class Controller:
    """Owns a run's models and results.

    It does nothing in a run without cases, such as a project's own tests.
    """

    def __init__(self, config: pytest.Config, options: Options) -> None:
        self._config = config
        self.began = run_began()
        self._deadline = Deadline(self.began, None if options.dry_run else options.max_time)
        self._baseline_run, self._baseline = _read_baseline(config, options)
        self.seed = self._baseline.seed if self._baseline else options.seed or 0
        asked_for = self._baseline.asked_for if self._baseline else options.expansion.also
        self.gate_measures = list(asked_for)
        self._options = options
        self._folder = digest(str(options.report_dir.resolve()))
        self.run: StoredRun | None = None  # It is set once the outputs are written.
        # These are the errors of the suite files that could not be collected.
        self.lost_files: list[str] = []
        self._lock = threading.Lock()
        self._ticket: dict[str, Any] | None = None
        self._plan: dict[str, Planned] = {}
        self._left_out: dict[str, list[str]] = {}
        self._about_the_rest: dict[str, object] = {}
        self._turns = Turns([])
        self._results: dict[str, CaseResult] = {}
        self._first_with_error: dict[str, str] = {}
        self._writing = 0.0
        self._owner: Owner | None = None
        self._budget = Budget(options.max_cost)
        # This is a copy, because pytest redirects the descriptor itself while a case runs.
        self._terminal = os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding or "utf-8")
        self._progress = Progress(self._terminal)
        config.add_cleanup(self._terminal.close)

    @property
    def owner(self) -> Owner:
        assert self._owner is not None
        return self._owner

    def announce(self, plan: Plan) -> None:
        with self._lock:
            self._left_out, self._about_the_rest = plan.left_out, plan._asdict()
            del self._about_the_rest["cases"]
            if not self._plan and not self._config.getoption("collectonly"):
                self._plan = {
                    planned.node_id: planned
                    for planned in sorted(plan.cases, key=lambda planned: planned.place)
                }
                self._turns = Turns(plan.cases)

    def wait_for_turn(self, node_id: str) -> None:
        self._turns.wait(node_id)

    def is_time_up(self) -> bool:
        return self._deadline.is_up

    def baseline_items(self, name: CaseName, skip: int) -> dict[str, int | None]:
        return self._baseline.items_of(name, skip) if self._baseline else {}

    def gate(self, result: CaseResult) -> str | None:
        if self._baseline and self._baseline.fails(change := self._baseline.compare_case(result)):
            return describe_change(change)
        return None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._ticket = self._ticket or share(owner=lambda: self.owner, controller=lambda: self)
        node.workerinput[TICKET] = self._ticket | {
            "seed": self.seed,
            "gate_measures": self.gate_measures,
        }

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        if self._plan and self._config.option.maxschedchunk is None:
            self._config.option.maxschedchunk = 1
        self._start()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        self.start(session)

    def start(self, session: pytest.Session) -> bool:
        """Start the run, and return whether there are cases to run.

        After a collection error pytest runs none, unless it is told to.
        """
        if not session.testsfailed or session.config.getoption("continue_on_collection_errors"):
            self._start()
        return self._owner is not None

    def _start(self) -> None:
        if self._owner or not self._plan:
            return
        options = self._options
        self._run_info = at_the_start(self._config, options, self.seed)
        asked = frozenset(model for planned in self._plan.values() for model in planned.models)
        if self._baseline and options.models_given and (idle := options.models.keys() - asked):
            raise pytest.UsageError(
                printable(
                    f"--model {min(idle)} would never be asked, as every arm names a `model` of its "
                    "own. Remove that key from the arms that are to test it."
                )
            )
        try:
            if not options.dry_run:
                set_aside_earlier_outputs(options.report_dir)
            self.store = store = Store(options.store)
        except CotbenchError as error:
            raise pytest.UsageError(printable(error)) from None
        self._config.add_cleanup(store.close)
        sends_nothing = options.dry_run and not options.sample
        relearns = options.fresh or bool(self._baseline and not sends_nothing)
        policy = Policy(
            options.fresh,
            asked if self._baseline else frozenset(),
            None if options.sample else self._folder,
        )
        logprobs = any(planned.needs_logprobs for planned in self._plan.values())
        owner = Owner(
            options.every_model,
            BackendOpener(store, self._budget, relearns, sends_nothing, options.ray, logprobs).open,
            store,
            policy=policy,
            progress=self._progress,
        )
        self._owner = owner
        self._deadline.watch(lambda: owner.halt(OutOfTimeError()))
        if not options.dry_run:  # A dry run counts its requests itself.
            plan = list(self._plan.values())
            self._progress.expect(
                {planned.unfinished.id: (planned.fewest, planned.most) for planned in plan}
            )
            self.say(opening_line(plan))
        self.say(*too_small_lines(self._plan.values()))
        if self.seed != (options.seed or 0):
            self.say(f"cotbench: using the baseline's seed, {self.seed}, for its items and draws")

    def say(self, *lines: str) -> None:
        if reporter := self._config.pluginmanager.get_plugin("terminalreporter"):
            for line in lines:
                reporter.write_line(printable(line))

    @pytest.hookimpl(tryfirst=True)
    def pytest_keyboard_interrupt(self) -> None:
        # pytest takes long over the traceback, and requests would go on meanwhile.
        if self._owner:
            self._owner.halt(InterruptedRunError())

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and report.nodeid.lower().endswith(SUITE_SUFFIXES):
            self.lost_files.append(report.longreprtext)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (planned := self._plan.get(report.nodeid)) is None:
            return
        if report.when != "setup":
            self._turns.end(report.nodeid)
        if text := getattr(report, RESULT_ATTRIBUTE, None):
            result = CaseResult.model_validate_json(text)
        elif report.failed and report.nodeid not in self._results:
            result = planned.unfinished.with_reason(_cause(report.longreprtext))
        else:
            return
        self._results[report.nodeid] = result
        self._progress.case_ended(result.id)
        self._deadline.note(result)
        if self._owner and not self._options.dry_run and len(self._results) < len(self._plan):
            self._write_so_far(self._owner)
        if text and result.verdict == "error":
            first = self._first_with_error.setdefault(str(result.reason), result.id)
            if first != result.id:
                report.longrepr = printable(f"ERROR  as in {first}")

    def _write_so_far(self, owner: Owner) -> None:
        started = time.monotonic()
        # Each writing covers all cases so far, so among many short cases some must be skipped.
        if self._writing <= _FREE_WRITING + _WRITING_SHARE * (started - self.began):
            with suppress(CotbenchError):  # The end of the run reports it.
                write_so_far(StoredRun(self._results_so_far(owner), self._options.report_dir))
            self._writing += time.monotonic() - started

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        """Finish the run around pytest's own summary, so that the terminal ends on verdicts."""
        lines = left_out_lines(self._left_out)
        self._deadline.close()
        self._progress.close()
        if self._owner:
            self._owner.close(max(0, min(PATIENCE, self._deadline.spare)))
        if self._owner and not self._options.dry_run:
            lines += self._finish(session, self._owner)
        elif self._owner and self._options.sample:
            lines.append(f"The sample: {effort_line(self._progress, self._budget.spent)}")
        elif session.exitstatus and leaves_a_report(self._config) and self._meant_to_run_suites():
            mark_not_started(self._options.report_dir)
            if self._baseline:
                add_failure(self._config, "gate", "FAILED: the gated run did not start.")
        yield
        self.say(*lines)

    def _meant_to_run_suites(self) -> bool:
        paths = map(Path, self._config.args)
        named = any(SUITES_FOLDER in p.parts or p.suffix in SUITE_SUFFIXES for p in paths)
        return bool(named or self._plan or self.lost_files or self._baseline)

    def _results_so_far(self, owner: Owner) -> Results:
        unfinished = [
            planned.unfinished.id
            for node, planned in self._plan.items()
            if node not in self._results
        ]
        known = {
            "models": {name: model.description for name, model in owner.opened().items()},
            "complete": not unfinished and not self.lost_files,
            "unfinished": unfinished,
            **self._about_the_rest,
            "gate_measures": self.gate_measures,
        }
        cases = [self._results[node] for node in self._plan if node in self._results]
        return Results(run=self._run_info.model_copy(update=known), cases=cases)

    def _finish(self, session: pytest.Session, owner: Owner) -> list[str]:
        """Write the outputs, set the exit status, and return the terminal's last lines."""
        results = self._results_so_far(owner)
        gate = self._baseline.compare(results) if self._baseline else None
        measured = any(case.verdict not in NOT_MEASURED for case in results.cases)
        passed = not gate.failures if gate else results.run.complete and measured
        effort = Effort(
            seconds=round(time.monotonic() - self.began, 1),
            generated=self._progress.generated,
            reused=self._progress.reused,
            dollars=self._budget.spent,
        )
        run = StoredRun(results, self._options.report_dir, effort)
        try:
            gated = Gated(gate, self._baseline_run, self._options.gate) if gate else None
            written = write_outputs(run, gated, self._options.with_text)
            self.run, last_line = run, report_line(written)
        except CotbenchError as error:
            mark_failed(self._options.report_dir)
            passed, last_line = False, f"ERROR  {error}. The completions are stored: run it again."
        if gate and gate.failures:
            add_failure(self._config, "gate", headline(gate))
        elif session.exitstatus == pytest.ExitCode.OK and not passed:
            add_failure(self._config, "run", "The run did not finish, measure or report its cases.")
        if results.run.complete and all(case.verdict != "error" for case in results.cases):
            with suppress(CotbenchError):  # A store that cannot be written has been reported.
                end_resuming(self.store, self._folder)
        if session.exitstatus == pytest.ExitCode.OK and not passed:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        summary = [
            effort_line(self._progress, self._budget.spent),
            *store_lines(self._progress),
            *closing_lines(
                results, owner.opened(), gate, self._deadline.is_up, self._options.fresh
            ),
        ]
        return ["", *summary, "", last_line]


def _cause(failure: str) -> str:
    """Return a traceback's exception, or else the last line of a failure."""
    *frames, after = failure.strip().split('\n  File "')
    if frames and (raised := re.search(r"^([\w.]+)(?:: (.*))?", after.partition("\n")[2], re.M)):
        return f"{raised[1]} ({raised[2]})" if raised[2] else raised[1]
    return after.split("\n")[-1]


def _read_baseline(
    config: pytest.Config, options: Options
) -> tuple[StoredRun | None, Baseline | None]:
    if options.baseline is None:
        return None, None
    try:
        run = read_run(options.baseline)
        return run, Baseline(run.results, list(options.models), options.gate, options.seed)
    except CotbenchError as error:
        raise usage_error(config, options.report_dir, error) from None
