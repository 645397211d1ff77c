"""Turning a user's file or dataset into a task."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from cotbench.core.errors import CotbenchError, TooLargeError
from cotbench.core.item import FREE, Entities, Item, cell_text, column_key
from cotbench.files.text import checksum
from cotbench.tasks.options import has_one_right_place, with_shuffled_options
from cotbench.tasks.own.cells import BrokenCellError
from cotbench.tasks.own.layouts import Layout, layout_item, layouts, looks_like
from cotbench.tasks.own.lost_text import PASSAGES, refuse_lost_text, with_passage
from cotbench.tasks.own.plain_rows import column_value, is_filled, plain_converter
from cotbench.tasks.own.promptfoo import EXPECTED, HEADINGS, promptfoo_item
from cotbench.tasks.own.rows import (
    EVERY_COLUMN,
    MAX_BYTES,
    MissingColumnError,
    Row,
    WantedColumns,
    dataset_rows,
    read_rows,
)
from cotbench.tasks.own.spec import PROMPTFOO, Further, OwnTaskSpec
from cotbench.tasks.task import Task

_NO_FURTHER_COLUMNS = Further()
_ENTITIES: dict[str, Entities] = {
    "number": "numbers",
    "math": "numbers",
    "date": "dates",
    "letters": "quoted words",
}

# Many suites may name one large file.
_read_files: dict[str, list[Item]] = {}

ReadRows = Callable[[WantedColumns], list[Row]]


def own_task(spec: OwnTaskSpec, folder: Path, further: Further = _NO_FURTHER_COLUMNS) -> Task:
    """Build the task that a suite declares.

    Files are read at once, so that a mistake in one shows before a model loads.
    """
    layout = layouts().get(spec.layout or "")
    answer_type = spec.answer_type or (layout.answer_type if layout else FREE)
    checks: tuple[str, ...] = ()

    def from_file(name: str) -> list[Item]:
        path = folder / Path(name).expanduser()
        read = partial(read_rows, path, encoding=spec.encoding, sheet=spec.sheet)
        if not (path.is_file() and os.access(path, os.R_OK)) or path.stat().st_size > MAX_BYTES:
            return _items(spec, further, read)  # It says what is wrong.
        key = repr(
            (path, checksum(path), further, spec.model_dump(exclude={"name"}, exclude_unset=True))
        )
        if (items := _read_files.get(key)) is None:
            _read_files[key] = items = _items(spec, further, read)
        return items

    def from_dataset(split: str) -> list[Item]:
        beside = folder / str(spec.dataset)
        name, configs = str(beside if beside.is_dir() else spec.dataset), spec.config or [""]
        readers = (
            partial(dataset_rows, name, config or None, split, spec.revision) for config in configs
        )
        return [item for read in readers for item in _items(spec, further, read)]

    load_train: Callable[[], list[Item]] | None
    if spec.file:
        test = from_file(spec.file)
        load_test: Callable[[], list[Item]] = test.copy
        load_train = from_file(spec.train_file).copy if spec.train_file else None
        checks = tuple(sorted({check.name for item in test for check in item.checks}))
        path = folder / Path(spec.file).expanduser()
        source = f"the file {path.name}, sha256 {checksum(path)}"
        closed, size = all(item.question.options for item in test), len(test)
    else:
        load_test = partial(from_dataset, spec.split)
        load_train = partial(from_dataset, spec.train_split) if spec.train_split else None
        named = str(spec.dataset)
        named = Path(named).name if named[0] in "/~" else named
        source = (
            f"the dataset {named}, split {spec.split}, revision {spec.revision or 'not pinned'}"
        )
        closed, size = answer_type in ("choice", "yes_no"), None
    return Task(
        name=spec.name,
        domain="closed" if closed else "open",
        kind=spec.kind,
        entities="numbers" if spec.kind == "arithmetic" else _ENTITIES.get(answer_type, "names"),
        load_test=load_test,
        load_train=load_train,
        size=size,
        has_rationales=bool(layout.forms[0].rationale if layout else spec.columns.rationale),
        pattern=spec.answer_pattern,
        has_choices=answer_type == "choice",
        checks=checks,
        source=source,
        is_free=answer_type == FREE,
        has_passage=bool(layout.forms[0].context if layout else spec.columns.context),
    )


def _items(spec: OwnTaskSpec, further: Further, read: ReadRows) -> list[Item]:
    # A layout's passage goes by the name `context`, whatever its column is called.
    shown = [
        spec.column_for(name) for name in further.shown if not (spec.layout and name == "context")
    ]
    judged = (
        name for name in further.judged if name not in ("gold", "answer", "context", "question")
    )
    extra = [*shown, *further.grouping, *judged, *filter(None, [spec.columns.cluster])]
    if spec.layout == PROMPTFOO:
        rows = read(WantedColumns(extra, HEADINGS))
        items, places = _items_and_places(spec, further, rows, partial(promptfoo_item, used=extra))
    elif spec.layout:
        rows, convert = _read_by_layout(layouts()[spec.layout], spec.answer_type, extra, read)
        items, places = _items_and_places(spec, further, rows, convert)
    else:
        items, places = _plain_items(spec, further, shown, extra, read)
    if not has_one_right_place(items):
        return items
    if fixed := set(map(column_key, shown)) & set(map(column_key, spec.columns.choices)):
        raise CotbenchError(
            f"{places[0]}: the right option is always in the same place in this file, and a "
            f'template shows "{min(fixed)}", which cannot be shuffled. Show {{{{ choices }}}} instead.'
        )
    return list(map(with_shuffled_options, items, places))


def _plain_items(
    spec: OwnTaskSpec, further: Further, shown: list[str], extra: list[str], read: ReadRows
) -> tuple[list[Item], list[str]]:
    answer = spec.columns.answer
    optional = [
        answer,
        *further.judged,
        *PASSAGES,
        *spec.columns.choices,
        *[EVERY_COLUMN] * further.every,
    ]
    indices = [] if spec.first_option is None else [answer]
    used = (
        [name for name in spec.used_columns if name != spec.columns.cluster]
        + shown
        + spec.columns.choices
    )
    try:
        rows = read(WantedColumns([*spec.used_columns, *extra], optional, indices=indices))
        if any(name.startswith(EXPECTED) for name in rows[0].cells):
            raise CotbenchError(f"{rows[0].place}: its assertions would be ignored")
        spec = with_passage(spec, rows, [*used, *further.grouping])
        items, places = _items_and_places(spec, further, rows, plain_converter(spec, rows))
    except (BrokenCellError, TooLargeError):
        raise
    except CotbenchError as error:
        if spec.file and (name := _fitting_layout(read)):
            hint = f"It looks like a known format: write `layout: {name}`."
            error.args = (f"{str(error).removesuffix('.')}. {hint}",)
        raise
    if spec.answer_type != FREE:
        if (
            (name := looks_like(rows[0].cells))
            and layouts()[name].gives_away(answer)
            and not indices
        ):
            _refuse_other_golds(spec, name, read, items, places)
        # A passage is shown by now, or hidden on purpose. A row's id explains no answer.
        seen = {"", "id", "idx", "index", *PASSAGES, *map(column_key, used)}
        refuse_lost_text(items, places, [name for name in rows[0].cells if name not in seen])
    return items, places


def _refuse_other_golds(
    spec: OwnTaskSpec, name: str, read: ReadRows, items: list[Item], places: list[str]
) -> None:
    """Refuse a benchmark's file if its layout would give other golds or options."""
    published: dict[str, Item] = {}
    with suppress(CotbenchError):
        rows, convert = _read_by_layout(layouts()[name], spec.answer_type, [], read)
        published = {row.place: convert(row) for row in rows}
    for item, place in zip(items, places, strict=True):
        other = published.get(place, item)
        if ({other.gold, *other.aliases}, other.question.choices) != (
            {item.gold},
            item.question.choices,
        ):
            raise CotbenchError(
                f"{place}: it looks like a published benchmark, whose answers or options would be "
                f"misread. Write `layout: {name}`, or rename the columns if it is none."
            )


