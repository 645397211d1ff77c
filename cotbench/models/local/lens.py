"""The logit lens: each layer's output through the final norm and the head (nostalgebraist 2020)."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cotbench.models.local.normaliser import normaliser_and_entropy

_ROWS_AT_ONCE = 64  # This many rows of logits take 32 MiB with a vocabulary of 128,000.

ByLayer = tuple[NDArray[np.float32], NDArray[np.int32]]  # a token's logprobs and ranks


class Lens:
    """Keeps the hidden states of one pass at the positions that asked, and nowhere else."""

    def __init__(self, choices: Sequence[int], among_all: Tensor) -> None:
        """The positions are given twice: among those that choose a token, and among all fed."""
        self._choices, self._among_all = list(choices), among_all
        self._hidden: list[Tensor] = []

    def keep(self, hidden: Tensor) -> None:
        """Keep a layer's hidden states. Skip the last layer, whose logits the pass has anyway."""
        self._hidden.append(hidden.index_select(0, self._among_all))

    def read(
        self, head: Callable[[Tensor], Tensor], logits: Tensor, tokens: Sequence[int]
    ) -> dict[int, ByLayer]:
        """By position, the logprobs and ranks across the layers of the token taken there."""
        taken = torch.tensor(tokens, device=logits.device)[self._choices]
        rows = torch.cat(self._hidden).split(_ROWS_AT_ONCE) if self._hidden else ()
        token_batches = taken.repeat(len(self._hidden)).split(_ROWS_AT_ONCE)
        parts = [
            _logprobs_and_ranks(head(hidden), batch)
            for hidden, batch in zip(rows, token_batches, strict=False)
        ]
        parts.append(_logprobs_and_ranks(logits[self._choices], taken))
        logprobs, ranks = (
            torch.cat(column).view(-1, len(taken)).T.cpu().numpy()
            for column in zip(*parts, strict=True)
        )
        return dict(zip(self._choices, zip(logprobs, ranks, strict=True), strict=True))


def _logprobs_and_ranks(logits: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
    normaliser = normaliser_and_entropy(logits, logits.amax(1, keepdim=True))[:, 0]
    chosen = logits.gather(1, tokens[:, None])
    return chosen[:, 0] - normaliser, (logits > chosen).sum(1, dtype=torch.int32)
