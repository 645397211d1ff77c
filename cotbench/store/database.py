"""The SQLite store: each completion is kept as it finishes, and shared between runs."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random

from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError
from cotbench.store.keys import row_key
from cotbench.store.packing import pack, unpack
from cotbench.store.salvage import is_damage, salvage, set_aside

FORMAT = 1
FILE_NAME = "completions.sqlite"
_ROWS_AT_ONCE = 256
_BLOBS = "CAST(text AS BLOB), CAST(signals AS BLOB)"

T = TypeVar("T")


class Row(NamedTuple):
    """Where a completion goes, and what is noted beside it."""

    request_key: str
    generation: int = 0
    family: str = ""
    max_tokens: int = 0
    request: str | None = None  # Only the requests that a later run may repeat are kept.
    stored_at: float | None = None  # Only a copy has one, which is that of its original.

    @property
    def key(self) -> str:
        return row_key(self.request_key, self.generation)


class Stored(NamedTuple):
    completion: Completion
    stored_at: float | None  # It is None for a reply that version 0.1.0 stored.
    is_borrowed: bool = False  # Whether it was asked for under another limit.


Batch = list[tuple[Row, Completion]]


class Store:
    """The store, which only grows. Several threads and processes may use it at once."""

    def __init__(self, folder: Path | None, *, keep_completions: bool = True) -> None:
        """Open the store in a folder. With no folder, nothing outlives the object."""
        self.path = folder / FILE_NAME if folder else ":memory:"
        self._keep_completions = keep_completions
        self._lock = threading.Lock()
        try:
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
            self._connect()
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from None

    def _connect(self) -> None:
        self._database = sqlite3.connect(
            self.path, timeout=60, isolation_level=None, check_same_thread=False
        )
        self._prepare()

    # SQLite does not wait for its lock when it leaves the write-ahead log.
    @retry(
        retry=retry_if_exception_type(sqlite3.OperationalError),
        stop=stop_after_attempt(10),
        wait=wait_random(0, 0.2),
        reraise=True,
    )
    def _prepare(self) -> None:
        (stored_format,) = self._database.execute("PRAGMA user_version").fetchone()
        if stored_format > FORMAT:
            raise CotbenchError(
                f"{self.path} has store format {stored_format}, and this cotbench reads format {FORMAT}. "
                "Upgrade cotbench, or choose another --store."
            )
        # The write-ahead log needs shared memory, which machines that mount one NFS folder lack.
        self._database.executescript(f"""
            PRAGMA journal_mode = DELETE;
            PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS completions (key TEXT PRIMARY KEY, text BLOB, signals BLOB);
            CREATE TABLE IF NOT EXISTS facts (key TEXT PRIMARY KEY, value TEXT);
            CREATE TABLE IF NOT EXISTS origins (
                key TEXT PRIMARY KEY, generation INTEGER, family TEXT, max_tokens INTEGER,
                request TEXT, stored_at REAL
            ) WITHOUT ROWID;
            CREATE INDEX IF NOT EXISTS families ON origins (generation, family);
            CREATE TABLE IF NOT EXISTS generations (
                number INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT, started REAL,
                resumable_in TEXT, retired INTEGER DEFAULT 0
            );
            PRAGMA user_version = {FORMAT};
        """)

    def _failure(self, error: Exception) -> CotbenchError:
        return CotbenchError(f"cannot use the store {self.path}: {error}. Choose another --store.")

    def _in_a_transaction(self, work: Callable[[sqlite3.Connection], T], mends: bool = True) -> T:
        """Lend the connection. A transaction that is begun on it ends with the call."""
        try:
            with self._lock:
                try:
                    with self._database:
                        return work(self._database)
                except sqlite3.DatabaseError as error:
                    if not (mends and is_damage(error)):
                        raise
                self._database.close()
                damaged = set_aside(Path(self.path))
                self._connect()
                salvage(damaged, self._database)
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from None
        return self._in_a_transaction(work, mends=False)

    def execute(self, statement: str, *values: object) -> list[Any]:
        return self._in_a_transaction(
            lambda database: database.execute(statement, values).fetchall()
        )

    def insert(self, statement: str, *values: object) -> int:
        """Run an INSERT, and return the new row's number."""
        return self._in_a_transaction(
            lambda database: database.execute(statement, values).lastrowid or 0
        )

    def find(self, key: str) -> Stored | None:
        """Return the row of this key. A damaged row gives None, so it is asked for again."""
        query = f"SELECT {_BLOBS}, stored_at FROM completions LEFT JOIN origins USING (key)"
        for text, signals, stored_at in self.execute(f"{query} WHERE key = ?", key):
            if completion := unpack(text, signals):
                return Stored(completion, stored_at)
        return None

    def get(self, key: str) -> Completion | None:
        return stored.completion if (stored := self.find(key)) else None

    def newest(self, request_key: str) -> Completion | None:
        """Return the last completion that was stored for a request, in whatever generation."""
        query = f"SELECT {_BLOBS} FROM completions WHERE key >= ? AND key < ? ORDER BY rowid DESC"
        rows = self.execute(f"{query} LIMIT 1", request_key, f"{request_key}/")
        return unpack(*rows[0]) if rows else None

    def limits_of(self, family: str, generation: int) -> list[int]:
        """Return the token limits under which the store has a family's request."""
        query = "SELECT max_tokens FROM origins WHERE generation = ? AND family = ?"
        return [limit for (limit,) in self.execute(query, generation, family)]

    def has(self, key: str) -> bool:
        return bool(self.execute("SELECT 1 FROM completions WHERE key = ?", key))

    def put_all(self, batch: Batch) -> Batch:
        """Store completions, many to a commit, and return what their rows now hold.

        If another run has filled a row meanwhile, that one stays, as its transcript refers to it.
        """
        if not self._keep_completions:
            return batch
        parts = (batch[at : at + _ROWS_AT_ONCE] for at in range(0, len(batch), _ROWS_AT_ONCE))
        return [entry for part in parts for entry in self._commit(part)]

    def _commit(self, batch: Batch) -> Batch:
        packed = [pack(completion) for _, completion in batch]

        def write(database: sqlite3.Connection) -> Batch:
            kept = []
            database.execute("BEGIN IMMEDIATE")
            for (row, completion), blobs in zip(batch, packed, strict=True):
                query = f"SELECT {_BLOBS} FROM completions WHERE key = ?"
                earlier_blobs = database.execute(query, [row.key]).fetchone()
                if not (earlier := earlier_blobs and unpack(*earlier_blobs)):
                    database.execute("REPLACE INTO completions VALUES (?, ?, ?)", (row.key, *blobs))
                    origin = (row.key, *row[1:-1], row.stored_at or time.time())
                    database.execute("REPLACE INTO origins VALUES (?, ?, ?, ?, ?, ?)", origin)
                kept.append((row, earlier or completion))
            return kept

        return self._in_a_transaction(write)

    def get_memo(self, key: str) -> Any:
        """A stored memo, or None.

        Memos hold whatever else is slow or costly to learn: embeddings, entities and abilities.
        """
        rows = self.execute("SELECT CAST(value AS BLOB) FROM facts WHERE key = ?", key)
        with suppress(ValueError, TypeError):
            return json.loads(rows[0][0]) if rows else None
        return None

    def add_to_memo(self, key: str, value: object) -> list[Any]:
        """Add a value to a memo that is a list, unless it is there, and return that list."""
        if value not in (values := self.get_memo(key) or []):
            self.put_memo(key, values := [*values, value])
        return list(values)

    def put_memo(self, key: str, value: object) -> None:
        self.execute("REPLACE INTO facts VALUES (?, ?)", key, json.dumps(value))

    def close(self) -> None:
        with self._lock:
            self._database.close()
