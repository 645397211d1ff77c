"""Rotary positions."""

from collections.abc import Callable

import torch
from torch import Tensor

from cotbench.models.local.cpu import elementwise_for

Rotation = tuple[Tensor, Tensor]  # cosines, and sines with the first half negated
_AT_ONCE = 1024


class RotaryTable:
    """Each position's rotation. It is computed once, among the same neighbours in every run."""

    def __init__(self, rotary: Callable[..., Rotation], device: torch.device) -> None:
        self._rotary, self._table = rotary, torch.empty(0, device=device)
        kernels = elementwise_for(device)
        self.rotate = kernels.rotate if kernels else _rotate

    def at(self, positions: Tensor, length: int) -> Rotation:
        """The rotations at `positions`, all of which are below `length`."""
        if starts := range(len(self._table), length, _AT_ONCE):
            self._table = torch.cat([self._table, *map(self._rows_from, starts)])
        return self._table[:, 0].index_select(0, positions), self._table[:, 1].index_select(
            0, positions
        )

    def _rows_from(self, start: int) -> Tensor:
        positions = torch.arange(start, start + _AT_ONCE)[None]
        cosines, sines = (table[0, :, None] for table in self._rotary(torch.empty(0), positions))
        sines[..., : sines.shape[-1] // 2].neg_()
        return torch.stack([cosines, sines], 1).to(self._table.device)


def _rotate(projected: Tensor, heads: int, cosines: Tensor, sines: Tensor) -> None:
    rotating = projected[:, :heads, : cosines.shape[-1]]
    swapped = rotating.roll(cosines.shape[-1] // 2, dims=-1)
    rotating.mul_(cosines).addcmul_(swapped, sines)
