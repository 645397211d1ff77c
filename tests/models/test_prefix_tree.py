"""Each prefix is computed once, and the cache stays within its bounds."""

from dataclasses import replace
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotbench.core.request import Request
from cotbench.models.backend import Job
from cotbench.models.local import packed_engine
from cotbench.models.local.cache import PrefixTree
from cotbench.models.local.decoder import Decoder
from cotbench.models.local.drafting import Drafter
from tests.models.test_engines import FIRST, SECOND
from tests.support.engines import backend_for, run
from tests.support.tiny import assert_same, plain_loop


@pytest.fixture
def fed(monkeypatch):
    """Record how many tokens every step feeds to the model."""
    sizes, forward = [], Decoder.forward

    def counting(decoder, tokens, *rest):
        sizes.append(len(tokens))
        return forward(decoder, tokens, *rest)

    monkeypatch.setattr(Decoder, "forward", counting)
    monkeypatch.setattr(Drafter, "draft", lambda *_: [])
    return sizes


def test_nested_prefixes_are_computed_once_within_a_call_and_across_calls(tiny_llama, fed):
    model, questions = backend_for(tiny_llama).load(), ["A" * 40, "B" * 40]
    prompts = [
        shots + question + end
        for shots in (FIRST, SECOND)
        for question in questions
        for end in "xyz"
    ]
    outcomes, _ = run(model, [Request(prompt, 1) for prompt in prompts])
    assert sum(fed) == 2 + len(FIRST + SECOND) + 4 * 40 + 12  # a BOS is not worth a wait
    fed.clear()
    later = FIRST + "A" * 17 + "??"
    outcomes |= run(model, [Request(later, 1)])[0]
    assert fed == [2]
    assert_same(
        list(map(outcomes.get, [*prompts, later])), plain_loop(tiny_llama, [*prompts, later], 1), 1
    )


def test_a_reply_is_a_prefix_too(tiny_llama, fed):
    model = backend_for(tiny_llama).load()
    run(model, [Request("Why?", 1, forced=FIRST)])
    fed.clear()
    run(model, [Request(f"Why?{FIRST[:cut]}###", 1) for cut in (0, 30, 64, 100)])
    assert fed == [12]


def test_the_cache_forgets_the_oldest_and_stays_bounded(tiny_llama, monkeypatch, fed):
    monkeypatch.setattr(packed_engine, "_CPU", replace(packed_engine._CPU, kept_bytes=1 << 20))
    model = backend_for(tiny_llama, max_batch=2).load()
    prompts = [f"{n:02} {'x' * 100}" for n in range(30)]
    outcomes, _ = run(model, [Request(prompt, 2) for prompt in prompts])
    assert model._engine._tree.allocated * model._engine._page_bytes <= 1 << 20
    assert_same(list(map(outcomes.get, prompts)), plain_loop(tiny_llama, prompts, 2), 1)
    fed.clear()
    for prompt in (prompts[-1], prompts[0]):
        run(model, [Request(prompt, 1)])
    assert fed[0] == 1 and fed[1] > 100


def test_calls_that_wait_together_share_their_prefixes_however_small_the_cache(
    tiny_llama, monkeypatch, fed
):
    monkeypatch.setattr(packed_engine, "_CPU", replace(packed_engine._CPU, kept_bytes=1 << 18))
    model, outcomes = backend_for(tiny_llama, max_batch=1).load(), {}
    draws = [[f"{shown:02} {'x' * 200} {draw}" for shown in range(12)] for draw in "abcd"]
    for prompts in draws:
        model.add([Job(Request(p, 2), partial(outcomes.__setitem__, p)) for p in prompts])
    run(model, [])
    assert sum(fed) < 12 * 205 + 48 * 8
    assert_same(list(map(outcomes.get, draws[3])), plain_loop(tiny_llama, draws[3], 2), 1)


@given(
    st.lists(
        st.tuples(st.lists(st.integers(0, 1), min_size=1, max_size=14), st.booleans()), max_size=30
    )
)
def test_a_lease_holds_its_own_tokens_whatever_was_shared_or_evicted(rows):
    memory, running = {}, []
    tree = PrefixTree(
        3, 12, 4, lambda source, target: memory.update({target: dict(memory[source])})
    )
    for tokens, finish_the_others in rows:
        while running and (
            finish_the_others or tree.cost(tree.match(tokens), len(tokens)) > tree.available
        ):
            tree.release(running.pop(0)[0])
        lease = tree.lease(tree.match(tokens))
        tree.grow(lease, len(tokens))
        for at in range(lease.cached, len(tokens)):
            memory.setdefault(lease.indices[at // 3], {})[at % 3] = tokens[: at + 1]
        lease.cached = len(tokens)
        tree.publish(lease, tokens)
        running.append((lease, tokens))
        for held, held_tokens in running:
            for at in range(len(held_tokens)):
                assert memory[held.indices[at // 3]][at % 3] == held_tokens[: at + 1]
    for lease, _ in running:
        tree.release(lease)
    assert tree.available == 12
