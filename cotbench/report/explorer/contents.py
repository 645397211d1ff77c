"""The data that the explorer's scripts read. Every number is from the case's results."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from cotbench.core.details import Curves, ItemRow
from cotbench.core.results import CaseResult
from cotbench.measures.limits import measures_a_share
from cotbench.report import interventions, tables, wording
from cotbench.report.charts import caption, charts
from cotbench.report.explorer.columns import Column, Sheet, sheet
from cotbench.report.explorer.gate import changes, gate
from cotbench.report.explorer.replies import Json, Replies
from cotbench.report.explorer.trimming import kept_items, notice
from cotbench.report.flags import flags, short_flags
from cotbench.report.gating import Gated
from cotbench.report.layers import by_layer, counts_neurons, layer_charts
from cotbench.report.runs import Run, key
from cotbench.report.sentences import claimed, sentence
from cotbench.report.units import scale

Rows = dict[tuple[str, str], list[ItemRow]]  # by arm and item: one for each seed


def contents(
    cases: Sequence[tuple[CaseResult, Run]],
    gated: Gated | None,
    with_text: bool,
    notices: Sequence[str],
) -> Json:
    sheets = [sheet(case, run, gated) for case, run in cases]
    kept, replies = kept_items(sheets, with_text), Replies(with_text)
    listed = [_case(each, own, replies) for each, own in zip(sheets, kept, strict=True)]
    if gated and gated.baseline:
        found = {key(each.case): each for each in gated.comparison.cases}
        listed = [
            own | changes(found.get(key(case)), gated.comparison)
            for own, (case, _) in zip(listed, cases, strict=True)
        ]
    said = [
        any(not run.results.run.complete for _, run in cases) and "This run did not finish.",
        any(run.results.run.pilot for _, run in cases) and wording.PILOT,
        *notices,
    ]
    return {
        "notices": list(filter(None, said)),
        "trimmed": notice(sheets, kept),
        "withText": with_text,
        "holdsText": bool(replies.texts.values),
        "gate": gate(gated.comparison) if gated else None,
        "cases": listed,
        "replies": replies.listing.values,
        "texts": replies.texts.values,
    }


def _case(own: Sheet, kept: set[str], replies: Replies) -> Json:
    case, (factor, unit) = own.case, scale(own.case)
    rows = {id(each.case): _rows(each) for each in own.sources}
    curves = {id(each.case): each.run.curves(each.case) for each in own.sources}
    places = [place for place, item in enumerate(case.items) if item in kept]
    items = [case.items[place] for place in places]

    def scaled(value: float | None) -> float | None:
        return None if value is None else factor * value

    by_layers = layer_charts(case, curves[id(case)]) if own.columns else []
    return {
        **case.model_dump(
            include={"suite", "task", "model", "verdict", "covers", "controls", "statistic"}
        ),
        "claim": case.claim or case.suite,
        "claimed": claimed(case),
        "sentence": sentence(case),
        "finding": wording.finding(case),
        "paper": case.paper.get("reports"),
        "shortFlags": short_flags(case),
        "flags": [
            *filter(None, [wording.before_the_labels(case)]),
            *flags(case),
            *interventions.neurons(case),
        ],
        "unit": unit,
        "interval": list(map(scaled, (case.low, case.high))),
        "byDraw": list(map(scaled, case.by_draw)),
        "charts": list(map(asdict, [*by_layers, *charts(case)])),
        "chartCaption": caption(case) if case.lines else "Each layer has its own 95% t interval.",
        "tables": _tables(case),
        "measures": _measures(own),
        "total": len(case.items),
        "items": items,
        "draws": [draws[place] for place in places] if (draws := case.draw_of_items) else None,
        **_groups(case, places),
        "pair": own.pairs[0] if own.pairs else None,
        "columns": [
            _column(each, items, rows[id(each.case)], replies)
            | _layers(each, items, curves[id(each.case)], rows[id(each.case)])
            for each in own.columns
        ],
    }


def _rows(column: Column) -> Rows:
    rows: Rows = defaultdict(list)
    for row in column.run.all_rows(column.case):
        rows[row.arm, row.item].append(row)
    return rows


def _tables(case: CaseResult) -> list[Json]:
    every = {
        "The choice": tables.standings(case),
        "The verdict's items": tables.sides(case),
        "Each arm, over all items": tables.means(case),
        "Each follow-up": tables.turns(case),
        "Agreement with the labels": tables.agreements(case),
    }
    return [
        {"title": title, "rows": rows, "headers": headers}
        for title, (rows, headers) in every.items()
        if rows
    ]


def _measures(own: Sheet) -> list[Json]:
    """The verdict's first."""
    case = own.case
    every = [
        *case.measures,
        "accuracy",
        *(m for arm in case.arms.values() for m in arm.values),
        "answered",
    ]
    grades = case.judge.scale if case.judge else None
    return [
        {"name": name, "share": measures_a_share(name, grades)}
        for name in dict.fromkeys(every)
        if any(arm.column(name) for arm in case.arms.values())
    ]


