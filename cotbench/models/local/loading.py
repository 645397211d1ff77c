"""A checkpoint in memory, with the engine that suits it."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForCausalLM
from transformers.utils import logging

from cotbench.core.errors import CotbenchError
from cotbench.models.backend import Job
from cotbench.models.checkpoint import Checkpoint
from cotbench.models.local import attention, support
from cotbench.models.local.generation import Generation
from cotbench.models.local.neurons import NeuronCounter
from cotbench.models.local.packed_engine import PackedEngine
from cotbench.models.local.packed_linear import can_pack, pack_linear_layers
from cotbench.models.local.placement import Placement, is_out_of_memory
from cotbench.models.local.plain_engine import PlainEngine
from cotbench.models.local.vocabulary import Vocabulary
from cotbench.models.registry import ModelSpec


class LoadedModel:
    def __init__(
        self, spec: ModelSpec, checkpoint: Checkpoint, placement: Placement, packed: bool
    ) -> None:
        self._name = checkpoint.name
        self._vocabulary = Vocabulary(checkpoint, spec.trust_remote_code)
        model = _load_weights(spec, checkpoint, placement, packed)
        self._context = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        neurons = NeuronCounter(model, enabled=not support.has_experts(checkpoint.config))
        alone = support.positions_depend_on_batch(checkpoint.config)
        self._engine = (PackedEngine if packed else PlainEngine)(
            model, neurons, 1 if alone else spec.max_batch
        )

    @property
    def busy(self) -> bool:
        return self._engine.busy

    def add(self, jobs: Sequence[Job]) -> None:
        generations = []
        for job in jobs:
            try:
                generations.append(self._checked(Generation(job, self._vocabulary)))
            except CotbenchError as error:
                job.finish(error)
        self._engine.add(generations)

    def _checked(self, generation: Generation) -> Generation:
        if not generation.prompt_length:
            raise CotbenchError("a prompt is empty")
        if self._context and generation.longest > self._context:
            raise CotbenchError(
                f"a prompt of {generation.prompt_length} tokens and {generation.request.max_tokens}"
                f" new tokens exceed {self._name}'s context of {self._context}. "
                "Lower max_tokens, or use fewer or shorter exemplars."
            )
        return generation

    @torch.inference_mode()
    def step(self) -> None:
        try:
            self._engine.step()
            return
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        # Outside the handler, whose traceback still holds the tensors of the failed step.
        if not self._engine.shrink():
            raise CotbenchError(
                f"{self._name} ran out of memory on a single request. Choose a smaller model, "
                "--dtype or max_tokens."
            )


def _load_weights(
    spec: ModelSpec, checkpoint: Checkpoint, placement: Placement, packed: bool
) -> Any:
    logging.disable_progress_bar()
    dtype = getattr(torch, placement.dtype)
    options = {"dtype": dtype, "device_map": placement.device, **spec.load}
    if packed:
        options["attn_implementation"] = attention.NAME
    elif checkpoint.config.get("attn_logit_softcapping"):
        options.setdefault("attn_implementation", "eager")  # the others skip the soft cap
    model, loaded = AutoModelForCausalLM.from_pretrained(
        checkpoint.folder,
        trust_remote_code=spec.trust_remote_code,
        output_loading_info=True,
        **options,
    )
    if missing := sorted(loaded["missing_keys"]):
        raise CotbenchError(f"{checkpoint.name} has no weights for {', '.join(missing[:3])}.")
    model.eval().requires_grad_(False)
    if packed and placement.device == "cpu" and can_pack(dtype):
        pack_linear_layers(model)
    return model
