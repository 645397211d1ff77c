"""Storing completions on their own thread, so that an engine goes straight to its next step."""

import threading
from collections.abc import Callable

from cotbench.core.completion import Completion
from cotbench.store.database import Batch, Row, Store


class Writer:
    """Writes completions to the store in batches.

    What gathers during one commit goes into the next. Its thread lives only while there is work.
    """

    def __init__(self, store: Store, written: Callable[[Batch, Exception | None], None]) -> None:
        """`written` gets each batch once it is on disk, or with the reason that it is not."""
        self._store, self._written = store, written
        self._changed = threading.Condition()
        self._waiting: Batch = []
        self._working = False

    def put(self, row: Row, completion: Completion, wait: bool = False) -> None:
        """With `wait`, return only once the completion is on disk."""
        with self._changed:
            self._waiting.append((row, completion))
            if not self._working:
                threading.Thread(target=self._work, name="cotbench store", daemon=False).start()
                self._working = True
            batch = self._waiting
            self._changed.wait_for(lambda: not (wait and batch))

    def flush(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._working)

    def _work(self) -> None:
        while batch := self._next_batch():
            try:
                kept = self._store.put_all(batch)
            except Exception as error:
                self._written(batch, error)
            else:
                self._written(kept, None)
            finally:
                batch.clear()  # Whoever waits for this batch sees that it is done.

    def _next_batch(self) -> Batch:
        with self._changed:
            batch, self._waiting = self._waiting, []
            self._working = bool(batch)
            self._changed.notify_all()
            return batch
