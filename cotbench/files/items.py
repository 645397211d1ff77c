"""A run's cases and replies as tables, for notebooks."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cotbench.core.errors import CotbenchError
from cotbench.core.results import CaseResult
from cotbench.files.case_folder import COMPLETIONS_FILE, read_all_rows_of, read_columns
from cotbench.files.results import RESULTS_FILE, read_results

if TYPE_CHECKING:
    from pandas import DataFrame

_FIRST_COLUMNS = "case arm item question text answer gold correct accuracy seed"
_EXPLORER_FIELDS = (
    "completion",
    "looked_at",
    "signals",
    "unchanged",
    "values",
    "options",
    "supplied",
    "right_by_turn",
)
_CASE_COLUMNS = (
    "suite task model verdict estimate low high n statistic measure covers needed reason chosen"
)


def read_items(report_dir: str | Path) -> "DataFrame":
    """A row for each case, arm, item and seed of a run, with a column for each measure."""
    folder = Path(report_dir).expanduser()
    folder = folder.parent if folder.name == RESULTS_FILE else folder
    return items_frame(read_results(folder / RESULTS_FILE).cases, folder)


def cases_frame(cases: Sequence[CaseResult]) -> "DataFrame":
    import pandas

    rows = [vars(case) | {"case": case.id} for case in cases]
    return pandas.DataFrame(rows, columns=["case", *_CASE_COLUMNS.split()])


def items_frame(cases: Sequence[CaseResult], folder: Path) -> "DataFrame":
    import pandas

    rows = [row for case in cases if case.arms for row in _rows(case, folder / case.folder)]
    columns = dict.fromkeys([*_FIRST_COLUMNS.split(), *(name for row in rows for name in row)])
    return pandas.DataFrame(rows, columns=list(columns))


def _rows(case: CaseResult, folder: Path) -> Iterator[dict[str, Any]]:
    if not (folder / COMPLETIONS_FILE).is_file():
        raise CotbenchError(
            f"{folder} has no {COMPLETIONS_FILE}: results.json alone holds no text. Run its suite "
            "again, which asks only for what the store lacks."
        )
    places = {item: place for place, item in enumerate(case.items)}
    reasons = {place: reason for reason, left_out in case.left_out.items() for place in left_out}
    columns = read_columns(folder, case.items).columns
    for row in read_all_rows_of(case, folder):
        place = places[row.item]
        fields = {name: value for name, value in vars(row).items() if name not in _EXPLORER_FIELDS}
        fields |= {
            "text": row.completion,
            "earlier": list(map(asdict, row.earlier or ())) or None,
            "steps": row.steps and asdict(row.steps),
            "case": case.id,
            "suite": case.suite,
            "task": case.task,
            "model": case.arms[row.arm].setup.model or case.model,
            "left_out": reasons.get(place),
        }
        fields["peoples_label"] = fields.pop("label")
        values = row.values or case.table.at(row.arm, row.seed, place)
        fields |= {name: value for name, value in values.items() if name not in fields}
        # A column of the user's keeps its name, unless one of ours has it.
        yield fields | {
            f"column_{name}" if name in fields else name: cells[place]
            for name, cells in columns.items()
        }
