"""A suite file to its cases. Whatever can be checked without a model or dataset is checked here."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Literal, get_args

from cotbench.core.claim import CaseName, Claim, PaperFigures
from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.expectation import Expectation
from cotbench.core.item import Domain, Kind
from cotbench.files.text import shipped
from cotbench.files.yamlfile import Location, YamlFile, read_yaml
from cotbench.measures import MEASURES
from cotbench.methods import METHODS
from cotbench.methods.registry import ARM_KEYS
from cotbench.prompting.exemplars import ExemplarLibrary, Prompts
from cotbench.stats.verdict import ALPHA
from cotbench.suite.bounds import check_bound
from cotbench.suite.case import POOLED, Arm, Case
from cotbench.suite.parsing import KnownNames, measurement, parse_expectation
from cotbench.suite.schema import SuiteSpec, TaskSpec
from cotbench.tasks.catalogue import TASK_NAMES, builtin_task
from cotbench.tasks.own.spec import OwnTaskSpec
from cotbench.tasks.own.task import own_task
from cotbench.tasks.task import Task

SUITES_FOLDER = "suites"


@dataclass(frozen=True)
class Expansion:
    """The options that decide which cases a suite has."""

    models: Sequence[str]
    quick: bool = False
    limit: int | Literal["all"] | None = None
    data_dir: Path | None = None
    prompts: Path | None = None
    max_tokens: int | None = None  # a cap on every arm's
    exhibits: Collection[str] = ()  # what `show` may name
    exemplar_files: dict[Path, Prompts] = field(default_factory=dict)  # read once for all suites


def suite_name(path: Path) -> str:
    """Its path below the nearest folder named `suites`, or else its file's name."""
    root = next((folder for folder in path.parents if folder.name == SUITES_FOLDER), path.parent)
    return path.relative_to(root).with_suffix("").as_posix()


def expand(path: Path, options: Expansion) -> list[Case]:
    file = read_yaml(path)
    spec = file.validate(SuiteSpec, file.data)
    file.check_whole(("claim",), refuse=False)
    cases = _cases(file, spec, options)
    if spec.quick is None:
        return [] if options.quick else cases
    quick_file = _with_quick_block(file, spec.quick)
    quick_cases = _cases(quick_file, quick_file.validate(SuiteSpec, quick_file.data), options)
    return quick_cases if options.quick else cases


def _with_quick_block(file: YamlFile, block: dict[str, Any]) -> YamlFile:
    """The block replaces the suite's keys, but changes arms key by key. A blank arm is dropped."""
    data = file.data | block
    if isinstance(changes := block.get("arms"), dict):
        arms = file.data["arms"] | {
            name: file.data["arms"].get(name, {}) | arm if isinstance(arm, dict) else arm
            for name, arm in changes.items()
        }
        data["arms"] = {name: arm for name, arm in arms.items() if arm is not None}
    moved = {place[1:]: line for place, line in file.lines.items() if place[:1] == ("quick",)}
    cut = {place[1:]: rest for place, rest in file.comments.items() if place[:1] == ("quick",)}
    return YamlFile(file.path, data, file.lines | moved, cut)


@contextmanager
def _at(file: YamlFile, *location: str | int) -> Iterator[None]:
    try:
        yield
    except CotbenchError as error:
        raise file.error(location, str(error)) from None


def _check_names(
    file: YamlFile, location: Location, kind: str, names: Sequence[str], known: Any
) -> None:
    for index, name in enumerate(names):
        if name not in known:
            raise file.error((*location, index), unknown(kind, name, known))


def _cases(file: YamlFile, spec: SuiteSpec, options: Expansion) -> list[Case]:
    _check_names(file, ("measure",), "measure", [spec.measure], MEASURES)
    _check_names(file, ("also",), "measure", spec.also, MEASURES)
    _check_names(file, ("show",), "figure or table", spec.show, options.exhibits)
    tasks = _tasks(file, spec, options)
    arms = tuple(_arm(file, name, spec, options.max_tokens) for name in spec.arms)
    library = ExemplarLibrary(_prompt_folders(file.path, options), options.exemplar_files)
    _check_exemplars(file, arms, tasks, library)
    expect = _expectations(file, spec, tasks)
    declared = [(tuple(tasks), expect(tasks[0]), file.line(["tasks"]))]
    if not declared[0][1].compares_tasks:
        declared = [
            ((task,), expect(task), file.line(["tasks", i])) for i, task in enumerate(tasks)
        ]
    claims = sum(expectation.side is not None for _, expectation, _ in declared)
    suite, alpha = suite_name(file.path.absolute()), ALPHA / max(claims, 1)
    limit = None if options.limit == "all" else options.limit or spec.limit
    cases = []
    for model, (own_tasks, expectation, line) in product(options.models, declared):
        task = POOLED if expectation.compares_tasks else own_tasks[0].name
        name, claim = CaseName(suite, task, model), _claim(spec, task, expectation, alpha)
        cases.append(Case(name, claim, own_tasks, arms, library, limit, tuple(spec.marks), line))
    return cases


