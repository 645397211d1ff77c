"""What `results.json` keeps of an arm."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

import numpy as np

from cotbench.core.expectation import Series
from cotbench.core.hashing import short_digest
from cotbench.core.results import ANSWER_LENGTH, ArmResult, rounded
from cotbench.core.transcript import Trial
from cotbench.judging.measurements import ALWAYS_MEASURED, Measurements
from cotbench.judging.replay import Replay, ReplayedArm
from cotbench.measures.observation import Observation
from cotbench.stats.interval import Values

_LOOP_WORDS = 10


def arm_results(replayed: Replay, measurements: Measurements) -> dict[str, ArmResult]:
    first_to_ask: dict[frozenset[str], str] = {}
    results = {}
    for name, arm in replayed.arms.items():
        keys = frozenset(each.first.key for trial in arm.asked.trials for each in trial.exchanges)
        twin = first_to_ask.setdefault(keys, name)
        results[name] = _arm_result(arm, measurements, twin if twin != name else None)
    return results


def _arm_result(arm: ReplayedArm, measurements: Measurements, twin: str | None) -> ArmResult:
    asked, trials, replies = arm.asked, arm.first_trials, arm.replies
    completions = [reply.completion for reply in replies]
    correct = measurements.values(Series(asked.name, "accuracy"))
    values = {
        series.measure: measurements.values(series)
        for series in measurements.cells
        if series.arm == asked.name and series.measure not in ALWAYS_MEASURED
    }
    fixed = [(each.question, each.answer) for trial in trials for each in trial.fixed_exemplars]
    written = sum(reply.written for reply in arm.everything)
    read = sum(reply.tokens for reply in arm.everything) - written
    return ArmResult(
        method=asked.method,
        settings=asked.settings,
        exemplars=short_digest(fixed) if fixed else None,
        format="chat" if asked.chat else "raw",
        max_tokens=asked.max_tokens,
        accuracy=float(correct.mean()),
        replies=len(replies),
        asked_again=sum(reply.second is not None for reply in replies),
        unanswered=sum(reply.answer is None for reply in replies),
        truncated=sum(seen.truncated for row in arm.observations for seen in row),
        empty=sum(not (each.text.strip() or each.refused) for each in completions),
        refused=sum(reply.answering.refused for reply in replies),
        looping=sum(_loops(f"{each.thinking} {each.text}") for each in completions),
        ambiguous=_ambiguous(arm.observations[0]) * len(arm.observations),
        same_prompts_as=twin,
        words=median(len(f"{each.thinking} {each.text}".split()) for each in completions),
        tokens=arm.tokens_by_stage,
        prompt_tokens=read,
        completion_tokens=written,
        thinking_tokens=sum(reply.thought for reply in arm.everything),
        dollars=rounded(asked.prices.of(read, written)) if asked.prices else None,
        thought=sum(each.has_thought for each in completions),
        means={measure: _mean(each) for measure, each in values.items()},
        selection=trials[0].selection,
        notes=[*_trial_notes(trials), *arm.notes],
        by_seed=_by_seed(asked.name, ["accuracy", *values], measurements),
        own_temperature=asked.own_temperature,
        by_item=asked.by_item,
        correct=[rounded(each) or 0 for each in correct],
        answers=[seen.answer and seen.answer[:ANSWER_LENGTH] for seen in arm.observations[0]],
        values={measure: list(map(rounded, each)) for measure, each in values.items()},
    )


def _trial_notes(trials: Sequence[Trial]) -> list[str]:
    """A method that selects in each draw may fall short in one of them, or in all."""
    counts = Counter(note for trial in trials for note in dict.fromkeys(trial.notes))
    return [
        f"In {count} of {len(trials)} runs of the method: {note}" if len(trials) > 1 else note
        for note, count in counts.items()
    ]


def _by_seed(arm: str, measures: list[str], measurements: Measurements) -> dict[str, list[float]]:
    if (count := measurements.seeds(arm)) == 1:
        return {}
    seeds = [measurements.with_seed(arm, seed) for seed in range(count)]
    means = {name: [_mean(each.values(Series(arm, name))) for each in seeds] for name in measures}
    return {name: [each for each in own if each is not None] for name, own in means.items()}


def _loops(text: str) -> bool:
    """Whether the text's last words have come four times or more."""
    words = text.split()
    ending = " ".join(words[-_LOOP_WORDS - 1 : -1])  # the very last may be cut off
    return len(words) > 4 * _LOOP_WORDS and " ".join(words).count(ending) >= 4


def _ambiguous(observations: Sequence[Observation]) -> int:
    golds: dict[object, set[str]] = {}
    for seen in observations:
        golds.setdefault(seen.reply.sent, set()).add(seen.gold)
    return sum(len(golds[seen.reply.sent]) > 1 for seen in observations)


def _mean(values: Values) -> float | None:
    present = values[~np.isnan(values)]
    return rounded(present.mean()) if len(present) else None
