"""What `results.json` keeps of a case's answers."""

from collections import Counter
from dataclasses import astuple
from statistics import median
from typing import Any

import numpy as np

from cotbench.hashing import digest
from cotbench.results import ArmResult, rounded
from cotbench.running.answers import ArmAnswers, CaseAnswers
from cotbench.running.table import ALWAYS_MEASURED, Table
from cotbench.suite.case import Case
from cotbench.suite.expectation import Series

_ANSWER_LENGTH = 60


def summarise(case: Case, answers: CaseAnswers, table: Table) -> dict[str, Any]:
    """Fields of the case's result."""
    numbers: dict[str, int] = {}
    clusters = [numbers.setdefault(item.cluster, len(numbers)) for item in answers.items]
    options = [len(item.question.options) for item in answers.items]
    completions = [reply.completion for arm in answers.arms.values() for reply in arm.replies]
    return {
        "arms": {name: _arm_result(case, name, arm, table) for name, arm in answers.arms.items()},
        "items": [item.id for item in answers.items],
        "clusters": clusters if len(numbers) < len(clusters) else None,
        "chance": rounded(float(np.mean(1 / np.array(options)))) if all(options) else None,
        "given_away": answers.given_away,
        "served_by": sorted({each.served_by for each in completions} - {""}),
    }


def _arm_result(case: Case, name: str, answers: ArmAnswers, table: Table) -> ArmResult:
    arm, contexts = answers.runs[0].arm, [run.context for run in answers.runs]
    decoding, completions = contexts[0].decoding, [reply.completion for reply in answers.replies]
    correct = table.values(Series(name, "accuracy"))
    values = {
        series.measure: table.values(series)
        for series in table.cells
        if series.arm == name and series.measure not in ALWAYS_MEASURED
    }
    fixed = [astuple(each) for context in contexts for each in context.fixed_exemplars]
    asked = arm.spec.model_dump(include={"temperature", "chat", "seeds"}, exclude_defaults=True)
    asked |= {
        "max_tokens": arm.spec.max_tokens or case.suite.spec.max_tokens,
        "stop": list(decoding.stop),
    }
    return ArmResult(
        method=arm.spec.method,
        settings=arm.settings.model_dump(mode="json", exclude_none=True) | asked,
        exemplars=digest(fixed)[:12] if fixed else None,
        format="chat" if decoding.chat else "raw",
        max_tokens=decoding.max_tokens,
        accuracy=float(correct.mean()),
        unanswered=sum(reply.answer is None for reply in answers.replies),
        truncated=sum(each.truncated for each in completions),
        empty=sum(not each.text.strip() for each in completions),
        words=median(len(f"{each.thinking} {each.text}".split()) for each in completions),
        tokens=sum((context.tokens_by_stage for context in contexts), Counter[str]()),
        means={measure: _mean(each) for measure, each in values.items()},
        selection=contexts[0].selection,
        notes=[note for context in contexts for note in context.notes],
        correct=[rounded(each) or 0 for each in correct],
        answers=[reply.answer and reply.answer[:_ANSWER_LENGTH] for reply in answers.replies],
        values={measure: list(map(rounded, each)) for measure, each in values.items()},
    )


def _mean(values: np.ndarray) -> float | None:
    present = values[~np.isnan(values)]
    return rounded(present.mean()) if len(present) else None
