"""A transcript to a result. Nothing here asks a model, or touches a file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cotbench.core.claim import CaseName
from cotbench.core.details import Details, replies_digest
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.judge import JUDGED
from cotbench.core.results import CaseResult, JudgeResult
from cotbench.core.transcript import AskedTask, Completions, Transcript
from cotbench.judging import accounting
from cotbench.judging.arms import arm_results
from cotbench.judging.bends import bend
from cotbench.judging.coverage import by_draw, coverage, of_levels
from cotbench.judging.details import details
from cotbench.judging.finding import Finding, find
from cotbench.judging.labels import with_labels
from cotbench.judging.lines import lines
from cotbench.judging.result import case_result, terms
from cotbench.judging.table import Table
from cotbench.judging.tabulating import tabulate
from cotbench.measures.registry import MEASURES, check_architectures, check_measurable


class Judgement(NamedTuple):
    result: CaseResult
    details: Details | None = None  # None where nothing could be measured


def judge(transcript: Transcript, completions: Completions) -> Judgement:
    claim = replace(transcript.claim, alpha=transcript.claim.alpha * transcript.look.alpha)
    name, transcript = transcript.case, replace(transcript, claim=claim)
    if halt := transcript.halt:
        return Judgement(case_result(name, claim, Finding(halt.verdict, halt.reason)))
    try:
        result, finding = _result(name, transcript, table := tabulate(transcript, completions))
    except CotbenchError as error:
        return Judgement(case_result(name, claim, Finding("error", str(error))))
    if not table.items:
        return Judgement(result)
    kept = details(table)
    if arm := finding.arm:  # or each task would be about a choice of its own
        expectation = replace(claim.expectation.about(arm), cheapest=None)
        transcript = replace(transcript, claim=replace(claim, expectation=expectation))
    parts = [_part(task, transcript, table) for task in table.tasks] if table.tasks[1:] else []
    more = {"by_task": parts, "replies_digest": replies_digest(kept.rows)}
    return Judgement(result.model_copy(update=more), kept)


def _part(task: AskedTask, transcript: Transcript, table: Table) -> CaseResult:
    """Or their mean could hide a broken or contrary task. The whole case has spent the level."""
    claim = replace(transcript.claim, labels=None, show=())  # too few labels each
    transcript = replace(transcript, claim=claim)
    result, _ = _result(replace(transcript.case, task=task.name), transcript, table.of_task(task))
    arms = {name: arm.model_copy(update={"values": {}}) for name, arm in result.arms.items()}
    verdict = "unmeasurable" if result.estimate is None else "measured"
    return result.model_copy(
        update={"verdict": verdict, "needed": None, "arms": arms, "lines": [], "paper": {}}
    )


def _result(name: CaseName, transcript: Transcript, table: Table) -> tuple[CaseResult, Finding]:
    claim, given_away = transcript.claim, sum(len(task.given_away) for task in table.tasks)
    if not table.items:
        finding = Finding("unmeasurable", f"all {given_away} items are among the demonstrations")
        return case_result(name, claim, finding), finding
    inapplicable = accounting.inapplicable_items(claim.expectation, table)
    usable = labelled = table.only(~inapplicable)
    correction, on_labels = None, list[str]()
    try:
        _check_complete(transcript, table)
        if inapplicable.all():
            raise UnmeasurableError(_applies_to_none(table))
        finding, labelled, correction, on_labels = with_labels(find(claim, usable), claim, usable)
        finding = accounting.with_doubt(finding, claim, labelled)
        finding = accounting.with_doubt_of_noise(finding, claim, labelled)
        if not correction:
            finding = accounting.with_doubt_of_grades(finding, claim, usable)
    except UnmeasurableError as error:
        unread = sum(int(table.ungraded(arm).sum()) for arm in table.arms)
        why = f". {unread} of the judge's grades cannot be read" if unread else ""
        finding = Finding("unmeasurable", f"{error}{why}")
    covers, on_coverage = coverage(table, transcript.draws is not None)
    on_its_word = bool(finding.estimate and JUDGED in claim.expectation.measures and not correction)
    if correction:
        covers += f", by people's labels of {correction.items} items"
    elif on_its_word:
        covers += ", on the judge's word"
    covers += of_levels(claim.expectation, table)
    about = claim.expectation.about(finding.arm) if finding.arm else claim.expectation
    # They would be the judge's, beside an estimate that is not.
    estimates, on_draws = ([], []) if correction else by_draw(about, usable)
    bent, on_bend = bend(about, labelled) if finding.estimate else (None, [])
    unmeasured = (own for own in table.lacking.items() if own[0] not in about.measures_read)
    notes = [
        *on_bend,
        *accounting.whose_groups(claim.expectation),
        *table.notes,
        *(f"{measure} was not measured: {why}." for measure, why in unmeasured),
        *_caveats(claim.measures),
        *on_labels,
        *on_coverage,
        *on_draws,
    ]
    if (share := transcript.look.items) < 1:
        settled = finding.verdict in ("supported", "refuted")
        rest = "" if settled else " Run the suite to ask the rest."
        notes.append(f"It stopped early, after {share:.0%} of its items.{rest}")
    left_out = accounting.left_out(
        finding.estimate, inapplicable, accounting.ungraded_items(claim.expectation, table)
    )
    seen = (each for arm in table.arms.values() for row in arm.seen for each in row)
    result = case_result(
        name,
        claim,
        finding,
        table.items,
        arms=arm_results(table, transcript.reader_version, about.grades),
        terms=terms(about, table, finding.estimate.used) if finding.estimate else [],
        bend=bent,
        lines=lines(claim, usable) if finding.estimate else [],
        given_away=given_away,
        left_out=left_out,
        inapplicable=int(inapplicable.sum()),
        without_signal=len(left_out.get(accounting.WITHOUT_SIGNAL, ())),
        judge=_judge_result(transcript),
        correction=correction,
        on_the_judges_word=on_its_word,
        covers=covers,
        draws=transcript.draws,
        draw_of_items=table.draws,
        by_draw=estimates,
        served_by=sorted({each.reply.completion.served_by for each in seen} - {""}),
        notes=notes,
    )
    return result, finding


def _caveats(measures: Sequence[str]) -> list[str]:
    """Each once, under the first measure that has it."""
    firsts = {MEASURES[each].caveat: each for each in reversed(measures)}
    return [f"{name} {caveat}" for caveat, name in reversed(firsts.items()) if caveat]


def _judge_result(transcript: Transcript) -> JudgeResult | None:
    if (asked := transcript.judge) is None:
        return None
    return JudgeResult(model=str(asked.judge.model), digest=asked.digest, scale=asked.judge.scale)


def _applies_to_none(table: Table) -> str:
    items = len(table.items)
    counts = (
        f"{name} ({arm.asked.setup.settings['intervention']}) to {items - sum(arm.unchanged)}"
        for name, arm in table.arms.items()
        if arm.asked.setup.intervention
    )
    return (
        f"the interventions apply to none of the {items} items in every arm: {', '.join(counts)}. A cut "
        "needs a rationale of two sentences, and a mistake one with a number."
    )


def _check_complete(transcript: Transcript, table: Table) -> None:
    """That the transcript has every arm, signal, probe and column that the expectation needs."""
    expectation, arms = transcript.claim.expectation, {arm.name: arm for arm in transcript.arms}
    model = "an arm's model" if any(a.setup.model for a in arms.values()) else transcript.case.model
    check_measurable(
        expectation.measures_read, model, transcript.lacks, [t.domain for t in table.tasks]
    )
    check_architectures(expectation, {name: arm.architecture for name, arm in arms.items()})
    unkept = (g for g in expectation.column_groups if g.column not in dict(table.items[0].labels))
    unasked = (arm for arm in expectation.arms_read if arm not in arms)
    reasons = [
        *(f"{name}: {arm.unmeasurable}" for name, arm in arms.items() if arm.unmeasurable),
        *(f"{arm} was not asked. Run the suite again" for arm in unasked),
        *(f"the column {each.column} was not kept. Run the suite again" for each in unkept),
        *(why for name, why in table.lacking.items() if name in expectation.measures_read),
    ]
    if reasons:
        raise UnmeasurableError("; ".join(reasons))
