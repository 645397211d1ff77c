"""Driving a loaded model in this thread, and its GPU paths on a CPU."""

from collections import Counter
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

import torch
from torch.nn.attention import varlen
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from cotbench.models.backend import Job
from cotbench.models.local import linear, packed_engine
from cotbench.models.local.backend import LocalBackend
from cotbench.models.local.runner import Runner
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store


def backend_for(folder, **keys):
    return LocalBackend(ModelSpec(model=f"hf:{folder}", **keys), Store(None), Runner())


def run(model, requests):
    """Gives the outcomes by prompt, and the generations."""
    outcomes = {}
    generations = model.add([Job(r, partial(outcomes.__setitem__, r.prompt)) for r in requests])
    while model.busy:
        model.step()
    return outcomes, generations


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen, self.dtypes = Counter(), set()

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        self.seen[str(function).removeprefix("aten.").removesuffix(".default")] += 1
        self.dtypes.add(getattr(result, "dtype", None))
        return result


def documented_varlen(query, keys, values, *, scale, window_size, enable_gqa, **step):
    """What torch documents for its CUDA kernel, row by row. It counts as one operation."""
    output = torch.empty_like(query)
    with _disable_current_modes():
        starts = step["cu_seq_q"].tolist()
        assert keys.shape[1] % 256 == 0 and starts[-1] == len(query) and window_size[1] == 0
        for row, length in enumerate(step["seqused_k"].tolist()):
            own, count = slice(*starts[row : row + 2]), starts[row + 1] - starts[row]
            assert count <= step["max_q"] and length <= step["max_k"]
            if not count:
                continue
            seen = [
                each[step["block_table"][row]].flatten(0, 1)[:length] for each in (keys, values)
            ]
            behind = torch.arange(length - count, length)[:, None] - torch.arange(length)
            output[own] = torch.nn.functional.scaled_dot_product_attention(
                *(each.transpose(0, 1).float() for each in (query[own], *seen)),
                attn_mask=(behind >= 0) & (behind <= window_size[0] % 10**9),
                scale=scale,
                enable_gqa=enable_gqa,
            ).transpose(0, 1)
    return output


@contextmanager
def as_on_a_gpu(kind, memory=1 << 25):
    with ExitStack() as stack:
        for place, name, value in [
            (packed_engine, "attention_for", lambda *_: kind),
            (packed_engine, "free_memory", lambda _: memory),
            (packed_engine, "_CPU", packed_engine._FLASH),
            (
                linear,
                "projection",
                lambda w, b: partial(torch.nn.functional.linear, weight=w, bias=b),
            ),
            (varlen, "varlen_attn", documented_varlen),
            (torch.Tensor, "is_cpu", False),
        ]:
            stack.enter_context(patch.object(place, name, value))
        yield
