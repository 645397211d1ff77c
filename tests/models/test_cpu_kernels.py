"""The CPU's kernels against torch's own operations."""

import pytest
import torch

from cotbench.models.local.attention.base import AttentionShape, Scoring
from cotbench.models.local.attention.cpu import CpuAttention
from cotbench.models.local.attention.gathered import GatheredAttention
from cotbench.models.local.attention.trial import trial
from cotbench.models.local.cpu import tile
from cotbench.models.local.cpu.elementwise import gate_by_silu
from cotbench.models.local.cpu.products import PackedWeights
from cotbench.models.local.linear import bytes_per_weight, projection


@pytest.fixture(autouse=True)
def _two_threads():
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("sizes", [(9, 3, 64), (4, 1, 128), (2, 2, 80), (7, 1, 8)])
def test_attention_equals_plain_operations(sizes):
    shape = AttentionShape(*sizes, [Scoring(0.2), Scoring(3.0, 70), Scoring(0.2, 5, 2.0)])
    ours, plain = (
        trial(kind(shape, torch.device("cpu"), torch.float32))
        for kind in (CpuAttention, GatheredAttention)
    )
    torch.testing.assert_close(ours, plain, atol=2e-4, rtol=0)


@pytest.mark.parametrize("sizes", [(9, 3, 64), (4, 4, 128), (2, 2, 80), (7, 1, 9)])
def test_a_bfloat16_cache_is_half_the_size_and_loses_nothing(sizes):
    class Widened(CpuAttention):
        def attend(self, layer, projected):
            return super().attend(layer, projected.bfloat16().float()).bfloat16()

    shape = AttentionShape(*sizes, [Scoring(0.2), Scoring(3.0, 70), Scoring(0.2, 5, 2.0)])
    narrow = CpuAttention(shape, torch.device("cpu"), torch.bfloat16)
    wide = Widened(shape, torch.device("cpu"), torch.float32)
    narrow.reserve(9, 9)
    for pages in narrow.states:
        pages.fill_(-1)  # a NaN, wherever nothing is written
    assert torch.equal(trial(narrow), trial(wide))
    assert 2 * narrow.page_bytes == wide.page_bytes


@pytest.mark.parametrize(("outputs", "inputs"), [(1, 2), (33, 510), (64, 514), (100, 1536)])
def test_a_product_is_right_and_the_same_in_any_batch(outputs, inputs):
    weight, bias = torch.randn(outputs, inputs).bfloat16().float(), torch.randn(outputs)
    multiply, rows = PackedWeights(weight[None], bias), torch.randn(200, inputs)
    whole = multiply(rows)
    torch.testing.assert_close(whole, rows @ weight.T + bias, atol=3e-4, rtol=0)
    assert all(torch.equal(multiply(rows[:count]), whole[:count]) for count in (*range(1, 14), 97))


def test_without_bfloat16_instructions_the_sums_are_rounded_only_once(monkeypatch):
    monkeypatch.setattr(tile, "LACKS_BFLOAT16", True)
    weight, bias, rows = (
        torch.randint(-99, 99, size).bfloat16() for size in [(33, 600), (33,), (9, 600)]
    )
    multiply = projection(weight, bias)
    assert isinstance(multiply, PackedWeights)
    assert torch.equal(multiply(rows), (rows.long() @ weight.long().T + bias.long()).bfloat16())


def test_each_group_of_rows_has_its_own_weights():
    weights, rows = torch.randn(4, 40, 600).bfloat16().float(), torch.randn(110, 600)
    expected = torch.cat([rows[:3] @ weights[1].T, rows[3:] @ weights[2].T])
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
    assert bytes_per_weight(weight) == size
    ours = projection(weight)(inputs)
    torch.testing.assert_close(ours / scale, inputs @ weight.T / scale, atol=1e-4, rtol=0)


def test_the_gate_equals_silu_and_counts_what_is_above_zero():
    wide = 8 * torch.randn(5, 96)
    wide[0, :5] = torch.tensor([0, 1e-30, -1e-30, 200, -200])
    wide[4, 0] = torch.nan
    neurons = torch.nn.functional.silu(wide[:, :48])
    product, active = gate_by_silu(wide)
    torch.testing.assert_close(product, neurons * wide[:, 48:], equal_nan=True)
    assert active.tolist() == (neurons > 0).sum(1).tolist()
