"""A local model on the cluster, as a backend."""

from collections.abc import Sequence
from dataclasses import replace

from cotbench.core.errors import CotbenchError
from cotbench.core.model import ModelInfo
from cotbench.core.request import Request
from cotbench.models.backend import Backend, Job
from cotbench.models.cluster.dispatch import Replicas
from cotbench.models.registry import ModelSpec


class ClusterBackend(Backend):
    def __init__(self, spec: ModelSpec, replicas: Replicas) -> None:
        self._spec = spec
        self._replicas = replicas

    def describe(self) -> ModelInfo:
        first, *others = self._replicas.ask_each(self._spec, "describe")
        if any(other.identity != first.identity for other in others):
            raise CotbenchError(
                f"the Ray replicas disagree about {self._spec.model}'s weights or dtype. "
                "Set revision in --models-file, and --dtype."
            )
        replicas = 1 + len(others)
        return replace(
            first,
            description=first.description | {"ray_replicas": replicas},
            remarks=(*first.remarks, f"has {replicas} Ray replica(s); --ray-replicas sets that"),
        )

    def submit(self, jobs: Sequence[Job]) -> None:
        self._replicas.submit([(self._spec, job) for job in jobs])

    def count_tokens(self, request: Request) -> int:
        return int(self._replicas.ask_each(self._spec, "count_tokens", request)[0])

    def show(self, request: Request) -> str:
        return str(self._replicas.ask_each(self._spec, "show", request)[0])

    def why_not(self, request: Request) -> str | None:
        return self._replicas.ask_each(self._spec, "why_not", request)[0]

    def switches_thinking(self) -> bool:
        return bool(self._replicas.ask_each(self._spec, "switches_thinking")[0])

    def stop(self) -> None:
        self._replicas.stop()

    def close(self, patience: float) -> None:
        self._replicas.close()
