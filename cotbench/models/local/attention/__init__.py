"""Attention over a paged cache, for a batch that is packed into one sequence."""

import torch

from cotbench.models.local.attention.base import PagedAttention, Shape
from cotbench.models.local.attention.devices import FlashAttention, GatheredAttention


def attention_for(shape: Shape, device: torch.device, dtype: torch.dtype) -> type[PagedAttention]:
    if device.type == "cpu":
        from cotbench.models.local.attention.cpu import CpuAttention

        return CpuAttention
    return FlashAttention if FlashAttention.works(shape, device, dtype) else GatheredAttention
