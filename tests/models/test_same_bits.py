"""On a CPU's fast path, nothing but a request decides its completion."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from cotbench.core.completion import SIGNAL_ARRAYS
from cotbench.core.inside import Inside
from cotbench.core.request import Request
from cotbench.models.backend import Job
from cotbench.models.local import families
from tests.models.test_engines import MIXED
from tests.support.engines import backend_for
from tests.support.tiny import FAMILIES, save_tiny_model

PLAIN = [Request(prompt, 10) for prompt in MIXED[:5] + MIXED[-1:]]
REQUESTS = [
    *PLAIN,
    replace(PLAIN[1], temperature=0.8, seed=3),
    replace(PLAIN[2], inside=Inside(scalings=((1, 5, 0.0), (2, 7, 3.0)))),
    replace(PLAIN[3], inside=Inside(totals=True)),
    replace(PLAIN[4], forced="a given reply", inside=Inside(lens=True)),
]
FAST = [
    name
    for name, keys in FAMILIES.items()
    if keys.get("model_type", name) in families.FAMILIES and name != "granite 4-h"
]
# torch shares an operation among threads only from 32,768 numbers on.
WIDE = {"vocab_size": 40_003, "hidden_size": 200, "intermediate_size": 333, "head_dim": 50}
MODELS = [
    *((family, {}, "float32") for family in FAST),
    ("granite", WIDE, "float32"),
    ("gemma2", WIDE, "bfloat16"),
    ("llama", WIDE | {"hidden_act": "gelu", "dtype": torch.float16}, "float32"),
    ("llama", {"dtype": torch.float32}, "float16"),
]


def complete(model, requests, arrivals):
    """Each request joins after its number of steps."""
    outcomes = {}
    for request, steps in zip(requests, arrivals, strict=False):
        model.add([Job(request, lambda done, request=request: outcomes.update({request: done}))])
        for _ in range(steps):
            model.step()
    while model.busy:
        model.step()
    return outcomes


@pytest.fixture(autouse=True)
def _threads_restored():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize(("family", "changes", "dtype"), MODELS)
def test_a_completion_is_the_same_to_the_bit(tmp_path, family, changes, dtype):
    model = backend_for(save_tiny_model(tmp_path, family, **changes), dtype=dtype).load()

    def alone(request):
        torch.set_num_threads(1)
        model._engine.reset()
        return complete(model, [request], [0])[request]

    expected = {request: alone(request) for request in REQUESTS}

    @settings(max_examples=3)
    @given(
        st.permutations(REQUESTS),
        st.lists(st.integers(0, 3), min_size=3, max_size=len(REQUESTS)),
        st.sampled_from([2, 1, 3, 7]),
        st.booleans(),
    )
    def check(requests, arrivals, threads, cold):
        torch.set_num_threads(threads)
        if cold:
            model._engine.reset()
        for request, done in complete(model, requests, arrivals).items():
            assert done.tokens == expected[request].tokens
            for name in (*SIGNAL_ARRAYS, "neuron_totals"):
                assert np.array_equal(getattr(done, name), getattr(expected[request], name)), name

    check()
