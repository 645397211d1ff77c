"""Judging two logs of another harness: each alone for the gate, and both as a claim's arms."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from cotbench.core.arm import ArmSetup
from cotbench.core.arm_result import ArmResult, ReplyCounts, answers_digest, count_alike
from cotbench.core.claim import CaseName, Claim
from cotbench.core.details import ItemRow, Signals
from cotbench.core.errors import CotbenchError
from cotbench.core.expectation import Column, Contrast, Expectation
from cotbench.core.hashing import digest, short_digest
from cotbench.core.log import Log, Sample, Score
from cotbench.core.results import CaseResult
from cotbench.core.table import CUT_OFF
from cotbench.judging.arms import arm_summary
from cotbench.judging.finding import find
from cotbench.judging.pairing import BASELINE, CANDIDATE, join, pair_arms
from cotbench.judging.result import case_result, terms
from cotbench.judging.storing import stored_table
from cotbench.judging.table import Table

Scored = dict[str, tuple[Sample, Score]]  # The keys are the items' ids.

_ARMS = (BASELINE, CANDIDATE)
_CLAIM = "The candidate scores higher than the baseline."
_EXPECTATION = Expectation(
    "difference",
    Contrast.of(CANDIDATE, "accuracy"),
    (Contrast.of(BASELINE, "accuracy"),),
    ">",
    0,
    "candidate - baseline",
)


class JudgedLogs(NamedTuple):
    old: CaseResult
    new: CaseResult
    both: CaseResult
    rows: list[ItemRow]


def judge_logs(old: Log, new: Log, metric: str, model: str, alpha: float) -> JudgedLogs:
    before, now = _scored(old, metric), _scored(new, metric)
    if before.keys().isdisjoint(now):
        raise CotbenchError(
            f"{old.name} and {new.name} share no scored item. Items pair by their content, so both "
            "must be of the same questions and targets."
        )
    name, label = CaseName(new.harness, new.task, model), metric.removesuffix(",none")
    samples = (*old.samples, *new.samples)
    clusters = {sample.content: sample.cluster for sample in samples if sample.cluster}
    old_table, new_table = _table(label, before, clusters), _table(label, now, clusters)
    joined = join(old_table, new_table, label, "accuracy")
    joined = joined.select(pair_arms(joined, "accuracy", _ARMS).used)
    sides = {BASELINE: (old, before), CANDIDATE: (new, now)}
    claim = Claim(_CLAIM, label, _EXPECTATION, alpha)
    both = case_result(
        name,
        claim,
        find(claim, joined),
        [*_notes(old, new, before, now), *_assumption_notes(new, metric)],
        covers="these prompts only, as the harness scored them",
        terms=terms(_EXPECTATION, joined, np.full(len(joined.ids), True)),
        **_evidence(joined, sides),
    )

    def alone(log: Log, scored: Scored, table: Table) -> CaseResult:
        evidence = _evidence(table, {label: (log, scored)})
        unscored = _count_unscored(log, metric)
        return CaseResult(
            id=name.id, **vars(name), verdict="measured", unscored=unscored, **evidence
        )

    rows = [_row(arm, item, *sides[arm][1][item]) for arm in sides for item in joined.ids]
    return JudgedLogs(alone(old, before, old_table), alone(new, now, new_table), both, rows)


def _scored(log: Log, metric: str) -> Scored:
    """Key a log's scored samples by item. An item that occurs twice is two, in one cluster."""
    occurrences: Counter[str] = Counter()
    scored = {}
    for sample in log.samples:
        occurrences[sample.content] += 1
        if score := sample.scores.get(metric):
            scored[digest(sample.content, occurrences[sample.content])[:16]] = sample, score
    return scored


def _count_unscored(log: Log, metric: str) -> int:
    return sum(sample.failed or metric not in sample.scores for sample in log.samples)


def _assumption_notes(log: Log, metric: str) -> list[str]:
    name = metric.partition(",")[0]
    notes = [f"An item's score is the {log.epochs}, as the logs have it."] if log.epochs else []
    if name not in log.higher_is_better:
        notes.append(f"The log does not say which way is better. Higher {name} is assumed to be.")
    return notes


