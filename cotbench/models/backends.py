"""Opening the right backend for a model, with what all of a run's backends share."""

from dataclasses import dataclass, field

from cotbench.models.api.backend import ApiBackend
from cotbench.models.api.limits import Budget
from cotbench.models.backend import Backend
from cotbench.models.cluster.backend import ClusterBackend
from cotbench.models.cluster.dispatch import Cluster
from cotbench.models.local.runner import Runner
from cotbench.models.registry import ModelSpec
from cotbench.models.store import Store


@dataclass
class Backends:
    store: Store
    budget: Budget = field(default_factory=Budget)
    fresh: bool = False
    dry_run: bool = False
    ray_address: str | None = None
    _runner: Runner = field(default_factory=Runner)
    _cluster: Cluster | None = None

    def open(self, spec: ModelSpec) -> Backend:
        if not spec.is_local:
            return ApiBackend(spec, self.store, self.budget, self.fresh, self.dry_run)
        if self.ray_address:
            return ClusterBackend(spec, self._connected(self.ray_address))
        from cotbench.models.local.backend import LocalBackend

        return LocalBackend(spec, self.store, self._runner)

    def _connected(self, address: str) -> Cluster:
        self._cluster = self._cluster or Cluster(address)
        return self._cluster