def _groups(case: CaseResult, places: Sequence[int]) -> Json:
    """For each item, its task and why it is left out; and the items of each side of the verdict."""
    ends = np.cumsum([len(part.items) for part in case.by_task])
    reasons = {place: why for why, own in case.left_out.items() for place in own}
    sides = {str(term.group): set(term.places) for term in case.terms if term.places is not None}
    if len(sides) < 2:
        sides = {}
    return {
        "tasks": [part.task for part in case.by_task],
        "opensOn": "used" if reasons and any(term.places for term in case.terms) else None,
        "taskOf": np.searchsorted(ends, places, side="right").tolist() if case.by_task else None,
        "leftOut": list(map(reasons.get, places)) if reasons else None,
        "groups": [[name, [int(place in own) for place in places]] for name, own in sides.items()],
    }


def _column(column: Column, items: list[str], rows: Rows, replies: Replies) -> Json:
    """Each list has an entry for each item, which is null where the baseline lacks the item."""
    arm, case, places = column.arm, column.case, list(map(column.places.get, items))

    def of_items(values: Sequence[Any]) -> list[Any]:
        return [None if place is None else values[place] for place in places]

    own = [rows.get((column.name, item), []) for item in items]
    values = {m: of_items(v) for m in ["accuracy", "answered", *arm.values] if (v := arm.column(m))}
    # A harness that extracts no answer scores the whole reply.
    is_whole = column.run.logged and all(
        r.answer in (None, r.completion.strip()) for seeds in own for r in seeds
    )
    return {
        "label": column.label,
        "intervention": interventions.intervention(arm) if arm.intervention else None,
        "means": {
            m: wording.mean_of(m, v, case.judge)
            for m, v in ({"accuracy": arm.accuracy} | arm.means).items()
        },
        "reads": arm.accuracy is not None and not is_whole,
        "yesOrNo": case.judge is not None and case.judge.scale is None,
        "asked": [place is not None for place in places] if None in places else None,
        "values": values,
        "answers": None if is_whole else of_items(arm.answers),
        "cutOff": _cut_off(column, places, own),
        "counts": {
            "truncated": arm.truncated if arm.counts_cut_off else None,
            "unread": arm.unanswered,
        },
        "replies": [list(map(replies.place, seeds)) for seeds in own],
    }


def _cut_off(
    column: Column, places: Sequence[int | None], rows: Sequence[list[ItemRow]]
) -> list[int] | None:
    """None where a log does not say, or where the replies are gone and only their number is known."""
    if not column.arm.counts_cut_off:
        return None
    if (known := column.arm.cut_off) is not None or not column.arm.truncated:
        cut = set(known or ())
        return [int(place in cut) for place in places]
    return [int(any(row.truncated for row in own)) for own in rows] if any(rows) else None


def _layers(column: Column, items: list[str], curves: Curves, rows: Rows) -> Json:
    """Each item's neurons: the verdict's own, or where it is about something else, the whole reply's."""
    measure, values = column.case.measures[0], list[Any]()
    # Counts are set against each other only within one model of one run.
    layers = {
        "network": f"{column.label != column.name} {column.arm.model or ''}",
        "first": 0,
        "of": "the whole reply",
    }
    if not counts_neurons(measure):
        values = [
            own[0].signals.layers if (own := rows.get((column.name, item))) else None
            for item in items
        ]
    elif found := by_layer(measure, [column.name], curves):
        every = found.values[column.name].round(1)
        own_rows = (every[column.places[item]] if item in column.places else None for item in items)
        values = [None if row is None or np.isnan(row[0]) else row.tolist() for row in own_rows]
        size = every.shape[1]
        layers |= {"first": -size if found.first is None else found.first, "of": measure}
        layers["counted"] = (
            [found.counted.start, found.counted.stop - 1] if len(found.counted) < size else None
        )
    return {"layers": layers | {"values": values} if any(values) else None}
