"""Opening the right backend for a model, with what all of a run's backends share."""

from cotbench.errors import CotbenchError
from cotbench.models.backend import Backend
from cotbench.models.local.runner import Runner
from cotbench.models.registry import ModelSpec
from cotbench.models.store import Store


class Backends:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._runner = Runner()

    def open(self, spec: ModelSpec) -> Backend:
        if not spec.is_local:
            raise CotbenchError(f"{spec.model} is not a local model. Name one as hf:ID_OR_FOLDER.")
        from cotbench.models.local.backend import LocalBackend

        return LocalBackend(spec, self._store, self._runner)
