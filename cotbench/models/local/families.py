"""The families of the fast path, each as what sets it apart from Llama.

A name is that of a transformers module within a layer. Each family is tested against a plain loop.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple


class DenseNames(NamedTuple):
    parent: str = "mlp"
    widen: tuple[str, ...] = ("gate_proj", "up_proj")
    activation: str = "act_fn"
    narrow: str = "down_proj"
    gated: bool = True


class ExpertNames(NamedTuple):
    router: str
    experts: str


@dataclass(frozen=True)
class Family:
    layers: str = "layers"  # This and `last_norm` are in the model's body.
    last_norm: str = "norm"
    attention: str = "self_attn"
    queries_keys_values: tuple[str, ...] = ("q_proj", "k_proj", "v_proj")
    mix: str = "o_proj"
    before_attention: str | None = "input_layernorm"
    after_attention: str | None = None
    before_ffn: str | None = "post_attention_layernorm"
    after_ffn: str | None = None
    # A layer's FFN is the sum of whichever of these two it has.
    experts: ExpertNames | None = None
    dense: DenseNames = DenseNames()  # noqa: RUF009
    width_key: str = "intermediate_size"  # This key of config.json gives the dense FFN's width.
    window_in_config: bool = False  # Otherwise the window is in each layer's attention.
    rotation_by_layer_type: bool = False
    caps_scores: bool = False
    # They scale the embeddings, the residual branches and the logits.
    has_multipliers: bool = False


_LLAMA = Family()
_GEMMA = Family(
    after_attention="post_attention_layernorm",
    before_ffn="pre_feedforward_layernorm",
    after_ffn="post_feedforward_layernorm",
)
_OLMO = replace(_GEMMA, before_attention=None, before_ffn=None)
_GRANITE_EXPERTS = Family(
    experts=ExpertNames("block_sparse_moe.router", "block_sparse_moe.experts"),
    dense=DenseNames("shared_mlp", ("input_linear",), "activation", "output_linear"),
    width_key="shared_intermediate_size",
    has_multipliers=True,
)

FAMILIES = {
    "llama": _LLAMA,
    "qwen2": _LLAMA,
    "qwen3": _LLAMA,
    "smollm3": _LLAMA,
    "mistral": Family(window_in_config=True),
    "qwen3_moe": Family(experts=ExpertNames("mlp.gate", "mlp.experts")),
    "gemma2": replace(_GEMMA, caps_scores=True),
    "gemma3_text": replace(_GEMMA, rotation_by_layer_type=True),
    "olmo2": _OLMO,
    "olmo3": replace(_OLMO, rotation_by_layer_type=True),
    "granite": Family(has_multipliers=True),
    "granitemoe": _GRANITE_EXPERTS,
    "granitemoeshared": _GRANITE_EXPERTS,
    "granitemoehybrid": _GRANITE_EXPERTS,
    "phi3": Family(
        queries_keys_values=("qkv_proj",),
        dense=DenseNames(widen=("gate_up_proj",), activation="activation_fn"),
        window_in_config=True,
    ),
    "gpt2": Family(
        layers="h",
        last_norm="ln_f",
        attention="attn",
        queries_keys_values=("c_attn",),
        mix="c_proj",
        before_attention="ln_1",
        before_ffn="ln_2",
        dense=DenseNames("mlp", ("c_fc",), "act", "c_proj", gated=False),
    ),
}
