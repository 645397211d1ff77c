"""Which items the explorer keeps of a run that is too large for one page."""

from collections.abc import Sequence

from cotbench.core.hashing import digest
from cotbench.files.text import MEBIBYTE
from cotbench.report.explorer.sheets import Sheet

MOST_REPLIES = 20_000
MOST_BYTES = 64 * MEBIBYTE
_SAMPLE = 10  # This many of each case's other items are kept, however many flipped.
# Flips may take this many times the limits. Beyond that, a browser may fail to open the page.
_ROOM_FOR_FLIPS = 3


def kept_items(sheets: Sequence[Sheet], with_text: bool) -> list[set[str]]:
    """Choose each sheet's items. Every sheet keeps the same share, in a seeded order."""
    queue = []
    for index, sheet in enumerate(sheets):
        items = sorted(sheet.case.items, key=digest)
        size = sum(side.run.size_of_rows(side.case) for side in sheet.sides) * with_text
        seeds = (
            side.case.arms[arm].counts.replies // len(side.case.items)
            for side in sheet.sides
            for arm in side.arms.values()
        )
        load, flips = (sum(seeds), size / max(len(items), 1)), sheet.flipped
        others = [item for item in items if item not in flips]
        tiers = (others[:_SAMPLE], [item for item in items if item in flips], others[_SAMPLE:])
        queue += [
            (priority, place / len(tier), index, item, load)
            for priority, tier in enumerate(tiers)
            for place, item in enumerate(tier)
        ]
    kept: list[set[str]] = [set() for _ in sheets]
    replies, used_bytes = 0, 0.0
    for priority, _, index, item, (more_replies, more_bytes) in sorted(queue):
        replies, used_bytes = replies + more_replies, used_bytes + more_bytes
        room = _ROOM_FOR_FLIPS if priority < 2 else 1
        if replies > room * MOST_REPLIES or used_bytes > room * MOST_BYTES:
            break
        kept[index].add(item)
    return kept


def notice(sheets: Sequence[Sheet], kept: Sequence[set[str]]) -> str | None:
    total, shown = sum(len(set(sheet.case.items)) for sheet in sheets), sum(map(len, kept))
    if shown == total:
        return None
    flips = [
        item in items for sheet, items in zip(sheets, kept, strict=True) for item in sheet.flipped
    ]
    which = f"all {len(flips):,}" if all(flips) else f"{sum(flips):,} of the {len(flips):,}"
    return (
        f"This run is past {MOST_REPLIES:,} replies or {MOST_BYTES // MEBIBYTE} MiB, so the page keeps "
        f"{shown:,} of its {total:,} items: {which} that flipped, and a sample of the others. "
        "Verdicts and charts rest on all of them."
    )
