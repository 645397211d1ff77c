"""The replies on a page. Suites share arms, so each text and reply is listed once."""

import json
from dataclasses import asdict
from typing import Any

from cotbench.core.arm_result import ANSWER_LENGTH
from cotbench.core.details import ItemRow
from cotbench.report.runs import prompt_text

Json = dict[str, Any]


class _Listing:
    def __init__(self) -> None:
        self.values: list[Any] = []
        self._places: dict[str, int] = {}

    def place(self, value: Any) -> int:
        name = value if isinstance(value, str) else json.dumps(value)
        if name not in self._places:
            self._places[name] = len(self.values)
            self.values.append(value)
        return self._places[name]


class Replies:
    def __init__(self, with_text: bool) -> None:
        self.listing, self.texts, self.with_text = _Listing(), _Listing(), with_text

    def place(self, row: ItemRow, grade: float | None) -> int:
        reply: Json = {
            "truncated": row.truncated,
            "answered": row.answer is not None,
            "correct": row.correct,
            "grade": grade,
            "label": row.label,
            "turns": row.right_by_turn,
            "chances": row.steps.chances if row.steps else None,
        }
        if self.with_text:
            reply |= self._quoted(row)
        return self.listing.place(
            {name: value for name, value in reply.items() if value is not None}
        )

    def _quoted(self, row: ItemRow) -> Json:
        signals = row.signals
        parts = {
            "text": (row.completion, signals.completion, row.supplied[1]),
            "thinking": (row.thinking, signals.thinking, row.supplied[0]),
            "again": (row.asked_again, signals.asked_again, 0),
        }
        return {
            "answer": row.answer and row.answer[:ANSWER_LENGTH],
            "question": self.texts.place(row.question),
            # By paragraph, as prompts share their exemplars.
            "prompt": list(map(self.texts.place, prompt_text(row).split("\n\n"))),
            "gold": row.gold or None,
            "options": row.options if any(row.options) else None,
            "answerAt": signals.answer_at,
            "votes": row.votes,
            "probes": row.probes,
            "failedChecks": row.failed_checks,
            "unchanged": asdict(row.unchanged) if row.unchanged and not row.earlier else None,
            "earlier": list(map(asdict, row.earlier)) if row.earlier else None,
            "steps": row.steps.texts if row.steps else None,
            **{
                name: {"text": text, "supplied": supplied, **(vars(tokens) if tokens else {})}
                for name, (text, tokens, supplied) in parts.items()
                if text is not None
            },
        }
