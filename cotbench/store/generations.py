"""A model's generations: each holds replies that are known to be of one and the same model."""

import time
from typing import NamedTuple

from cotbench.core.hashing import digest
from cotbench.store.database import Store

_MOST_WITNESSES = 64


class Generation(NamedTuple):
    number: int  # No two generations of a store have the same number, and none has 0.
    started: float
    resumable_in: str | None  # It stands for the report folder of a gated run that is unfinished.
    size: int


class Generations:
    def __init__(self, store: Store, model: str) -> None:
        self._store, self._model = store, model
        self._heir_memo = digest("the generation that includes generation 0", model)

    def live(self) -> list[Generation]:
        """Return those that are not retired, the newest first."""
        rows = self._store.execute(
            "SELECT number, started, resumable_in, "
            "(SELECT COUNT(*) FROM origins WHERE generation = number) "
            "FROM generations WHERE model = ? AND NOT retired ORDER BY number DESC",
            self._model,
        )
        return [Generation(*row) for row in rows]

    def start(self, resumable_in: str | None = None) -> int:
        statement = "INSERT INTO generations (model, started, resumable_in) VALUES (?, ?, ?)"
        return self._store.insert(statement, self._model, time.time(), resumable_in)

    def retire(self, number: int) -> None:
        """Keep this generation and all older ones from serving another run. They stay on disk."""
        statement = "UPDATE generations SET retired = 1 WHERE model = ? AND number <= ?"
        self._store.execute(statement, self._model, number)
        self.set_heir(0)

    def take_over(self, number: int) -> None:
        """Note that another run adds to a generation, so no gated run may resume it."""
        self._store.execute("UPDATE generations SET resumable_in = NULL WHERE number = ?", number)

    def heir(self) -> int | None:
        """Return the generation that an API's replies of generation 0 were found to belong to.

        It is 0 if they are retired, and None until they have been checked.
        """
        return self._store.get_memo(self._heir_memo)

    def set_heir(self, number: int) -> None:
        self._store.put_memo(self._heir_memo, number)

    def kept_requests(self, number: int) -> list[tuple[str, str]]:
        """Return some of a generation's row keys, each with its request as JSON."""
        return self._store.execute(
            "SELECT key, request FROM origins WHERE generation = ? AND request IS NOT NULL "
            "ORDER BY key LIMIT ?",
            number,
            _MOST_WITNESSES,
        )


def end_resuming(store: Store, folder: str) -> None:
    """Note that the run in this report folder has finished."""
    store.execute("UPDATE generations SET resumable_in = NULL WHERE resumable_in = ?", folder)
