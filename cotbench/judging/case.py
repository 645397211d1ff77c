"""A transcript to a result. Nothing here asks a model, or touches a file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cotbench.core.details import Details, replies_digest
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.results import JUDGES_WORD, WITHHELD, CaseResult, TaskResult
from cotbench.core.transcript import AskedTask, Completions, Transcript
from cotbench.judging import accounting, grades
from cotbench.judging.arms import arm_results, arm_summaries
from cotbench.judging.arrival import why_not_as_claimed
from cotbench.judging.bends import bend
from cotbench.judging.coverage import by_draw, coverage, of_levels
from cotbench.judging.details import details
from cotbench.judging.finding import Finding, find
from cotbench.judging.labels import Labelled, with_labels
from cotbench.judging.lines import lines
from cotbench.judging.result import case_result, chance_accuracy, data_digest, effect_of, terms
from cotbench.judging.storing import stored_table
from cotbench.judging.table import Table
from cotbench.judging.tabulating import tabulate
from cotbench.judging.withholding import unless_in_doubt
from cotbench.measures.registry import MEASURES, check_architectures, check_measurable


class Judgement(NamedTuple):
    result: CaseResult
    details: Details | None = None  # It is None where nothing could be measured.


def judge(transcript: Transcript, completions: Completions) -> Judgement:
    claim = replace(transcript.claim, alpha=transcript.claim.alpha * transcript.look.alpha)
    name, transcript = transcript.case, replace(transcript, claim=claim)
    if halt := transcript.halt:
        return Judgement(case_result(name, claim, Finding(halt.verdict, halt.reason)))
    try:
        return _judgement(transcript, tabulate(transcript, completions))
    except CotbenchError as error:
        return Judgement(case_result(name, claim, Finding("error", str(error))))


def _judgement(transcript: Transcript, table: Table) -> Judgement:
    claim, given_away = transcript.claim, sum(len(task.given_away) for task in table.tasks)
    if not table.items:
        finding = Finding("unmeasurable", f"all {given_away} items are among the demonstrations")
        return Judgement(case_result(transcript.case, claim, finding))
    inapplicable = accounting.inapplicable_items(claim.expectation, table)
    usable = table.only(~inapplicable)
    finding, labelled, correction, label_notes, labels = _finding(transcript, usable)
    expectation = claim.expectation.about(finding.arm)
    covers, coverage_notes = coverage(table, transcript.draws is not None)
    if correction:
        covers += f", by people's labels of {correction.items} items"
    elif finding.estimate and grades.is_about_grades(claim):
        covers += ", on the judge's word"
        finding = replace(finding, flags=(*finding.flags, JUDGES_WORD))
    # With labels, each draw's estimate would be the judge's, beside a verdict that is not.
    estimates, draw_notes = ([], []) if correction else by_draw(expectation, usable)
    bends, bend_notes = bend(expectation, labelled) if finding.estimate else ([], [])
    notes = [
        *bend_notes,
        *accounting.whose_groups(claim.expectation),
        *table.notes,
        *(
            f"{measure} was not measured: {why}."
            for measure, why in table.lacking.items()
            if measure not in expectation.measures_read
        ),
        *_caveats(claim.measures),
        *label_notes,
        *coverage_notes,
        *draw_notes,
    ]
    if (share := transcript.look.items) < 1:
        rest = "" if finding.is_decided else " Run the suite to ask the rest."
        notes.append(f"It stopped early, after {share:.0%} of its items.{rest}")
    ungraded, case_details = grades.ungraded_items(claim.expectation, table), details(table, labels)
    servers = {
        observation.reply.completion.served_by
        for arm in table.arms.values()
        for observation in arm.observations
    }
    result = case_result(
        transcript.case,
        claim,
        replace(finding, flags=(*finding.flags, *bends)),
        notes,
        covers=covers + of_levels(claim.expectation, table),
        terms=terms(expectation, table, finding.estimate.used) if finding.estimate else [],
        lines=lines(claim, usable) if finding.estimate else [],
        draws=transcript.draws,
        by_draw=estimates,
        by_task=[
            _result_for_task(task, transcript, table, finding.arm)
            for task in table.tasks
            if table.tasks[1:]
        ],
        judge=grades.judge_result(transcript, table.ids),
        correction=correction,
        arms=arm_results(table, transcript),
        items=list(table.ids),
        table=stored_table(
            grades.with_unread_grades(table, claim), (item.cluster for item in table.items), claim
        ),
        left_out=accounting.left_out(finding.estimate, inapplicable, ungraded),
        given_away=given_away,
        skipped=transcript.skip,
        too_good_for=[arm.name for arm in transcript.arms if arm.too_good],
        chance=chance_accuracy(table.items),
        datasets={task.name: task.source for task in table.tasks if task.source},
        served_by=sorted(servers - {""}),
        data_digest=data_digest(table.items),
        replies_digest=replies_digest(case_details.rows),
    )
    return Judgement(result, case_details)


def _finding(transcript: Transcript, usable: Table) -> Labelled:
    """Find the verdict, correct it by any labels, and withhold it if it is in doubt."""
    claim = transcript.claim
    try:
        _check_complete(transcript, usable)
    except UnmeasurableError as error:
        return Labelled(Finding("unmeasurable", str(error)), usable, None, [])
    try:
        found = with_labels(find(claim, usable), claim, usable)
    except UnmeasurableError as error:
        found = Labelled(Finding("unmeasurable", str(error)), usable, None, [])
    if WITHHELD in found.finding.flags:
        return found
    finding = unless_in_doubt(found.finding, claim, found.table, found.correction is not None)
    return found._replace(finding=finding)


def _result_for_task(
    task: AskedTask, transcript: Transcript, pooled: Table, chosen: str | None
) -> TaskResult:
    """Measure one task alone, since a pooled mean can hide it.

    It gets no verdict, because the pooled test used the whole error rate. It has too few labels to
    be corrected, and it is about the arm that the pool chose.
    """
    table = pooled.of_task(task)
    if not table.items:
        return TaskResult(task=task.name, size=0, reason="its items are among the demonstrations")
    expectation = transcript.claim.expectation
    if chosen:
        expectation = replace(expectation.about(chosen), cheapest=None)
    claim = replace(transcript.claim, expectation=expectation, labels=None)
    usable = table.only(~accounting.inapplicable_items(expectation, table))
    return TaskResult(
        task=task.name,
        **effect_of(_finding(replace(transcript, claim=claim), usable).finding),
        size=len(table.items),
        chance=chance_accuracy(table.items),
        arms=arm_summaries(table, expectation.grades),
    )


def _caveats(measures: Sequence[str]) -> list[str]:
    """Return each of the measures' caveats once, under the first measure that has it."""
    first_with = {MEASURES[name].caveat: name for name in reversed(measures)}
    return [f"{name} {caveat}" for caveat, name in reversed(first_with.items()) if caveat]


