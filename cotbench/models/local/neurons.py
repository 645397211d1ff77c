"""Counting and scaling neurons: the outputs of each FFN's activation function."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers.activations import ACT2CLS

from cotbench.core.request import Request, Scalings

_ACTIVATIONS = tuple(entry[0] if isinstance(entry, tuple) else entry for entry in ACT2CLS.values())


class Activity(NamedTuple):
    """At the positions that choose a token. A neuron is active above zero, after any scaling."""

    counts: Tensor  # positions x layers
    each: Tensor | None  # positions x layers x neurons, where a request wants totals

    def at(self, positions: slice | list[int]) -> "Activity":
        return Activity(self.counts[positions], None if self.each is None else self.each[positions])


class NeuronPass:
    """What one forward pass does at its neurons."""

    def __init__(self, rows: Sequence[tuple[Request, int]] = ()) -> None:
        """Each row's request, and how many of the pass's tokens are its own."""
        places: dict[Scalings, int] = {(): 0}
        chosen = [places.setdefault(request.scale_neurons, len(places)) for request, _ in rows]
        self._variants = list(places)
        self._of_tokens = (
            np.repeat(chosen, [count for _, count in rows]) if len(places) > 1 else None
        )
        self._factors: tuple[Tensor, Tensor] | None = None
        self._counts: list[Tensor] = []
        self._each: list[Tensor] | None = [] if any(r.neuron_totals for r, _ in rows) else None

    def scale(
        self, layer: int, layers: int, neurons: Tensor, tokens: Tensor | None = None
    ) -> Tensor:
        """`neurons` has a row for each token of the pass, or for those in `tokens`."""
        if self._of_tokens is None:
            return neurons
        if self._factors is None:
            tables = [_factors(each, layers, neurons.shape[1]) for each in self._variants]
            self._factors = (
                torch.stack(tables, 1).to(neurons),
                torch.from_numpy(self._of_tokens).to(neurons.device),
            )
        factors, variants = self._factors
        own = factors[layer][variants if tokens is None else variants[tokens]]
        return neurons * own.to(neurons.device)

    def count(self, neurons: Tensor) -> None:
        # Summing floats is vectorised on a CPU, and summing booleans is not.
        self._counts.append(neurons.sign().relu_().sum(-1, dtype=torch.float32))
        if self._each is not None:
            self._each.append(neurons > 0)

    def activity(self, layers: int) -> Activity | None:
        if len(self._counts) != layers:
            return None
        return Activity(
            _by_layer(self._counts).int(), _by_layer(self._each) if self._each else None
        )


def _by_layer(parts: list[Tensor]) -> Tensor:
    first = parts[0].device
    return torch.stack([each if each.device == first else each.to(first) for each in parts], dim=1)


@lru_cache(128)
def _factors(scalings: Scalings, layers: int, width: int) -> Tensor:
    factors = np.ones((layers, width), np.float32)
    for layer, index, factor in scalings:
        factors[layer, index] = factor
    return torch.from_numpy(factors)


class NeuronHooks:
    """Gives a transformers model's own forward pass a `NeuronPass`."""

    def __init__(self, model: Any, enabled: bool) -> None:
        modules = [each for each in model.get_decoder().modules() if isinstance(each, _ACTIVATIONS)]
        self.layers = model.config.get_text_config().num_hidden_layers
        self.hooked = enabled and len(modules) == self.layers
        self._positions: Tensor | None = None
        self._pass = NeuronPass()
        for layer, module in enumerate(modules if self.hooked else ()):
            module.register_forward_hook(partial(self._hook, layer))

    def watch(self, positions: Tensor, rows: Sequence[tuple[Request, int]] = ()) -> None:
        """Before a forward pass: where to count, as indices into its flattened tokens."""
        self._positions, self._pass = positions, NeuronPass(rows)

    def collect(self) -> Activity | None:
        """After the pass. None if the model has no such neurons."""
        return self._pass.activity(self.layers)

    def _hook(self, layer: int, module: nn.Module, inputs: object, output: Tensor) -> Tensor:
        if self._positions is None:
            return output
        rows = self._pass.scale(layer, self.layers, output.reshape(-1, output.shape[-1]))
        self._pass.count(rows.index_select(0, self._positions.to(rows.device)))
        return rows.view_as(output)
