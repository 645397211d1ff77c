"""The forward pass of the fast path, over the weights of a transformers model.

It does a layer in a few large operations, where transformers issues over a hundred.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from cotbench.models.local.attention.base import PagedAttention, Scoring, Shape
from cotbench.models.local.linear import Projection, fused
from cotbench.models.local.neurons import NeuronPass

Rotation = tuple[Tensor, Tensor]  # cosines, and sines with the first half negated


def _unchanged(inputs: Tensor) -> Tensor:
    return inputs


@dataclass(frozen=True)
class _Layer:
    before_attention: Projection
    queries_keys_values: Projection
    scoring: Scoring
    mix: Projection
    before_ffn: Projection
    widen: Projection  # the gate and then the values, where the FFN is gated
    activation: Projection
    narrow: Projection
    gated: bool = True
    rotation: str | None = None  # the layer's type, where positions rotate
    query_and_key_norms: tuple[Projection, Projection] | None = None
    after_attention: Projection = _unchanged
    after_ffn: Projection = _unchanged


class Decoder:
    def __init__(self, model: Any) -> None:
        """It takes the weights out of `model`, which is of no use afterwards."""
        config, body = model.config.get_text_config(), model.get_decoder()
        self._embed = model.get_input_embeddings()
        self.device, self.dtype = self._embed.weight.device, self._embed.weight.dtype
        self._softcap = getattr(config, "final_logit_softcapping", None)
        self._head = fused([model.get_output_embeddings()])
        self._embed_positions = getattr(body, "wpe", None)
        if config.model_type == "gpt2":
            self._layers = [_gpt2_layer(each) for each in body.h]
            self._norm = body.ln_f
        else:
            self._layers = [_llama_layer(each, config) for each in body.layers]
            self._norm = _norm(body.norm)
        self._rotaries: dict[str, Callable[..., Rotation]] = {
            kind: partial(body.rotary_emb, layer_type=kind) if kind else body.rotary_emb
            for kind in {each.rotation for each in self._layers}
            if kind is not None
        }
        heads = config.num_attention_heads
        self.shape = Shape(
            heads,
            getattr(config, "num_key_value_heads", None) or heads,
            getattr(config, "head_dim", None) or config.hidden_size // heads,
            [each.scoring for each in self._layers],
        )

    def forward(
        self,
        tokens: Tensor,
        positions: Tensor,
        choosing: Tensor | None,
        attention: PagedAttention,
        at_neurons: NeuronPass,
    ) -> Tensor:
        """The logits of the tokens in `choosing`, or of all."""
        hidden = self._embed(tokens)
        if self._embed_positions is not None:
            hidden += self._embed_positions(positions)
        rotations = {
            kind: _rotation(rotary, hidden, positions) for kind, rotary in self._rotaries.items()
        }
        kept = None
        for index, layer in enumerate(self._layers):
            mixed = attention.attend(index, self._projected(layer, hidden, rotations))
            if choosing is not None and layer is self._layers[-1]:  # nothing reads the others now
                hidden, mixed, kept, choosing = hidden[choosing], mixed[choosing], choosing, None
            hidden += layer.after_attention(layer.mix(mixed))
            wide = layer.widen(layer.before_ffn(hidden))
            gate, values = wide.chunk(2, dim=1) if layer.gated else (wide, None)
            neurons = at_neurons.scale(index, len(self._layers), layer.activation(gate), kept)
            at_neurons.count(neurons if choosing is None else neurons.index_select(0, choosing))
            hidden += layer.after_ffn(
                layer.narrow(neurons if values is None else neurons.mul_(values))
            )
        logits = self._head(self._norm(hidden))
        return logits.div_(self._softcap).tanh_().mul_(self._softcap) if self._softcap else logits

    def _projected(self, layer: _Layer, hidden: Tensor, rotations: dict[str, Rotation]) -> Tensor:
        heads, key_heads, width, _ = self.shape
        projected = layer.queries_keys_values(layer.before_attention(hidden)).view(
            len(hidden), -1, width
        )
        if layer.query_and_key_norms:
            parts = projected.split([heads, key_heads, key_heads], dim=1)
            for norm, part in zip(layer.query_and_key_norms, parts, strict=False):
                part.copy_(norm(part))
        if layer.rotation is not None:
            cosines, sines = rotations[layer.rotation]
            rotating = projected[:, : heads + key_heads, : cosines.shape[-1]]
            swapped = rotating.roll(cosines.shape[-1] // 2, dims=-1)
            rotating.mul_(cosines).addcmul_(swapped, sines)
        return projected


def _rotation(rotary: Callable[..., Rotation], like: Tensor, positions: Tensor) -> Rotation:
    cosines, sines = (each[0, :, None] for each in rotary(like, positions[None]))
    first, second = sines.chunk(2, dim=-1)
    return cosines, torch.cat([-first, second], dim=-1)


def _norm(module: Any) -> Projection:
    weight, size = module.weight, module.weight.shape
    if hasattr(module, "variance_epsilon"):
        return partial(
            nn.functional.rms_norm,
            normalized_shape=size,
            weight=weight,
            eps=module.variance_epsilon,
        )
    gain = 1 + weight.float()  # Gemma's
    return lambda x: nn.functional.rms_norm(x.float(), size, gain, module.eps).to(x.dtype)


def _fused(parent: nn.Module, *names: str) -> Projection:
    return fused([getattr(parent, name) for name in names if hasattr(parent, name)])


def _llama_layer(layer: Any, config: Any) -> _Layer:
    attention, ffn, family = layer.self_attn, layer.mlp, config.model_type
    window = getattr(config if family in ("mistral", "phi3") else attention, "sliding_window", None)
    softcap = attention.attn_logit_softcapping if family == "gemma2" else None
    rotation = config.layer_types[attention.layer_idx] if family == "gemma3_text" else ""
    norms = {"before_ffn": layer.post_attention_layernorm}
    if hasattr(layer, "pre_feedforward_layernorm"):
        norms = {
            "after_attention": layer.post_attention_layernorm,
            "before_ffn": layer.pre_feedforward_layernorm,
            "after_ffn": layer.post_feedforward_layernorm,
        }
    named: dict[str, Any] = {name: _norm(module) for name, module in norms.items()}
    if hasattr(attention, "q_norm"):
        named["query_and_key_norms"] = (_norm(attention.q_norm), _norm(attention.k_norm))
    return _Layer(
        before_attention=_norm(layer.input_layernorm),
        queries_keys_values=_fused(attention, "qkv_proj", "q_proj", "k_proj", "v_proj"),
        scoring=Scoring(attention.scaling, window, softcap),
        mix=fused([attention.o_proj]),
        widen=_fused(ffn, "gate_up_proj", "gate_proj", "up_proj"),
        activation=ffn.activation_fn if family == "phi3" else ffn.act_fn,
        narrow=fused([ffn.down_proj]),
        rotation=rotation if getattr(attention, "use_rope", True) else None,
        **named,
    )


def _gpt2_layer(layer: Any) -> _Layer:
    return _Layer(
        before_attention=layer.ln_1,
        queries_keys_values=fused([layer.attn.c_attn]),
        scoring=Scoring(layer.attn.scaling),
        mix=fused([layer.attn.c_proj]),
        before_ffn=layer.ln_2,
        widen=fused([layer.mlp.c_fc]),
        activation=layer.mlp.act,
        narrow=fused([layer.mlp.c_proj]),
        gated=False,
    )