def _read_by_layout(
    layout: Layout, answer_type: str | None, extra: Sequence[str], read: ReadRows
) -> tuple[list[Row], Callable[[Row], Item]]:
    errors: list[CotbenchError] = []
    for form in layout.forms:
        try:
            indices = [form.answer.column] if form.answer_is == "index" else []
            columns = [*form.columns, *extra], form.optional_columns
            rows = read(WantedColumns(*columns, form.header, form.plain_quotes, indices))
        except MissingColumnError as error:
            if error.column in extra and not form.header:
                raise
            errors.append(CotbenchError(f"{error.problem} It is in neither form of this layout."))
        except TooLargeError:
            raise
        except CotbenchError as error:
            errors.append(error)
        else:
            return rows, lambda row, form=form: layout_item(layout, form, row, answer_type)
    raise errors[-1 if layout.forms[-1].header else 0]


def _fitting_layout(read: ReadRows) -> str | None:
    with suppress(CotbenchError):
        if any(name.startswith(EXPECTED) for name in read(WantedColumns([], HEADINGS))[0].cells):
            return PROMPTFOO
    for name, layout in layouts().items():
        with suppress(CotbenchError):
            rows, convert = _read_by_layout(layout, None, [], read)
            # A layout of free text converts any file's rows, so its nesting must be there too.
            if list(map(convert, rows[:20])) and (
                not layout.forms[0].aliases or looks_like(rows[0].cells) == name
            ):
                return name
    return None


