"""Suite files become collectors, and their cases become items."""

import os
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from cotbench.core.claim import SWEPT, CaseName
from cotbench.core.errors import CotbenchError
from cotbench.core.text import printable
from cotbench.files.text import shipped
from cotbench.files.yamlfile import MAX_YAML_BYTES
from cotbench.judging.advice import fewest_items
from cotbench.judging.result import unfinished
from cotbench.measures.limits import check_directions
from cotbench.methods.registry import Bounds
from cotbench.plugin.host import Host, Plan, Planned
from cotbench.plugin.item import CaseItem
from cotbench.plugin.options import Options, leaves_a_report
from cotbench.suite.case import Case
from cotbench.suite.expansion import expand, suite_name
from cotbench.suite.layers import SUITE_SUFFIXES, SUITES_FOLDER, read_suite, suites_root
from cotbench.suite.recipe import recipe_of
from cotbench.suite.schema import SuiteSpec

_KEY = re.compile(r"""^\ufeff?["']?(\w+)["']?\s*:""", re.M)
_NEEDED_KEYS = {"claim", "tasks", "arms", "measure"}
_OWN_NOT_QUICK = "by --quick, for want of a `quick:` block (`quick: {}` runs a suite as it is)"
_NOT_QUICK = "by --quick, as these shipped suites have no quick form"
_COSTLY = "as costly, without --extended"
# pytest acts on these markers, so a folder of such a name would skip a claim or excuse its failure.
_PYTESTS_OWN_MARKS = {"skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings"}


def _keys_of(path: Path) -> set[str]:
    with path.open("rb") as file:
        return set(_KEY.findall(file.read(MAX_YAML_BYTES).decode(errors="replace")))


class SuiteFile(pytest.File):
    def __init__(
        self, *, options: Options, host: Host, left_out: dict[str, set[str]], **node: Any
    ) -> None:
        super().__init__(**node)
        self._options = options
        self._host = host
        self._left_out = left_out
        self.cases: set[CaseName] = set()  # These are all its cases, selected or not.

    def collect(self) -> Iterator[CaseItem]:
        here = Path.cwd()
        typed = self.path.relative_to(here) if self.path.is_relative_to(here) else self.path
        try:
            cases = expand(typed, self._options.expansion)
        except CotbenchError as error:
            raise self.CollectError(printable(error)) from None
        try:
            for case in cases if self._options.baseline else ():
                check_directions(case.claim, self._host.gate_measures)
        except CotbenchError as error:
            raise self.CollectError(printable(f"{typed}: {error}")) from None
        self.cases = {case.name for case in cases}
        if not cases:
            suite = suite_name(self.path)
            is_shipped = (shipped(SUITES_FOLDER) / f"{suite}.yaml").is_file()
            self._left_out[_NOT_QUICK if is_shipped else _OWN_NOT_QUICK].add(suite)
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
            folders = set(filter(str.isidentifier, case.name.suite.split("/")[:-1]))
            for mark in (*sorted(folders - _PYTESTS_OWN_MARKS), *case.marks):
                if not mark.startswith("_"):
                    self.config.addinivalue_line("markers", f"{mark}: marked by a cotbench suite")
                    item.add_marker(mark)
            yield item


