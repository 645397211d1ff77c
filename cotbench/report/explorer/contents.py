"""The data that the explorer's scripts read. Every number is from the case's results."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from cotbench.core.results import CaseResult
from cotbench.judging.slices import Slice
from cotbench.measures.activation import counts_neurons
from cotbench.report import exhibits, interventions, tables, wording
from cotbench.report.compared import (
    UNCORRECTED,
    comparison_charts,
    definitions,
    gained_and_lost,
    table_of_means,
)
from cotbench.report.explorer.columns import columns_of
from cotbench.report.explorer.gate import changes, gate
from cotbench.report.explorer.intervals import bar, claims, slices_shown
from cotbench.report.explorer.replies import Json, Replies
from cotbench.report.explorer.sheets import Sheet, sheet
from cotbench.report.explorer.trimming import kept_items, notice
from cotbench.report.flags import flag_labels, flags
from cotbench.report.gating import Gated
from cotbench.report.markdown import Linked
from cotbench.report.run_details import facts_of
from cotbench.report.runs import CaseKey, StoredRun, key
from cotbench.report.sentences import claimed, sentence


class Shown(NamedTuple):
    cases: Sequence[tuple[CaseResult, StoredRun]]
    runs: Sequence[StoredRun]
    gated: Gated | None
    notices: Sequence[str]
    slices: Mapping[CaseKey, Sequence[Slice]]
    sizes: Mapping[str, int]  # These count the models' parameters.
    controls_not_run: Mapping[str, str]
    with_text: bool


def contents(shown: Shown) -> Json:
    gated, infos = shown.gated, [run.results.run for run in shown.runs]
    sheets = [sheet(case, run, gated) for case, run in shown.cases]
    kept, replies = kept_items(sheets, shown.with_text), Replies(shown.with_text)
    listed = [
        _case(sheet, items, replies, shown.slices.get(key(sheet.case), ()))
        | (changes(sheet.change, gated.comparison) if gated and sheet.change else {})
        for sheet, items in zip(sheets, kept, strict=True)
    ]
    about_the_run = [
        any(not info.complete for info in infos) and "This run did not finish.",
        any(info.pilot for info in infos) and wording.PILOT,
        any(info.quick for info in infos) and wording.QUICK,
    ]
    return {
        "notices": [*filter(None, about_the_run), *shown.notices],
        "trimmed": notice(sheets, kept),
        "withText": shown.with_text,
        "holdsText": bool(replies.texts.values),
        "gate": gate(gated.comparison) if gated else None,
        "cases": listed,
        "claims": claims([case for case, _ in shown.cases], shown.sizes, shown.controls_not_run),
        "runs": [_run(run) for run in shown.runs],
        "replies": replies.listing.values,
        "texts": replies.texts.values,
    }


def _run(run: StoredRun) -> list[tuple[str, str]]:
    info = run.results.run
    models = {name: tables.as_run(described) for name, described in info.models.items()}
    return [
        fact for fact in (facts_of(run) | models | {"Command": info.command}).items() if fact[1]
    ]


def _case(sheet: Sheet, kept: set[str], replies: Replies, slices: Sequence[Slice]) -> Json:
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
    names = dict.fromkeys([*by_layer, *exhibits.shown(case), "by_draw"] if curves else [])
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
        "advice": wording.advice(case) or (case.reason if case.is_withheld else ""),
        "size": f"{case.n:,} {case.counted}" if case.n else "",
        "bar": bar(case),
        "definitions": [(wording.in_words(name), text) for name, text in definitions(case)],
        "armsChart": [asdict(chart) for chart in comparison_charts([case])[:1]],
        "compared": _table("On the verdict's items", *table_of_means(case)),
        "counts": list(map(_cell, gained_and_lost(case))),
        "slices": slices_shown(case, slices, places),
        "flagLabels": flag_labels(case),
        "flags": [
            *filter(None, [wording.before_the_labels(case)]),
            *flags(case),
            *interventions.neurons(case),
        ],
        "charts": [
            asdict(chart) for name in names for chart in exhibits.charts_of(name, case, curves[0])
        ],
        "tables": _tables(case),
        "measures": [
            {
                "name": name,
                "words": wording.in_words(name),
                "share": column.is_share,
                "graded": column.graded,
            }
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


def _cell(cell: str) -> str | Json:
    return {"text": cell, "view": cell.view} if isinstance(cell, Linked) else cell


def _table(title: str, rows: list[list[str]], headers: list[str]) -> Json | None:
    cells = [list(map(_cell, row)) for row in rows]
    return {"title": title, "rows": cells, "headers": headers} if rows else None


def _tables(case: CaseResult) -> list[Json]:
    uncorrected = f", {UNCORRECTED}" * bool(case.correction)
    by_title = {
        "The choice": tables.standings(case),
        "Each follow-up": tables.turns(case),
        "Agreement with the labels": tables.agreements(case),
        f"Every arm and measure, over all {len(case.items):,} items{uncorrected}": tables.means(
            case
        ),
    }
    return list(filter(None, (_table(title, *parts) for title, parts in by_title.items())))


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
            [name, [int(place in members) for place in places]] for name, members in sides.items()
        ],
    }
