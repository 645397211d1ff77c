"""Suite files become collectors, and their cases become items."""

import os
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from cotbench.core.errors import CotbenchError
from cotbench.core.text import printable
from cotbench.files.yamlfile import MAX_YAML_BYTES
from cotbench.judging.result import unfinished
from cotbench.plugin.host import Host, Planned
from cotbench.plugin.item import CaseItem
from cotbench.plugin.options import Options
from cotbench.suite.case import Case
from cotbench.suite.expansion import SUITES_FOLDER, expand

SUITE_SUFFIXES = (".yaml", ".yml")
_SUITE_KEY = re.compile(rb"""^(?:\xef\xbb\xbf)?["']?(claim|tasks|arms|measure)["']?\s*:""", re.M)


class SuiteFile(pytest.File):
    def __init__(self, *, options: Options, host: Host, **node: Any) -> None:
        super().__init__(**node)
        self._options = options
        self._host = host

    def collect(self) -> Iterator[CaseItem]:
        here = Path.cwd()
        typed = self.path.relative_to(here) if self.path.is_relative_to(here) else self.path
        try:
            cases = expand(typed, self._options.expansion)
        except CotbenchError as error:
            raise self.CollectError(printable(error)) from None
        for case in cases:
            name = case.name.id.removeprefix(case.name.suite[: -len(self.path.stem)])
            # Given as text, the id is parsed as pytest parses its cache, which --lf depends on.
            item = CaseItem.from_parent(
                self,
                name=name,
                nodeid=f"{self.nodeid}::{name}",
                case=case,
                options=self._options,
                host=self._host,
            )
            folders = filter(str.isidentifier, case.name.suite.split("/")[:-1])
            for mark in (*folders, *case.marks):
                if not mark.startswith("_"):
                    self.config.addinivalue_line("markers", f"{mark}: marked by a cotbench suite")
                    item.add_marker(mark)
            yield item


class SuiteCollection:
    def __init__(self, options: Options, host: Host) -> None:
        self._options = options
        self._host = host

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> SuiteFile | None:
        if file_path.suffix.lower() in SUITE_SUFFIXES and self._is_suite(file_path, parent.session):
            return SuiteFile.from_parent(
                parent, path=file_path, options=self._options, host=self._host
            )
        return None

    def _is_suite(self, path: Path, session: pytest.Session) -> bool:
        """A project's other YAML files are left alone, but no broken suite is passed over."""
        if path == self._options.models_file:
            return False
        folders = Path(os.path.relpath(path, self._options.project)).parts[:-1]
        if session.isinitpath(path) or (SUITES_FOLDER in folders and folders[-1] != "prompts"):
            return True
        with path.open("rb") as file:
            return len(set(_SUITE_KEY.findall(file.read(MAX_YAML_BYTES)))) >= 2

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None]:
        yield
        cases = [item for item in items if isinstance(item, CaseItem)]
        seen: dict[str, CaseItem] = {}
        for item in cases:
            if (other := seen.setdefault(item.case.name.id, item)).path != item.path:
                raise pytest.UsageError(
                    printable(f"{other.path} and {item.path} have the same name. Rename one.")
                )
        unwanted = [
            item
            for item in cases
            if item.get_closest_marker("extended")
            and not (self._options.extended or session.isinitpath(item.path))
        ]
        if unwanted:
            session.config.hook.pytest_deselected(items=unwanted)
        models = list(self._options.models)
        items[:] = sorted(
            (item for item in items if item not in unwanted),
            key=lambda item: (
                (self._swaps_models(item.case), models.index(item.case.name.model))
                if isinstance(item, CaseItem)
                else (False, -1)
            ),
        )
        swapping = [i for i in items if isinstance(i, CaseItem) and self._swaps_models(i.case)]
        together = [item.case for item in swapping] if len(swapping) > 1 else []
        for item in swapping:
            item.ask_ahead = together

    def _swaps_models(self, case: Case) -> bool:
        return sum(self._options.every_model[name].is_local for name in case.models) > 1

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        counted: set[str] = set()
        plan = [
            Planned(
                item.nodeid,
                unfinished(item.case.name, item.case.claim),
                *item.case.request_bounds(counted)[:2],
            )
            for item in session.items
            if isinstance(item, CaseItem)
        ]
        if plan and not session.config.getoption("collectonly"):
            self._host.announce(plan)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, CaseItem) and call.when == "call":
            item.attach_result(report)
        return report
