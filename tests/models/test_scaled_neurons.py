"""Scaled neurons equal a plain forward hook, row by row."""

import numpy as np
import pytest
import torch
import transformers

from cotbench import CotbenchError, load_model
from cotbench.core.inside import Inside
from cotbench.core.request import Request
from cotbench.models.backend import Job
from cotbench.store.database import Row, Store
from tests.models.test_engines import FIRST
from tests.support.engines import backend_for
from tests.support.tiny import save_tiny_model

SCALINGS = [(), ((0, 3, 0.0), (2, 47, 5.0)), ((0, 3, -2.0), (1, 0, 0.0), (1, 9, 9.0)), ()]


def hooked_pass(folder, tokens, scalings):
    """Return the logprobs, and the activity as layers x tokens x neurons."""
    model, active = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype="float32"), []

    def hook(module, inputs, output):
        for layer, index, factor in scalings:
            output[..., index] *= factor if layer == len(active) else 1
        active.append(output[0] > 0)

    for name, module in model.named_modules():
        if name.endswith(("mlp.act_fn", "mlp.act")):
            module.register_forward_hook(hook)
    with torch.no_grad():
        return model(torch.tensor([tokens])).logits[0].log_softmax(1), torch.stack(active)


@pytest.mark.parametrize("family", ["llama", "gpt2", "gpt_neox"])
def test_each_row_of_a_batch_has_its_own_scaling_and_prefix(tmp_path, family):
    model, done = backend_for(save_tiny_model(tmp_path, family, n_inner=48)).load(), {}
    for _ in range(2):  # the second time, every prefix is held
        requests = [
            Request(FIRST, 6, inside=Inside(scalings, totals=True)) for scalings in SCALINGS
        ]
        generations = model.add(
            [Job(r, lambda found, r=r: done.update({r: found})) for r in requests]
        )
        while model.busy:
            model.step()
        for generation in generations:
            logprobs, active = hooked_pass(
                tmp_path, generation.tokens, generation.request.inside.scalings
            )
            written = slice(generation.prompt_length - 1, -1)
            np.testing.assert_allclose(
                generation.signals.logprobs, logprobs[written].amax(1), atol=1e-3
            )
            assert (
                np.abs(
                    done[generation.request].neuron_totals - active[:, written].sum(1).numpy()
                ).sum()
                <= 1
            )
    assert len({generation.signals.logprobs[0].round(3) for generation in generations}) == 3
    (store := Store(None)).put_all([(Row("key"), done[requests[1]])])
    assert (store.get("key").neuron_totals == done[requests[1]].neuron_totals).all()


@pytest.mark.parametrize("neuron", [(3, 0), (0, 48), (-1, 0), (0, -1)])
def test_a_neuron_out_of_range_is_named(tiny_llama, neuron):
    with pytest.raises(
        CotbenchError, match=r"out of range: .* layers 0 to 2, with neurons 0 to 47"
    ):
        load_model(f"hf:{tiny_llama}").complete(["a"], max_tokens=1, scale_neurons={neuron: 0})
