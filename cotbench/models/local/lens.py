"""The logit lens: each layer's output through the final norm and the head (nostalgebraist 2020)."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cotbench.models.local.normaliser import normaliser_and_entropy

_ROWS_AT_ONCE = 64  # This many rows of logits take 32 MiB with a vocabulary of 128,000.

ByLayer = tuple[NDArray[np.float32], NDArray[np.int32]]  # a token's logprobs and ranks


def through_the_lens(
    hidden: Sequence[Tensor], head: Callable[[Tensor], Tensor], logits: Tensor, taken: Tensor
) -> list[ByLayer]:
    """For each position, the logprobs and ranks across the layers of the token taken there.

    `hidden` has all layers but the last, whose `logits` the pass has anyway.
    """
    rows = torch.cat(list(hidden)).split(_ROWS_AT_ONCE) if hidden else ()
    batches = zip(rows, taken.repeat(len(hidden)).split(_ROWS_AT_ONCE), strict=False)
    parts = [_logprobs_and_ranks(head(states), tokens) for states, tokens in batches]
    parts.append(_logprobs_and_ranks(logits, taken))
    logprobs, ranks = (
        torch.cat(column).view(-1, len(taken)).T.cpu().numpy()
        for column in zip(*parts, strict=True)
    )
    return list(zip(logprobs, ranks, strict=True))


def _logprobs_and_ranks(logits: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
    normaliser = normaliser_and_entropy(logits, logits.amax(1, keepdim=True))[:, 0]
    chosen = logits.gather(1, tokens[:, None])
    return chosen[:, 0] - normaliser, (logits > chosen).sum(1, dtype=torch.int32)
