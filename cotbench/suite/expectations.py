"""What a suite expects of each task: its `expect`, its `choose`, or nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import get_args

from cotbench.core.arm import sweeps_of
from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.expectation import Contrast, Expectation
from cotbench.core.item import Domain, Kind
from cotbench.core.registering import is_built_in
from cotbench.files.yamlfile import YamlFile
from cotbench.measures import MEASURES
from cotbench.measures.limits import statistic_limits
from cotbench.methods.interventions import INTERVENTIONS
from cotbench.suite.bounds import check_bound
from cotbench.suite.case import Arm
from cotbench.suite.parsing import KnownNames, measurement, parse_expectation
from cotbench.suite.schema import ChooseSpec, SuiteSpec
from cotbench.suite.sweeps import Levels
from cotbench.tasks.catalogue import TASK_NAMES
from cotbench.tasks.own.spec import OwnTaskSpec
from cotbench.tasks.task import Task


def expectations_of(
    file: YamlFile, spec: SuiteSpec, levels: Levels, tasks: Sequence[Task]
) -> Callable[[Task], Expectation]:
    """Return a function that gives each task's expectation.

    A task takes the one under its name, or else under its kind, or else under its domain.
    """
    groups = {group for task in tasks for group in task.groups}
    grades = spec.judge.scale if spec.judge else None
    names = KnownNames(spec.arms, MEASURES, groups, spec.measure, grades, sweeps_of(levels))
    nothing = replace(measurement(list(spec.arms), spec.measure), grades=grades)
    if spec.choose:
        choice = _choice(file, spec, spec.choose, nothing)
        return lambda task: choice
    if not isinstance(spec.expect, dict):
        with file.at("expect"):
            only = check_bound(parse_expectation(spec.expect, names)) if spec.expect else nothing
        return lambda task: only
    if spec.pool:
        raise file.error(("pool",), "pooled tasks are one case, so they take one expectation")
    by_group = {}
    for group, text in spec.expect.items():
        known = {*groups, *get_args(Domain), *get_args(Kind), *TASK_NAMES}
        file.check_names(("expect", group), "task, kind or domain", [group], known)
        with file.at("expect", group):
            by_group[group] = check_bound(parse_expectation(text, names)) if text else nothing
            if by_group[group].compares_tasks:
                raise CotbenchError("a comparison of tasks must be the suite's only expectation")
    return lambda task: next((by_group[g] for g in task.groups if g in by_group), nothing)


def _choice(file: YamlFile, spec: SuiteSpec, choose: ChooseSpec, plain: Expectation) -> Expectation:
    costs = [
        name
        for name, measure in MEASURES.items()
        if measure.unit.endswith("an item") or not is_built_in(measure.compute)
    ]
    file.check_names(("choose", "cheapest"), "cost", [choose.cheapest], costs)
    sign = -1 if MEASURES[spec.measure].less_is_better else 1
    left, *right = (Contrast.of(arm, spec.measure, sign) for arm in spec.arms)
    statistic = "an arm - the best other arm"
    expectation = replace(plain, left=left, right=tuple(right), side=">", bound=-choose.within)
    with file.at("choose"):
        if spec.expect:
            raise CotbenchError("choose stands in place of expect. Keep one of them.")
        if not right:
            raise CotbenchError("choose needs two arms or more, or a sweep")
        if choose.cheapest == spec.measure:
            raise CotbenchError(
                "`measure` is the quality that must be kept, and `cheapest` its cost"
            )
        if choose.within >= (most := statistic_limits(expectation)[1]):
            hint = (
                f" It is a share, not points: write {choose.within / 100:g}." if most == 1 else ""
            )
            raise CotbenchError(f"every arm is within {choose.within:g} of the best.{hint}")
    return replace(expectation, statistic=statistic, cheapest=choose.cheapest)


def check_arms(expectation: Expectation, arms: Sequence[Arm]) -> None:
    """Check that each arm can give what the expectation measures of it."""
    by_name = {arm.name: arm for arm in arms}
    for column in expectation.columns:
        arm, measure = by_name[column.arm], column.measure
        reads, applied = MEASURES[measure].reads, arm.intervention
        if reads and not (applied and applied.kind.target.probe == reads):
            fitting = [name for name, kind in INTERVENTIONS.items() if kind.target.probe == reads]
            has = f"only {applied.name}" if applied else "none"
            raise CotbenchError(
                f"{measure} is about an intervention, and the arm {arm.name} has {has}. "
                f"Give it one of these: {', '.join(fitting)}."
            )
        with_one, selecting = (arm.method.bounds(items, arm.settings).most for items in (1, 0))
        if is_built_in(arm.method.run) and with_one - selecting < (k := MEASURES[measure].samples):
            raise CotbenchError(
                f"{measure} takes {k} samples, and the arm {arm.name} has {with_one - selecting}. "
                f"Give it `method: self_consistency` and `samples: {k}`, or more."
            )


def check_groups(expectation: Expectation, tasks: Sequence[Task], spec: SuiteSpec) -> None:
    entries = {entry.name: entry for entry in spec.tasks if isinstance(entry, OwnTaskSpec)}
    for group, task in product(expectation.column_groups, tasks):
        if task.name not in entries:
            raise CotbenchError(f'{task.name} is built in, and has no column "{group.column}"')
        items = task.load_test() if entries[task.name].file else []
        if items and not any(map(group.has, items)):
            values = sorted({dict(item.labels)[group.column] for item in items})[:20]
            raise CotbenchError(f"{task.name}: {unknown(group.column, group.value, values)}")
