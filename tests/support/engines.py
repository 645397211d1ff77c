"""Drive a loaded model in this thread, and run its GPU paths on a CPU."""

import warnings
from collections import Counter
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from cotbench.models.backend import Job
from cotbench.models.local import cpu, linear, packed_engine
from cotbench.models.local.backend import LocalBackend
from cotbench.models.local.runner import Runner
from cotbench.models.registry import ModelSpec
from cotbench.store.database import Store


def backend_for(folder, **keys):
    return LocalBackend(ModelSpec(model=f"hf:{folder}", **keys), Store(None), Runner())


def run(model, requests):
    """Run the requests to the end. Return the outcomes by prompt, and the generations."""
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


@contextmanager
def as_on_a_gpu(kind, memory=1 << 25):
    with ExitStack() as stack:
        for place, name, value in [
            (packed_engine, "attention_for", lambda *_: kind),
            (packed_engine, "free_memory", lambda _: memory),
            (packed_engine, "_CPU", packed_engine._GPU),
            (cpu, "has_kernels", lambda _: False),
            (linear, "_SUMS_IN_FLOAT32", ("cpu",)),
        ]:
            stack.enter_context(patch.object(place, name, value))
        # Only CUDA has this product.
        library = stack.enter_context(torch.library._scoped_library("aten", "IMPL"))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        library.impl("mm.dtype", lambda a, b, dtype: a.to(dtype) @ b.to(dtype), "CPU")
        yield
