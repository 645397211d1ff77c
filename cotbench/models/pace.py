"""How long a model has taken for its work, kept in the store for forecasts."""

from contextlib import suppress

from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import digest
from cotbench.core.model import ModelInfo
from cotbench.store.database import Store

# A prompt's tokens are read many at a time, and most are shared with other prompts.
_PROMPT_WEIGHT = 0.05
_REQUEST_WEIGHT = 10


def work(prompt_tokens: float, completion_tokens: float) -> float:
    return _REQUEST_WEIGHT + _PROMPT_WEIGHT * prompt_tokens + completion_tokens


def _key(model: ModelInfo) -> str:
    return digest("pace", model.identity, model.description.get("device"))


def record_pace(store: Store, model: ModelInfo, seconds: float, done: float) -> None:
    if seconds and done:
        with suppress(CotbenchError):  # a store that cannot be written has been reported
            before = store.get_memo(_key(model)) or [0, 0]
            store.put_memo(_key(model), [before[0] + seconds, before[1] + done])


def seconds_for_a_unit(store: Store, model: ModelInfo) -> float | None:
    known = store.get_memo(_key(model))
    return known[0] / known[1] if known else None
