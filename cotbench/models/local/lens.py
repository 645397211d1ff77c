"""The logit lens: each layer's output through the final norm and the head (nostalgebraist 2020)."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_ROWS_AT_ONCE = 64  # of logits: 32 MiB with a vocabulary of 128,000

ByLayer = tuple[NDArray[np.float32], NDArray[np.int32]]  # a token's logprobs and ranks


class Lens:
    """Keeps the hidden states of one pass at the positions that asked, and nowhere else."""

    def __init__(self, choices: Sequence[int], among_all: Tensor) -> None:
        """The positions: among those that choose a token, and among all that are fed."""
        self._choices, self._among_all = list(choices), among_all
        self._hidden: list[Tensor] = []

    def keep(self, hidden: Tensor) -> None:
        """After each layer but the last, whose logits the pass has anyway."""
        self._hidden.append(hidden.index_select(0, self._among_all))

    def read(
        self, head: Callable[[Tensor], Tensor], logits: Tensor, tokens: Sequence[int]
    ) -> dict[int, ByLayer]:
        """By position, for the token that was taken there."""
        taken = torch.tensor(tokens, device=logits.device)[self._choices]
        rows = torch.cat(self._hidden).split(_ROWS_AT_ONCE) if self._hidden else ()
        wanted = taken.repeat(len(self._hidden)).split(_ROWS_AT_ONCE)
        parts = [_of(head(hidden), own) for hidden, own in zip(rows, wanted, strict=False)]
        parts.append(_of(logits[self._choices], taken))
        logprobs, ranks = (
            torch.cat(each).view(-1, len(taken)).T.cpu().numpy()
            for each in zip(*parts, strict=True)
        )
        return dict(zip(self._choices, zip(logprobs, ranks, strict=True), strict=True))


def _of(logits: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
    logits = logits.float()
    own = logits.gather(1, tokens[:, None])
    return own[:, 0] - logits.logsumexp(1), (logits > own).sum(1, dtype=torch.int32)
