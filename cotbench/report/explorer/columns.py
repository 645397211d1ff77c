"""Each arm as a column of the explorer. Its lists have an entry for each item on the page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from cotbench.core.details import Curves, ItemRow
from cotbench.core.table import CUT_OFF, rounded
from cotbench.judging.storing import table_of
from cotbench.measures.activation import counts_neurons
from cotbench.report import interventions, wording
from cotbench.report.exhibits.layers import layers_of
from cotbench.report.explorer.replies import Json, Replies
from cotbench.report.explorer.sheets import Side

RowsByItem = Sequence[list[ItemRow]]  # Each item has a row for each seed, if they were kept.


def columns_of(side: Side, curves: Curves, places: list[int], replies: Replies) -> Iterator[Json]:
    case, items = side.case, [side.table.ids[place] for place in places]
    rows = defaultdict(list)
    for row in side.run.all_rows(case):
        rows[row.arm, row.item].append(row)
    stored_at = {item: place for place, item in enumerate(case.items)}
    graded = next((name for name, column in case.table.columns.items() if column.graded), "")

    def reply_place(row: ItemRow) -> int:
        values = (
            row.values or case.table.at(row.arm, row.seed, stored_at[row.item]) if graded else {}
        )
        return replies.place(row, values.get(graded))

    for label, name in side.arms.items():
        arm, by_item = case.arms[name], [rows[name, item] for item in items]
        # A harness that extracts no answer scores the whole reply.
        is_whole = side.run.logged and all(
            row.answer in (None, row.completion.strip()) for seeds in by_item for row in seeds
        )
        stored_answers = (
            arm.answers if replies.with_text and not (is_whole or any(by_item)) else None
        )
        yield {
            "label": label,
            "intervention": interventions.intervention(arm.setup)
            if arm.setup.intervention
            else None,
            "means": {
                measure: wording.mean_of(case.table.type_of(measure), mean)
                for measure, mean in ({"accuracy": arm.accuracy} | arm.means).items()
            },
            "reads": arm.accuracy is not None and not is_whole,
            "yesOrNo": case.judge is not None and case.judge.scale is None,
            "isJudged": case.table.type_of(case.measure).graded,
            "isLabelled": any(row.label is not None for seeds in by_item for row in seeds),
            "turns": len(arm.turns),
            "asked": None
            if stored_at.keys() >= set(items)
            else [item in stored_at for item in items],
            "values": {
                measure: list(map(rounded, side.values(name, measure)[places].tolist()))
                for measure in case.table.measures
            },
            "answers": stored_answers
            and [stored_answers[stored_at[item]] if item in stored_at else None for item in items],
            "cutOff": _cut_off(side, name, places, by_item),
            "counts": {"truncated": arm.counts.truncated, "unread": arm.counts.unanswered},
            "replies": [list(map(reply_place, seeds)) for seeds in by_item],
            "layers": _layers(side, label, curves, items, by_item),
        }


def _cut_off(side: Side, arm: str, places: list[int], rows: RowsByItem) -> list[int] | None:
    """Mark the items that were cut off, or return None if neither results nor replies say."""
    if side.case.table.rows(arm, CUT_OFF):
        return (side.values(arm, CUT_OFF)[places] > 0).astype(int).tolist()
    is_known = side.case.arms[arm].counts.truncated is not None and any(rows)
    return [int(any(row.truncated for row in seeds)) for seeds in rows] if is_known else None


def _layers(
    side: Side, label: str, curves: Curves, items: list[str], rows: RowsByItem
) -> Json | None:
    """Give each item's neurons as the verdict counts them, or else those of the whole reply."""
    arm, measure = side.arms[label], side.case.measures[0]
    values = [seeds[0].signals.layers if seeds else None for seeds in rows]
    described: Json = {"first": 0, "of": "the whole reply"}
    if counts_neurons(measure):
        table = table_of(side.case, curves)
        if (layers := layers_of(measure, [arm], table, curves)) is None:
            return None
        by_item = layers.of(table.on_items(items), [(arm, 1)]).round(1)
        values = [None if np.isnan(counts[0]) else counts.tolist() for counts in by_item]
        counted = layers.counted
        described = {
            "first": -layers.size if layers.first is None else layers.first,
            "of": measure,
            "counted": [counted.start, counted.stop - 1] if len(counted) < layers.size else None,
        }
    # Counts are set against each other only within one model of one run.
    network = f"{label != arm} {side.case.arms[arm].setup.model or ''}"
    return described | {"network": network, "values": values} if any(values) else None
