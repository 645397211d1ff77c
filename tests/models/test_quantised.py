"""Checkpoints for which transformers would fetch a kernel from the hub."""

import json

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers.integrations import hub_kernels

from cotbench import CotbenchError, load_model
from tests.support.tiny import save_tiny_model


def as_mxfp4(name, weight):
    if not name.endswith(("experts.gate_up_proj", "experts.down_proj")):
        return {name: weight}
    experts, inputs, outputs = weight.shape
    shape = (experts, outputs, inputs // 32)
    return {
        f"{name}_blocks": torch.randint(256, (*shape, 16), dtype=torch.uint8),
        f"{name}_scales": torch.full(shape, 120, dtype=torch.uint8),
    }


def quantised(folder, method):
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_local_experts": 4, "head_dim": 8}
    save_tiny_model(folder, model_type="gpt_oss", **sizes)
    weights = load_file(path := folder / "model.safetensors")
    save_file(
        {k: v for named_weight in weights.items() for k, v in as_mxfp4(*named_weight).items()}, path
    )
    config = json.loads((path := folder / "config.json").read_text())
    path.write_text(json.dumps(config | {"quantization_config": {"quant_method": method}}))
    return f"hf:{folder}"


def test_no_kernel_is_fetched_unless_it_is_allowed(tmp_path, monkeypatch):
    fetched = []
    monkeypatch.setattr(hub_kernels, "get_kernel_hub", lambda name, **_: fetched.append(name))
    model = load_model(quantised(tmp_path / "a", "mxfp4"), dtype="bfloat16")
    assert len(model.complete(["Hello"], max_tokens=2)[0].logprobs) == 2
    with pytest.raises(CotbenchError, match="runs only on code from the hub"):
        load_model(quantised(tmp_path / "b", "eetq")).complete(["Hello"], max_tokens=2)
    assert fetched == []