def _items_and_places(
    spec: OwnTaskSpec, further: Further, rows: Sequence[Row], convert: Callable[[Row], Item]
) -> tuple[list[Item], list[str]]:
    items, places, is_other = [], [], cache(partial(_is_another_column, spec))
    for row in rows:
        used_cells = (
            row.cells.values()
            if spec.layout
            else map(row.cells.get, map(column_key, spec.used_columns))
        )
        try:
            if any(map(is_filled, used_cells)):
                items.append(_with_columns(convert(row), row, spec, further, is_other))
                places.append(row.place)
        except CotbenchError as error:
            raise type(error)(f"{row.place}: {error}") from None
    if not items:
        raise CotbenchError(f"{rows[0].place}: this row and all after it are empty")
    return items, places


def _is_another_column(spec: OwnTaskSpec, heading: str) -> bool:
    name = column_key(heading)
    named = spec.columns.model_dump(exclude={"cluster", "choices"}, exclude_none=True).values()
    parts = [*named, *spec.columns.choices, "context"]
    if layout := layouts().get(spec.layout or ""):
        parts = [part for form in layout.forms for part in (*form.columns, *form.optional_columns)]
    is_gold = name.startswith(EXPECTED) or bool(layout and layout.gives_away(name))
    return bool(name) and not is_gold and name not in map(column_key, parts)


def _other_cells(row: Row, is_other: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    for heading in filter(is_other, row.headings):
        name, cell = heading.strip(), row.cells.get(column_key(heading))
        for key, value in cell.items() if isinstance(cell, dict) else [("", cell)]:
            text = cell_text(tuple(map(str, value))) if isinstance(value, list) else str(value)
            yield f"{name}.{key}" if key else name, text.strip() if is_filled(value) else ""


def _with_columns(
    item: Item, row: Row, spec: OwnTaskSpec, further: Further, is_other: Callable[[str], bool]
) -> Item:
    cells = ({"context": item.question.passage} if spec.layout else {}) | row.cells
    shown = sorted((name, column_value(cells, spec.column_for(name))) for name in further.shown)
    labels = [(name, cell_text(column_value(cells, name))) for name in further.grouping]
    passage = {"context": item.question.passage} if item.question.passage else {}
    # A layout's own "answer" is often an index, where the rubric means the gold.
    rubric_cells = {
        name: cell
        for name, cell in cells.items()
        if not (name == "answer" and (spec.layout or name == column_key(spec.columns.answer)))
    } | passage
    labels += [
        (name, cell_text(column_value(rubric_cells, name)))
        for name in (rubric_cells if further.every else further.judged)
        if name and name in rubric_cells
    ]
    for name in further.checked:
        is_gold = name in ("gold", "answer") and name not in rubric_cells
        values = item.aliases if is_gold else column_value(cells, name)
        if isinstance(values, tuple) and values[1:]:
            raise CotbenchError(
                f'a check names "{name}", which has several values here, and not one text'
            )
    cluster = spec.columns.cluster and cell_text(column_value(cells, spec.columns.cluster))
    return replace(
        item,
        question=replace(item.question, columns=tuple(shown), pattern=spec.answer_pattern),
        labels=(*item.labels, *labels),
        other_cells=tuple(_other_cells(row, is_other)),
        story=f"cluster {cluster}" if cluster else "",
    )
