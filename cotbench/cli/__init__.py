"""The `cotbench` command, which does everything but run suites."""

import json
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from pathlib import Path

from cotbench.arguments import GATE_OPTIONS, NO_TEXT, count
from cotbench.cli.bench import bench, print_checks
from cotbench.cli.compare import compare
from cotbench.cli.label import write_sample
from cotbench.cli.listing import listing
from cotbench.cli.publish import publish
from cotbench.cli.rejudge import rejudge
from cotbench.cli.repeat import repeat
from cotbench.cli.starter import write_starter
from cotbench.core.errors import CotbenchError
from cotbench.core.results import NOT_MEASURED
from cotbench.core.text import one_line, printable
from cotbench.files.results import RESULTS_FILE
from cotbench.judging.gate import Gate
from cotbench.models.opening import check_model
from cotbench.models.registry import DEFAULT_MODEL, DTYPES, ModelSpec, read_registry, resolve
from cotbench.report.drawing import Output
from cotbench.report.exhibits import EXHIBITS
from cotbench.report.flags import flags
from cotbench.report.gating import outcome_in_words
from cotbench.report.history import HISTORY_FILE, write_history
from cotbench.report.markdown import unescape
from cotbench.report.rendering import EXPLORER_FILE, REPORT_FILE, Report
from cotbench.report.runs import read_run
from cotbench.report.tables import verdict_table
from cotbench.report.wording import before_the_labels
from cotbench.suite.json_schema import json_schema

_RENDERED = Path("reports/rendered")
_HISTORY = Path("reports/history")
_VECTOR_FORMATS = ("svg", "pdf")


