"""Loading a checkpoint with transformers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText
from transformers.models.auto import modeling_auto
from transformers.quantizers import AutoQuantizationConfig
from transformers.utils import logging

from cotbench.core.errors import CotbenchError
from cotbench.models.checkpoint import Checkpoint
from cotbench.models.local.placement import ALL_GPUS, Placement
from cotbench.models.local.support import WIDENED, needs_hub_kernel
from cotbench.models.registry import ModelSpec


def model_class(spec: ModelSpec, checkpoint: Checkpoint) -> Any:
    """The transformers class that loads the model. One that also takes images runs as any other."""
    config = checkpoint.read_json("config.json")
    family = config.get("model_type")
    if family in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and not config.get(
        "is_encoder_decoder"
    ):
        return AutoModelForCausalLM
    if "auto_map" in config and spec.trust_remote_code:
        return AutoModelForCausalLM
    takes_images = family in modeling_auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES
    if takes_images and not config.get("is_encoder_decoder"):
        return AutoModelForImageTextToText
    advice = "Serve it elsewhere, and use --api-base."
    if "auto_map" in config:
        advice = "It brings code of its own: read that, and set trust_remote_code in --models-file."
    raise CotbenchError(
        f"{checkpoint.name} is a {family} model, which this transformers cannot run as a causal "
        f"language model. {advice}"
    )


def read_config(spec: ModelSpec, checkpoint: Checkpoint) -> Any:
    with _explained(checkpoint):
        return AutoConfig.from_pretrained(
            checkpoint.folder, trust_remote_code=spec.trust_remote_code
        )


def empty_model(spec: ModelSpec, checkpoint: Checkpoint) -> Any:
    """Build the model's modules, with weights that take no memory."""
    kind, config = model_class(spec, checkpoint), read_config(spec, checkpoint)
    with _explained(checkpoint), torch.device("meta"):
        return kind.from_config(config, trust_remote_code=spec.trust_remote_code)


@contextmanager
def _explained(checkpoint: Checkpoint) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = " ".join(str(error).split())
        raise CotbenchError(
            f"cannot load {checkpoint.name}: {cause:.300} Check its config.json."
        ) from None


def load_weights(spec: ModelSpec, checkpoint: Checkpoint, placement: Placement) -> Any:
    """Load the model onto its device. Weights that the engine will take are only mapped."""
    logging.disable_progress_bar()
    dtype = getattr(torch, placement.read_as or placement.dtype)
    device = "cpu" if placement.read_as else placement.device
    # transformers would fetch kernels from the hub: code that nobody chose, and that is in no store
    # key.
    options = {"dtype": dtype, "device_map": device, "use_kernels": False, **spec.load}
    if checkpoint.config.get("attn_logit_softcapping"):
        options.setdefault("attn_implementation", "eager")  # The others skip the soft cap.
    if method := needs_hub_kernel(checkpoint.config, spec.load):
        if method not in WIDENED:
            raise CotbenchError(
                f"{checkpoint.name} is quantised as {method}, which runs only on code from the hub. "
                "To allow that, set `load: {use_kernels: true}` in --models-file."
            )
        written = (checkpoint.config | spec.load)["quantization_config"]
        options["quantization_config"] = AutoQuantizationConfig.from_dict(
            written | {"dequantize": True}
        )
    if checkpoint.random_parameters:
        return _random_model(spec, checkpoint, placement, options.get("attn_implementation"))
    model, loaded = model_class(spec, checkpoint).from_pretrained(
        checkpoint.folder,
        trust_remote_code=spec.trust_remote_code,
        output_loading_info=True,
        **options,
    )
    if missing := sorted(loaded["missing_keys"]):
        raise CotbenchError(f"{checkpoint.name} has no weights for {', '.join(missing[:3])}.")
    _unround_the_embedding_scale(model)
    # In half precision, adding a small adapter to the weights would round much of it away.
    merged = dtype == torch.float32 and not getattr(model, "is_quantized", False)
    if checkpoint.adapter:
        model = _with_adapter(model, checkpoint.adapter, merged)
    return model.eval().requires_grad_(False)


def _unround_the_embedding_scale(model: Any) -> None:
    """Gemma's is no weight, but transformers makes it in the weights' type."""
    if scale := getattr(embedding := model.get_input_embeddings(), "scalar_embed_scale", None):
        embedding.embed_scale = torch.tensor(scale, device=embedding.embed_scale.device)


def _random_model(
    spec: ModelSpec, checkpoint: Checkpoint, placement: Placement, attention: str | None
) -> Any:
    """A model with the same random weights each time. They fit 16 bits, as published ones do."""
    if placement.device == ALL_GPUS:
        raise CotbenchError(f"with random weights, {checkpoint.name} must fit one device.")
    torch.manual_seed(0)
    with torch.device(placement.device):
        model = model_class(spec, checkpoint).from_config(
            read_config(spec, checkpoint),
            dtype=getattr(torch, placement.read_as or placement.dtype),
            attn_implementation=attention,
        )
    for weight in model.eval().requires_grad_(False).parameters():
        weight.copy_(weight.bfloat16())
    _unround_the_embedding_scale(model)
    return model


def _with_adapter(model: Any, folder: Path, merged: bool) -> Any:
    from peft import PeftConfig, get_peft_model

    config = PeftConfig.from_pretrained(str(folder))
    # Otherwise peft warns that the base's folder has another name.
    config.base_model_name_or_path = None
    adapted = get_peft_model(model, config)
    loaded = adapted.load_adapter(str(folder), "default")
    if strays := [*loaded.missing_keys, *loaded.unexpected_keys]:
        raise CotbenchError(f"the adapter {folder.name} does not fit its base, as at {strays[0]}.")
    return adapted.merge_and_unload() if merged else adapted.get_base_model()
