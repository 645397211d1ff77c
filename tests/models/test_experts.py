"""Neurons in mixtures of experts and other unusual FFNs, against hooks on plain transformers."""

import numpy as np
import pytest
import torch

from cotbench import CotbenchError, load_model
from cotbench.core.inside import Inside
from cotbench.core.request import Request
from cotbench.models.local import linear
from cotbench.models.local.backend import LocalBackend
from tests.support.engines import backend_for, run
from tests.support.project import SUITE
from tests.support.tiny import FAMILIES, ffn_activations, plain_model, save_tiny_model

# By layer: the neurons of all its experts, and all its neurons.
SIZES = {
    "granitemoeshared": [(240, 280)] * 3,
    "qwen3 with a dense layer": [(80, 80), (0, 48), (80, 80)],
    "granite 4-h": [(240, 280)] * 3,
    "gemma4_text": [(80, 128), (80, 128), (80, 176)],
}


@torch.no_grad()
def token_by_token(folder, sizes, tokens, scalings):
    """Return the logprobs, and the activity as tokens x layers x neurons."""
    model, routes = plain_model(folder), []
    factors = torch.ones(3, max(size for _, size in sizes))
    for layer, index, factor in scalings:
        factors[layer, index] = factor
    active = torch.zeros(len(tokens), *factors.shape, dtype=torch.bool)

    def hook(output, layer, routed):
        width = output.shape[-1]
        first = routes.pop(0) * width if routed else sizes[layer][0]
        output *= factors[layer, first : first + width]
        active[len(logprobs), layer, first : first + width] = output.flatten() > 0

    for layer, name, module in ffn_activations(model):
        routed = "experts" in name
        module.register_forward_hook(lambda _, __, out, at=(layer, routed): hook(out, *at))
        if routed:  # the eager loop takes a token's experts in ascending order
            model.get_submodule(name.removesuffix(".act_fn")).register_forward_pre_hook(
                lambda _, given: routes.extend(sorted(given[1][0].tolist()))
            )
    logprobs, cache = [], None
    for token in tokens:
        output = model(torch.tensor([[token]]), cache=cache, use_cache=True)
        cache = output.cache
        logprobs.append(output.logits[0, 0].log_softmax(0))
    return torch.stack(logprobs), active


@pytest.mark.parametrize("family", SIZES)
def test_counts_totals_and_scaling_equal_plain_hooks(tmp_path, family):
    sizes = SIZES[family]
    scalings = tuple(
        (layer, index, -2.0) for layer in range(3) for index in range(layer, sizes[layer][1], 7)
    )
    requests = [
        Request(prompt, 5, inside=Inside(scaled, totals=True))
        for prompt, scaled in (("A longer prompt", ()), ("One more", scalings))
    ]
    done, generations = run(backend_for(save_tiny_model(tmp_path, family)).load(), requests)
    for generation in generations:
        logprobs, active = token_by_token(
            tmp_path, sizes, generation.tokens, generation.request.inside.scalings
        )
        written, totals = (
            slice(generation.prompt_length - 1, -1),
            done[generation.request.prompt].neuron_totals,
        )
        np.testing.assert_allclose(
            generation.signals.logprobs, logprobs[written].amax(1), atol=1e-3
        )
        np.testing.assert_array_equal(generation.signals.active_neurons, active[written].sum(2))
        np.testing.assert_array_equal(totals.clip(0), active[written].sum(0))
        assert (totals >= 0).sum(1).tolist() == [size for _, size in sizes]


def test_a_neuron_past_a_narrow_layer_is_named(tmp_path):
    model = load_model(f"hf:{save_tiny_model(tmp_path, 'qwen3 with a dense layer')}")
    with pytest.raises(CotbenchError, match=r"neuron 48 of layer 1 is out of range.* 0 to 47"):
        model.complete(["a"], max_tokens=1, scale_neurons={(1, 48): 0})


def test_a_layers_width_is_what_a_token_passes_and_old_replies_without_counts_are_not_reused(
    tmp_path,
):
    info = backend_for(save_tiny_model(tmp_path, "granitemoeshared")).describe()
    assert (info.description["layer_width"], info.description["engine"]) == (2 * 48 + 40, "fast")
    assert info.identity["revisions"] == ["neurons of every FFN"]


@pytest.mark.parametrize("family", ["olmo2", "granitemoehybrid", "gpt_neox"])
def test_a_model_that_had_its_counts_keeps_its_stored_replies(tmp_path, family):
    assert "revisions" not in backend_for(save_tiny_model(tmp_path, family)).describe().identity


@pytest.mark.parametrize(
    ("family", "settings", "reason"),
    [
        ("mamba", {"state_size": 4}, "not all its layers have an FFN"),
        ("gpt_oss", {"num_local_experts": 4, "head_dim": 8}, "its experts have a layout"),
    ],
)
def test_neurons_that_cannot_be_counted_are_refused_before_loading(
    project, monkeypatch, family, settings, reason
):
    monkeypatch.setitem(FAMILIES, family, settings)
    monkeypatch.setattr(LocalBackend, "load", lambda *_: pytest.fail("it loaded"))
    project.write("suites/a.yaml", SUITE.replace("accuracy", "total_neurons"))
    project.run("suites", model=f"hf:{save_tiny_model(project.folder / 'm', family)}")
    (case,) = project.cases
    assert (case["verdict"], reason in case["reason"]) == ("unmeasurable", True)


def test_torchs_grouped_product_equals_one_for_each_expert(monkeypatch):
    random = torch.Generator().manual_seed(0)
    weights, rows = torch.randn(4, 24, 16, generator=random), torch.randn(9, 16, generator=random)
    ends = torch.tensor([2, 2, 9, 9])
    expected = torch.cat([rows[:2] @ weights[0].T, rows[2:] @ weights[2].T])
    for has_kernel in (False, True):
        monkeypatch.setattr(linear, "_has_grouped_kernel", lambda _, has=has_kernel: has)
        torch.testing.assert_close(linear.groups(weights)(rows, ends), expected)


def test_the_most_different_neurons_and_their_matches_exist_in_uneven_layers(project):
    scaling = "{most_different: 40, items: 2, matched_random: true}"
    project.write(
        "suites/a.yaml",
        f"""
        claim: Silencing changes the entropy.
        tasks: [coin_flip_generated]
        arms:
          plain: {{method: few_shot, prompt: standard}}
          silenced: {{method: few_shot, prompt: standard, intervention: {{scale_neurons: {scaling}}}}}
        measure: total_neurons
        expect: silenced < plain
        max_tokens: 3
        """,
    )
    folder = save_tiny_model(
        project.folder / "m", "qwen3 with a dense layer", max_position_embeddings=4096
    )
    project.run("suites", "--limit=4", model=f"hf:{folder}")
    (case,) = project.cases
    assert (case["n"], case["estimate"] < 0) == (4, True), case["reason"]
