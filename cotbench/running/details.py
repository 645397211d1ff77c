"""What goes beside `results.json` for each case: texts, curves and chosen demonstrations."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from cotbench.files import write_text
from cotbench.methods.exemplars import as_text, sets_as_yaml
from cotbench.report.details import COMPLETIONS_FILE, CURVES_FILE
from cotbench.results import file_name
from cotbench.running.answers import CaseAnswers
from cotbench.running.table import Table


def write_details(folder: Path, answers: CaseAnswers, table: Table) -> None:
    lines = []
    for name, arm in answers.arms.items():
        for item, reply, seen in zip(answers.items, arm.replies, arm.observations[0], strict=True):
            row = {
                "item": item.id,
                "arm": name,
                "question": item.question.text,
                "gold": item.gold,
                "answer": reply.answer,
                "correct": seen.correct,
                "prompt": reply.sent,
                "completion": reply.completion.text,
                "truncated": reply.completion.truncated,
                "thinking": reply.completion.thinking or None,
                "asked_again": reply.second and reply.second.text,
                "votes": reply.votes or None,
            }
            lines.append(json.dumps(row) + "\n")
    write_text(folder / COMPLETIONS_FILE, "".join(lines))
    write_text(folder / CURVES_FILE, json.dumps(_curves(answers, table)))
    _write_chosen_sets(folder, answers)


def _curves(answers: CaseAnswers, table: Table) -> dict[str, Any]:
    """By measure and arm: each item's numbers, for the measures that give several."""
    curves: dict[str, dict[str, Any]] = {}
    for series, (cells, *_) in table.cells.items():
        if any(cell is not None and len(cell) > 1 for cell in cells):
            listed = [None if cell is None else np.round(cell, 4).tolist() for cell in cells]
            curves.setdefault(series.measure, {})[series.arm] = listed
    return {"items": [item.id for item in answers.items], "measures": curves}


def _write_chosen_sets(folder: Path, answers: CaseAnswers) -> None:
    for name, arm in answers.arms.items():
        for run in arm.runs:
            if sets := run.context.chosen_sets:
                own, task = folder / file_name(name), run.sample.task.name
                write_text(own / f"{task}.yaml", sets_as_yaml(sets))
                write_text(own / f"{task}.txt", as_text(sets[0]))
