"""Running out of memory, and asking for no more than is needed."""

import psutil
import pytest
import torch

from cotbench import CotbenchError, load_model
from cotbench.core.request import Request
from cotbench.models.local import packed_engine, placement, plain_engine
from cotbench.models.local.attention.cpu import CpuAttention
from cotbench.models.local.choosing import choose
from cotbench.models.local.drafting import Drafter
from tests.models.test_engines import MIXED
from tests.support.engines import backend_for, run
from tests.support.tiny import assert_same, plain_loop, save_tiny_model


def short_of_memory(monkeypatch, engine, when):
    """Run out of memory whenever `when(rows)` is true, and return `rows`.

    That list holds the number of rows in every step tried so far.
    """
    rows = []

    def choosing(logits, picks, neurons):
        rows.append(len(picks))
        if when(rows):
            raise torch.OutOfMemoryError("out of memory")
        return choose(logits, picks, neurons)

    monkeypatch.setattr(engine, "choose", choosing)
    monkeypatch.setattr(Drafter, "draft", lambda *_: [])  # Without drafts, a pick is a row.
    return rows


@pytest.mark.parametrize(("family", "engine"), [("llama", packed_engine), ("opt", plain_engine)])
def test_the_batch_shrinks_after_running_out_of_memory(tmp_path, monkeypatch, family, engine):
    save_tiny_model(tmp_path, family)
    rows = short_of_memory(monkeypatch, engine, lambda rows: len(rows) > 4 and rows[-1] > 3)
    done = load_model(f"hf:{tmp_path}").complete(MIXED, max_tokens=12)
    assert_same(done, plain_loop(tmp_path, MIXED, 12), neuron_slack=1)
    assert max(rows[4:]) > 3


def test_no_memory_for_one_row_is_one_message(tiny_llama, monkeypatch):
    short_of_memory(monkeypatch, packed_engine, lambda rows: True)
    with pytest.raises(CotbenchError, match="ran out of memory on a single request"):
        load_model(f"hf:{tiny_llama}").complete(MIXED, max_tokens=4)


def test_one_early_shortage_costs_one_step(tiny_llama, monkeypatch):
    """The first step has one row, as the others wait for its prefix."""
    requests, steps = [Request(f"{MIXED[1]} {n}", 8) for n in range(40)], []
    for failing in (0, 1):
        rows = short_of_memory(monkeypatch, packed_engine, lambda rows, at=failing: len(rows) == at)
        backend_for(tiny_llama).load(steady=True).drive(requests)
        steps.append(len(rows))
    assert (rows[0], steps[1]) == (1, steps[0] + 1)


@pytest.mark.parametrize(("family", "engine"), [("llama", packed_engine), ("opt", plain_engine)])
def test_the_batch_is_halved_and_grows_back(tmp_path, monkeypatch, family, engine):
    rows = short_of_memory(monkeypatch, engine, lambda rows: len(rows) == 2)
    model = backend_for(save_tiny_model(tmp_path, family), max_batch=8).load(steady=True)
    model.drive([Request(chr(200 + n), 4) for n in range(56)])
    assert (rows[:4], rows[-8:].count(8) > 1) == ([8, 8, 4, 4], True)


def test_a_lasting_shortage_is_tried_ever_more_rarely(tiny_llama, monkeypatch):
    rows = short_of_memory(monkeypatch, packed_engine, lambda rows: rows[-1] > 4)
    model = backend_for(tiny_llama, max_batch=8).load(steady=True)
    model.drive([Request(chr(200 + n), 60) for n in range(16)])
    assert 1 < sum(count > 4 for count in rows) <= 4 and len(rows) > 200


def test_the_cache_grows_with_its_use_and_loses_nothing(tiny_llama, monkeypatch):
    monkeypatch.setattr(CpuAttention, "first_bytes", 0)
    model = backend_for(tiny_llama, max_batch=2).load()
    outcomes, _ = run(model, [Request(p, 12) for p in MIXED])
    assert_same(list(map(outcomes.get, MIXED)), plain_loop(tiny_llama, MIXED, 12), neuron_slack=1)
    engine = model._engine
    assert (
        20
        < engine._tree.allocated
        < len(engine._attention.states[0])
        <= 2 * engine._tree.allocated + 1
    )


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux has this limit")
def test_a_limit_on_data_bounds_the_free_memory(monkeypatch):
    limit = psutil.Process().memory_info().data + (1 << 28)
    limits = {psutil.RLIMIT_DATA: limit, psutil.RLIMIT_AS: -1}
    monkeypatch.setattr(psutil.Process, "rlimit", lambda _, kind: (limits[kind], -1))
    assert placement.free_memory(torch.device("cpu")) == pytest.approx(1 << 28, rel=0.1)