def _parser() -> ArgumentParser:
    parser = ArgumentParser("cotbench", description="Suites are run by pytest. This does the rest.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: object, name: str, text: str) -> ArgumentParser:
        subparser = commands.add_parser(name, help=text, description=text)
        subparser.set_defaults(run=run)
        return subparser

    init = command(_init, "init", "write the pytest configuration, suites and prompts")
    init.add_argument("folder", metavar="DIR", type=Path)
    names = command(_list, "list", "show the models, tasks, methods, measures and exhibits")
    names.add_argument("--models-file", metavar="FILE", type=Path, help="also show your own models")
    command(_schema, "schema", "print the JSON Schema of a suite")
    report = command(_report, "report", "render one or several runs again")
    publishing = command(_publish, "publish", "write a folder that a reviewer can check and repeat")
    publishing.add_argument("--report-dir", metavar="DIR", type=Path, required=True)
    repeating = command(
        _repeat, "repeat", "run a published folder again; exit with 1 if it differs"
    )
    repeating.add_argument("folder", metavar="DIR", type=Path)
    repeating.add_argument("--data-dir", metavar="DIR", type=Path, help="the built-in datasets")
    repeating.add_argument("--api-base", metavar="URL", help="the tested model's server")
    repeating.add_argument("-n", metavar="N", type=count, help="pytest's workers")
    report.add_argument("--template", metavar="FILE", type=Path, help="your own Jinja template")
    report.add_argument(
        "--report-dir", metavar="DIR", type=Path, default=_RENDERED, help=f"default: {_RENDERED}"
    )
    report.add_argument(
        "--figures",
        choices=("png", *_VECTOR_FORMATS),
        action="append",
        help="write the figures in this format besides PNG; repeatable (default: svg and pdf)",
    )
    again = command(_rejudge, "rejudge", "judge a finished run again, without asking any model")
    again.add_argument("folder", metavar="REPORT_DIR", type=Path)
    again.add_argument("--store", metavar="DIR", type=Path, help="default: the run's own")
    again.add_argument("--report-dir", metavar="DIR", type=Path, help="default: REPORT_DIR itself")
    label = command(_label, "label", "write a seeded sample of a run's replies for people to label")
    label.add_argument("folder", metavar="REPORT_DIR", type=Path)
    label.add_argument(
        "--items", metavar="N", type=count, default=60, help="of each case (default: 60)"
    )
    label.add_argument(
        "--out", metavar="FILE", type=Path, required=True, help="a CSV file; its labels are kept"
    )
    label.add_argument("--suite", metavar="NAME", help="where the run has several")
    check = command(_check, "check", "test a local model on this device, or an endpoint")
    timing = command(_bench, "bench", "check a local model, and time it beside the device's limits")
    for subparser in (check, timing):
        subparser.add_argument("--model", metavar="NAME", default=DEFAULT_MODEL)
        subparser.add_argument("--models-file", metavar="FILE", type=Path)
        subparser.add_argument("--dtype", choices=DTYPES)
        subparser.add_argument("--device")
    check.add_argument("--api-base", metavar="URL")
    check.add_argument("--chat", action=BooleanOptionalAction, help="send turns, or raw text")
    timing.add_argument(
        "--random-weights", action="store_true", help="download no weights: the shape is enough"
    )
    gate = command(_compare, "compare", "compare two finished runs; exit with 1 on a regression")
    kinds = "a results.json or lm-evaluation-harness's samples, their folder, or an Inspect log"
    gate.add_argument("old", metavar="OLD", type=Path, help=kinds)
    gate.add_argument("new", metavar="NEW", type=Path, help="of the same kind")
    gate.add_argument(
        "--report-dir",
        metavar="DIR",
        type=Path,
        help=f"also write the full report (default for logs: {_RENDERED})",
    )
    gate.add_argument(
        "--metric",
        metavar="NAME",
        action="append",
        help="which of the logs' scores to compare: a scorer, METRIC or METRIC,FILTER; repeatable",
    )
    for name, settings in GATE_OPTIONS.items():
        gate.add_argument(name, **settings)
    history = command(
        _history, "history", "chart many runs; exit with 1 if a score has drifted down"
    )
    for of_runs in (report, publishing, history):
        of_runs.add_argument(
            "runs", metavar="RUN", type=Path, nargs="+", help="a report folder, or a results.json"
        )
    history.add_argument(
        "--report-dir", metavar="DIR", type=Path, default=_HISTORY, help=f"default: {_HISTORY}"
    )
    for reporting in (report, again, gate):
        reporting.add_argument("--no-text", action="store_true", help=NO_TEXT)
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


def _report(options: Namespace) -> None:
    formats = [form for form in _VECTOR_FORMATS if form in (options.figures or _VECTOR_FORMATS)]
    output = Output(options.report_dir, formats, not options.no_text)
    report = Report(list(map(read_run, options.runs)), output)
    path = report.write(options.template)
    report.export()
    print(f"Report: {path}")


def _publish(options: Namespace) -> None:
    print(printable("\n".join(publish(list(map(read_run, options.runs)), options.report_dir))))


def _repeat(options: Namespace) -> bool:
    data_dir = options.data_dir and options.data_dir.resolve()
    given = {"--data-dir=": data_dir, "--api-base=": options.api_base, "-n": options.n}
    cases, differences = repeat(options.folder, [f"{k}{v}" for k, v in given.items() if v])
    same = f"REPEATED: the figures of all {cases} published case(s) are the same."
    for line in [*differences, "NOT REPEATED: the figures above differ." if differences else same]:
        print(one_line(line))
    return bool(differences)


def _rejudge(options: Namespace) -> bool:
    target = options.report_dir or options.folder
    run = rejudge(options.folder, target, options.store, not options.no_text)
    results = run.results
    cases, unfinished = results.cases, results.run.unfinished
    if outcome := outcome_in_words(run):
        print(one_line(outcome))
    for name in unfinished:
        print(one_line(f"{name}: the run did not finish it. Run its suite again."))
    for case in cases:
        remarks = [case.reason, before_the_labels(case), *case.notes]
        remarks += [f"{name}: {note}" for name, arm in case.arms.items() for note in arm.notes]
        for remark in filter(None, remarks):
            print(one_line(f"{case.id}: {remark}"))
    print(f"{verdict_table(cases)}\n\nReport: {target / REPORT_FILE}")
    lost = bool(unfinished) or any(case.verdict == "error" for case in cases)
    regressed = bool(results.run.gate and results.run.gate.failures)
    return lost or regressed or all(case.verdict in NOT_MEASURED for case in cases)


def _label(options: Namespace) -> None:
    for line in write_sample(options.folder, options.items, options.out, options.suite):
        print(one_line(line))


def _spec(options: Namespace) -> ModelSpec:
    overrides = {
        name: getattr(options, name, None) for name in ("dtype", "device", "api_base", "chat")
    }
    return resolve(options.model, read_registry(options.models_file), **overrides)


def _check(options: Namespace) -> bool:
    return print_checks(check_model(_spec(options)))


def _bench(options: Namespace) -> bool:
    return bench(_spec(options), options.random_weights)


def _history(options: Namespace) -> bool:
    files = dict.fromkeys(
        (run / RESULTS_FILE if run.is_dir() else run).resolve() for run in options.runs
    )
    # A run that failed at its start leaves a folder without results.
    failed = [
        path
        for path in files
        if not path.exists() and path.parent in map(Path.resolve, options.runs)
    ]
    runs = [
        (path.parent.name if path.name == RESULTS_FILE else path.stem, read_run(path).results)
        for path in files
        if path not in failed
    ]
    if not any(case.arms for _, run in runs for case in run.cases):
        raise CotbenchError("none of these runs has a result.")
    alarms = write_history(runs, [path.parent.name for path in failed], options.report_dir)
    for line in [f"DRIFT: {alarm}" for alarm in alarms] or [f"No drift in {len(runs)} runs."]:
        print(one_line(line))
    print(f"History: {options.report_dir / HISTORY_FILE}")
    return bool(alarms)


def _compare(options: Namespace) -> bool:
    gate = Gate(*(getattr(options, name) for name in Gate._fields))
    old, new = (
        path / RESULTS_FILE if (path / RESULTS_FILE).is_file() else path
        for path in (options.old, options.new)
    )
    if options.report_dir and (options.report_dir / RESULTS_FILE).resolve() == old.resolve():
        raise CotbenchError(
            f"{options.report_dir} holds the baseline and its report. Choose another --report-dir."
        )
    run, gated = compare(old, new, gate, options.metric or ())
    output = Output(options.report_dir or _RENDERED, with_text=not options.no_text)
    report = Report([run], output, gated)
    print(printable(unescape(report.summary())))
    if run.logged:
        for case in run.results.cases:
            for flag in flags(case):
                print(one_line(f"{case.task}: {flag}"))
    if options.report_dir or run.logged:
        print(f"Report: {report.write()}\nExplorer: {output.folder / EXPLORER_FILE}")
        report.export()
    return bool(gated.comparison.failures)
