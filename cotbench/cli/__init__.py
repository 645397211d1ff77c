"""The `cotbench` command: all but running suites."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from cotbench.arguments import GATE_OPTIONS
from cotbench.cli.listing import listing
from cotbench.cli.rejudge import rejudge
from cotbench.cli.starter import write_starter
from cotbench.core.errors import CotbenchError
from cotbench.core.results import NOT_MEASURED
from cotbench.core.text import one_line, printable
from cotbench.files.results import read_results
from cotbench.judging.gate import Baseline, Gate
from cotbench.models.opening import check_model
from cotbench.models.registry import DEFAULT_MODEL, DTYPES, read_registry, resolve
from cotbench.report.console import verdict_table
from cotbench.report.exhibits import EXHIBITS
from cotbench.report.rendering import REPORT_FILE, Report
from cotbench.report.section import Run
from cotbench.suite.json_schema import json_schema

_RENDERED = Path("reports/rendered")


def _parser() -> ArgumentParser:
    parser = ArgumentParser("cotbench", description="Suites are run by pytest. This does the rest.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: object, name: str, text: str) -> ArgumentParser:
        own = commands.add_parser(name, help=text, description=text)
        own.set_defaults(run=run)
        return own

    init = command(_init, "init", "write the pytest configuration, suites and prompts")
    init.add_argument("folder", metavar="DIR", type=Path)
    names = command(_list, "list", "show the models, tasks, methods, measures and exhibits")
    names.add_argument("--models-file", metavar="FILE", type=Path, help="also show your own models")
    command(_schema, "schema", "print the JSON Schema of a suite")
    report = command(_report, "report", "render one or several runs again")
    report.add_argument("files", metavar="RESULTS.json", type=Path, nargs="+")
    report.add_argument("--template", metavar="FILE", type=Path, help="your own Jinja template")
    report.add_argument(
        "--report-dir", metavar="DIR", type=Path, default=_RENDERED, help=f"default: {_RENDERED}"
    )
    again = command(_rejudge, "rejudge", "judge a finished run again, without asking any model")
    again.add_argument("folder", metavar="REPORT_DIR", type=Path)
    again.add_argument("--store", metavar="DIR", type=Path, help="default: the run's own")
    again.add_argument("--report-dir", metavar="DIR", type=Path, help="default: REPORT_DIR itself")
    check = command(_check, "check", "test a local model on this device, or an endpoint")
    check.add_argument("--model", metavar="NAME", default=DEFAULT_MODEL)
    check.add_argument("--models-file", metavar="FILE", type=Path)
    check.add_argument("--dtype", choices=DTYPES)
    check.add_argument("--device")
    check.add_argument("--api-base", metavar="URL")
    compare = command(_compare, "compare", "compare two finished runs; exit with 1 on a regression")
    compare.add_argument("old", metavar="OLD", type=Path)
    compare.add_argument("new", metavar="NEW", type=Path)
    compare.add_argument(
        "--report-dir", metavar="DIR", type=Path, help="also write the full report"
    )
    for name, settings in GATE_OPTIONS.items():
        compare.add_argument(name, **settings)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return int(options.run(options) or 0)
    except (CotbenchError, OSError) as error:
        print(printable(f"cotbench: {error}"), file=sys.stderr)
        return 2


def _init(options: Namespace) -> None:
    print("\n".join(write_starter(options.folder)))


def _list(options: Namespace) -> None:
    print(listing(options.models_file))


def _schema(options: Namespace) -> None:
    print(json.dumps(json_schema(EXHIBITS), indent=1))


def _run(path: Path) -> Run:
    return Run(read_results(path), path.parent)


def _report(options: Namespace) -> None:
    report = Report(list(map(_run, options.files)), options.report_dir)
    print(f"Report: {report.write(options.template)}")


def _rejudge(options: Namespace) -> bool:
    target = options.report_dir or options.folder
    cases = rejudge(options.folder, target, options.store).cases
    for case in cases:
        said = [case.reason, *case.notes]
        said += [f"{name}: {note}" for name, arm in case.arms.items() for note in arm.notes]
        for each in filter(None, said):
            print(one_line(f"{case.id}: {each}"))
    print(f"{verdict_table(cases)}\n\nReport: {target / REPORT_FILE}")
    lost = any(case.verdict == "error" for case in cases)
    return lost or all(case.verdict in NOT_MEASURED for case in cases)


def _check(options: Namespace) -> bool:
    overrides = {name: getattr(options, name) for name in ("dtype", "device", "api_base")}
    spec = resolve(options.model, read_registry(options.models_file), **overrides)
    failed = False
    for each in check_model(spec):
        print(f"{each.outcome:<7} {each.name}: {one_line(each.detail)}", flush=True)
        failed |= each.outcome == "FAILED"
    return failed


def _compare(options: Namespace) -> bool:
    new = _run(options.new)
    models = list(dict.fromkeys(case.model for case in new.results.cases))
    gate = Gate(*(getattr(options, name) for name in Gate._fields))
    comparison = Baseline(read_results(options.old), models, gate).compare(new.results)
    report = Report([new], options.report_dir or _RENDERED, comparison)
    print(printable(report.summary()))
    if options.report_dir:
        print(f"Report: {report.write()}")
    return bool(comparison.failures)