def _claim(spec: SuiteSpec, task: str, expectation: Expectation, alpha: float) -> Claim:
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
    )


def _tasks(file: YamlFile, spec: SuiteSpec, options: Expansion) -> list[Task]:
    tasks: dict[str, Task] = {}
    for index, entry in enumerate(spec.tasks):
        with _at(file, "tasks", index):
            task = _task(entry, file.path.parent, options)
            if tasks.setdefault(task.name, task) is not task:
                raise CotbenchError(f'the task "{task.name}" is listed twice')
    return list(tasks.values())


def _task(entry: TaskSpec, folder: Path, options: Expansion) -> Task:
    if isinstance(entry, OwnTaskSpec):
        return own_task(entry, folder)
    return builtin_task(entry.name, options.data_dir, entry.difficulty)


def _arm(file: YamlFile, name: str, suite: SuiteSpec, cap: int | None) -> Arm:
    spec = suite.arms[name]
    _check_names(file, ("arms", name, "method"), "method", [spec.method], METHODS)
    method, given = METHODS[spec.method], spec.model_extra or {}
    for key in given:
        _check_names(
            file, ("arms", name, key), "key", [key], [*ARM_KEYS, *method.settings.model_fields]
        )
    for key in spec.model_fields_set - {"method"}:
        if isinstance(getattr(spec, key), str):
            file.check_whole(("arms", name, key))
    settings = file.validate(method.settings, given, ("arms", name))
    max_tokens = spec.max_tokens or suite.max_tokens
    stop = tuple(suite.stop if spec.stop is None else spec.stop)
    return Arm(name, spec, method, settings, min(max_tokens, cap or max_tokens), stop)


def _prompt_folders(suite: Path, options: Expansion) -> list[Path]:
    """`--prompts`, then `prompts` beside the suite or above it, then the shipped ones."""
    nearby = (folder / "prompts" for folder in suite.absolute().parents)
    nearest = next((folder for folder in nearby if folder.is_dir()), None)
    return [folder for folder in (options.prompts, nearest, shipped("prompts")) if folder]


def _check_exemplars(
    file: YamlFile, arms: Sequence[Arm], tasks: Sequence[Task], library: ExemplarLibrary
) -> None:
    for arm in (arm for arm in arms if arm.spec.method == "few_shot"):
        borrowed = arm.settings.prompt_from
        with _at(file, "arms", arm.name, "prompt_from" if borrowed else "prompt"):
            for task in tasks:
                library.find(arm.settings.prompt, *([borrowed] if borrowed else task.names))


def _expectations(
    file: YamlFile, spec: SuiteSpec, tasks: Sequence[Task]
) -> Callable[[Task], Expectation]:
    """A task takes the expectation under its name, or else its kind, or else its domain."""
    groups = {group for task in tasks for group in task.groups}
    names = KnownNames(spec.arms, MEASURES, groups, spec.measure)
    nothing = measurement(list(spec.arms), spec.measure)
    if not isinstance(spec.expect, dict):
        with _at(file, "expect"):
            only = check_bound(parse_expectation(spec.expect, names)) if spec.expect else nothing
        return lambda task: only
    by_group = {}
    for group, text in spec.expect.items():
        known = {*groups, *get_args(Domain), *get_args(Kind), *TASK_NAMES}
        _check_names(file, ("expect", group), "task, kind or domain", [group], known)
        with _at(file, "expect", group):
            by_group[group] = check_bound(parse_expectation(text, names)) if text else nothing
            if by_group[group].compares_tasks:
                raise CotbenchError("a comparison of tasks must be the suite's only expectation")
    return lambda task: next((by_group[g] for g in task.groups if g in by_group), nothing)
