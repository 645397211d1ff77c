"""Counting and scaling neurons: the outputs of each FFN's activation function.

In a mixture of experts, a token has those of the experts that it was routed to, and of a shared one.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cotbench.core.inside import Scalings
from cotbench.core.request import Request


class Activity(NamedTuple):
    """The active neurons at the positions that choose a token.

    A neuron is active above zero, after any scaling.
    """

    counts: Tensor  # positions x layers
    # This is positions x layers x neurons, on request. It is -1 past a narrow layer's last.
    each_neuron: Tensor | None

    def at(self, positions: list[int]) -> "Activity":
        return Activity(
            self.counts[positions],
            None if self.each_neuron is None else self.each_neuron[positions],
        )


class Routing(NamedTuple):
    """The token and the expert of each row, where a token has a row for each of its experts."""

    tokens: Tensor
    experts: Tensor
    all_experts: int
    all_tokens: int


class NeuronPass:
    """What one forward pass does at its neurons."""

    def __init__(
        self,
        widths: Sequence[int],
        counted: Tensor | None,
        requests: Sequence[Request] = (),
        sizes: Sequence[int] = (),
    ) -> None:
        """Set up a pass in which each request has its number of tokens in `sizes`.

        `counted` picks the tokens at which to count, and None picks all.
        """
        self._widths, self._counted = widths, counted
        self._variants: list[Scalings] = []
        self._variant_by_token: Tensor | None = None
        self._factors: Tensor | None = None
        if any(request.inside.scalings for request in requests):
            places: dict[Scalings, int] = {}
            chosen = [
                places.setdefault(request.inside.scalings, len(places)) for request in requests
            ]
            self._variants = list(places)
            self._variant_by_token = torch.from_numpy(np.repeat(chosen, sizes))
        self._counts: dict[int, Tensor] = {}
        self._wants_each_neuron = any(request.inside.totals for request in requests)
        self._each_neuron: Tensor | None = None

    def keep_the_counted(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        """Cut the tensors down to the counted tokens' rows. The rest of the pass has no others."""
        kept = tuple(map(self._at_counted, tensors))
        if self._variant_by_token is not None:
            self._variant_by_token = self._at_counted(self._variant_by_token)
        self._counted = None
        return kept

    @property
    def only_counts(self) -> bool:
        """Whether `count` is all that this pass needs."""
        return self._variant_by_token is None and not self._wants_each_neuron

    def count(self, layer: int, active: Tensor, routing: Routing | None) -> None:
        """Add to a layer's counts. `active` has a number for each token, or each routed row."""
        if routing:
            active = active.new_zeros(routing.all_tokens).index_add_(0, routing.tokens, active)
        self._add(layer, self._at_counted(active))

    def dense(self, layer: int, first: int, neurons: Tensor) -> Tensor:
        """Scale and count a dense FFN's neurons, and return them scaled.

        `neurons` has a row for each token, and starts at the layer's neuron `first`.
        """
        if self._variant_by_token is not None:
            factors, variants = self._scaling(layer, neurons)
            neurons = neurons * factors[:, first : first + neurons.shape[1]][variants]
        counted = self._at_counted(neurons)
        self._add(layer, _count_active(counted))
        if self._wants_each_neuron:
            self._note_each_neuron(layer, first, counted > 0)
        return neurons

    def routed(self, layer: int, routing: Routing, neurons: Tensor) -> Tensor:
        tokens, experts, all_experts, all_tokens = routing
        by_expert = all_experts, neurons.shape[1]
        if self._variant_by_token is not None:
            factors, variants = self._scaling(layer, neurons)
            factors = factors[:, : all_experts * neurons.shape[1]].unflatten(1, by_expert)
            neurons = neurons * factors[variants[tokens], experts]
        self.count(layer, _count_active(neurons), routing)
        if self._wants_each_neuron:
            active = neurons.new_zeros(all_tokens, *by_expert, dtype=torch.bool)
            active[tokens, experts] = neurons > 0
            self._note_each_neuron(layer, 0, self._at_counted(active).flatten(1))
        return neurons

    def activity(self) -> Activity | None:
        """The activity that the pass counted, or None where the model has no such neurons."""
        if not self._widths:
            return None
        counts = [self._counts[layer] for layer in range(len(self._widths))]
        first = counts[0].device
        on_one_device = [count if count.device == first else count.to(first) for count in counts]
        return Activity(torch.stack(on_one_device, dim=1).int(), self._each_neuron)

    def _at_counted(self, rows: Tensor) -> Tensor:
        counted = self._counted
        return rows if counted is None else rows.index_select(0, counted.to(rows.device))

    def _scaling(self, layer: int, like: Tensor) -> tuple[Tensor, Tensor]:
        """The layer's factors by variant and neuron, and each token's variant."""
        assert self._variant_by_token is not None
        if self._factors is None:
            size = len(self._widths), max(self._widths)
            self._factors = torch.stack([_factors(v, *size) for v in self._variants], 1).to(like)
        self._variant_by_token = self._variant_by_token.to(like.device)
        return self._factors[layer].to(like.device), self._variant_by_token

    def _add(self, layer: int, counts: Tensor) -> None:
        self._counts[layer] = counts + self._counts[layer] if layer in self._counts else counts

    def _note_each_neuron(self, layer: int, first: int, active: Tensor) -> None:
        if self._each_neuron is None:
            size = len(active), len(self._widths), max(self._widths)
            self._each_neuron = active.new_full(size, -1, dtype=torch.int8)
        self._each_neuron[:, layer, first : first + active.shape[1]] = active


def _count_active(neurons: Tensor) -> Tensor:
    # Summing floats is vectorised on a CPU, and summing booleans is not.
    return neurons.sign().relu_().sum(-1, dtype=torch.float32)


@lru_cache(128)
def _factors(scalings: Scalings, layers: int, width: int) -> Tensor:
    factors = np.ones((layers, width), np.float32)
    for layer, index, factor in scalings:
        factors[layer, index] = factor
    return torch.from_numpy(factors)
