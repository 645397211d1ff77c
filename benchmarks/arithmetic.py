"""Count the arithmetic that a run needs."""

from cotbench.models.checkpoint import find_checkpoint
from cotbench.models.local.bench.limits import Demand
from cotbench.models.local.weights import empty_model
from cotbench.models.registry import ModelSpec


def useful_flop(name: str, read: int, generated: int) -> float:
    """Count the FLOP that any engine must spend: the linear layers for every token it feeds, and
    the head for every token it chooses.
    """
    model = empty_model(ModelSpec(model=f"hf:{name}"), find_checkpoint(name))
    return Demand.of(model).flop(read + generated, generated)


def distinct_tokens(prompts: list[list[int]]) -> int:
    """Count the tokens left to read when every shared prefix is read once."""
    tree: dict[tuple[int, int], int] = {}
    for prompt in prompts:
        node = 0
        for token in prompt:
            node = tree.setdefault((node, token), len(tree) + 1)
    return len(tree)
