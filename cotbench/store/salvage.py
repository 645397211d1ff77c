"""Going on after a page of the store's file was damaged. The damaged file is kept as it is."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from cotbench.core.errors import warn

_WIDEST_GAP = 10_000  # One damaged page can hide some hundred rows, or a branch of the table.


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT


def set_aside(path: Path) -> Path:
    return path.rename(path.with_suffix(f".damaged-{time.time_ns()}.sqlite"))


def salvage(damaged: Path, target: sqlite3.Connection) -> None:
    """Copy every row that can still be read into a new store."""
    with closing(sqlite3.connect(damaged)) as source, target:
        target.execute("BEGIN IMMEDIATE")
        for table in ("completions", "facts", "generations"):
            for row in _readable(source, table):
                _put(target, table, row)
                with suppress(sqlite3.DatabaseError):
                    for origin in source.execute("SELECT * FROM origins WHERE key = ?", row[:1]):
                        _put(target, "origins", origin)
        # The number of a generation that was lost must not go to another, with its replies.
        target.execute(
            "INSERT OR IGNORE INTO generations (number, retired) SELECT DISTINCT "
            "CAST(substr(key, instr(key, '.') + 1) AS INTEGER), 1 FROM completions WHERE instr(key, '.')"
        )
    warn(
        f"the store was damaged, and is kept as {damaged}. A new one has all that could be read, "
        "and the rest is asked for again."
    )


def _put(target: sqlite3.Connection, table: str, row: Any) -> None:
    target.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def _readable(source: sqlite3.Connection, table: str) -> Iterator[Any]:
    """Go through the rows in their order, and step over those that cannot be read."""
    last = gap = 0
    while gap < _WIDEST_GAP:
        query = f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 1"
        try:
            if not (found := source.execute(query, [last + gap]).fetchone()):
                return
        except sqlite3.DatabaseError:
            gap += 1
        else:
            last, gap = found[0], 0
            yield found[1:]
