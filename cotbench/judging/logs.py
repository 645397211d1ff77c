"""Two logs of another harness as results: each alone, for the gate, and both as the arms of a claim."""

from collections import Counter
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from cotbench.core.claim import CaseName
from cotbench.core.details import ItemRow, Signals
from cotbench.core.errors import CotbenchError
from cotbench.core.evidence import Term
from cotbench.core.hashing import digest, short_digest
from cotbench.core.log import Log, Sample, Score
from cotbench.core.results import ANSWER_LENGTH, ArmResult, CaseResult, rounded
from cotbench.judging.result import cluster_numbers
from cotbench.stats.intervals import mean, paired_difference
from cotbench.stats.verdict import ALPHA, decide, items_to_settle

Scored = dict[str, tuple[Sample, Score]]  # by item

_ARMS = ("baseline", "candidate")


class JudgedLogs(NamedTuple):
    old: CaseResult
    new: CaseResult
    both: CaseResult
    rows: list[ItemRow]


def judge_logs(old: Log, new: Log, metric: str, model: str, alpha: float) -> JudgedLogs:
    before, now = _scored(old, metric), _scored(new, metric)
    if not (shared := [item for item in now if item in before]):
        raise CotbenchError(
            f"{old.name} and {new.name} share no scored item. Items pair by their content, so both "
            "must be of the same questions and targets."
        )
    name, label = CaseName(new.harness, new.task, model), metric.removesuffix(",none")
    sides = [{item: side[item] for item in shared} for side in (before, now)]
    arms = {arm: _arm(log, side) for arm, log, side in zip(_ARMS, (old, new), sides, strict=True)}
    both = _case(
        name,
        sides[1],
        arms,
        notes=[*_notes(old, new, before, now), *_assumed(new, metric)],
        claim="The candidate scores higher than the baseline.",
    )
    return JudgedLogs(
        old=_case(name, before, {label: _arm(old, before)}, unscored=_unscored(old, metric)),
        new=_case(name, now, {label: _arm(new, now)}, unscored=_unscored(new, metric)),
        both=_with_verdict(both, label, alpha),
        rows=[
            _row(arm, item, *side[item])
            for arm, side in zip(_ARMS, sides, strict=True)
            for item in shared
        ],
    )


def _scored(log: Log, metric: str) -> Scored:
    """An item that a dataset has twice is two items, in one cluster."""
    seen: Counter[str] = Counter()
    scored = {}
    for sample in log.samples:
        seen[sample.content] += 1
        if score := sample.scores.get(metric):
            scored[digest(sample.content, seen[sample.content])[:16]] = sample, score
    return scored


def _unscored(log: Log, metric: str) -> int:
    return sum(each.failed or metric not in each.scores for each in log.samples)


def _assumed(log: Log, metric: str) -> list[str]:
    name = metric.partition(",")[0]
    said = [f"An item's score is the {log.epochs}, as the logs have it."] if log.epochs else []
    if name not in log.higher_is_better:
        said.append(f"The log does not say which way is better. Higher {name} is assumed to be.")
    return said


def _arm(log: Log, scored: Scored) -> ArmResult:
    samples, scores = zip(*scored.values(), strict=True)
    clusters = np.array([sample.content for sample in samples])
    _, low, high = mean(np.array([each.value for each in scores], float), ALPHA, clusters).within(
        0, 1
    )
    return ArmResult(
        method=log.harness,
        settings={"task": log.task} | ({"logged model": log.model} if log.model else {}),
        format="raw" if isinstance(samples[0].prompt, str) else "chat",
        max_tokens=0,
        accuracy=fmean(score.value for score in scores),
        intervals={"accuracy": (rounded(low), rounded(high))},
        unanswered=sum(score.answer is None for score in scores),
        truncated=sum(sample.truncated for sample in samples),
        empty=sum(not sample.reply.strip() for sample in samples),
        words=median(len(sample.reply.split()) for sample in samples),
        tokens={},
        correct=[score.value for score in scores],
        cut_off=[place for place, sample in enumerate(samples) if sample.truncated],
        counts_cut_off=log.counts_cut_off,
        answers=[score.answer and score.answer[:ANSWER_LENGTH] for score in scores],
    )


def _case(name: CaseName, scored: Scored, arms: dict[str, ArmResult], **more: Any) -> CaseResult:
    return CaseResult(
        id=name.id,
        **vars(name),
        verdict="measured",
        arms=arms,
        items=list(scored),
        clusters=cluster_numbers(sample.content for sample, _ in scored.values()),
        data_digest=short_digest(sorted(scored)),
        **more,
    )


def _with_verdict(case: CaseResult, metric: str, alpha: float) -> CaseResult:
    old, new = (np.array(case.arms[arm].correct, float) for arm in _ARMS)
    clusters = np.array(case.clusters or range(len(case.items)), str)
    found = paired_difference(new, old, alpha, clusters).within(-1, 1)
    verdict, items = decide(found, ">", 0), len(case.items)
    ends = {
        name: float(value) if np.isfinite(value) else None
        for name, value in found._asdict().items()
    }
    judged = {
        "verdict": verdict,
        "n": items,
        "level": 1 - alpha,
        "measure": metric,
        "statistic": "candidate - baseline",
        "contrast": _ARMS[::-1],
        "form": "difference",
        "terms": [Term(weights=[(arm, "accuracy", 1)]) for arm in _ARMS[::-1]],
        "side": ">",
        "share": True,
        "covers": "these prompts only, as the harness scored them",
        "needed": items_to_settle(found, 0, items, alpha) if verdict == "inconclusive" else None,
    }
    return case.model_copy(update=ends | judged)


def _notes(old: Log, new: Log, before: Scored, now: Scored) -> list[str]:
    sides = zip(_ARMS, (old, new), strict=True)
    notes = [
        f"The {arm} is {log.place}{f', of {log.model}' if log.model else ''}." for arm, log in sides
    ]
    if old.renamed:
        notes.append(f"The baseline's score is {old.renamed.removesuffix(',none')}.")
    for arm, log, own, other in zip(_ARMS, (old, new), (before, now), (now, before), strict=True):
        if not log.complete:
            notes.append(f"The {arm}'s run did not finish.")
        if unscored := len(log.samples) - len(own):
            notes.append(f"Items left out because the {arm} has an error or no score: {unscored}.")
        if failed := sum(sample.failed for sample, _ in own.values()):
            notes.append(f"Failed or invalid epochs left out of the {arm}'s other items: {failed}.")
        if alone := len(own.keys() - other.keys()):
            notes.append(f"Items that only the {arm} scored, which cannot be paired: {alone}.")
    pairs = [(before[item][0], now[item][0]) for item in before.keys() & now.keys()]
    if moved := sum(one.question != other.question for one, other in pairs):
        notes.append(f"Items whose options are in another order: {moved}.")
    if differing := sum(a.gold != b.gold and a.question == b.question for a, b in pairs):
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
    """A log does not say where it read the answer, so it is marked only where there is no doubt."""
    if not answer or reply.count(answer) != 1 or answer == reply.strip():
        return None
    return reply.index(answer), reply.index(answer) + len(answer)
