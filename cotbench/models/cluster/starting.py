"""Connecting to a Ray cluster, and starting replicas on what it has free."""

import os
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from cotbench.core.errors import CotbenchError
from cotbench.core.import_lock import LOADING
from cotbench.models.backend import OpenBackend
from cotbench.models.cluster.replica import Replica

SECONDS_TO_START = 180


class RayOptions(NamedTuple):
    address: str
    replicas: int | Literal["all"] | None = None  # The default is one GPU, or else every node.


def connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        with LOADING:
            import ray
    except ImportError:
        raise CotbenchError("--ray needs the extra: pip install 'cotbench[ray]'") from None
    try:
        ray.init(address, log_to_driver=False, logging_level="error")
    except (OSError, ValueError, RuntimeError) as error:
        raise CotbenchError(f"cannot reach a Ray cluster at {address}: {error}") from None
    return ray


def start_actors(ray: Any, options: RayOptions, opener: Callable[[], OpenBackend]) -> list[Any]:
    """Start replicas, and return those that come up in time.

    A cluster is shared, so GPUs are taken only as asked.
    """
    from huggingface_hub import get_token

    placed = _placements(ray, options.replicas)
    # The token goes as an argument, since Ray's dashboard shows a runtime environment to everyone.
    actors = [
        ray.remote(num_cpus=0, **where)(Replica).remote(threads, opener, get_token())
        for where, threads in placed
    ]
    greetings = [actor.ready.remote() for actor in actors]
    ray.wait(greetings, num_returns=len(actors), timeout=SECONDS_TO_START)
    started, cause = [], ""
    for actor, greeting in zip(actors, greetings, strict=True):
        try:
            ray.get(greeting, timeout=0)
            started.append(actor)
        except ray.exceptions.GetTimeoutError:
            cause = f"none came up in {SECONDS_TO_START} s."
            ray.kill(actor)
        except ray.exceptions.RayError as error:
            cause = str(error).strip().split("\n")[-1]
    if not started:
        raise CotbenchError(f"no Ray replica could start: {cause} Is cotbench on every node?")
    return started


def _placements(ray: Any, wanted: int | Literal["all"] | None) -> list[tuple[dict[str, Any], int]]:
    """For each replica, where Ray should put it and how many threads it gets."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    nodes = [node for node in ray.nodes() if node["Alive"]]
    sizes = [[int(node["Resources"].get(kind, 0)) for kind in ("CPU", "GPU")] for node in nodes]
    if any(gpus for _, gpus in sizes):
        if not (free := int(ray.available_resources().get("GPU", 0))):
            raise CotbenchError("every GPU of the Ray cluster is taken. Try again later.")
        threads = max(1, min(cpus // gpus for cpus, gpus in sizes if gpus))
        return [({"num_gpus": 1}, threads)] * (free if wanted == "all" else min(wanted or 1, free))
    placed = [
        ({"scheduling_strategy": NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)}, cpus)
        for node, (cpus, _) in zip(nodes, sizes, strict=True)
        if cpus
    ]
    if not placed:
        raise CotbenchError("the Ray cluster has no node with a CPU or a GPU.")
    return placed if wanted == "all" else placed[:wanted]
