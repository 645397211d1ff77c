"""Making sure that the model sees all that a row's answer depends on."""

from collections.abc import Sequence

from cotbench.core.errors import CotbenchError
from cotbench.core.item import Item, Question, column_key
from cotbench.tasks.own.plain_rows import is_filled
from cotbench.tasks.own.rows import Row
from cotbench.tasks.own.spec import OwnTaskSpec

PASSAGES = ("context", "passage")
_STRAY_SHARE = 0.02  # Public datasets have up to about this share of contradictory copies.


def with_passage(spec: OwnTaskSpec, rows: Sequence[Row], used: Sequence[str]) -> OwnTaskSpec:
    """The spec with its `context` set, if it has none and the rows have a passage to show."""
    taken = {*map(column_key, used)}
    unseen = [
        name
        for name in PASSAGES
        if name not in taken and any(_lacks(row, spec.columns.question, name) for row in rows)
    ]
    if "context" in spec.columns.model_fields_set or not unseen:
        return spec
    if len(unseen) > 1:
        raise CotbenchError(
            f'{rows[0].place}: both "context" and "passage" may be the passage. Name one, as in '
            "`columns: {context: passage}`."
        )
    return spec.model_copy(
        update={"columns": spec.columns.model_copy(update={"context": unseen[0]})}
    )


def _lacks(row: Row, question: str, passage: str) -> bool:
    cell = row.cells.get(passage)
    return is_filled(cell) and str(cell).strip() not in str(row.cells.get(column_key(question)))


def refuse_lost_text(items: Sequence[Item], places: Sequence[str], unseen: Sequence[str]) -> None:
    """Refuse rows that share a prompt and not a gold, if an unseen column could be the reason."""
    first_with: dict[Question, int] = {}
    clashes = [
        (first, index)
        for index, item in enumerate(items)
        if items[first := first_with.setdefault(item.question, index)].gold != item.gold
    ]
    if unseen and len(clashes) > _STRAY_SHARE * len(items):
        first, second = clashes[0]
        raise CotbenchError(
            f"{places[second]}: it gives the same prompt as {places[first]}, with a different "
            f"answer. The model does not see the columns: {', '.join(unseen[:10])}. Show one with "
            f"`columns: {{context: {unseen[0]}}}` or in a template, or delete one of the rows."
        )
