"""Each item's text and curves, for people and for figures."""

import numpy as np

from cotbench.core.details import Curves, Details, ItemCurves, ItemRow
from cotbench.core.item import cell_text
from cotbench.judging.measurements import Measurements
from cotbench.judging.replay import Replay
from cotbench.measures.observation import Observation


def details(replayed: Replay, measurements: Measurements) -> Details:
    rows = [_row(name, seen) for name, arm in replayed.arms.items() for seen in arm.observations[0]]
    curves: dict[str, dict[str, ItemCurves]] = {}
    for series, (cells, *_) in measurements.cells.items():
        if any(cell is not None and len(cell) > 1 for cell in cells):
            listed = [None if cell is None else np.round(cell, 4).tolist() for cell in cells]
            curves.setdefault(series.measure, {})[series.arm] = listed
    prompts = {name: arm.asked.first_prompt for name, arm in replayed.arms.items()}
    return Details(rows, Curves([item.id for item in replayed.items], curves), prompts)


def _row(arm: str, seen: Observation) -> ItemRow:
    reply = seen.reply
    return ItemRow(
        item=(seen.unchanged or seen).item.id,
        arm=arm,
        question="\n\n".join(
            [*(cell_text(cell) for _, cell in seen.question.columns), seen.question.text]
        ),
        gold=seen.gold,
        answer=seen.answer,
        correct=seen.correct,
        prompt=reply.sent,
        completion=reply.text,
        truncated=reply.completion.truncated,
        thinking=reply.completion.thinking or None,
        asked_again=reply.second.text if reply.second else None,
        votes=reply.votes or None,
    )
