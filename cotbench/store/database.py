"""The SQLite store: each completion is kept as it finishes, and shared between runs."""

import json
import sqlite3
import sys
import threading
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random

from cotbench.core.completion import SIGNAL_ARRAYS, Completion
from cotbench.core.errors import CotbenchError

FORMAT = 1
FILE_NAME = "completions.sqlite"
_ARRAYS = (*SIGNAL_ARRAYS, "neuron_totals")
_ROWS_AT_ONCE = 256


class Store:
    """Safe to use from several threads, and from several processes at once."""

    def __init__(self, folder: Path | None, *, keep_completions: bool = True) -> None:
        """Open the store in a folder. With no folder, nothing outlives the object."""
        self.path = folder / FILE_NAME if folder else ":memory:"
        self._keep_completions = keep_completions
        self._lock = threading.Lock()
        try:
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(
                self.path, timeout=60, isolation_level=None, check_same_thread=False
            )
            self._prepare()
        except (OSError, sqlite3.Error) as error:
            raise self._failure(error) from None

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
            PRAGMA user_version = {FORMAT};
        """)

    def _failure(self, error: Exception) -> CotbenchError:
        return CotbenchError(f"cannot use the store {self.path}: {error}. Choose another --store.")

    def _execute(self, statement: str, *values: object) -> Any:
        with self._lock:
            try:
                return self._database.execute(statement, values).fetchone()
            except sqlite3.Error as error:
                raise self._failure(error) from None

    def get(self, key: str) -> Completion | None:
        """The stored completion, or None. A damaged row gives None, so it is asked for again."""
        row = self._execute(
            "SELECT CAST(text AS BLOB), CAST(signals AS BLOB) FROM completions WHERE key = ?", key
        )
        try:
            completion = _unpack(*row) if row else None
        except (zlib.error, SafetensorError, ValueError, TypeError, KeyError):
            return None
        damaged = (
            completion and completion.logprobs is not None and np.isnan(completion.logprobs).any()
        )
        return None if damaged else completion

    def has(self, key: str) -> bool:
        return bool(self._execute("SELECT 1 FROM completions WHERE key = ?", key))

    def put_all(self, completions: Sequence[tuple[str, Completion]]) -> None:
        """Store completions, many to a commit, since a commit takes far longer than a row."""
        for start in range(0, len(completions) if self._keep_completions else 0, _ROWS_AT_ONCE):
            rows = [
                (key, *_pack(completion))
                for key, completion in completions[start : start + _ROWS_AT_ONCE]
            ]
            places = ", ".join(["(?, ?, ?)"] * len(rows))
            self._execute(f"REPLACE INTO completions VALUES {places}", *chain.from_iterable(rows))

    def get_memo(self, key: str) -> Any:
        """A stored memo, or None.

        Memos hold whatever else is slow or costly to learn: embeddings, entities and abilities.
        """
        row = self._execute("SELECT CAST(value AS BLOB) FROM facts WHERE key = ?", key)
        with suppress(ValueError, TypeError):
            return json.loads(row[0]) if row else None
        return None

    def put_memo(self, key: str, value: object) -> None:
        self._execute("REPLACE INTO facts VALUES (?, ?)", key, json.dumps(value))

    def close(self) -> None:
        with self._lock:
            self._database.close()


def _pack(completion: Completion) -> tuple[bytes, bytes]:
    values, arrays = _split_arrays(completion, "")
    return zlib.compress(json.dumps(values).encode()), zlib.compress(safetensors.numpy.save(arrays))


def _split_arrays(completion: Completion, prefix: str) -> tuple[dict[str, Any], dict[str, Any]]:
    values = {field.name: getattr(completion, field.name) for field in fields(completion)}
    signals = {prefix + name: values.pop(name) for name in _ARRAYS}
    arrays = {name: np.ascontiguousarray(a) for name, a in signals.items() if a is not None}
    if completion.thought:
        values["thought"], thought_arrays = _split_arrays(completion.thought, "thought.")
        arrays |= thought_arrays
    return values, arrays


def _unpack(text: bytes, signals: bytes) -> Completion:
    arrays = safetensors.numpy.load(zlib.decompress(signals))
    return _join_arrays(json.loads(zlib.decompress(text)), arrays, "")


def _join_arrays(values: dict[str, Any], arrays: dict[str, Any], prefix: str) -> Completion:
    for name in ("tokens", "top_texts"):
        values[name] = tuple(map(sys.intern, values[name]))
    if values.get("thought"):
        values["thought"] = _join_arrays(values["thought"], arrays, "thought.")
    values |= {name: arrays.get(prefix + name) for name in _ARRAYS}
    return Completion(**values)
