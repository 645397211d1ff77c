"""Expanding a suite file into cases, with every check that needs no model or dataset."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product, zip_longest
from pathlib import Path

from cotbench.core.check import Check
from cotbench.core.claim import LOOKS, SWEPT, CaseName, Claim, PaperFigures
from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.expectation import Expectation
from cotbench.core.hashing import short_digest
from cotbench.core.judge import Judge
from cotbench.core.registering import is_built_in
from cotbench.files.text import shipped
from cotbench.files.yamlfile import Location, YamlFile
from cotbench.measures import MEASURES
from cotbench.measures.registry import check_gated
from cotbench.prompting.judge import GOLD_NAMES
from cotbench.prompting.library import ExemplarLibrary
from cotbench.stats.verdict import ALPHA
from cotbench.suite.arms import Arms
from cotbench.suite.bounds import check_draws, check_effect, check_size
from cotbench.suite.case import POOLED, Case
from cotbench.suite.checks import check_columns, check_measures, read_checks
from cotbench.suite.expectations import check_arms, check_groups, expectations_of
from cotbench.suite.judge import (
    check_free,
    check_judged,
    check_rubric,
    read_judge,
    rubric_columns,
    suite_labels,
)
from cotbench.suite.layers import in_quick_form, read_suite, suites_root
from cotbench.suite.options import Expansion
from cotbench.suite.parsing import grouping_columns
from cotbench.suite.reach import Reach
from cotbench.suite.schema import SuiteSpec
from cotbench.suite.sweeps import with_levels
from cotbench.tasks.catalogue import builtin_task
from cotbench.tasks.own.rows import MissingColumnError
from cotbench.tasks.own.spec import Further, OwnTaskSpec
from cotbench.tasks.own.task import own_task
from cotbench.tasks.sampling import items_for_a_run
from cotbench.tasks.task import Task

_TRIED_ITEMS = 20  # Templates are tried on this many items at collection.


def suite_name(path: Path) -> str:
    """A suite's path below the nearest folder named `suites`, or else its file's name."""
    return path.relative_to(suites_root(path)).with_suffix("").as_posix()


def expand(path: Path, options: Expansion) -> list[Case]:
    file = read_suite(path, options.reach(path))
    cases = _cases(file, options)
    file.check_whole(("claim",), reaches_a_model=False)
    if file.data.get("quick") is None:
        return [] if options.quick else cases
    quick_cases = _cases(in_quick_form(file), options)
    return quick_cases if options.quick else cases


def _cases(written_file: YamlFile, options: Expansion) -> list[Case]:
    file, levels = with_levels(written_file)
    spec = file.validate(SuiteSpec, file.data)
    _check_measures(file, spec)
    for gated in options.also:
        if gated not in MEASURES:
            raise CotbenchError(f"--gate-measure: {unknown('measure', gated, MEASURES)}")
        check_gated(gated)
    file.check_names(("show",), "figure or table", spec.show, options.exhibits)
    checked_arms = Arms(file, spec, levels, options)
    library = ExemplarLibrary(
        _prompt_folders(file, options), options.exemplar_files, options.data_dir
    )
    judge = read_judge(file, spec, options)
    checks = read_checks(file, spec, options.reach(file.path))
    arms, tasks = (
        checked_arms.arms,
        _tasks(file, spec, checked_arms, library, judge, checks, options),
    )
    expect = expectations_of(file, spec, levels, tasks)
    declared = [(tuple(tasks), expect(tasks[0]), _line(file, ("tasks",)))]
    pooled = spec.pool or declared[0][1].compares_tasks
    if not pooled:
        declared = [
            ((task,), expect(task), _line(file, ("tasks", i))) for i, task in enumerate(tasks)
        ]
    claims = sum(expectation.side is not None for _, expectation, _ in declared)
    suite, alpha = suite_name(file.path.absolute()), ALPHA / max(claims, 1)
    limit = None if options.limit == "all" else options.limit or spec.limit
    expectations = [expectation for _, expectation, _ in declared]
    check_judged(file, spec, expectations)
    labels = suite_labels(file, spec, expectations, options.reach(file.path))
    for case_tasks, expectation, _ in declared:
        for free in (task for task in case_tasks if task.is_free):
            check_free(file, free, arms, expectation)
        with file.at("expect" if spec.expect else "measure"):
            check_arms(expectation, arms)
        # A pilot's half of the items may lack a value, which judging reports.
        if not options.pilot:
            with file.at("expect"):
                check_groups(expectation, case_tasks, spec)
        with file.at("smallest_effect"):
            check_effect(spec.smallest_effect, expectation)
        if expectation.side:
            with file.at("draws"):
                check_draws(spec.draws, alpha * (LOOKS[-1].alpha if spec.stop_early else 1))
    further = [name for name in options.also if judge or not MEASURES[name].by_judge]
    spec = spec.model_copy(update={"also": [*spec.also, *further]})
    cases, suite_digest = [], short_digest(repr(file.data))
    in_files = tuple(
        task.name for task in spec.tasks if isinstance(task, OwnTaskSpec) and task.file
    )
    swept = any(level.key == "model" for level in levels.values()) and all(
        arm.spec.model for arm in arms
    )
    for model, (case_tasks, expectation, line) in product(
        [SWEPT] if swept else options.models, declared
    ):
        task = POOLED if pooled else case_tasks[0].name
        name = CaseName(suite, task, model)
        claim = _claim(spec, suite_digest, task, expectation, alpha)
        also = (*claim.also, *check_measures(file, claim.measures, checks, case_tasks))
        claim = replace(
            claim,
            also=also,
            checks=checks,
            judge=judge,
            labels=labels,
            shares_labels=len(declared) > 1,
        )
        marks, stop_early = tuple(spec.marks), spec.stop_early and expectation.side is not None
        cases.append(
            Case(
                name,
                claim,
                case_tasks,
                arms,
                library,
                limit,
                marks,
                line,
                spec.draws,
                stop_early,
                skip=0 if options.pilot else spec.skip,
                in_files=in_files,
                written=written_file,
            )
        )
        with file.at("arms"):
            check_size(cases[-1])
    return cases


def _check_measures(file: YamlFile, spec: SuiteSpec) -> None:
    for key, names in (("measure", [spec.measure]), ("also", spec.also)):
        for name in (name for name in names if name not in MEASURES):
            if family := re.match("(pass|vote)(@|_?at)", name.lower()):
                hint = f"Write K as a number, as in {family[1]}_at_8."
                raise file.error((key,), f'unknown measure "{name}". {hint}')
        file.check_names((key,), "measure", names, MEASURES)


def _line(file: YamlFile, location: Location) -> int:
    place = file.place(location)
    return (place if place.path == file.path else file.place(("extends",))).line


def _claim(
    spec: SuiteSpec, suite_digest: str, task: str, expectation: Expectation, alpha: float
) -> Claim:
    paper = PaperFigures()
    if spec.paper:
        by_model = spec.paper.accuracy.items()
        accuracy = {model: tasks[task] for model, tasks in by_model if task in tasks}
        paper = PaperFigures(reports=spec.paper.reports, accuracy=accuracy)
    return Claim(
        text=spec.claim,
        measure=spec.measure,
        expectation=expectation,
        alpha=alpha,
        also=tuple(spec.also),
        source=spec.source,
        controls=spec.controls,
        paper=paper,
        show=tuple(spec.show),
        look_at=spec.look_at,
        no_answer_is_wrong=spec.no_answer == "wrong",
        suite_digest=suite_digest,
        smallest_effect=spec.smallest_effect,
    )


def _tasks(
    file: YamlFile,
    spec: SuiteSpec,
    arms: Arms,
    library: ExemplarLibrary,
    judge: Judge | None,
    checks: Sequence[Check],
    options: Expansion,
) -> list[Task]:
    tasks: dict[str, Task] = {}
    texts = spec.expect.values() if isinstance(spec.expect, dict) else [spec.expect]
    grouping = sorted({name for text in texts for name in grouping_columns(text or "")})
    checked = check_columns(checks)
    judged = sorted({*rubric_columns(judge), *checked})
    words = {
        spec.measure,
        *spec.also,
        *options.also,
        *re.findall(r"\w+", " ".join(filter(None, texts))),
    }
    every = any(not is_built_in(MEASURES[word].compute) for word in words if word in MEASURES)
    for index, entry in enumerate(spec.tasks):
        shown, sample = arms.columns(entry), []
        try:
            if isinstance(entry, OwnTaskSpec):
                folder = file.place(("tasks",)).path.parent
                _check_reach(entry, folder, options.reach(file.path))
                task = own_task(entry, folder, Further(shown, grouping, judged, every, checked))
                sample = task.load_test()[:_TRIED_ITEMS] if entry.file else []
            else:
                task = builtin_task(entry.name, options.data_dir, entry.difficulty)
                if stray := set(checked) - {"question", *GOLD_NAMES}:
                    raise CotbenchError(f'a check names "{min(stray)}", which {task.name} lacks')
        except CotbenchError as error:
            blamed = arms.blame(error) if isinstance(error, MissingColumnError) else None
            if isinstance(error, MissingColumnError) and error.column in grouping:
                blamed = blamed or file.error(("expect",), error.problem)
            if isinstance(error, MissingColumnError) and error.column in judged:
                where = ("checks",) if error.column in checked else ("judge", "rubric")
                blamed = blamed or file.error(where, error.problem)
            raise blamed or file.error(("tasks", index), str(error)) from None
        if tasks.setdefault(task.name, task) is not task:
            raise file.error(("tasks", index), f'the task "{task.name}" is listed twice')
        arms.check_on(task, sample, library)
        if judge:
            check_rubric(file, judge, entry, task)
    return [items_for_a_run(task, options.pilot, spec.pilot_share) for task in tasks.values()]


def _check_reach(task: OwnTaskSpec, folder: Path, reach: Reach) -> None:
    for name in filter(None, (task.file, task.train_file)):
        reach.check(folder / Path(name).expanduser(), name)
    # The datasets library takes a name for a folder wherever there is one, and reads all of it.
    for base in (folder, Path.cwd()) if task.dataset else ():
        if (local := base / Path(str(task.dataset)).expanduser()).is_dir():
            for path in (local, *filter(Path.is_symlink, local.rglob("[!.]*"))):
                reach.check(path, str(task.dataset))


def _prompt_folders(file: YamlFile, options: Expansion) -> list[Path]:
    """The folders with exemplar files, in order of precedence.

    They are `--prompts`, each `prompts` from the suite's folder up, those of its bases, and the
    shipped one.
    """
    suites = [file.path.absolute(), *map(Path.resolve, file.bases)]
    above = [[folder / "prompts" for folder in suite.parents] for suite in suites]
    allows = options.reach(file.path).allows
    found = [list(filter(allows, filter(Path.is_dir, folders))) for folders in above]
    # Every suite's nearest folder comes before any that is further off.
    nearby = (folder for rank in zip_longest(*found) for folder in rank)
    return list(dict.fromkeys(filter(None, (options.prompts, *nearby, shipped("prompts")))))
