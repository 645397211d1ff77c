"""Going on after a page of the store's file was damaged. The damaged file is kept as it is."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cotbench.core.errors import warn

_TABLE_LEAF = 13  # This is the first byte of a page that holds a table's rows.


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT


def set_aside(path: Path) -> Path:
    return path.rename(path.with_suffix(f".damaged-{time.time_ns()}.sqlite"))


def salvage(damaged: Path, target: sqlite3.Connection) -> None:
    """Copy every row that can still be read into a new store."""
    with TemporaryDirectory(dir=damaged.parent) as folder, target:
        copy = shutil.copy(damaged, folder)
        target.execute("BEGIN IMMEDIATE")
        with closing(sqlite3.connect(copy, isolation_level=None)) as source:
            for table in ("facts", "generations"):
                for row in _readable(source, f"SELECT * FROM {table}"):
                    _put(target, table, row)
            for row in _completions(damaged, source):
                target.execute(
                    "INSERT OR IGNORE INTO completions (rowid, key, text, signals) VALUES (?, ?, ?, ?)",
                    row,
                )
                for origin in _readable(source, "SELECT * FROM origins WHERE key = ?", row[1]):
                    _put(target, "origins", origin)
        # The number of a generation that was lost must not go to another, with its replies.
        target.execute(
            "INSERT OR IGNORE INTO generations (number, retired) SELECT DISTINCT "
            "CAST(substr(key, instr(key, '.') + 1) AS INTEGER), 1 FROM completions WHERE instr(key, '.')"
        )
    (count,) = target.execute("SELECT COUNT(*) FROM completions").fetchone()
    warn(
        f"the store was damaged, and is kept as {damaged}. A new one has the {count:,} completions "
        "that could be read, and any others are asked for again."
    )


def _put(target: sqlite3.Connection, table: str, row: Any) -> None:
    target.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def _readable(source: sqlite3.Connection, query: str, *values: object) -> Iterator[Any]:
    with suppress(sqlite3.DatabaseError):
        yield from source.execute(query, values)


def _completions(file: Path, copy: sqlite3.Connection) -> Iterator[Any]:
    """Read each page of rows as if it were the whole table, as the pages above it may be lost."""
    (size,) = copy.execute("PRAGMA page_size").fetchone()
    with file.open("rb") as pages:
        for number, page in enumerate(iter(lambda: pages.read(size), b""), 1):
            if page[0] == _TABLE_LEAF:
                copy.executescript(f"""
                    PRAGMA writable_schema = ON;
                    PRAGMA synchronous = OFF;
                    UPDATE sqlite_master SET rootpage = {number} WHERE name = 'completions';
                    PRAGMA writable_schema = RESET;
                """)
                query = "SELECT rowid, * FROM completions WHERE typeof(text) = 'blob'"
                yield from list(_readable(copy, query))
