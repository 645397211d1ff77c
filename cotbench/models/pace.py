"""How long a model takes for its work, and in how much memory. The store keeps it for forecasts."""

import threading
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import digest
from cotbench.core.model import ModelInfo
from cotbench.store.database import Store

# Earlier runs weigh no more than this many seconds, as machines and servers change.
_LONGEST_MEMORY = 300
_TIMES = ("wait", "wait_per_token", "per_prompt_token", "per_token")


@dataclass(frozen=True)
class Pace:
    """A model's speed and memory use, in seconds and bytes.

    Up to `lanes` requests wait at once, but their work adds up.
    """

    evidence: float  # The pace was measured over this much time.
    lanes: int = 1
    wait: float = 0
    wait_per_token: float = 0  # For a local model, this is what a step costs however empty it is.
    per_prompt_token: float = 0  # Only the tokens that the cache lacks count.
    per_token: float = 0
    gap: float = 0  # This is the least time between two requests.
    loading: float = 0

    working_bytes: int = 0  # This leaves out the cache.
    device_bytes: int = 0  # This is on a GPU, and leaves out the cache too.
    device_token_bytes: int = 0
    token_bytes: int = 0  # This is one token's size in a cache in the host's memory.
    kept_tokens: int = 0  # The cache grows past this only for running rows.
    most_tokens: int = 0


_FIELDS = [field.name for field in fields(Pace)]


class Work(NamedTuple):
    """The work of one step of an engine, or of one call to an API."""

    read: int  # prompt tokens
    written: int
    rows: int  # This counts the rows that wrote any tokens.


class Timings:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        # These are the sums of products of 1, a Work's three counts, and seconds.
        self._sums = np.zeros((5, 5))

    def add(self, work: Work, seconds: float) -> None:
        row = np.array([1, *work, seconds])
        with self._lock:
            self._sums += np.outer(row, row)

    @property
    def seconds(self) -> float:
        return float(self._sums[0, 4])

    @property
    def steps_per_token(self) -> float:
        """The steps that a row took per token. It is below 1 where guessed tokens were right."""
        return float(self._sums[0, 3] / max(self._sums[0, 2], 1))

    def fit(self) -> list[float]:
        """Seconds for a step, for a token read and for a token written, by least squares."""
        from scipy.optimize import nnls

        products = self._sums[:3, :3]
        # The small ridge shares the time out where two counts always went together.
        root = np.linalg.cholesky(products + np.diag(1e-6 * products.diagonal() + 1e-9))
        return list(map(float, nnls(root.T, np.linalg.solve(root, self._sums[:3, 4]))[0]))


def _key(model: ModelInfo) -> str:
    return digest("pace by token", model.identity, model.description.get("device"))


def known_pace(store: Store, model: ModelInfo, now: Pace | None) -> Pace | None:
    """The stored pace and this run's, each weighed by its evidence."""
    stored = store.get_memo(_key(model))
    before = Pace(**{name: stored[name] for name in _FIELDS if name in stored}) if stored else None
    if not (before and now):
        return before or now
    evidence = min(before.evidence, _LONGEST_MEMORY) + now.evidence
    share = now.evidence / evidence
    times = {n: share * getattr(now, n) + (1 - share) * getattr(before, n) for n in _TIMES}
    return replace(now, evidence=evidence, **times)


def record_pace(store: Store, model: ModelInfo, now: Pace | None) -> None:
    with suppress(CotbenchError):  # A store that cannot be written has been reported already.
        if now and (pace := known_pace(store, model, now)):
            store.put_memo(_key(model), asdict(pace))
