"""Watching an engine's time and memory. It outlives the loaded model."""

from typing import NamedTuple

import psutil

from cotbench.models.local.placement import peak_device_memory
from cotbench.models.pace import Pace, Timings, Work


class Room(NamedTuple):
    """What an engine takes in one step, and holds in its cache."""

    rows: int
    prompt_tokens: int | None = None
    kept_tokens: int = 0
    most_tokens: int = 0
    used_tokens: int = 0
    token_bytes: int = 0  # in the host's memory
    device_token_bytes: int = 0
    cache_tokens: int = 0  # This is the room that the cache has taken so far.


class Meter:
    def __init__(self) -> None:
        self._process = psutil.Process()
        self._timings = Timings()
        self._room: Room | None = None
        self._loading = 0.0
        self._working_bytes = 0

    def note_load(self, seconds: float) -> None:
        self._loading, self._room = seconds, None

    def note_step(self, work: Work, seconds: float, room: Room) -> None:
        if self._room:  # The first step after a load may have compiled a kernel.
            self._timings.add(work, seconds)
        self._room = room
        working = self._process.memory_info().rss - room.used_tokens * room.token_bytes
        self._working_bytes = max(self._working_bytes, working)

    def pace(self) -> Pace | None:
        room, timings = self._room, self._timings
        if not (room and timings.seconds):
            return None
        step, read, written = timings.fit()
        return Pace(
            evidence=timings.seconds,
            lanes=room.rows,
            wait_per_token=step * timings.steps_per_token,
            per_prompt_token=read + (step / room.prompt_tokens if room.prompt_tokens else 0),
            per_token=written,
            loading=self._loading,
            working_bytes=self._working_bytes,
            device_bytes=max(0, peak_device_memory() - room.cache_tokens * room.device_token_bytes),
            device_token_bytes=room.device_token_bytes,
            token_bytes=room.token_bytes,
            kept_tokens=room.kept_tokens,
            most_tokens=room.most_tokens,
        )
