"""`results.json` on disk."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import short_digest
from cotbench.core.results import RESULTS_FORMAT, Effort, Results
from cotbench.files.migrations.results import results_from_format_1
from cotbench.files.text import MEBIBYTE, read_text, write_text
from cotbench.files.versioned import read_versioned

RESULTS_FILE = "results.json"
EFFORT_FILE = "effort.json"
MAX_BYTES = 512 * MEBIBYTE


def write_results(results: Results, path: Path) -> None:
    write_text(path, _laid_out(results.model_dump()) + "\n")


def write_effort(effort: Effort, results: Results, folder: Path) -> None:
    write_text(
        folder / EFFORT_FILE, _laid_out(effort.model_dump() | {"of": _run_digest(results)}) + "\n"
    )


def read_effort(results: Results, folder: Path) -> Effort | None:
    """Read what a run took. Return None if the file is gone, or is another run's."""
    with suppress(CotbenchError, ValueError):
        data = json.loads(read_text(folder / EFFORT_FILE, MEBIBYTE))
        effort = Effort.model_validate(data)
        return effort if data.get("of") == _run_digest(results) else None
    return None


def _run_digest(results: Results) -> str:
    return short_digest(results.run.date, results.run.command, [case.id for case in results.cases])


def _laid_out(value: Any, indent: str = "") -> str:
    """Lay JSON out with each list of plain values on one line, to be short and diff well."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [
            f"{inner}{json.dumps(key)}: {_laid_out(entry, inner)}" for key, entry in value.items()
        ]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return (
            "[\n" + ",\n".join(inner + _laid_out(entry, inner) for entry in value) + f"\n{indent}]"
        )
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def read_results(path: Path) -> Results:
    migrations = [results_from_format_1]
    return read_versioned(path, Results, RESULTS_FILE, RESULTS_FORMAT, MAX_BYTES, migrations)
