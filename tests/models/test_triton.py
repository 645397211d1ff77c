"""The GPU's attention kernel: its own source in Triton's interpreter, and its builds for two GPUs."""

import importlib
import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from cotbench.core.request import Request
from cotbench.models.backend import Job
from cotbench.models.local import backend
from cotbench.models.local.attention import trial
from cotbench.models.local.attention.base import AttentionShape
from cotbench.models.local.attention.gathered import GatheredAttention
from cotbench.models.local.check import check_backend
from cotbench.models.local.drafting import Drafter
from cotbench.models.local.placement import Placement
from tests.models.test_engines import FIRST
from tests.support.engines import Operations, as_on_a_gpu, backend_for, run
from tests.support.tiny import assert_same, plain_loop, save_tiny_model

interpreter = pytest.importorskip("triton.runtime.interpreter")
gpu = importlib.import_module("cotbench.models.local.attention.gpu")
pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="test_cuda.py runs it for real")

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def _interpreted(monkeypatch):
    """The interpreter would multiply the bits of a bfloat16 as an integer."""
    dot = interpreter.InterpreterBuilder.create_dot

    def widened(builder, a, b, *rest):
        a, b = (
            builder.cast_impl(x, rest[0].dtype) if x.data.dtype == np.uint16 else x for x in (a, b)
        )
        return dot(builder, a, b, *rest)

    monkeypatch.setattr(interpreter.InterpreterBuilder, "create_dot", widened)
    monkeypatch.setattr(trial, "_TRITON_DEVICES", ("cpu",))


@pytest.mark.parametrize("family", ["llama", "gemma2", "olmo3", "granitemoeshared"])
def test_the_whole_engine_equals_a_plain_loop(tmp_path, family):
    prompts = [FIRST + "a?", FIRST + "another", "abcabcabcabcabc", "Hi"]
    expected = plain_loop(save_tiny_model(tmp_path, family, num_key_value_heads=1), prompts, 5)
    with as_on_a_gpu(gpu.TritonAttention):
        outcomes, _ = run(backend_for(tmp_path).load(), [Request(p, 5) for p in prompts])
    assert_same(list(map(outcomes.get, prompts)), expected, neuron_slack=1)


@pytest.mark.parametrize(
    ("heads", "capped", "dtype"),
    [
        ((4, 1, 128), False, torch.bfloat16),  # This is one group of Llama 8B's heads.
        ((2, 1, 256), True, torch.bfloat16),  # This is one group of Gemma 2's heads.
        ((2, 1, 256), True, torch.float32),
        ((6, 2, 80), False, torch.float16),
        ((2, 2, 8), True, torch.float32),
    ],
)
def test_it_passes_its_trial(heads, capped, dtype):
    assert trial.why_no_kernel(heads, capped, CPU, dtype) is None


@pytest.mark.parametrize(
    "fault", [{"window": None}, {"window": 71}, {"softcap": None}, {"scale": 0.8}]
)
def test_a_wrong_kernel_fails_its_trial_even_in_bfloat16(monkeypatch, fault):
    class Wrong(GatheredAttention):
        def __init__(self, shape, *rest):
            first, second = shape.scorings
            super().__init__(AttentionShape(*shape[:3], [first, second._replace(**fault)]), *rest)

    monkeypatch.setattr(gpu, "TritonAttention", Wrong)
    assert "values were off by" in trial.why_no_kernel((4, 2, 16), True, CPU, torch.bfloat16)


def test_a_failed_trial_is_said_and_the_slow_attention_runs(tiny_llama, monkeypatch):
    def in_this_process(heads, capped, device, dtype):
        return trial.why_no_kernel(heads, capped, CPU, getattr(torch, dtype))

    monkeypatch.setattr(trial, "why_no_kernel_apart", in_this_process)

    def opened():
        """Open a backend that behaves as if on a GPU until the weights load."""
        with monkeypatch.context() as patch:
            patch.setattr(backend, "place", lambda *_: Placement("cpu:0", "float32"))
            return (local_backend := backend_for(tiny_llama)), local_backend.describe()

    _, info = opened()
    assert info.description["engine"] == "fast"
    assert "has this attention: the Triton kernel, which passed its trial" in info.remarks

    def refuse(*_):
        raise RuntimeError("at line 3\nno C compiler")

    monkeypatch.setattr(gpu.TritonAttention, "attend", refuse)
    slow, info = opened()
    assert "fast" not in info.description["engine"]
    why = (
        "slow kind, on gathered pages, because the Triton kernel's trial failed (RuntimeError: no C"
    )
    assert why in info.description["attention"] and why in info.remarks[-1]
    with pytest.warns(UserWarning, match="no C compiler"):
        assert type(slow.load()._engine._attention) is GatheredAttention
        assert ("no", "attention") in [check[:2] for check in check_backend(slow)]


def test_the_trial_has_a_process_of_its_own_which_may_die(tmp_path, monkeypatch):
    assert trial.why_no_kernel_apart((2, 2, 8), False, "cpu", "float32") is None
    (tmp_path / "sitecustomize.py").write_text("import os; os._exit(134)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "crashed" in trial.why_no_kernel_apart((2, 2, 8), False, "cpu", "float32")


def test_a_step_of_32_layers_has_few_operations_and_waits_for_none(tmp_path, monkeypatch):
    launches = []

    class Kernel:
        def __getitem__(self, grid):
            return lambda projected, states, output, *_, **__: launches.append(output.zero_().shape)

    monkeypatch.setattr(gpu.gpu_kernel, "attend", Kernel())
    monkeypatch.setattr(Drafter, "draft", lambda *_: [])
    save_tiny_model(tmp_path, num_hidden_layers=32)
    with as_on_a_gpu(gpu.TritonAttention):
        model = backend_for(tmp_path, dtype="bfloat16").load(steady=True)
        model.add([Job(Request(letter, 9), id) for letter in "abcdefgh"])
        model.step()
        launches.clear()
        with Operations() as used:
            model.step()
    assert launches == [(8, 32)] * 32
    assert used.seen.total() <= 1100
    assert not {"item", "_local_scalar_dense", "nonzero"} & used.seen.keys()


def test_it_compiles_for_ampere_and_hopper_within_their_shared_memory():
    cases = [[sm, model, "bfloat16"] for sm in (80, 90) for model in ("llama 8b", "gemma 2 9b")]
    cases += [[80, "gemma 2 9b", "float32"]]
    printed = subprocess.run(
        [sys.executable, "-m", "tests.support.triton_builds", json.dumps(cases)],
        env=os.environ | {"TRITON_INTERPRET": "0"},
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    builds = list(map(json.loads, printed.splitlines()))
    assert [build["case"] for build in builds] == [case for case in cases for _ in range(2)]
    for build in builds:
        # Every GPU since sm_80 has at least this much shared memory.
        assert build["binary"] and 0 < build["shared"] <= 99 * 1024
        assert build["tensor_cores"] == (build["case"][2] == "bfloat16")  # float32 is never rounded
