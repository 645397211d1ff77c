"""What plain transformers makes of a text: one unbatched, uncached pass with its own attention."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.overrides import TorchFunctionMode

from cotbench.models.local.hooks import NeuronHooks

_HALF = (torch.bfloat16, torch.float16)


class Reference(NamedTuple):
    logprobs: NDArray[np.float32]  # positions x vocabulary
    entropies: NDArray[np.float32]
    active_neurons: NDArray[np.int32] | None


class InFloat32(TorchFunctionMode):
    """A mode in which each operation gets its tensors in float32, so no second model is needed."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        named = {name: _widened(value) for name, value in (kwargs or {}).items()}
        return function(*map(_widened, args), **named)


def _widened(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.float() if value.dtype in _HALF else value
    if type(value) in (list, tuple):
        return type(value)(map(_widened, value))
    return torch.float32 if isinstance(value, torch.dtype) and value in _HALF else value


@torch.inference_mode()
def last_positions(model: Any, hooks: NeuronHooks, tokens: Sequence[int], count: int) -> Reference:
    """The reference at the positions that chose the last `count` tokens."""
    fed = torch.tensor([tokens[:-1]], device=model.device)
    hooks.watch(torch.arange(fed.shape[1] - count, fed.shape[1]), fed.shape[1])
    logits = model(fed, use_cache=False, logits_to_keep=count).logits[0, -count:]
    logprobs, activity = logits.float().log_softmax(1), hooks.collect()
    return Reference(
        logprobs.cpu().numpy(),
        torch.special.entr(logprobs.exp()).sum(1).cpu().numpy(),
        None if activity is None else activity.counts.cpu().numpy(),
    )
