"""Prefill and decoding, each beside the device's limit and transformers' `generate`."""

from random import Random
from typing import NamedTuple

import torch

from cotbench.models.local.backend import LocalBackend
from cotbench.models.local.bench.limits import Demand, arithmetic_limit, memory_limit
from cotbench.models.local.bench.timing import Workload, time_generate, time_the_engine
from cotbench.models.local.placement import ALL_GPUS, place, release_memory
from cotbench.models.local.weights import load_weights

_ON_A_CPU = Workload(2, 256), Workload(1, 32, steps=16), Workload(16, 32, steps=16)
_ON_A_GPU = Workload(8, 512), Workload(1, 256, steps=64), Workload(64, 256, steps=64)


class Speed(NamedTuple):
    """The speeds of one workload, in tokens a second."""

    work: str
    ours: float
    generate: float
    by_arithmetic: float  # This is the most that the device's arithmetic allows.
    by_memory: float


class Speeds(NamedTuple):
    device: str
    flop_per_second: float
    bytes_per_second: float
    rows: list[Speed]


def measure_speeds(backend: LocalBackend) -> Speeds:
    device = "cuda" if backend.placement.device == ALL_GPUS else backend.placement.device
    release_memory()
    flop_rate = arithmetic_limit(device, getattr(torch, backend.placement.dtype))
    byte_rate = memory_limit(device)
    release_memory()
    engine, random = backend.load(steady=True), Random(0)
    longest, most_rows = (engine.context or 1 << 30) // 2, engine.room.rows
    loads = [
        Workload(min(rows, most_rows), min(length, longest), min(steps, longest // 2))
        for rows, length, steps in (_ON_A_CPU if device == "cpu" else _ON_A_GPU)
    ]
    engine_seconds = {load: time_the_engine(engine, load, random) for load in loads}
    del engine
    release_memory()
    model = load_weights(
        backend.spec, backend.checkpoint, place(backend.spec, backend.checkpoint, fast=False)
    )
    narrow = backend.placement.read_as if device == "cpu" else None
    demand = Demand.of(model, getattr(torch, narrow or backend.placement.dtype).itemsize)
    rows = []
    for load, seconds in engine_seconds.items():
        times = (
            seconds,
            time_generate(model, load),
            demand.flop(load.tokens, load.rows) / flop_rate,
            demand.bytes_read(load.tokens) / byte_rate,
        )
        rows.append(Speed(str(load), *(load.tokens / duration for duration in times)))
    return Speeds(_name_of(device), flop_rate, byte_rate, rows)


def _name_of(device: str) -> str:
    if device == "cpu":
        return f"the CPU, with {torch.get_num_threads()} thread(s)"
    return torch.cuda.get_device_name(device) if device.startswith("cuda") else device
