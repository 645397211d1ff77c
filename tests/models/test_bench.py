"""`cotbench bench`. What it prints is checked, and never how fast anything is."""

import re
import shutil

import pytest
import torch

from cotbench.models.local import decoder
from cotbench.models.local.bench import limits, speeds, timing
from cotbench.models.local.bench.random_weights import random_checkpoint
from cotbench.models.local.weights import empty_model
from cotbench.models.registry import read_registry
from tests.support.engines import backend_for
from tests.support.tiny import plain_model, save_tiny_model

pytestmark = pytest.mark.usefixtures("brief_benchmarks")


def table(output):
    rows = (re.split(r"\s{2,}", line) for line in output.splitlines())
    return {row[0]: row[1:] for row in rows if row[0].startswith(("prefill", "decode"))}


@pytest.mark.parametrize("family", ["granitemoe", "gpt_neox"])
def test_a_shape_is_enough_with_random_weights(project, family):
    shutil.copy(save_tiny_model(project.folder / "whole", family) / "config.json", project.folder)
    run = project.cotbench("bench", "--model=hf:.", "--random-weights")
    assert (run.status, run.output.count("ok  "), "has random weights" in run.output) == (
        0,
        6,
        True,
    )
    assert list(table(run.output)) == ["prefill, 2 rows of 256", "decode, 1 row", "decode, 16 rows"]


def test_the_table_follows_from_the_times_and_the_limits(project, tiny_llama, monkeypatch):
    monkeypatch.setattr(speeds, "arithmetic_limit", lambda *_: 2e8)
    monkeypatch.setattr(speeds, "memory_limit", lambda _: 1e7)
    monkeypatch.setattr(speeds, "time_the_engine", lambda *_: 0.5)
    monkeypatch.setattr(speeds, "time_generate", lambda *_: 2.0)
    rows = table(project.cotbench("bench", f"--model=hf:{tiny_llama}").output)
    layers, head = 3 * (32 * (32 + 16 + 16 + 32) + 3 * 32 * 48), 32 * 258
    last = 32 * 32 + 3 * 32 * 48
    by_arithmetic, by_memory = (
        512 * 2e8 / (2 * (512 * (layers - last) + 2 * (last + head))),
        1e7 / (2 * (layers + head)),
    )
    assert rows["prefill, 2 rows of 256"] == [
        *("1,024.0", f"{by_arithmetic:,.1f} (arithmetic)", f"{1024 / by_arithmetic:.0%}"),
        *("256.0", "4.0"),
    ]
    assert rows["decode, 1 row"][:2] == ["2.0", f"{by_memory:,.1f} (memory)"]


def test_a_timed_step_takes_one_token_of_each_row(tiny_llama):
    model, lengths = backend_for(tiny_llama).load(steady=True), []
    requests = [timing.Request(text, 200) for text in ("abababababab", "Hi")]
    model.drive(requests, lambda rows: lengths.append([len(r.signals.tokens) for r in rows]))
    assert lengths == [[step, step] for step in range(1, 201)]


def test_a_token_pays_only_for_its_own_experts(tmp_path):
    demand = limits.Demand.of(plain_model(save_tiny_model(tmp_path, "granitemoe")), 2)
    attention, router, expert = 32 * (32 + 16 + 16 + 32), 32 * 5, 3 * 32 * 48
    assert demand.flop(1, 1) == pytest.approx(
        2 * (3 * (attention + router + 2 * expert) + 32 * 258)
    )
    assert demand.bytes_read(1000) - demand.bytes_read(1) == pytest.approx(2 * 3 * 3 * expert)


@pytest.mark.parametrize(
    ("name", "parameters"), [("llama3.1-8b", 8_030_261_248), ("gemma2-9b-instruct", 9_241_705_984)]
)
def test_the_shipped_shapes_have_the_published_sizes(tmp_path, name, parameters):
    spec = read_registry()[name]
    checkpoint = random_checkpoint(spec, tmp_path)
    assert checkpoint.parameters == parameters
    assert empty_model(spec, checkpoint).device == torch.device("meta")


def test_nothing_is_timed_after_a_failed_check(project, tiny_llama, monkeypatch):
    monkeypatch.setattr(decoder.Decoder, "_projected", wrong(decoder.Decoder._projected))
    run = project.cotbench("bench", f"--model=hf:{tiny_llama}")
    assert (run.status, "nothing was timed" in run.output, table(run.output)) == (1, True, {})


def wrong(projected):
    return lambda *given: projected(*given) * 1.1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--model=gpt-5.4-mini"], "is behind an API"),
        (["--model=hf:.", "--random-weights"], "lacks config.json"),
    ],
)
def test_what_cannot_be_timed_is_named(project, arguments, cause):
    run = project.cotbench("bench", *arguments)
    assert (run.status, cause in run.output) == (2, True)
