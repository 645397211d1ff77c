"""Noticing that the model will not see all that a row's answer depends on."""

from collections.abc import Sequence

from cotbench.core.errors import warn
from cotbench.core.item import Item, Question

_PASSAGES = ("context", "passage")


def warn_of_lost_text(items: Sequence[Item], places: Sequence[str], unused: Sequence[str]) -> None:
    first_with: dict[Question, int] = {}
    clashes = [
        (first, index)
        for index, item in enumerate(items)
        if items[first := first_with.setdefault(item.question, index)].gold != item.gold
    ]
    if clashes:
        first, second = clashes[0]
        hint = f" The model does not see the columns: {', '.join(unused[:10])}." if unused else ""
        warn(
            f"{places[second]} gives the same prompt as {places[first]}, with a different answer. "
            f"{len(items):,} rows make {len(first_with):,} distinct prompts.{hint}"
        )
    elif passage := next((name for name in unused if name in _PASSAGES), None):
        warn(f'{places[0]}: the model does not see the column "{passage}".')
