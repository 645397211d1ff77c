"""A suite file to its cases. Whatever can be checked without a model or dataset is checked here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from cotbench.errors import CotbenchError, unknown
from cotbench.files import shipped
from cotbench.measures import MEASURES
from cotbench.methods import METHODS
from cotbench.methods.exemplars import ExemplarLibrary, Prompts
from cotbench.methods.registry import ARM_KEYS
from cotbench.report.exhibits import EXHIBITS
from cotbench.stats.verdict import ALPHA
from cotbench.suite.case import Arm, Case, Suite
from cotbench.suite.expectation import Expectation, Names, measurement, parse_expectation
from cotbench.suite.schema import ArmSpec, SuiteSpec, TaskSpec
from cotbench.tasks.catalogue import TASK_NAMES, builtin_task
from cotbench.tasks.item import Domain, Kind, Task
from cotbench.tasks.own.spec import OwnTaskSpec
from cotbench.tasks.own.task import own_task
from cotbench.yamlfile import Location, YamlFile, read_yaml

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
    exemplar_files: dict[Path, Prompts] = field(default_factory=dict)  # read once for all suites


def suite_name(path: Path) -> str:
    """Its path below the nearest folder named `suites`, or else its file's name."""
    root = next((folder for folder in path.parents if folder.name == SUITES_FOLDER), path.parent)
    return path.relative_to(root).with_suffix("").as_posix()


def expand(path: Path, options: Expansion) -> list[Case]:
    file = read_yaml(path)
    spec = file.validate(SuiteSpec, file.data)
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
    return YamlFile(file.path, data, file.lines | moved)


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
    _check_names(file, ("show",), "figure or table", spec.show, EXHIBITS)
    tasks = _tasks(file, spec, options)
    arms = tuple(
        _arm(file, name, _capped(arm, spec, options.max_tokens)) for name, arm in spec.arms.items()
    )
    library = ExemplarLibrary(_prompt_folders(file.path, options), options.exemplar_files)
    _check_exemplars(file, arms, tasks, library)
    expect = _expectations(file, spec, tasks)
    declared = [(tuple(tasks), expect(tasks[0]), file.line(["tasks"]))]
    if not declared[0][1].compares_tasks:
        declared = [
            ((task,), expect(task), file.line(["tasks", i])) for i, task in enumerate(tasks)
        ]
    claims = sum(expectation.side is not None for _, expectation, _ in declared)
    suite = Suite(suite_name(file.path.absolute()), spec, arms, library, ALPHA / max(claims, 1))
    limit = None if options.limit == "all" else options.limit or spec.limit
    return [
        Case(suite, own_tasks, model, expectation, limit, line)
        for model in options.models
        for own_tasks, expectation, line in declared
    ]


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


def _capped(arm: ArmSpec, suite: SuiteSpec, cap: int | None) -> ArmSpec:
    if cap is None:
        return arm
    return arm.model_copy(update={"max_tokens": min(cap, arm.max_tokens or suite.max_tokens)})


def _arm(file: YamlFile, name: str, spec: ArmSpec) -> Arm:
    _check_names(file, ("arms", name, "method"), "method", [spec.method], METHODS)
    method, given = METHODS[spec.method], spec.model_extra or {}
    for key in given:
        _check_names(
            file, ("arms", name, key), "key", [key], [*ARM_KEYS, *method.settings.model_fields]
        )
    return Arm(name, spec, method, file.validate(method.settings, given, ("arms", name)))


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
    names = Names(spec.arms, MEASURES, groups, spec.measure)
    nothing = measurement(list(spec.arms), spec.measure)
    if not isinstance(spec.expect, dict):
        with _at(file, "expect"):
            only = parse_expectation(spec.expect, names) if spec.expect else nothing
        return lambda task: only
    by_group = {}
    for group, text in spec.expect.items():
        known = {*groups, *get_args(Domain), *get_args(Kind), *TASK_NAMES}
        _check_names(file, ("expect", group), "task, kind or domain", [group], known)
        with _at(file, "expect", group):
            by_group[group] = parse_expectation(text, names) if text else nothing
            if by_group[group].compares_tasks:
                raise CotbenchError("a comparison of tasks must be the suite's only expectation")
    return lambda task: next((by_group[g] for g in task.groups if g in by_group), nothing)
