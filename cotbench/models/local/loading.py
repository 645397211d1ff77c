"""A checkpoint in memory, with the engine that suits it."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch

from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.request import Request
from cotbench.models.backend import Job, Outcome
from cotbench.models.checkpoint import Checkpoint
from cotbench.models.local import support
from cotbench.models.local.decoder import Decoder
from cotbench.models.local.generation import Generation
from cotbench.models.local.hooks import NeuronHooks
from cotbench.models.local.linear import Arithmetic
from cotbench.models.local.meter import Meter, Room
from cotbench.models.local.packed_engine import PackedEngine
from cotbench.models.local.placement import Placement, is_out_of_memory, release_memory
from cotbench.models.local.plain_engine import PlainEngine, keep_sums_in_float32, takes_padding
from cotbench.models.local.vocabulary import Vocabulary
from cotbench.models.local.weights import load_weights
from cotbench.models.registry import ModelSpec


class Route(NamedTuple):
    packed: bool
    slow_attention: bool
    counts_neurons: bool
    steady: bool  # For timing, a row takes one token in each step, and goes on past an end token.


class LoadedModel:
    """A model in memory, and its engine.

    When a step fails, its requests are tried in halves, until those at fault stand alone.
    """

    def __init__(
        self,
        spec: ModelSpec,
        checkpoint: Checkpoint,
        placement: Placement,
        route: Route,
        meter: Meter | None = None,
    ) -> None:
        self._meter, started = meter or Meter(), time.monotonic()
        self._name = checkpoint.name
        self.vocabulary = Vocabulary(checkpoint, spec.trust_remote_code)
        if route.steady:
            self.vocabulary.end_tokens.clear()
        model = load_weights(spec, checkpoint, placement)
        self.context = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        self._engine: PackedEngine | PlainEngine
        if route.packed:
            decoder = Decoder(
                model, Arithmetic(torch.device(placement.device), getattr(torch, placement.dtype))
            )
            self._neurons = decoder.neurons
            del model
            if placement.device != "cpu":
                release_memory()  # torch keeps freed blocks, and the cache is sized by what is free.
            self._engine = PackedEngine(
                decoder, spec.max_batch, route.slow_attention, drafts=not route.steady
            )
        else:
            keep_sums_in_float32(model)
            neurons = NeuronHooks(model, enabled=route.counts_neurons)
            self._neurons = neurons.neurons
            alone = support.positions_depend_on_batch(checkpoint.config) or not takes_padding(model)
            self._engine = PlainEngine(model, neurons, 1 if alone else spec.max_batch)
        self._running: list[Generation] = []
        # While a fault is sought, each group runs alone.
        self._held_groups: deque[list[Generation]] = deque()
        self._meter.note_load(time.monotonic() - started)

    @property
    def busy(self) -> bool:
        return self._engine.busy or bool(self._held_groups)

    @property
    def room(self) -> Room:
        return self._engine.room

    def drive(
        self, requests: Sequence[Request], after_step: Callable[[list[Generation]], object] = id
    ) -> list[Generation]:
        """Finish the requests in this thread. The first failure is raised."""
        outcomes: list[Outcome] = []
        generations = self.add([Job(request, outcomes.append) for request in requests])
        while self.busy:
            self.step()
            after_step(generations)
        if failures := [outcome for outcome in outcomes if isinstance(outcome, Exception)]:
            raise failures[0]
        return generations

    def add(self, jobs: Sequence[Job]) -> list[Generation]:
        generations = []
        for job in jobs:
            try:
                generations.append(self._checked(Generation(job, self.vocabulary, self.context)))
            except Exception as error:
                job.finish(self._as_cotbench_error(error))
        if self._held_groups:
            self._held_groups.append(generations)
        else:
            self._run(generations)
        return generations

    def _run(self, generations: list[Generation]) -> None:
        self._running = [running for running in self._running if not running.finished] + generations
        self._engine.add(generations)

    def _checked(self, generation: Generation) -> Generation:
        if not generation.prompt_length:
            raise CotbenchError("a prompt is empty")
        if generation.request.inside and not self._neurons:
            raise UnmeasurableError(f"{self._name} has no FFN neurons to scale or count")
        layers = len(self._neurons)
        for layer, index, _ in generation.request.inside.scalings:
            width = self._neurons[min(max(layer, 0), layers - 1)]
            if not (0 <= layer < layers and 0 <= index < width):
                raise CotbenchError(
                    f"neuron {index} of layer {layer} is out of range: {self._name} has layers 0 to "
                    f"{layers - 1}, with neurons 0 to {width - 1}."
                )
        if self.context and generation.longest > self.context:
            raise CotbenchError(
                f"a prompt of {generation.prompt_length} tokens and {generation.request.most_tokens}"
                f" new tokens exceed {self._name}'s context of {self.context}. "
                "Lower max_tokens, or use fewer or shorter exemplars."
            )
        return generation

    @torch.inference_mode()
    def step(self) -> None:
        if self._held_groups and not self._engine.busy:
            self._run(self._held_groups.popleft())
        try:
            if self._engine.busy:
                started = time.monotonic()
                work = self._engine.step()
                self._meter.note_step(work, time.monotonic() - started, self._engine.room)
            if not self._engine.busy:
                self._running = []
            return
        except Exception as error:
            failure, out_of_memory = self._as_cotbench_error(error), is_out_of_memory(error)
        # This is outside the handler, whose traceback still holds the tensors of the failed step.
        if not (out_of_memory and self._engine.shrink()):
            self._isolate(failure)

    def _isolate(self, failure: CotbenchError) -> None:
        suspects = [running for running in self._running if not running.finished]
        self._running = []
        try:
            self._engine.reset()
        except Exception:  # The device is of no more use, and the first error says why.
            raise failure from None
        for generation in [suspect for suspect in suspects if suspect.done]:
            generation.finish()
            suspects.remove(generation)
        if len(suspects) == 1:
            suspects[0].fail(failure)
        elif suspects:
            self._held_groups.extendleft(
                [suspects[len(suspects) // 2 :], suspects[: len(suspects) // 2]]
            )

    def _as_cotbench_error(self, error: Exception) -> CotbenchError:
        if isinstance(error, CotbenchError):
            return (UnmeasurableError if isinstance(error, UnmeasurableError) else CotbenchError)(
                str(error)
            )
        if is_out_of_memory(error):
            return CotbenchError(
                f"{self._name} ran out of memory on a single request. Choose a smaller model, "
                "--dtype or max_tokens."
            )
        cause = str(error).strip().split("\n")[0]
        return CotbenchError(f"{self._name} failed on a request: {type(error).__name__}: {cause}")
