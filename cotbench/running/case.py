"""A case from start to verdict."""

from pathlib import Path
from typing import Any

import numpy as np

from cotbench.errors import CotbenchError, UnmeasurableError
from cotbench.measures import MEASURES
from cotbench.models.owner import Owner
from cotbench.results import CaseResult, rounded
from cotbench.running.answers import CaseAnswers, gather
from cotbench.running.details import write_details
from cotbench.running.estimation import estimate
from cotbench.running.summary import summarise
from cotbench.running.table import ALWAYS_MEASURED, Table
from cotbench.stats.verdict import decide, items_to_settle
from cotbench.suite.case import Case


def unfinished(case: Case) -> CaseResult:
    """What is reported of a case if its result never arrives."""
    spec, expectation = case.suite.spec, case.expectation
    unitless = expectation.form != "difference" or expectation.left.kind == "auroc"
    return CaseResult(
        id=case.id,
        suite=case.suite.name,
        model=case.model,
        task=case.task_name,
        verdict="error",
        reason="the case did not finish",
        level=1 - case.suite.alpha,
        statistic=expectation.statistic,
        side=expectation.side,
        bound=expectation.bound,
        unit="" if unitless else MEASURES[expectation.measures[0]].unit,
        claim=spec.claim,
        source=spec.source,
        measure=spec.measure,
        controls=spec.controls,
        paper=_paper(case),
        show=spec.show,
    )


def _paper(case: Case) -> dict[str, Any]:
    if (paper := case.suite.spec.paper) is None:
        return {}
    task = case.task_name
    accuracy = {model: tasks[task] for model, tasks in paper.accuracy.items() if task in tasks}
    return {"reports": paper.reports, "accuracy": accuracy}


def run_case(case: Case, owner: Owner, seed: int, report_dir: Path | None = None) -> CaseResult:
    result = unfinished(case)
    fields: dict[str, Any] = {}
    try:
        check_measurable(case, owner)
        answers = gather(case, owner, seed)
        if not answers.items:
            raise UnmeasurableError(f"all {answers.given_away} items are among the demonstrations")
        table, lacking = _measure(case, answers)
        # An arm's accuracy is reported and gated even where the claim cannot be judged.
        fields = summarise(case, answers, table)
        if report_dir:
            write_details(report_dir / result.folder, answers, table)
        if reasons := [f"{arm}: {why}" for arm, why in answers.unmeasurable.items()] + lacking:
            raise UnmeasurableError("; ".join(reasons))
        fields |= _judge(case, table)
    except UnmeasurableError as error:
        fields |= {"verdict": "unmeasurable", "reason": str(error)}
    except CotbenchError as error:
        fields = {"verdict": "error", "reason": str(error)}
    return result.model_copy(update=fields)


def check_measurable(case: Case, owner: Owner) -> None:
    """Before anything is generated."""
    lacks = owner.describe(case.model).lacks
    for name in case.expectation.measures:
        measure = MEASURES[name]
        if measure.needs is not None and measure.needs in lacks:
            raise UnmeasurableError(
                f"{case.model} gives no {measure.needs}: {lacks[measure.needs]}"
            )
        if measure.closed_only and all(task.domain == "open" for task in case.tasks):
            raise UnmeasurableError(f"{name} needs a task with options, or with yes or no")


def _measure(case: Case, answers: CaseAnswers) -> tuple[Table, list[str]]:
    groups = {
        group: np.array([group in task.groups for task in answers.tasks])
        for task in case.tasks
        for group in task.groups
    }
    table = Table(np.array([item.cluster for item in answers.items]), groups)
    lacking = []
    for measure in dict.fromkeys([*ALWAYS_MEASURED, *case.measures]):
        try:
            for name, arm in answers.arms.items():
                table.add(name, measure, arm.observations)
        except UnmeasurableError as error:
            if measure in case.expectation.measures:
                lacking.append(str(error))
    return table, lacking


def _judge(case: Case, table: Table) -> dict[str, Any]:
    expectation, alpha = case.expectation, case.suite.alpha
    found = estimate(expectation, table, alpha)
    side, bound, interval = expectation.side, expectation.bound, found.interval
    verdict = decide(interval, side, bound) if side else "measured"
    # Where noise could explain a correlation, more arms would not settle it.
    countable = verdict == "inconclusive" and not (found.counted == "arms" and found.note)
    return {
        "verdict": verdict,
        "reason": None,
        "estimate": _finite(interval.estimate),
        "low": _finite(interval.low),
        "high": _finite(interval.high),
        "n": found.n,
        "counted": found.counted,
        "without_signal": found.without_signal,
        "p": rounded(found.p),
        "needed": items_to_settle(interval, bound, found.n, alpha) if countable else None,
        "notes": [found.note] if found.note else [],
    }


def _finite(value: float) -> float | None:
    return round(value, 9) if np.isfinite(value) else None
