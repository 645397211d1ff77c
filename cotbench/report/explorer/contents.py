"""The data that the explorer's scripts read. Suites share arms, so each text and reply is listed once."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from cotbench.core.details import ItemRow
from cotbench.core.results import CaseResult
from cotbench.judging.gate import Comparison
from cotbench.report import comparison as compared
from cotbench.report import tables, wording
from cotbench.report.charts import caption, charts
from cotbench.report.explorer.columns import Column, Sheet, sheet
from cotbench.report.explorer.trimming import kept_items, notice
from cotbench.report.flags import flags, short_flags
from cotbench.report.runs import Run, prompt_text
from cotbench.report.units import scale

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


def contents(
    cases: Sequence[tuple[CaseResult, Run]],
    comparison: Comparison | None,
    baseline: Run | None,
    with_text: bool,
) -> Json:
    sheets = [sheet(case, run, comparison, baseline) for case, run in cases]
    kept, replies = kept_items(sheets, with_text), _Replies(with_text)
    listed = [_case(each, own, replies) for each, own in zip(sheets, kept, strict=True)]
    unfinished = any(not run.results.run.complete for _, run in cases)
    pilot = any(run.results.run.pilot for _, run in cases)
    said = [
        unfinished and "This run did not finish.",
        pilot and wording.PILOT,
        notice(sheets, kept),
    ]
    return {
        "notices": list(filter(None, said)),
        "holdsText": bool(replies.texts.values),
        "gate": _gate(comparison) if comparison else None,
        "cases": listed,
        "replies": replies.listing.values,
        "texts": replies.texts.values,
    }


def _gate(comparison: Comparison) -> Json:
    return {
        "failed": bool(comparison.failures),
        "headline": compared.headline(comparison),
        "headers": compared.HEADERS,
        "rows": compared.rows(comparison),
        "remarks": compared.remarks(comparison),
    }


class _Replies:
    def __init__(self, with_text: bool) -> None:
        self.listing, self.texts, self._with_text = _Listing(), _Listing(), with_text

    def place(self, row: ItemRow) -> int:
        reply: Json = {"truncated": row.truncated, "layers": row.signals.layers}
        reply["chances"] = row.steps.chances if row.steps else None
        if self._with_text:
            reply |= self._quoted(row)
        return self.listing.place(
            {name: value for name, value in reply.items() if value is not None}
        )

    def _quoted(self, row: ItemRow) -> Json:
        signals = row.signals
        parts = {
            "text": (row.completion, signals.completion),
            "thinking": (row.thinking, signals.thinking),
            "again": (row.asked_again, signals.asked_again),
        }
        return {
            "question": self.texts.place(row.question),
            # By paragraph, as prompts share their exemplars.
            "prompt": list(map(self.texts.place, prompt_text(row).split("\n\n"))),
            "gold": row.gold or None,
            "answerAt": signals.answer_at,
            "votes": row.votes,
            "probes": row.probes,
            "unchanged": asdict(row.unchanged) if row.unchanged and not row.earlier else None,
            "earlier": list(map(asdict, row.earlier)) if row.earlier else None,
            "steps": row.steps.texts if row.steps else None,
            **{
                name: {"text": text, **(vars(tokens) if tokens else {})}
                for name, (text, tokens) in parts.items()
                if text is not None
            },
        }


def _case(own: Sheet, kept: set[str], replies: _Replies) -> Json:
    case, (factor, unit) = own.case, scale(own.case)
    rows = {
        id(each.case): {(row.arm, row.item): row for row in each.run.rows(each.case)}
        for each in own.sources
    }
    places = [place for place, item in enumerate(case.items) if item in kept]
    items = [case.items[place] for place in places]

    def scaled(value: float | None) -> float | None:
        return None if value is None else factor * value

    return {
        **case.model_dump(include={"suite", "task", "model", "verdict", "covers", "controls"}),
        "claim": case.claim or case.suite,
        "effect": wording.effect_and_interval(case),
        "subject": wording.subject(case),
        "finding": wording.finding(case),
        "paper": case.paper.get("reports"),
        "shortFlags": short_flags(case),
        "flags": [*filter(None, [wording.before_the_labels(case)]), *flags(case)],
        "unit": unit,
        "interval": list(map(scaled, (case.low, case.high))),
        "byDraw": list(map(scaled, case.by_draw)),
        "charts": list(map(asdict, charts(case))),
        "chartCaption": caption(case),
        "tables": [
            own
            for own in (tables.standings(case), tables.means(case), tables.turns(case))
            if own[0]
        ],
        "total": len(case.items),
        "items": items,
        "draws": [draws[place] for place in places] if (draws := case.draw_of_items) else None,
        "pair": own.pairs[0] if own.pairs else None,
        "columns": [_column(each, items, rows[id(each.case)], replies) for each in own.columns],
    }


def _column(
    column: Column, items: list[str], rows: dict[tuple[str, str], ItemRow], replies: _Replies
) -> Json:
    """Each list has an entry for each item, which is null where the baseline lacks the item."""
    arm, places = column.arm, list(map(column.places.get, items))

    def of_items(values: Sequence[Any]) -> list[Any]:
        return [None if place is None else values[place] for place in places]

    own = [rows.get((column.name, item)) for item in items]
    layers = [r.signals.layers for r in rows.values() if r.arm == column.name and r.signals.layers]
    return {
        "label": column.label,
        "accuracy": None if arm.accuracy is None else wording.percent(arm.accuracy),
        "yesOrNo": column.case.judge is not None and column.case.judge.scale is None,
        "asked": [place is not None for place in places] if None in column.scores else None,
        # Neuron counts are set against each other only within one model of one run.
        "network": f"{column.label != column.name} {arm.model or ''}",
        "layers": np.round(np.mean(layers, axis=0), 2).tolist() if layers else None,
        "scores": of_items(column.scores),
        "answers": of_items(arm.answers),
        "values": {
            measure: [
                None if each is None else wording.mean_of(measure, each, column.case.judge)
                for each in of_items(values)
            ]
            for measure, values in arm.values.items()
        },
        "replies": [replies.place(row) if row else None for row in own],
    }
