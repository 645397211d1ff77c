"""What turns logits into logprobs."""

import torch
from torch import Tensor

from cotbench.models.local.cpu import elementwise_for


def normaliser_and_entropy(logits: Tensor, highest: Tensor) -> Tensor:
    """Give the two as columns. `highest` is a column with each row's highest logit."""
    if kernels := elementwise_for(logits.device):
        return kernels.normaliser_and_entropy(logits, highest)
    shifted = (logits - highest).clamp_(min=-80)  # Below this, exp adds nothing.
    weights = shifted.exp()
    total = weights.sum(1)
    entropy = total.log() - weights.mul_(shifted).sum(1) / total
    return torch.stack([total.log() + highest[:, 0], entropy], dim=1)
