"""Opening the right backend for a model, with what all of a run's backends share."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

from cotbench.core.import_lock import LOADING
from cotbench.models.api.backend import ApiBackend
from cotbench.models.api.check import check_endpoint
from cotbench.models.api.limits import Budget
from cotbench.models.backend import Backend, OpenBackend
from cotbench.models.checks import Check
from cotbench.models.cluster.backend import ClusterBackend
from cotbench.models.cluster.dispatch import ReplicaPool
from cotbench.models.cluster.starting import RayOptions
from cotbench.models.local.runner import Runner
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store


@dataclass
class BackendOpener:
    store: Store
    budget: Budget = field(default_factory=Budget)
    fresh: bool = False
    dry_run: bool = False
    ray: RayOptions | None = None
    _runner: Runner = field(default_factory=Runner)
    _replicas: ReplicaPool | None = None
    _connecting: threading.Lock = field(default_factory=threading.Lock)

    def open(self, spec: ModelSpec) -> Backend:
        if not spec.is_local:
            return ApiBackend(spec, self.store, self.budget, self.fresh, self.dry_run)
        if self.ray:
            with self._connecting:
                self._replicas = self._replicas or ReplicaPool(self.ray, open_on_a_replica)
            return ClusterBackend(spec, self._replicas)
        with LOADING:
            from cotbench.models.local.backend import LocalBackend

        return LocalBackend(spec, self.store, self._runner, self.dry_run)


def open_on_a_replica() -> OpenBackend:
    """A replica keeps nothing: the controller has the store."""
    return BackendOpener(Store(None)).open


def check_model(spec: ModelSpec) -> Iterator[Check]:
    if not spec.is_local:
        return check_endpoint(spec)
    from cotbench.models.local.check import check_engine

    return check_engine(spec)
