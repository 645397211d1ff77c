"""`cotbench.run` runs pytest in the caller's process, which knows its measures and methods."""

import io
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from cotbench.answers.kinds import KINDS
from cotbench.core.errors import CotbenchError
from cotbench.files.items import cases_frame, items_frame
from cotbench.measures import MEASURES
from cotbench.methods import METHODS
from cotbench.methods.interventions import INTERVENTIONS
from cotbench.plugin.controller import Controller
from cotbench.report.gating import gated_again
from cotbench.report.runs import key, read_run
from cotbench.report.slices import find_slices

if TYPE_CHECKING:
    from pandas import DataFrame


_REPEATABLE = ("model", "gate_measure", "deselect", "ignore", "p", "o", "W")
# The warning is about this package, which is imported already.
_QUIET = "-Wignore::pytest.PytestAssertRewriteWarning"


@dataclass(frozen=True, eq=False)
class Run:
    """What `run` found. A dry run has no rows and no folder."""

    cases: "DataFrame"
    items: "DataFrame"
    passed: bool  # Whether pytest would have exited with 0.
    report_dir: Path | None
    unfinished: Sequence[str] = ()  # These cases have no row, as `max_time` was up.
    slices: "DataFrame" = field(kw_only=True)


class _Witness:
    controller: Controller | None = None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.controller = session.config.pluginmanager.get_plugin("cotbench-controller")


def run(
    *suites: str | Path,
    model: str | Sequence[str] | None = None,
    limit: int | str | None = None,
    **options: Any,
) -> Run:
    """Run suite files or folders. The options are pytest's, as in `max_cost=2, quick=True, n=4`."""
    if not suites:
        raise CotbenchError('name a suite or a folder of them, as in run("suites/mine.yaml")')
    if options.get("chat") is False:
        options["no_chat"] = True
    arguments = _arguments({"model": model, "limit": limit, **options})
    witness, complaints = _Witness(), io.StringIO()
    with redirect_stderr(complaints), _forgetting_conftests():
        status = pytest.main(
            ["-p", "cotbench.plugin", "-q", _QUIET, *arguments, *map(str, suites)], [witness]
        )
    controller = witness.controller
    finished, problems = (controller.run, controller.lost_files) if controller else (None, [])
    if status == pytest.ExitCode.INTERRUPTED and not problems:
        raise KeyboardInterrupt
    if problems or (
        finished is None and (status or not (options.get("dry_run") or options.get("collect_only")))
    ):
        problem = "\n".join(dict.fromkeys(problems)) or complaints.getvalue().strip()
        raise CotbenchError(problem or "no case was run and reported. The output says why.")
    sys.stderr.write(complaints.getvalue())
    unfinished = finished.results.run.unfinished if finished else []
    cases, folder = (finished.results.cases, finished.folder) if finished else ([], None)
    items = items_frame(cases, folder or Path())
    return Run(cases_frame(cases), items, not status, folder, unfinished, slices=_slices(folder))


def _slices(folder: Path | None) -> "DataFrame":
    import pandas

    rows, fields = [], ["column", "value", "estimate", "low", "high", "n", "differs"]
    if folder:
        gated, cases = gated_again(stored := read_run(folder)), stored.results.cases
        found = find_slices([(case, stored) for case in cases], gated.comparison if gated else None)
        rows = [
            [case.id, *(getattr(one, name) for name in fields), one.of.name, one.of.measure]
            for case in cases
            for one in found.get(key(case), ())
        ]
    return pandas.DataFrame(rows, columns=["case", *fields, "of", "measure"]).astype(
        {"differs": bool}
    )


@contextmanager
def _forgetting_conftests() -> Iterator[None]:
    """Unregister what conftest files registered, once the block ends.

    Otherwise a later run, of another project, would take this one's measures for its own.
    """
    registries: list[dict[str, Any]] = [MEASURES, METHODS, INTERVENTIONS, KINDS]
    before = list(map(dict, registries))
    try:
        yield
    finally:
        for registry, earlier in zip(registries, before, strict=True):
            for name, entry in list(registry.items()):
                functions = (getattr(entry, part, None) for part in ("run", "compute", "grader"))
                if any(
                    function.__module__.endswith("conftest") for function in filter(None, functions)
                ):
                    del registry[name]
            registry |= earlier


def _arguments(options: Mapping[str, Any]) -> Iterator[str]:
    for name, given in options.items():
        option = f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"
        if isinstance(given, list | tuple) and not (given and name in _REPEATABLE):
            raise CotbenchError(f"{name} cannot be {given!r:.60}")
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is True:
                yield option
            elif value is not None and value is not False:
                yield from (option, str(value)) if len(name) == 1 else [f"{option}={value}"]
