"""The data that the explorer's scripts read. Every number is from the case's results."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from cotbench.core.results import CaseResult
from cotbench.measures.activation import counts_neurons
from cotbench.report import interventions, tables, wording
from cotbench.report.exhibits import charts_of, shown
from cotbench.report.explorer.columns import columns_of
from cotbench.report.explorer.gate import changes, gate
from cotbench.report.explorer.replies import Json, Replies
from cotbench.report.explorer.sheets import Sheet, sheet
from cotbench.report.explorer.trimming import kept_items, notice
from cotbench.report.flags import flags, short_flags
from cotbench.report.gating import Gated
from cotbench.report.runs import StoredRun
from cotbench.report.sentences import claimed, sentence


def contents(
    cases: Sequence[tuple[CaseResult, StoredRun]],
    gated: Gated | None,
    with_text: bool,
    notices: Sequence[str],
) -> Json:
    sheets = [sheet(case, run, gated) for case, run in cases]
    kept, replies = kept_items(sheets, with_text), Replies(with_text)
    listed = [
        _case(sheet, items, replies)
        | (changes(sheet.change, gated.comparison) if gated and sheet.change else {})
        for sheet, items in zip(sheets, kept, strict=True)
    ]
    about_the_run = [
        any(not run.results.run.complete for _, run in cases) and "This run did not finish.",
        any(run.results.run.pilot for _, run in cases) and wording.PILOT,
    ]
    return {
        "notices": [*filter(None, about_the_run), *notices],
        "trimmed": notice(sheets, kept),
        "withText": with_text,
        "holdsText": bool(replies.texts.values),
        "gate": gate(gated.comparison) if gated else None,
        "cases": listed,
        "replies": replies.listing.values,
        "texts": replies.texts.values,
    }


def _case(sheet: Sheet, kept: set[str], replies: Replies) -> Json:
    case = sheet.case
    places = [place for place, item in enumerate(case.items) if item in kept]
    curves = [side.run.curves(side.case) for side in sheet.sides]
    columns = [
        column
        for side, side_curves in zip(sheet.sides, curves, strict=True)
        for column in columns_of(side, side_curves, places, replies)
    ]
    labels = [column["label"] for column in columns]
    # The page always has the charts of the verdict's own layers and draws.
    by_layer = ["layer_differences"] if all(map(counts_neurons, case.measures)) else []
    names = dict.fromkeys([*by_layer, *shown(case), "by_draw"] if curves else [])
    others = sorted(case.table.measures, key=lambda name: name == "answered")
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
        "charts": [asdict(chart) for name in names for chart in charts_of(name, case, curves[0])],
        "tables": _tables(case),
        "measures": [
            {"name": name, "share": column.is_share, "graded": column.graded}
            for name in dict.fromkeys([*case.measures, *others])
            if (column := case.table.columns.get(name))
        ],
        "total": len(case.items),
        "items": [case.items[place] for place in places],
        "draws": [draws[place] for place in places] if (draws := case.table.draws) else None,
        **_groups(case, places),
        "pair": list(map(labels.index, sheet.pairs[0])) if sheet.pairs else None,
        "columns": columns,
    }


def _tables(case: CaseResult) -> list[Json]:
    by_title = {
        "The choice": tables.standings(case),
        "The verdict's items": tables.sides(case),
        "Each arm, over all items": tables.means(case),
        "Each follow-up": tables.turns(case),
        "Agreement with the labels": tables.agreements(case),
    }
    return [
        {"title": title, "rows": rows, "headers": headers}
        for title, (rows, headers) in by_title.items()
        if rows
    ]


def _groups(case: CaseResult, places: Sequence[int]) -> Json:
    """Give each item's task and why it is left out, and the items of each side of the verdict."""
    ends = np.cumsum([task.size for task in case.by_task])
    reasons = {place: why for why, left_out in case.left_out.items() for place in left_out}
    sides = {str(term.group): set(term.places) for term in case.terms if term.places is not None}
    return {
        "tasks": [task.task for task in case.by_task],
        "opensOn": "used" if reasons and any(term.places for term in case.terms) else None,
        "taskOf": np.searchsorted(ends, places, side="right").tolist() if case.by_task else None,
        "leftOut": list(map(reasons.get, places)) if reasons else None,
        "groups": [
            [name, [int(place in members) for place in places]]
            for name, members in sides.items()
            if len(sides) > 1
        ],
    }
