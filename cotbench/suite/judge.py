"""A suite's judge and labels, read and checked, and what a task without answers rules out."""

from collections.abc import Sequence
from pathlib import Path

from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.expectation import Expectation
from cotbench.core.item import column_key
from cotbench.core.judge import JUDGED, Judge, Label
from cotbench.files.yamlfile import YamlFile
from cotbench.measures import MEASURES
from cotbench.prompting.judge import GOLD_NAMES, rubric_for
from cotbench.prompting.templates import WrongTemplateError, is_column, variables
from cotbench.suite.case import Arm
from cotbench.suite.options import Expansion
from cotbench.suite.prose import read_prose
from cotbench.suite.reach import Reach
from cotbench.suite.schema import SuiteSpec, TaskSpec
from cotbench.tasks.own.labels import read_labels
from cotbench.tasks.own.spec import OwnTaskSpec
from cotbench.tasks.task import Task

_RUBRIC = ("judge", "rubric")
_OF_ANSWERS = ("accuracy", "answered", "changed_answer", "gold_probability")


def read_judge(file: YamlFile, spec: SuiteSpec, options: Expansion) -> Judge | None:
    if (given := spec.judge) is None:
        return None
    rubric = read_prose(file, _RUBRIC, given.rubric, options.reach(file.path))
    try:
        if not rubric.text.strip():
            raise WrongTemplateError("it is empty", 1)
        if line := variables(rubric.text).get("reply"):
            raise WrongTemplateError("the judge gets the reply anyway, quoted. Leave it out", line)
    except WrongTemplateError as error:
        raise rubric.error(error, error.line) from None
    model, known = options.judge_model or given.model, options.arm_models
    if model and known is not None and model not in known:
        raise file.error(
            ("judge", "model"),
            f"{unknown('model', model, known)} A judge is a built-in local model's alias, a name "
            "in --models-file, or any model that is given as --judge-model.",
        )
    plain = [name for name, measure in MEASURES.items() if not measure.probe]
    file.check_names(("judge", "only"), "measure", [given.only] if given.only else [], plain)
    return Judge(rubric.text, model, given.scale, given.only, given.max_tokens, spec.look_at)


def rubric_columns(judge: Judge | None) -> list[str]:
    return sorted(set(map(column_key, filter(is_column, variables(judge.rubric if judge else "")))))


def check_rubric(file: YamlFile, judge: Judge, entry: TaskSpec, task: Task) -> None:
    """Check that the rubric can be filled in for the task, before any reply is paid for."""
    with file.at(*_RUBRIC):
        if isinstance(entry, OwnTaskSpec):
            for item in task.load_test() if entry.file and variables(judge.rubric) else ():
                rubric_for(judge.rubric, item)
        elif stray := set(rubric_columns(judge)) - set(GOLD_NAMES):
            raise CotbenchError(
                f"{task.name}: {unknown('column', min(stray), ['question', 'gold'])}"
            )


def check_judged(file: YamlFile, spec: SuiteSpec, expectations: Sequence[Expectation]) -> None:
    used = {
        spec.measure,
        *spec.also,
        *(name for expectation in expectations for name in expectation.measures_read),
    }
    if JUDGED in used and not spec.judge:
        raise file.error(("measure",), "judged needs a judge, as in `judge: {rubric: TEXT}`")
    if spec.judge and JUDGED not in used:
        raise file.error(
            ("judge",), "nothing uses the judge. Write `measure: judged`, or `also: judged`"
        )


def suite_labels(
    file: YamlFile, spec: SuiteSpec, expectations: Sequence[Expectation], reach: Reach
) -> tuple[Label, ...] | None:
    if spec.labels is None:
        return None
    path = file.place(("labels",)).path.parent / Path(spec.labels).expanduser()
    with file.at("labels"):
        reach.check(path, spec.labels)
        if spec.measure not in (JUDGED, "accuracy"):
            raise CotbenchError(f"labels correct judged or accuracy, not {spec.measure}")
        if spec.stop_early:
            raise CotbenchError("labels are a sample of all the items, so drop stop_early")
        for expectation in expectations:
            _check_correctable(expectation, spec.measure)
        if not path.exists():
            raise CotbenchError(
                f"there is no {path}. Run the suite without `labels:`, and then `cotbench label`."
            )
    return read_labels(path, spec.judge.scale if spec.judge and spec.measure == JUDGED else None)


def _check_correctable(expectation: Expectation, measure: str) -> None:
    contrasts = expectation.contrasts
    if (
        expectation.form != "difference"
        or expectation.measures != [measure]
        or any(contrast.scale != "mean" or contrast.per for contrast in contrasts)
        or len({contrast.group for contrast in contrasts}) > 1
    ):
        raise CotbenchError(
            f"labels correct means of {measure} and their differences, over the same items. "
            f"They cannot correct {expectation.statistic}."
        )
    if measure == "accuracy" and expectation.left.goes_by_answers:
        raise CotbenchError(f"labels cannot correct which items are [{expectation.left.group}]")


def check_free(file: YamlFile, task: Task, arms: Sequence[Arm], expectation: Expectation) -> None:
    lacks = f"{task.name} has answer_type: free, so no answer is read"
    for name in (n for n in expectation.measures if n in _OF_ANSWERS or MEASURES[n].samples):
        raise file.error(
            ("measure",), f"{lacks}, and it has no {name}. Use judged, or passes_checks."
        )
    if any(contrast.goes_by_answers for contrast in expectation.contrasts):
        raise file.error(("expect",), f"{lacks}, and no item is correct, wrong or answered.")
    for arm in arms:
        if arm.method.per_draw == "a selection" or arm.bounds(1).fewest > 1:
            problem = f"{lacks}, and {arm.spec.method} has none to vote on or select by."
            raise file.error(("arms", arm.name, "method"), problem)
        if arm.intervention and arm.intervention.kind.target.continues:
            problem = f"{lacks}, and no rationale leads to one. Change the question instead."
            raise file.error(("arms", arm.name, "intervention"), problem)
