"""What `results.json` keeps of an arm."""

from statistics import median

import numpy as np

from cotbench.core.expectation import Series
from cotbench.core.hashing import digest
from cotbench.core.results import ArmResult, rounded
from cotbench.judging.measurements import ALWAYS_MEASURED, Measurements
from cotbench.judging.replay import ReplayedArm
from cotbench.stats.intervals import Values

_ANSWER_LENGTH = 60


def arm_result(arm: ReplayedArm, measurements: Measurements) -> ArmResult:
    asked, trials, replies = arm.asked, arm.first_trials, arm.replies
    completions = [reply.completion for reply in replies]
    correct = measurements.values(Series(asked.name, "accuracy"))
    values = {
        series.measure: measurements.values(series)
        for series in measurements.cells
        if series.arm == asked.name and series.measure not in ALWAYS_MEASURED
    }
    fixed = [(each.question, each.answer) for trial in trials for each in trial.fixed_exemplars]
    return ArmResult(
        method=asked.method,
        settings=asked.settings,
        exemplars=digest(fixed)[:12] if fixed else None,
        format="chat" if asked.chat else "raw",
        max_tokens=asked.max_tokens,
        accuracy=float(correct.mean()),
        unanswered=sum(reply.answer is None for reply in replies),
        truncated=sum(each.truncated for each in completions),
        empty=sum(not each.text.strip() for each in completions),
        words=median(len(f"{each.thinking} {each.text}".split()) for each in completions),
        tokens=arm.tokens_by_stage,
        means={measure: _mean(each) for measure, each in values.items()},
        selection=trials[0].selection,
        notes=[*(note for trial in trials for note in trial.notes), *arm.notes],
        correct=[rounded(each) or 0 for each in correct],
        answers=[reply.answer and reply.answer[:_ANSWER_LENGTH] for reply in replies],
        values={measure: list(map(rounded, each)) for measure, each in values.items()},
    )


def _mean(values: Values) -> float | None:
    present = values[~np.isnan(values)]
    return rounded(present.mean()) if len(present) else None
