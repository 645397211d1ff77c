"""Measure how near a run comes to what its concurrency allows, on a server with a fixed delay.

Run it from a checkout: python -m benchmarks.api_throughput
"""

import json
import tempfile
from pathlib import Path

from tests.support.project import SUITE, Project
from tests.support.server import Server

DELAY = 0.5
TASKS = "coin_flip_generated, last_letter_generated, arithmetic_open_generated"


def measure(concurrency: int, workers: int) -> None:
    with tempfile.TemporaryDirectory() as folder, Server() as server:
        server.delay = DELAY
        project = Project(Path(folder))
        project.write("suites/helps.yaml", SUITE.replace("coin_flip_generated", TASKS))
        entry = {"model": "openai/tiny", "api_base": server.url, "concurrency": concurrency}
        project.write("models.yaml", json.dumps({"api": entry}))
        options = ["--models-file=models.yaml", "--model=api", f"--limit={5 * concurrency}"]
        project.run_apart("suites", *options, "-n", workers)
        server.shutdown()
    times = server.times[1:]  # The first request is the probe.
    rate, allowed = len(times) / (times[-1] + DELAY - times[0]), concurrency / DELAY
    print(
        f"concurrency {concurrency}, -n {workers}: {rate:.1f} of {allowed:.0f} a second, {rate / allowed:.0%}"
    )


if __name__ == "__main__":
    for concurrency, workers in [(32, 0), (32, 4)]:
        measure(concurrency, workers)
