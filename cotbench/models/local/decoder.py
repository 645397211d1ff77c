"""The forward pass of the fast path, over the weights of a transformers model.

It does a layer in a few large operations, where transformers issues over a hundred. All that lies
between two products is in float32.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from cotbench.models.local.attention.base import (
    AttentionShape,
    Indices,
    PagedAttention,
    Scoring,
    heads_of,
)
from cotbench.models.local.cpu.memory import discard
from cotbench.models.local.families import FAMILIES, Family
from cotbench.models.local.ffn import Ffn
from cotbench.models.local.linear import Arithmetic, Projection
from cotbench.models.local.neurons import NeuronPass
from cotbench.models.local.norms import HeadNorm, head_norm, norm_in
from cotbench.models.local.rotary import RotaryTable, Rotation
from cotbench.models.local.stream import StreamPass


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
    def __init__(self, model: Any, arithmetic: Arithmetic) -> None:
        """Take the weights out of `model`, which is of no use afterwards."""
        config, body = model.config.get_text_config(), model.get_decoder()
        family = FAMILIES[config.model_type]
        self.device, self.dtype = arithmetic
        embedding, head = model.get_input_embeddings(), model.get_output_embeddings()
        self._embedding_gain = config.embedding_multiplier if family.has_multipliers else 1
        # torch would round the logits on MPS.
        exact = (
            arithmetic._replace(dtype=torch.float32) if self.device.type == "mps" else arithmetic
        )
        # The two may share their weights, so neither gives them up if one must run as it is.
        if hasattr(embedding, "base_layer") or type(head) is not torch.nn.Linear:
            self._head: Projection = lambda rows: head(rows.to(self.dtype)).float()
            self._embed: Projection = lambda tokens: embedding(tokens).float()
        else:
            self._head = weights = exact.projection(head.weight, head.bias)
            discard(head.weight)
            is_tied = head.weight is embedding.weight
            self._embed = weights.rows if is_tied else _lookup(embedding, arithmetic)
            self._embedding_gain *= getattr(embedding, "scalar_embed_scale", 1)
        self._embed_positions = _lookup(body.wpe, arithmetic) if hasattr(body, "wpe") else None
        self._softcap = getattr(config, "final_logit_softcapping", None)
        self._residual_gain = config.residual_multiplier if family.has_multipliers else 1
        self._logit_divisor = config.logits_scaling if family.has_multipliers else 1
        self._layers = [
            _layer(layer, family, config, arithmetic) for layer in getattr(body, family.layers)
        ]
        self._norm = norm_in(body, family.last_norm, arithmetic)
        rotary: Any = getattr(body, "rotary_emb", None)
        self._rotaries = {
            kind: RotaryTable(
                partial(rotary.cpu(), **{"layer_type": kind} if kind else {}), self.device
            )
            for kind in {layer.rotation for layer in self._layers}
            if kind is not None and rotary is not None
        }
        self.shape = AttentionShape(*heads_of(config), [layer.scoring for layer in self._layers])
        heads, key_heads = self.shape[:2]
        self._query_and_key_heads = slice(0, heads), slice(heads, heads + key_heads)
        self.neurons = tuple(layer.ffn.neurons for layer in self._layers)

    def forward(
        self,
        tokens: Tensor,
        positions: Indices,
        attention: PagedAttention,
        at_neurons: NeuronPass,
        stream: StreamPass | None = None,
    ) -> Tensor:
        """The logits of the tokens at which `at_neurons` counts."""
        hidden = self._embed(tokens)
        if self._embedding_gain != 1:
            hidden *= self._embedding_gain
        places, length = torch.from_numpy(positions).to(self.device), int(positions.max()) + 1
        if self._embed_positions is not None:
            hidden += self._embed_positions(places)
        rotations = {kind: table.at(places, length) for kind, table in self._rotaries.items()}
        for index, layer in enumerate(self._layers):
            mixed = attention.attend(index, self._projected(layer, hidden, rotations))
            if layer is self._layers[-1]:  # Nothing reads the other tokens' rows from here on.
                hidden, mixed = at_neurons.keep_the_counted(hidden, mixed)
            self._add(hidden, layer.after_attention(layer.mix(mixed)))
            change = layer.ffn(layer.before_ffn(hidden), index, at_neurons)
            self._add(hidden, layer.after_ffn(change))
            if stream:
                stream.after(index, hidden, layer is self._layers[-1])
        return self.logits(hidden)

    def _add(self, hidden: Tensor, change: Tensor) -> None:
        # With `alpha`, torch would round the numbers at the end of a thread's share differently.
        hidden.add_(change if self._residual_gain == 1 else change.mul_(self._residual_gain))

    def logits(self, hidden: Tensor) -> Tensor:
        logits = self._head(self._norm(hidden))
        if self._logit_divisor != 1:
            logits /= self._logit_divisor
        return logits.div_(self._softcap).tanh_().mul_(self._softcap) if self._softcap else logits

    def _projected(self, layer: _Layer, hidden: Tensor, rotations: dict[str, Rotation]) -> Tensor:
        heads, key_heads, width, _ = self.shape
        projected = layer.queries_keys_values(layer.before_attention(hidden)).view(
            hidden.shape[0], -1, width
        )
        for norm, span in zip(layer.query_and_key_norms, self._query_and_key_heads, strict=False):
            norm(projected, span)
        if layer.rotation is not None and rotations:
            self._rotaries[layer.rotation].rotate(
                projected, heads + key_heads, *rotations[layer.rotation]
            )
        return projected


def _lookup(embedding: Any, arithmetic: Arithmetic) -> Projection:
    rows = arithmetic.projection(embedding.weight).rows
    discard(embedding.weight)
    return rows


def _layer(layer: Any, family: Family, config: Any, arithmetic: Arithmetic) -> _Layer:
    attention = getattr(layer, family.attention)
    window = getattr(config if family.window_in_config else attention, "sliding_window", None)
    softcap = attention.attn_logit_softcapping if family.caps_scores else None
    rotation = config.layer_types[attention.layer_idx] if family.rotation_by_layer_type else ""
    return _Layer(
        before_attention=norm_in(layer, family.before_attention, arithmetic),
        queries_keys_values=arithmetic.fused(
            [getattr(attention, n) for n in family.queries_keys_values]
        ),
        query_and_key_norms=tuple(
            head_norm(getattr(attention, name), arithmetic)
            for name in ("q_norm", "k_norm")
            if hasattr(attention, name)
        ),
        rotation=rotation if getattr(attention, "use_rope", True) else None,
        scoring=Scoring(attention.scaling, window, softcap),
        mix=arithmetic.fused([getattr(attention, family.mix)]),
        after_attention=norm_in(layer, family.after_attention, arithmetic),
        before_ffn=norm_in(layer, family.before_ffn, arithmetic),
        ffn=Ffn(layer, family, arithmetic),
        after_ffn=norm_in(layer, family.after_ffn, arithmetic),
    )
