"""Counting active neurons: the outputs of each FFN's activation function that are above zero."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import ACT2CLS

_ACTIVATIONS = tuple(entry[0] if isinstance(entry, tuple) else entry for entry in ACT2CLS.values())


class NeuronCounter:
    """Hooks a model, and counts on its device at the positions that choose a token."""

    def __init__(self, model: Any, enabled: bool) -> None:
        modules = [each for each in model.get_decoder().modules() if isinstance(each, _ACTIVATIONS)]
        self.layers = model.config.get_text_config().num_hidden_layers
        self._positions: Tensor | None = None
        self._counts: list[Tensor] = []
        if enabled and len(modules) == self.layers:
            for module in modules:
                module.register_forward_hook(self._count)

    def watch(self, positions: Tensor) -> None:
        """Before a forward pass: where to count, as indices into its flattened tokens."""
        self._positions = positions
        self._counts = []

    def collect(self) -> Tensor | None:
        """After the pass: positions x layers, or None if the model has no such neurons."""
        if len(self._counts) != self.layers:
            return None
        device = self._counts[0].device
        return torch.stack([count.to(device) for count in self._counts], dim=1).int()

    def _count(self, module: nn.Module, inputs: object, output: Tensor) -> None:
        if self._positions is None:
            return
        rows = output.reshape(-1, output.shape[-1])
        if len(self._positions) < len(rows):
            rows = rows.index_select(0, self._positions.to(rows.device))
        self._counts.append(count_active(rows))


def count_active(neurons: Tensor) -> Tensor:
    # Summing floats is vectorised on a CPU, and summing booleans is not.
    return neurons.sign().relu_().sum(-1, dtype=torch.float32)
