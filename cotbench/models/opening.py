"""Opening the right backend for a model, with what all of a run's backends share."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cotbench.core.import_lock import LOADING
from cotbench.models.api.backend import ApiBackend
from cotbench.models.api.check import check_endpoint
from cotbench.models.api.limits import Budget
from cotbench.models.backend import Backend, Check, OpenBackend
from cotbench.models.cluster.backend import ClusterBackend
from cotbench.models.cluster.dispatch import Replicas
from cotbench.models.cluster.starting import RayOptions
from cotbench.models.cores import share_the_cores
from cotbench.models.local.runner import Runner
from cotbench.models.program import ProgramBackend, check_program
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store

if TYPE_CHECKING:
    from cotbench.models.local.backend import LocalBackend


@dataclass
class BackendOpener:
    store: Store
    budget: Budget = field(default_factory=Budget)
    fresh: bool = False
    dry_run: bool = False
    ray: RayOptions | None = None
    logprobs: bool = True  # Whether anything will read them. They make a reply many times larger.
    _runner: Runner = field(default_factory=Runner)
    _replicas: Replicas | None = None
    _connecting: threading.Lock = field(default_factory=threading.Lock)

    def open(self, spec: ModelSpec) -> Backend:
        if spec.is_program:
            return ProgramBackend(spec)
        if spec.weights:
            with LOADING:
                share_the_cores()
                from cotbench.models.replay.backend import ReplayBackend

            # The chat template is applied here, so the server gets raw text.
            return ReplayBackend(
                self._api(spec.model_copy(update={"chat": False})), self._local(spec.replaying)
            )
        if not spec.is_local:
            return self._api(spec)
        if self.ray:
            with self._connecting:
                self._replicas = self._replicas or Replicas(self.ray, open_on_a_replica)
            return ClusterBackend(spec, self._replicas)
        return self._local(spec)

    def _api(self, spec: ModelSpec) -> ApiBackend:
        logprobs = bool(self.logprobs or spec.logprobs or spec.weights)
        return ApiBackend(spec, self.store, self.budget, self.fresh, self.dry_run, logprobs)

    def _local(self, spec: ModelSpec) -> "LocalBackend":
        with LOADING:
            share_the_cores()
            from cotbench.models.local.backend import LocalBackend

        return LocalBackend(spec, self.store, self._runner, self.dry_run)


def open_on_a_replica() -> OpenBackend:
    """An opener for a Ray replica, which stores nothing since the controller has the store."""
    return BackendOpener(Store(None)).open


def check_model(spec: ModelSpec) -> Iterator[Check]:
    if spec.is_program:
        yield from check_program(spec)
    if spec.is_served:
        yield from check_endpoint(spec.model_copy(update={"weights": None}))
    if spec.is_local or spec.weights:
        share_the_cores()
        from cotbench.models.local.check import check_engine

        yield from check_engine(spec if spec.is_local else spec.replaying)
