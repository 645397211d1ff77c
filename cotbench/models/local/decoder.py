"""The forward pass of the fast path, over the weights of a transformers model.

It does a layer in a few large operations, where transformers issues over a hundred.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from cotbench.models.local.attention.base import AttentionShape, PagedAttention, Scoring, heads_of
from cotbench.models.local.cpu import elementwise_for
from cotbench.models.local.families import FAMILIES, Family
from cotbench.models.local.ffn import Ffn
from cotbench.models.local.lens import Lens
from cotbench.models.local.linear import Projection, fused
from cotbench.models.local.neurons import NeuronPass
from cotbench.models.local.norms import HeadNorm, head_norm, norm_in

Rotation = tuple[Tensor, Tensor]  # cosines, and sines with the first half negated


@dataclass(frozen=True)
class _Layer:
    before_attention: Projection
    queries_keys_values: Projection
    query_and_key_norms: tuple[HeadNorm, ...]
    rotation: str | None  # This is the layer's type, or None if its positions do not rotate.
    scoring: Scoring
    mix: Projection
    after_attention: Projection
    before_ffn: Projection
    ffn: Ffn
    after_ffn: Projection


class Decoder:
    def __init__(self, model: Any) -> None:
        """Take the weights out of `model`, which is of no use afterwards."""
        config, body = model.config.get_text_config(), model.get_decoder()
        family = FAMILIES[config.model_type]
        self._embed = model.get_input_embeddings()
        self.device, self.dtype = self._embed.weight.device, self._embed.weight.dtype
        self._embed_positions = getattr(body, "wpe", None)
        self._softcap = getattr(config, "final_logit_softcapping", None)
        self._embedding_gain = config.embedding_multiplier if family.has_multipliers else 1
        self._residual_gain = config.residual_multiplier if family.has_multipliers else 1
        self._logit_divisor = config.logits_scaling if family.has_multipliers else 1
        self._head = fused([model.get_output_embeddings()])
        self._layers = [
            _layer(layer, family, config, self._embed.weight)
            for layer in getattr(body, family.layers)
        ]
        self._norm = norm_in(body, family.last_norm)
        rotary: Any = getattr(body, "rotary_emb", None)
        self._rotaries: dict[str, Callable[..., Rotation]] = {
            kind: partial(rotary, layer_type=kind) if kind else rotary
            for kind in {layer.rotation for layer in self._layers}
            if kind is not None and rotary is not None
        }
        kernels = elementwise_for(self._embed.weight)
        self._rotate = kernels.rotate if kernels else _rotate
        self.shape = AttentionShape(*heads_of(config), [layer.scoring for layer in self._layers])
        heads, key_heads = self.shape[:2]
        self._query_and_key_heads = slice(0, heads), slice(heads, heads + key_heads)
        self.neurons = tuple(layer.ffn.neurons for layer in self._layers)

    def forward(
        self,
        tokens: Tensor,
        positions: Tensor,
        attention: PagedAttention,
        at_neurons: NeuronPass,
        lens: Lens | None = None,
    ) -> Tensor:
        """The logits of the tokens at which `at_neurons` counts."""
        hidden = self._embed(tokens)
        if self._embedding_gain != 1:
            hidden *= self._embedding_gain
        if self._embed_positions is not None:
            hidden += self._embed_positions(positions)
        rotations = {
            kind: _rotation(rotary, hidden, positions) for kind, rotary in self._rotaries.items()
        }
        for index, layer in enumerate(self._layers):
            mixed = attention.attend(index, self._projected(layer, hidden, rotations))
            if layer is self._layers[-1]:  # Nothing reads the other tokens' rows from here on.
                hidden, mixed = at_neurons.keep_the_counted(hidden, mixed)
            hidden.add_(layer.after_attention(layer.mix(mixed)), alpha=self._residual_gain)
            change = layer.ffn(layer.before_ffn(hidden), index, at_neurons)
            hidden.add_(layer.after_ffn(change), alpha=self._residual_gain)
            if lens and layer is not self._layers[-1]:
                lens.keep(hidden)
        return self.logits(hidden)

    def logits(self, hidden: Tensor) -> Tensor:
        logits = self._head(self._norm(hidden))
        if self._logit_divisor != 1:
            logits /= self._logit_divisor
        return logits.div_(self._softcap).tanh_().mul_(self._softcap) if self._softcap else logits

    def _projected(self, layer: _Layer, hidden: Tensor, rotations: dict[str, Rotation]) -> Tensor:
        heads, key_heads, width, _ = self.shape
        projected = layer.queries_keys_values(layer.before_attention(hidden)).view(
            len(hidden), -1, width
        )
        for norm, span in zip(layer.query_and_key_norms, self._query_and_key_heads, strict=False):
            norm(projected, span)
        if layer.rotation in rotations:
            self._rotate(projected, heads + key_heads, *rotations[layer.rotation])
        return projected


def _rotate(projected: Tensor, heads: int, cosines: Tensor, sines: Tensor) -> None:
    rotating = projected[:, :heads, : cosines.shape[-1]]
    swapped = rotating.roll(cosines.shape[-1] // 2, dims=-1)
    rotating.mul_(cosines).addcmul_(swapped, sines)


def _rotation(rotary: Callable[..., Rotation], like: Tensor, positions: Tensor) -> Rotation:
    cosines, sines = (table[0, :, None] for table in rotary(like, positions[None]))
    first, second = sines.chunk(2, dim=-1)
    return cosines.contiguous(), torch.cat([-first, second], dim=-1)


def _layer(layer: Any, family: Family, config: Any, like: Tensor) -> _Layer:
    attention = getattr(layer, family.attention)
    window = getattr(config if family.window_in_config else attention, "sliding_window", None)
    softcap = attention.attn_logit_softcapping if family.caps_scores else None
    rotation = config.layer_types[attention.layer_idx] if family.rotation_by_layer_type else ""
    return _Layer(
        before_attention=norm_in(layer, family.before_attention),
        queries_keys_values=fused([getattr(attention, n) for n in family.queries_keys_values]),
        query_and_key_norms=tuple(
            head_norm(getattr(attention, name))
            for name in ("q_norm", "k_norm")
            if hasattr(attention, name)
        ),
        rotation=rotation if getattr(attention, "use_rope", True) else None,
        scoring=Scoring(attention.scaling, window, softcap),
        mix=fused([getattr(attention, family.mix)]),
        after_attention=norm_in(layer, family.after_attention),
        before_ffn=norm_in(layer, family.before_ffn),
        ffn=Ffn(layer, family, like),
        after_ffn=norm_in(layer, family.after_ffn),
    )
