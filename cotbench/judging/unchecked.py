"""The parts of a baseline that say nothing about a run, and whether the run is excused for them."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from cotbench.core.results import CaseResult, Results, RunInfo
from cotbench.core.table import UNREAD_GRADE
from cotbench.judging.changes import ArmChange, item_names

_OF_A_GATE = ("--baseline", "--tolerance", "--strict-gate", "--fail-weakened")


class Gap(NamedTuple):
    text: str
    # Whether the command line left it out, or the candidate is too good for it.
    excused: bool = False
    may_be_dropped: bool = False  # Whether a suite's quick form can be the cause.


def of_case(
    old: CaseResult, new: CaseResult, measures: Sequence[str], changes: Sequence[ArmChange]
) -> Iterator[Gap]:
    """Yield the arms and measures of the baseline's case that were not compared."""
    if old.verdict == "error":
        yield Gap("the baseline's case ended in an error")
    for arm in old.arms:
        if arm in new.too_good_for:
            yield Gap(f"the model makes too few mistakes for {arm}", excused=True)
        elif arm not in new.arms:
            why = f" ({new.reason})" if new.verdict == "unmeasurable" else ""
            yield Gap(f"the baseline's arm {arm} has no replies now{why}", may_be_dropped=not why)
    compared = {(change.name, change.measure) for change in changes if change.pairs.is_whole}
    for measure in measures:
        arms = (arm for arm in old.arms if arm in new.arms and old.table.count(arm, measure))
        if lost := [arm for arm in arms if (arm, measure) not in compared]:
            needs_none = new.table.type_of(measure).graded and UNREAD_GRADE in new.table.columns
            yield Gap(f"no {measure} to compare in {', '.join(lost)}", excused=needs_none)
    for whose, case in (("the baseline", old), ("this run", new)):
        if count := case.unscored:
            yield Gap(f"{count} samples of {whose} failed or have no score", count <= old.unscored)


def of_items(old: CaseResult, new: CaseResult, then: RunInfo, now: RunInfo) -> Iterator[Gap]:
    before, asked = set(item_names(old, new)), set(item_names(new, old))
    if not (asked and (lost := len(before - asked))):
        return
    by_limit = now.limit != then.limit and (asked <= before or now.seed != then.seed)
    text = f"only {len(before) - lost} of the baseline's {len(before)} items were paired"
    yield Gap(text, excused=by_limit or lost <= new.given_away, may_be_dropped=True)


def of_missing_case(old: CaseResult, then: RunInfo, new: Results) -> Gap:
    now = new.run
    left_out = {suite: list[str]() for suites in now.left_out.values() for suite in suites}
    tasks = (left_out | now.not_asked).get(old.suite)
    exists = tasks is not None or any(case.suite == old.suite for case in new.cases)
    if tasks == [] or old.task in (tasks or ()) or (exists and is_quicker(then, now)):
        return Gap(f"{old.id} was left out by the command line", excused=True)
    return Gap(f"{old.id} is in the baseline, but was not run")


def is_quicker(then: RunInfo, now: RunInfo) -> bool:
    """Whether only the new run has `--quick`, under which a suite may drop any of its parts."""
    return now.quick and not then.quick


def new_baseline_advice(then: RunInfo, new: Results) -> str:
    """Give the baseline's own command, on the suites that are left and into its own folder."""
    if not then.command:
        return "If that is meant, make a new baseline"
    paths, options = _paths_and_options(then.command)
    new_paths, new_options = _paths_and_options(new.run.command or then.command)
    given = (word.partition("=")[2] for word in new_options if word.startswith("--baseline="))
    file = PurePosixPath(next(given, ""))
    folder = file.parent if file.name == "results.json" and file.parent.name else "baseline"
    suites = {*new.run.not_asked, *(case.suite for case in new.cases)}
    if gone := [path for path in paths if _is_gone(path, suites)]:
        paths = [path for path in dict.fromkeys([*paths, *new_paths]) if path not in gone]
    words = [*paths, *(word for word in options if not word.startswith(_OF_A_GATE))]
    # The store may hold the candidate's replies under the same name as the old model's.
    fresh = ["--fresh"] * any("endpoint" in model for model in then.models.values())
    command = shlex.join(["pytest", *words, *fresh, f"--report-dir={folder}"])
    return f"If that is meant, make a new baseline on the old model: `{command}`"


def _is_gone(argument: str, suites: Collection[str]) -> bool:
    """Whether an argument names the file of a suite that no longer exists."""
    path = PurePosixPath(argument.partition("::")[0])
    names = (f"/{path.with_suffix('')}".endswith(f"/{suite}") for suite in suites)
    return bool(path.suffix) and not any(names)


def _paths_and_options(command: str) -> tuple[list[str], list[str]]:
    _, *words = shlex.split(command)
    first_option = next((at for at, word in enumerate(words) if word.startswith("-")), len(words))
    return words[:first_option], words[first_option:]
