"""How much arithmetic a run needs, and how fast this machine does it."""

import time
from typing import Any

import torch

from cotbench.models.local.linear import for_onednn


def matrix_throughput(
    config: Any, dtype: torch.dtype = torch.float32, device: str = "cpu"
) -> float:
    """FLOP/s of the model's widest layer on 512 rows, in the best of five rounds."""
    linear = torch.nn.Linear(config.hidden_size, config.intermediate_size, False, device, dtype)
    layer = (
        for_onednn(linear.weight.data, None) if device == "cpu" else linear.requires_grad_(False)
    )
    rows = torch.randn(512, config.hidden_size, dtype=dtype, device=device)

    def seconds() -> float:
        start = time.perf_counter()
        for _ in range(30):
            output = layer(rows)
        output[0, 0].item()  # waits for a GPU
        return (time.perf_counter() - start) / 30

    return 2 * 512 * linear.weight.numel() / min(seconds() for _ in range(5))


def useful_flop(config: Any, read: int, generated: int) -> int:
    """The linear layers for each token that any engine must feed, and the head for each choice."""
    hidden = config.hidden_size
    keys = hidden * config.num_key_value_heads // config.num_attention_heads
    layer = hidden * (2 * hidden + 2 * keys + 3 * config.intermediate_size)
    body, head = config.num_hidden_layers * layer, hidden * config.vocab_size
    return 2 * ((read + generated) * body + generated * head)


def distinct_tokens(prompts: list[list[int]]) -> int:
    """Those left to read when every shared prefix is read once."""
    tree: dict[tuple[int, int], int] = {}
    for prompt in prompts:
        node = 0
        for token in prompt:
            node = tree.setdefault((node, token), len(tree) + 1)
    return len(tree)