def _table(arm: str, scored: Scored, declared: dict[str, str]) -> Table:
    contents = (sample.content for sample, _ in scored.values())
    clusters = np.array([declared.get(content, content) for content in contents])
    scores = np.array([[score.value for _, score in scored.values()]], float)
    return Table(clusters, {Column(arm, "accuracy"): scores}, ids=list(scored), fewest_items=1)


def _evidence(table: Table, logs: dict[str, tuple[Log, Scored]]) -> dict[str, Any]:
    """Return the fields of a result that hold the table's arms, each of which is a log."""
    arms = {}
    for arm, (log, scored) in logs.items():
        samples, scores = zip(*map(scored.__getitem__, table.ids), strict=True)
        marks = {"answered": [score.answer is not None for score in scores]}
        marks |= {CUT_OFF: [sample.truncated for sample in samples]} if log.counts_cut_off else {}
        table = table.with_cells(
            {Column(arm, measure): np.array([row], float) for measure, row in marks.items()}
        )
        arms[arm] = _arm_result(table, arm, log, samples, [score.answer for score in scores])
    return {
        "arms": arms,
        "items": table.ids,
        "table": stored_table(table, table.clusters),
        "data_digest": short_digest(sorted(table.ids)),
    }


def _arm_result(
    table: Table, arm: str, log: Log, samples: Sequence[Sample], answers: list[str | None]
) -> ArmResult:
    counts = ReplyCounts(
        replies=len(samples),
        unanswered=answers.count(None),
        truncated=sum(sample.truncated for sample in samples) if log.counts_cut_off else None,
        empty=sum(not sample.reply.strip() for sample in samples),
        alike=count_alike(answers),
        words=median(len(sample.reply.split()) for sample in samples),
    )
    setup = ArmSetup(
        method=log.harness,
        settings={"task": log.task} | ({"logged model": log.model} if log.model else {}),
        format="raw" if isinstance(samples[0].prompt, str) else "chat",
        max_tokens=0,
    )
    return ArmResult(
        **dict(arm_summary(table, arm, counts)),
        setup=setup,
        answers_digest=answers_digest(table.ids, answers),
        answers=answers,
    )


def _notes(old: Log, new: Log, before: Scored, now: Scored) -> list[str]:
    sides = zip(_ARMS, (old, new), strict=True)
    notes = [
        f"The {arm} is {log.place}{f', of {log.model}' if log.model else ''}." for arm, log in sides
    ]
    if old.renamed:
        notes.append(f"The baseline's score is {old.renamed.removesuffix(',none')}.")
    for arm, log, scored, other in zip(
        _ARMS, (old, new), (before, now), (now, before), strict=True
    ):
        if not log.complete:
            notes.append(f"The {arm}'s run did not finish.")
        if unscored := len(log.samples) - len(scored):
            notes.append(f"Items left out because the {arm} has an error or no score: {unscored}.")
        if failed := sum(sample.failed for sample, _ in scored.values()):
            notes.append(f"Failed or invalid epochs left out of the {arm}'s other items: {failed}.")
        if alone := len(scored.keys() - other.keys()):
            notes.append(f"Items that only the {arm} scored, which cannot be paired: {alone}.")
    pairs = [(before[item][0], now[item][0]) for item in before.keys() & now.keys()]
    if moved := sum(one.question != other.question for one, other in pairs):
        notes.append(f"Items whose options are in another order: {moved}.")
    if differing := sum(
        one.gold != other.gold and one.question == other.question for one, other in pairs
    ):
        notes.append(f"Items whose target differs between the logs: {differing}.")
    return notes


def _row(arm: str, item: str, sample: Sample, score: Score) -> ItemRow:
    return ItemRow(
        item=item,
        arm=arm,
        question=sample.question,
        gold=sample.gold,
        answer=score.answer,
        correct=score.value >= 0.5,
        prompt=sample.prompt,
        completion=sample.reply,
        truncated=sample.truncated,
        thinking=sample.thinking,
        asked_again=None,
        votes=None,
        signals=Signals(_answer_at(sample.reply, score.answer)),
    )


def _answer_at(reply: str, answer: str | None) -> tuple[int, int] | None:
    """Locate the answer in the reply, but only where there is no doubt, as a log does not say."""
    if not answer or reply.count(answer) != 1 or answer == reply.strip():
        return None
    return reply.index(answer), reply.index(answer) + len(answer)
