"""What one pass adds to the layers' outputs, and what it keeps of them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from cotbench.core.inside import Inside, Steering


class StreamPass:
    def __init__(
        self,
        insides: Sequence[Inside],
        sizes: Sequence[int],
        choices: Sequence[int],
        counted: Tensor | None,
        device: torch.device,
    ) -> None:
        """Each request is fed its number of tokens in `sizes`, and chooses after its last `choices`.

        `counted` picks the tokens that the last layer still has, and None picks all.
        """
        self._counted = counted
        self._additions: dict[int, tuple[Tensor, Tensor]] = {}
        for layer in {added.layer for inside in insides for added in inside.steering}:
            places: dict[Steering | None, int] = {None: 0}
            at_layer = (
                next((added for added in inside.steering if added.layer == layer), None)
                for inside in insides
            )
            by_token = np.repeat([places.setdefault(one, len(places)) for one in at_layer], sizes)
            vectors = [added.vector for added in places if added]
            table = np.stack([np.zeros_like(vectors[0]), *vectors])
            self._additions[layer] = (
                torch.from_numpy(table).to(device),
                torch.from_numpy(by_token).to(device),
            )
        # These are the places, among the positions that choose a token, whose states are kept.
        self.asking = np.flatnonzero(np.repeat([i.reads_layers for i in insides], choices))
        self._asking = torch.from_numpy(self.asking).to(device) if len(self.asking) else None
        self.kept: list[Tensor] = []  # It has a tensor for each layer.

    def after(self, layer: int, hidden: Tensor, is_last: bool) -> None:
        counted = self._counted
        if layer in self._additions:
            table, by_token = self._additions[layer]
            hidden += table[by_token[counted] if is_last and counted is not None else by_token]
        if (asking := self._asking) is not None:
            self.kept.append(hidden[asking if is_last or counted is None else counted[asking]])
