"""A case as a pytest item: its verdict becomes an outcome."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from cotbench.asking.case import ask_ahead
from cotbench.core.errors import CotbenchError, OutOfTimeError
from cotbench.core.results import CaseResult
from cotbench.core.text import one_line, printable
from cotbench.files.recipe import Recipe, write_recipe
from cotbench.plugin.host import Host
from cotbench.plugin.options import Options
from cotbench.report.flags import short_flags
from cotbench.report.wording import describe, finding_with_flags
from cotbench.running.case import run_case
from cotbench.suite.case import Case

# xdist carries a report's extra attributes, but loses the whole report over a value that is not
# plain. So the result travels as JSON text.
RESULT_ATTRIBUTE = "cotbench_result"
_POLL_SECONDS = 0.2  # The deadline is checked this often.


class _CaseFailedError(CotbenchError):
    pass


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, options: Options, host: Host, **node: Any) -> None:
        super().__init__(**node)
        self.case = case
        self._options = options
        self._host = host
        self._attachments: dict[str, str] = {}
        # One list is shared by all the cases that have several local models.
        self.ask_ahead: list[Case] = []
        self.recipe: Recipe | None = None
        self.dry_run_error: str | None = None

    def runtest(self) -> None:
        if self._options.dry_run:
            if self.dry_run_error:
                raise _CaseFailedError(self.dry_run_error)
            pytest.skip("dry run")
        try:
            result = self._in_time(self._run) if self._options.max_time else self._run()
        except OutOfTimeError:
            pytest.skip("left for the next run, as --max-time is up")
        self._attachments[RESULT_ATTRIBUTE] = result.model_dump_json()
        for name in ("verdict", "estimate", "low", "high", "n"):
            value = getattr(result, name)
            self.user_properties.append((name, "" if value is None else str(value)))
        self.user_properties.append(("flags", one_line(short_flags(result))))
        self._conclude(result)

    def _run(self) -> CaseResult:
        options, host = self._options, self._host
        host.wait_for_turn(self.nodeid)
        if self.ask_ahead:
            waiting, self.ask_ahead[:] = list(map(self.as_asked, self.ask_ahead)), []
            ask_ahead(waiting, host.owner)
        case, origin = self.as_asked(self.case), options.origin(self.path)
        result = run_case(case, origin, host.owner, options.report_dir)
        write_recipe(options.report_dir / result.folder, self.recipe)
        return result

    def _in_time(self, run: Callable[[], CaseResult]) -> CaseResult:
        """Run the case until `--max-time` is up.

        It runs on a thread that can be left behind, as a download or a user's measure does not
        stop.
        """
        future: Future[CaseResult] = Future()

        def work() -> None:
            try:
                future.set_result(run())
            except BaseException as error:
                future.set_exception(error)

        thread = threading.Thread(target=work, name="cotbench case", daemon=True)
        while not self._host.is_time_up():
            if thread.ident is None:
                thread.start()
            if wait([future], _POLL_SECONDS).done:
                # Stopping the models makes whatever they were doing fail.
                if future.result().verdict == "error" and self._host.is_time_up():
                    break
                return future.result()
        raise OutOfTimeError

    def as_asked(self, case: Case) -> Case:
        """Give a case the run's seed and, in a gated run, the baseline's items.

        A gated run asks all of those, unless --limit says how many.
        """
        case = replace(case, seed=self._host.seed)
        if self._options.baseline is None:
            return case
        is_limited = self._options.expansion.limit
        items = None if is_limited else self._host.baseline_items(case.name, case.skip)
        return replace(case, items=items, stop_early=False)

    def _conclude(self, result: CaseResult) -> None:
        gated = self._options.baseline is not None
        failing = {
            "error": True,
            "refuted": not gated,
            "inconclusive": self._options.fail_inconclusive or (result.is_withheld and not gated),
        }
        if failing.get(result.verdict):
            raise _CaseFailedError(describe(result))
        if gated and (regression := self._host.gate(result)):
            raise _CaseFailedError(regression)
        if result.verdict == "unmeasurable":
            pytest.skip(finding_with_flags(result))
        if result.verdict in ("inconclusive", "refuted"):
            pytest.xfail(finding_with_flags(result))

    def attach_result(self, report: pytest.TestReport) -> None:
        vars(report).update(self._attachments)
        if report.skipped and isinstance(report.longrepr, tuple):
            report.longrepr = (str(self.path), self.case.line, report.longrepr[2])

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, CotbenchError):
            return printable(excinfo.value)
        # This is a fault in a measure or method, ours or the user's.
        return printable(excinfo.getrepr(style="native"))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.case.line - 1, self.case.name.id