class SuiteCollection:
    def __init__(self, options: Options, host: Host) -> None:
        self._options = options
        self._host = host
        self._left_out: dict[str, set[str]] = {
            _NOT_QUICK: set(),
            _COSTLY: set(),
            _OWN_NOT_QUICK: set(),
        }
        self._files: list[SuiteFile] = []
        self._places: dict[str, int] = {}  # This holds each node's place in the results.

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> SuiteFile | None:
        if file_path.suffix.lower() in SUITE_SUFFIXES and self._is_suite(file_path, parent.session):
            file = SuiteFile.from_parent(
                parent,
                path=file_path,
                options=self._options,
                host=self._host,
                left_out=self._left_out,
            )
            self._files.append(file)
            return file
        return None

    def _is_suite(self, path: Path, session: pytest.Session) -> bool:
        """Whether a YAML file is meant as a suite.

        A project's other YAML files are left alone, but no broken suite is passed over.
        """
        if path == self._options.models_file:
            return False
        folders = Path(os.path.relpath(path, self._options.project)).parts[:-1]
        if session.isinitpath(path) or (SUITES_FOLDER in folders and folders[-1] != "prompts"):
            return True
        keys = _keys_of(path)
        is_heir = {"extends"} < keys <= SuiteSpec.model_fields.keys()
        return is_heir or len(keys & _NEEDED_KEYS) >= 2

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
        self._left_out[_COSTLY] = {item.case.name.suite for item in unwanted}
        items[:] = sorted((item for item in items if item not in unwanted), key=self._by_model)
        # The files are read now, as they may be edited while a long run goes on.
        writes = leaves_a_report(session.config)
        for item in (item for item in items if writes and isinstance(item, CaseItem)):
            item.recipe = recipe_of(item.case, self._options.expansion, self._options.project)
        self._places = {item.nodeid: place for place, item in enumerate(items)}
        # Cheap cases go first, so that a run that is cut short has as many verdicts as it can.
        items.sort(key=lambda i: (self._by_model(i), i.case.size if isinstance(i, CaseItem) else 0))
        swapping = [i for i in items if isinstance(i, CaseItem) and self._swaps_models(i.case)]
        together = [item.case for item in swapping] if len(swapping) > 1 else []
        for item in swapping:
            item.ask_ahead = together

    def _by_model(self, item: pytest.Item) -> tuple[bool, int]:
        if not isinstance(item, CaseItem):
            return False, -1
        models = [*self._options.models, SWEPT]
        return self._swaps_models(item.case), models.index(item.case.name.model)

    def _swaps_models(self, case: Case) -> bool:
        return sum(self._options.every_model[name].is_local for name in case.every_model) > 1

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        counted: dict[str, Bounds] = {}
        plan = [
            Planned(
                item.nodeid,
                unfinished(item.case.name, item.case.claim),
                *item.case.request_bounds(counted)[:2],
                item.case.size,
                self._places[item.nodeid],
                tuple(item.case.models),
                item.case.needs_logprobs,
                item.case.items_at_most,
                fewest_items(item.case.claim),
            )
            for item in session.items
            if isinstance(item, CaseItem)
        ]
        left_out = {reason: sorted(suites) for reason, suites in self._left_out.items() if suites}
        nearby = self._nearby(session) if plan else {}
        not_asked, suites = self._not_asked(session, nearby), {p.unfinished.suite for p in plan}
        unrun = {name: self._checked_by(nearby[name]) for name in sorted(nearby.keys() - suites)}
        controls = {name: checked for name, checked in unrun.items() if checked in suites}
        self._host.announce(Plan(plan, left_out, not_asked if plan else {}, controls))

    def _checked_by(self, path: Path) -> str:
        """The suite for which this one is a control, if any."""
        with suppress(CotbenchError, OSError):
            if not _keys_of(path).isdisjoint(["controls", "extends"]):
                file = read_suite(path, self._options.expansion.reach(path))
                return str(file.data.get("controls") or "") if isinstance(file.data, dict) else ""
        return ""

    def _nearby(self, session: pytest.Session) -> dict[str, Path]:
        """Return the suites that exist in the project, or beside those that were named."""
        here = session.config.invocation_params.dir
        paths = [(here / argument.partition("::")[0]).resolve() for argument in session.config.args]
        roots = {suites_root(path / "any" if path.is_dir() else path) for path in paths}
        nearby = (
            path
            for root in {*roots, self._options.project / SUITES_FOLDER}
            for path in root.glob("**/*" if root.name == SUITES_FOLDER else "*")
            if path.suffix.lower() in SUITE_SUFFIXES and path.is_file()
        )
        return {suite_name(path): path for path in nearby if self._is_suite(path, session)}

    def _not_asked(self, session: pytest.Session, nearby: dict[str, Path]) -> dict[str, list[str]]:
        """Return the suites and tasks that exist, and that the command line left out."""
        asked = {item.case.name for item in session.items if isinstance(item, CaseItem)}
        not_asked = {suite: list[str]() for suite in nearby.keys() - {name.suite for name in asked}}
        for file in self._files:
            if tasks := sorted({name.task for name in file.cases - asked}):
                not_asked[suite_name(file.path)] = tasks
        return dict(sorted(not_asked.items()))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, CaseItem) and call.when == "call":
            item.attach_result(report)
        return report
