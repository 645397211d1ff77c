"""The controller's side of the cluster."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

from cotbench.core.errors import CotbenchError
from cotbench.core.request import Request
from cotbench.models.backend import Job, OpenBackend
from cotbench.models.cluster.starting import RayOptions, connect, start_actors
from cotbench.models.registry import ModelSpec


class Replicas:
    """Sends each request to a replica, and a dead replica's requests to the others."""

    def __init__(self, options: RayOptions, opener: Callable[[], OpenBackend]) -> None:
        self._ray = connect(options.address)
        try:
            self.actors = start_actors(self._ray, options, opener)
        except CotbenchError:
            self._ray.shutdown()
            raise
        self._changed = threading.Condition()
        self._assigned: dict[Any, dict[int, tuple[ModelSpec, Job]]] = {a: {} for a in self.actors}
        self._homes: dict[object, Any] = {}  # This holds the actor that last had each prefix.
        self._count = 0
        self._closed = False
        self._threads = [
            threading.Thread(target=self._pump, args=[actor], name="cotbench replica", daemon=True)
            for actor in self.actors
        ]
        for thread in self._threads:
            thread.start()

    def ask_each(self, spec: ModelSpec, method: str, *arguments: object) -> list[Any]:
        answers = []
        for call in [actor.ask.remote(spec, method, *arguments) for actor in self.actors]:
            try:
                answers.append(self._ray.get(call))
            except self._ray.exceptions.RayError as error:
                cause = str(error).strip().split("\n")[-1]
        if not answers:
            raise CotbenchError(f"no Ray replica answers: {cause} Is cotbench on every node?")
        if failure := next((reply for reply in answers if isinstance(reply, CotbenchError)), None):
            raise failure
        return answers

    def submit(self, work: Sequence[tuple[ModelSpec, Job]]) -> None:
        with self._changed:
            if self._assigned:
                self._assign(work)
                self._changed.notify_all()
                return
        for _, job in work:
            job.finish(CotbenchError("every Ray replica has died. Run again to resume."))

    def _assign(self, work: Sequence[tuple[ModelSpec, Job]]) -> None:
        """Share out the jobs. A prefix stays on one replica until that has its fair share."""
        loads = Counter({actor: len(jobs) for actor, jobs in self._assigned.items()})
        share = ceil((loads.total() + len(work)) / len(loads))
        for spec, job in sorted(work, key=lambda pair: _prefix(pair[1].request)):
            actor = self._homes.get(prefix := hash(_prefix(job.request)))
            if actor not in loads or loads[actor] >= share:
                actor = self._homes[prefix] = min(loads, key=loads.__getitem__)
            loads[actor] += 1
            self._count += 1
            self._assigned[actor][self._count] = (spec, job)

    def _pump(self, actor: Any) -> None:
        jobs, sent = self._assigned[actor], 0
        while True:
            with self._changed:
                self._changed.wait_for(lambda: jobs or self._closed)
                if self._closed:
                    return
                new = [(n, spec, job.request) for n, (spec, job) in jobs.items() if n > sent]
                sent = self._count
            try:
                finished = self._ray.get(actor.exchange.remote(new))
            except self._ray.exceptions.RayError:
                with self._changed:
                    del self._assigned[actor]
                self.submit(list(jobs.values()))
                return
            for number, outcome in finished:
                with self._changed:
                    _, job = jobs.pop(number)
                job.finish(outcome)

    def stop(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def close(self) -> None:
        self.stop()
        for thread in self._threads:
            thread.join(10)
        self._ray.shutdown()


def _prefix(request: Request) -> str:
    """The part of a prompt that requests share, which is all but the last question."""
    prompt = request.prompt
    return prompt.rpartition("\nQ:")[0] if isinstance(prompt, str) else str(prompt[:-1])
