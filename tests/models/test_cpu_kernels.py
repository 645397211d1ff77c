"""The CPU's kernels against torch's own operations."""

from functools import partial

import pytest
import torch
from transformers.activations import ACT2FN

from cotbench.models.local.attention.base import AttentionShape, Scoring
from cotbench.models.local.attention.cpu import CpuAttention
from cotbench.models.local.attention.gathered import GatheredAttention
from cotbench.models.local.attention.trial import trial
from cotbench.models.local.cpu.elementwise import activate, normaliser_and_entropy, sample
from cotbench.models.local.cpu.products import PackedWeights, held_as
from cotbench.models.local.ffn import SIGMOID_FORMS


@pytest.fixture(autouse=True)
def _two_threads():
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(threads)


def exact_product(rows, weight):
    """In float64, because how torch rounds a product in float32 depends on the processor."""
    return (rows.double() @ weight.double().T).float()


@pytest.mark.parametrize("sizes", [(9, 3, 64), (4, 1, 128), (2, 2, 80), (7, 1, 8)])
def test_attention_equals_plain_operations(sizes):
    shape = AttentionShape(*sizes, [Scoring(0.2), Scoring(3.0, 70), Scoring(0.2, 5, 2.0)])
    ours, plain = (
        trial(kind(shape, torch.device("cpu"), torch.float32))
        for kind in (CpuAttention, GatheredAttention)
    )
    torch.testing.assert_close(ours, plain, atol=2e-4, rtol=0)


@pytest.mark.parametrize("sizes", [(9, 3, 64), (4, 4, 128), (2, 2, 80), (7, 1, 9)])
def test_a_16_bit_cache_is_half_the_size_and_loses_nothing(sizes):
    def with_rounded_inputs(attend, layer, projected):
        return attend(layer, projected.half().float())

    shape = AttentionShape(*sizes, [Scoring(0.2), Scoring(3.0, 70), Scoring(0.2, 5, 2.0)])
    narrow, wide = (
        CpuAttention(shape, torch.device("cpu"), dtype) for dtype in (torch.bfloat16, torch.float32)
    )
    for attention in (narrow, wide):
        attention.attend = partial(with_rounded_inputs, attention.attend)
    narrow.reserve(9, 9)
    for pages in narrow.states:
        pages.fill_(-1)  # a NaN, wherever nothing is written
    assert torch.equal(trial(narrow), trial(wide))
    assert 2 * narrow.page_bytes == wide.page_bytes


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
@pytest.mark.parametrize(("outputs", "inputs"), [(1, 2), (33, 511), (64, 514), (100, 1536)])
def test_a_product_is_right_and_the_same_in_any_batch(outputs, inputs, dtype):
    weight, bias = torch.randn(outputs, inputs).to(dtype), torch.randn(outputs)
    multiply, rows = PackedWeights(weight[None], bias), torch.randn(200, inputs)
    whole = multiply(rows)
    torch.testing.assert_close(whole, exact_product(rows, weight) + bias, atol=5e-4, rtol=0)
    assert torch.equal(multiply.rows(torch.arange(outputs)), weight.float())
    assert all(torch.equal(multiply(rows[:count]), whole[:count]) for count in (*range(1, 14), 97))


def test_each_group_of_rows_has_its_own_weights():
    weights, rows = torch.randn(4, 40, 600).bfloat16().float(), torch.randn(110, 600)
    expected = torch.cat([exact_product(rows[:3], weights[1]), exact_product(rows[3:], weights[2])])
    ours = PackedWeights(weights)(rows, torch.tensor([0, 3, 110, 110]))
    torch.testing.assert_close(ours, expected, atol=2e-4, rtol=0)


@pytest.mark.parametrize(
    ("published", "scale", "size"),
    [
        (torch.float32, 1, 4),
        (torch.float16, 1, 2),
        (torch.bfloat16, 2**20, 2),
        (torch.bfloat16, 2**-20, 2),
    ],
)
def test_weights_are_held_in_16_bits_only_where_nothing_is_lost(published, scale, size):
    weight, inputs = torch.randn(64, 64).to(published).float() * scale, torch.randn(9, 64)
    assert held_as(weight).itemsize == size
    ours = PackedWeights(weight[None])(inputs)
    torch.testing.assert_close(
        ours / scale, exact_product(inputs, weight) / scale, atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("width", [48, 41])
@pytest.mark.parametrize("name", ["silu", "gelu_pytorch_tanh", "gelu_new"])
def test_an_activation_equals_transformers_and_counts_what_is_above_zero(name, width):
    wide, activation = 2 * torch.randn(5, 2 * width), ACT2FN[name]
    wide[0, :5] = torch.tensor([0, 1e-30, -1e-30, 200, -200])
    wide[4, 0] = torch.nan
    neurons = activation(wide[:, :width])
    product, active = activate(wide, SIGMOID_FORMS[type(activation)], gated=True)
    torch.testing.assert_close(product, neurons * wide[:, width:], equal_nan=True)
    assert active.tolist() == (neurons > 0).sum(1).tolist()


@pytest.mark.parametrize("size", [7, 150_001])
def test_the_normaliser_and_entropy_equal_those_in_float64(size):
    logits = 5 * torch.randn(3, size)
    logits[0, 0], logits[1, 1] = 40, -torch.inf
    exact = torch.distributions.Categorical(logits=logits.double()).entropy()
    expected = torch.stack([logits.double().logsumexp(1), exact], 1).float()
    torch.testing.assert_close(normaliser_and_entropy(logits, logits.amax(1)), expected)


@pytest.mark.parametrize("size", [7, 5000])
def test_a_sample_is_the_token_at_its_quantile(size):
    logits, temperatures, quantiles = (
        3 * torch.randn(300, size),
        0.2 + torch.rand(300),
        torch.rand(300),
    )
    cumulative = (logits.double() / temperatures[:, None]).softmax(1).cumsum(1)
    expected = torch.searchsorted(cumulative, quantiles.double()[:, None])[:, 0]
    assert torch.equal(sample(logits, temperatures, quantiles), expected)
