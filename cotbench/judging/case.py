"""A transcript to a result. Nothing here asks a model, or touches a file."""

from dataclasses import replace
from typing import NamedTuple

from cotbench.core.details import Details, replies_digest
from cotbench.core.errors import CotbenchError, UnmeasurableError, unknown
from cotbench.core.results import CaseResult
from cotbench.core.transcript import Completions, Transcript
from cotbench.judging.accounting import (
    inapplicable_items,
    left_out,
    whose_groups,
    with_doubt,
    without_items,
)
from cotbench.judging.arms import arm_results
from cotbench.judging.by_task import as_a_part, only
from cotbench.judging.coverage import coverage
from cotbench.judging.details import details
from cotbench.judging.finding import Finding, find
from cotbench.judging.measurements import Measurements, take_measurements
from cotbench.judging.replay import Replay, replay
from cotbench.judging.result import Tally, case_result
from cotbench.measures.registry import MEASURES, check_architectures, check_measurable


class Judgement(NamedTuple):
    result: CaseResult
    details: Details | None = None  # None where nothing could be measured


def judge(transcript: Transcript, completions: Completions) -> Judgement:
    claim = replace(transcript.claim, alpha=transcript.claim.alpha * transcript.look.alpha)
    transcript = replace(transcript, claim=claim)
    result, kept = _judge_or_say_why(transcript, completions)
    if kept and len(transcript.tasks) > 1:
        parts = (_judge_or_say_why(only(t, transcript), completions) for t in transcript.tasks)
        result = result.model_copy(update={"by_task": [as_a_part(each.result) for each in parts]})
    return Judgement(result, kept)


def _judge_or_say_why(transcript: Transcript, completions: Completions) -> Judgement:
    if halt := transcript.halt:
        return _without_replies(transcript, Finding(halt.verdict, halt.reason))
    try:
        return _judge(transcript, completions)
    except UnmeasurableError as error:
        return _without_replies(transcript, Finding("unmeasurable", str(error)))
    except CotbenchError as error:
        return _without_replies(transcript, Finding("error", str(error)))


def _without_replies(transcript: Transcript, finding: Finding) -> Judgement:
    return Judgement(case_result(transcript.case, transcript.claim, finding, Tally()))


def _judge(transcript: Transcript, completions: Completions) -> Judgement:
    claim, replayed = transcript.claim, replay(transcript, completions)
    given_away = sum(len(task.given_away) for task in transcript.tasks)
    if not replayed.items:
        raise UnmeasurableError(f"all {given_away} items are among the demonstrations")
    for name in claim.measures:
        if name not in MEASURES:
            raise CotbenchError(unknown("measure", name, MEASURES))
    measurements = take_measurements(replayed, claim)
    inapplicable = inapplicable_items(claim.expectation, replayed)
    usable = without_items(measurements, replayed, inapplicable)
    try:
        _check_complete(transcript, measurements)
        if inapplicable.all():
            raise UnmeasurableError(_applies_to_none(replayed))
        finding = with_doubt(find(claim, usable), claim, replayed, usable)
    except UnmeasurableError as error:
        finding = Finding("unmeasurable", str(error))
    replies = (reply for arm in replayed.arms.values() for reply in arm.replies)
    kept = details(replayed, measurements)
    tally = Tally(
        replies_digest=replies_digest(kept.rows),
        arms=arm_results(replayed, measurements),
        items=replayed.items,
        given_away=given_away,
        left_out=left_out(finding.estimate, inapplicable),
        coverage=coverage(transcript, replayed, usable),
        served_by=sorted({reply.completion.served_by for reply in replies} - {""}),
        notes=[
            *whose_groups(claim.expectation),
            *replayed.notes,
            *(
                f"{measure} was not measured: {why}."
                for measure, why in measurements.lacking.items()
                if measure not in claim.expectation.measures
            ),
            *(f"{name} {caveat}" for name in claim.measures if (caveat := MEASURES[name].caveat)),
        ],
    )
    result = case_result(transcript.case, claim, finding, tally)
    if (share := transcript.look.items) < 1:
        rest = (
            "" if finding.verdict in ("supported", "refuted") else " Run the suite to ask the rest."
        )
        result = result.with_notes([f"It stopped early, after {share:.0%} of its items.{rest}"])
    return Judgement(result, kept)


def _applies_to_none(replayed: Replay) -> str:
    items = len(replayed.items)
    counts = (
        f"{name} ({arm.asked.settings['intervention']}) to {items - sum(arm.unchanged)}"
        for name, arm in replayed.arms.items()
        if any(trial.changes for trial in arm.asked.trials)
    )
    return (
        f"the interventions apply to none of the {items} items in every arm: {', '.join(counts)}. A cut "
        "needs a rationale of two sentences, and a mistake one with a number."
    )


def _check_complete(transcript: Transcript, measurements: Measurements) -> None:
    """That the transcript has every arm, signal and stage that the expectation needs."""
    expectation, domains = transcript.claim.expectation, [task.domain for task in transcript.tasks]
    own_models = any("model" in arm.settings for arm in transcript.arms)
    model = "an arm's model" if own_models else transcript.case.model
    check_measurable(expectation.measures, model, transcript.lacks, domains)
    check_architectures(expectation, {arm.name: arm.architecture for arm in transcript.arms})
    asked = [arm.name for arm in transcript.arms]
    reasons = [
        *(f"{arm.name}: {arm.unmeasurable}" for arm in transcript.arms if arm.unmeasurable),
        *(
            f"{arm} was not asked. Run the suite again"
            for arm in expectation.arms_read
            if arm not in asked
        ),
        *(
            f"the column {group.column} was not kept. Run the suite again"
            for group in expectation.column_groups
            if not any(group.column in dict(t.items[0].labels) for t in transcript.tasks if t.items)
        ),
        *(why for name, why in measurements.lacking.items() if name in expectation.measures),
    ]
    if reasons:
        raise UnmeasurableError("; ".join(reasons))