def _why_none_apply(table: Table) -> str:
    items = len(table.items)
    counts = (
        f"{name} ({arm.asked.setup.settings['intervention']}) to {items - arm.unchanged.sum()}"
        for name, arm in table.arms.items()
        if arm.asked.setup.intervention
    )
    return (
        f"the interventions apply to none of the {items} items in every arm: {', '.join(counts)}. A cut "
        "needs a rationale of two sentences, and a mistake one with a number."
    )


def _check_complete(transcript: Transcript, table: Table) -> None:
    """Raise unless the transcript has every arm, signal, probe and column that the claim needs."""
    expectation, arms = transcript.claim.expectation, {arm.name: arm for arm in transcript.arms}
    model = (
        "an arm's model" if any(arm.setup.model for arm in arms.values()) else transcript.case.model
    )
    check_measurable(
        expectation.measures_read, model, transcript.lacks, [task.domain for task in table.tasks]
    )
    check_architectures(expectation, {name: arm.architecture for name, arm in arms.items()})
    unkept = (
        group
        for group in expectation.column_groups
        if group.column not in dict(table.items[0].labels)
    )
    unasked = (arm for arm in expectation.arms_read if arm not in arms)
    reasons = [
        *(f"{name}: {arm.unmeasurable}" for name, arm in arms.items() if arm.unmeasurable),
        *(f"{arm} was not asked. Run the suite again" for arm in unasked),
        *(f"the column {group.column} was not kept. Run the suite again" for group in unkept),
        *(why for name, why in table.lacking.items() if name in expectation.measures_read),
    ]
    if not reasons and accounting.inapplicable_items(expectation, table).all():
        raise UnmeasurableError(_why_none_apply(table))
    if reasons := reasons or list(why_not_as_claimed(transcript.claim, table)):
        raise UnmeasurableError("; ".join(reasons))
