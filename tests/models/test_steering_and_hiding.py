"""Steering, states and hiding, against hooks and masks on plain transformers."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
import transformers

from cotbench import CotbenchError, load_model
from cotbench.core.inside import Hiding, Inside, Place, Steering
from cotbench.core.request import Request
from cotbench.models.backend import Job
from cotbench.models.local.attention.gathered import GatheredAttention
from cotbench.store.packing import pack, unpack
from tests.models.test_lens import FAST
from tests.support.engines import as_on_a_gpu, backend_for
from tests.support.tiny import plain_model, save_tiny_model

PROMPT, REPLY = "Q: " + "one two " * 6 + "and what then?\nA:", " a longer ending, " * 2
VECTOR = np.random.default_rng(0).normal(size=32).astype(np.float32)


@torch.no_grad()
def by_hand(folder, prompt, reply, steer=None, hide=None, layers=(0, 2), since=None):
    """Return the reply's logprobs and states. A token is a character, after one that leads."""
    model, states = plain_model(folder), []
    body, tokens = (
        model.get_decoder(),
        transformers.AutoTokenizer.from_pretrained(folder).encode(prompt + reply),
    )

    def after(place, output):
        (output[0] if isinstance(output, tuple) else output).add_(
            torch.tensor((steer or {}).get(place, 0))
        )
        states.append((output[0] if isinstance(output, tuple) else output)[0].clone())

    def masked(module, args, keywords):
        mask = keywords["attention_mask"].clone()
        mask[..., since or len(prompt) :, 1 + hide[0] : 1 + hide[1]] = torch.finfo(mask.dtype).min
        return args, keywords | {"attention_mask": mask}

    for place, layer in enumerate(getattr(body, "layers", None) or body.h):
        layer.register_forward_hook(lambda _, __, output, place=place: after(place, output))
        if hide and layers[0] <= place <= layers[1]:
            attention = getattr(layer, "self_attn", None) or layer.attn
            attention.register_forward_pre_hook(masked, with_kwargs=True)
    rows = slice(-len(reply) - 1, -1)
    logprobs = model(torch.tensor([tokens])).logits[0, rows].log_softmax(1)
    return logprobs[range(len(reply)), tokens[-len(reply) :]].numpy(), torch.stack(states, 1)[
        rows
    ].numpy()


def assert_as_by_hand(done, expected):
    np.testing.assert_allclose(done.logprobs, expected[0], atol=2e-3)
    np.testing.assert_allclose(done.states, expected[1], atol=2e-3, rtol=2e-3)


@pytest.mark.parametrize("family", FAST)
def test_they_equal_hooks_and_masks(tmp_path, family):
    steer, hide = {0: VECTOR, 2: -VECTOR}, (20, 58)
    with load_model(f"hf:{save_tiny_model(tmp_path, family)}") as model:
        # The plain request is both before and after the others, which must not share its cache.
        for changes in ({}, {"steer": steer}, {"hide": hide}, {"steer": steer, "hide": hide}, {}):
            (done,) = model.score([PROMPT], [REPLY], states=True, **changes)
            assert_as_by_hand(done, by_hand(tmp_path, PROMPT, REPLY, **changes))


@pytest.mark.parametrize("on_a_gpu", [False, True])
def test_one_batch_holds_different_vectors_and_windows(tiny_llama, on_a_gpu):
    def hiding(layers, size):
        return Inside(hiding=Hiding(Place(0, 5), Place(0, 40), size, layers))

    cases = [
        (Inside(steering=(Steering.of(1, VECTOR),)), {"steer": {1: VECTOR}}),
        (Inside(steering=(Steering.of(1, 2 * VECTOR),), lens=True), {"steer": {1: 2 * VECTOR}}),
        (hiding((1, 1), len(PROMPT)), {"hide": (5, 40), "layers": (1, 1)}),
        (hiding((0, 2), None), {"hide": (5, 40), "since": 41}),
        (Inside(), {}),
    ]
    requests = [Request(PROMPT, 1, forced=REPLY, inside=replace(i, states=True)) for i, _ in cases]
    with as_on_a_gpu(GatheredAttention) if on_a_gpu else nullcontext():
        done = complete(backend_for(tiny_llama).load(), requests)
    for completion, (_, changes) in zip(done, cases, strict=True):
        assert_as_by_hand(completion, by_hand(tiny_llama, PROMPT, REPLY, **changes))


def complete(model, requests):
    done = {}
    model.add([Job(r, partial(done.__setitem__, place)) for place, r in enumerate(requests)])
    while model.busy:
        model.step()
    return [done[place] for place in range(len(requests))]


def test_a_generated_reply_is_what_scoring_it_gives(tiny_llama):
    hiding = Hiding(Place(1, 2), Place(1, 30), 3, (0, 2))
    inside = Inside(
        steering=(Steering.of(0, VECTOR),), hiding=hiding, states=True, mean_states=True
    )
    turns = (("user", "a </s> b"), ("assistant", PROMPT), ("user", "so?"))
    model = backend_for(tiny_llama).load()
    (generation,) = model.drive([Request(turns, 1, inside=inside)])
    hidden = generation.tokens[generation.hidden.start : generation.hidden.end]
    assert model.vocabulary.decode(hidden) == PROMPT[2:30]
    assert generation.hidden.since == generation.prompt_length - 1
    first, again = complete(
        model, [Request(turns, 12, inside=inside), Request(turns, 1, inside=inside)]
    )
    assert (first.states[0] == again.states[0]).all()
    np.testing.assert_allclose(again.mean_states, again.states[0])
    stored = unpack(*pack(first))
    assert stored.states is None
    assert (stored.mean_states == first.mean_states).all()


def test_a_later_turn_is_hidden_from_where_the_reply_began(tiny_llama):
    inside = Inside(hiding=Hiding(Place(0, 0), Place(0, 9), 1, (0, 2)))
    first = Request((("user", PROMPT),), 1, inside=inside)
    later = replace(first, prompt=(*first.prompt, ("assistant", "so"), ("user", "why?")))
    one, other = backend_for(tiny_llama).load().drive([first, later])
    assert one.hidden == other.hidden


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"steer": {3: VECTOR}}, "no layer 3, but layers 0 to 2"),
        ({"steer": {0: VECTOR[1:]}}, "has 31 numbers, and a layer's output 32"),
        ({"steer": {0: VECTOR * np.nan}}, "finite numbers"),
        ({"steer": VECTOR}, "a layer.s number"),
        ({"hide": (3, 900)}, "within a prompt's"),
    ],
)
def test_a_wrong_argument_is_named(tiny_llama, keys, message):
    with pytest.raises(CotbenchError, match=message):
        load_model(f"hf:{tiny_llama}").score([PROMPT], [REPLY], **keys)


@pytest.mark.parametrize("keys", [{"steer": {0: VECTOR}}, {"hide": (1, 3)}, {"states": True}])
def test_the_plain_engine_refuses_before_it_loads(tmp_path, keys, monkeypatch):
    model = load_model(f"hf:{save_tiny_model(tmp_path, 'gpt_neox')}")
    monkeypatch.delattr("cotbench.models.local.backend.LocalBackend.load")
    with pytest.raises(CotbenchError, match="only the fast engine opens its layers"):
        model.score([PROMPT], [REPLY], **keys)
