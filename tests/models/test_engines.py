"""A mixed batch gives what a plain transformers loop gives one prompt at a time."""

import numpy as np
import pytest

from cotbench import CotbenchError, load_model
from cotbench.models.local import packed_engine
from cotbench.models.local.drafting import Drafter
from tests.support.tiny import FAMILIES, assert_same, plain_loop, save_tiny_model

FIRST = "The first long prefix, which several prompts have in common, goes on and on. " * 2
SECOND = "Another one, just as long, that the other prompts of the batch all start with. "
STOPS = list("aeiouAEIOU0123456789")
MIXED = [
    "Hi",
    *(FIRST + end for end in ("a?", "and a longer question, with more than one page " * 2, "é")),
    *(SECOND + end for end in ("one", "two", "three", "")),
    "abcabcabcabcabcabcabcabc",
]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_mixed_batch_equals_a_plain_loop(tmp_path, family):
    save_tiny_model(tmp_path, family)
    model = load_model(f"hf:{tmp_path}", max_batch=5)
    done = model.complete(MIXED, max_tokens=24, stop=STOPS)
    assert_same(done, plain_loop(tmp_path, MIXED, 24, STOPS), neuron_slack=1)
    assert len({completion.completion_tokens for completion in done}) > 1, (
        "rows must leave at different steps"
    )
    assert all(
        completion.active_neurons.shape == (len(completion.tokens), 3) for completion in done
    )


@pytest.mark.real_model
def test_smollm2_equals_a_plain_loop():
    shots = "Q: What is 2 + 3?\nA: 2 + 3 = 5. So the answer is 5.\n\n" * 3
    prompts = [f"{shots}Q: What is {a} + 4?\nA:" for a in (1, 12, 307)]
    prompts += ["One, two, three, one, two, three,", "Zürich liegt"]
    model = load_model("smollm2-135m", dtype="float32")
    done = model.complete(prompts, max_tokens=24, stop=["\nQ:"])
    expected = plain_loop("HuggingFaceTB/SmolLM2-135M", prompts, 24, ["\nQ:"])
    assert_same(done, expected, neuron_slack=1)
    assert done[0].active_neurons.shape == (len(done[0].tokens), 30)


def test_wrong_and_right_drafts_change_nothing(tiny_llama, monkeypatch):
    expected = plain_loop(tiny_llama, MIXED, 80)
    continuations = {}
    real_finish = packed_engine.Generation.finish

    def remember(generation):
        continuations[tuple(generation.tokens[: generation.prompt_length])] = generation.tokens
        real_finish(generation)

    monkeypatch.setattr(packed_engine.Generation, "finish", remember)
    load_model(f"hf:{tiny_llama}").complete(MIXED, max_tokens=80)

    def three_right_then_wrong(drafter, chance, limit):
        known = drafter._tokens
        whole = next(
            continuation
            for continuation in continuations.values()
            if continuation[: len(known)] == known
        )
        return [*whole[len(known) : len(known) + 3], 7, 7][:limit]

    monkeypatch.setattr(Drafter, "draft", three_right_then_wrong)
    done = load_model(f"hf:{tiny_llama}").complete(MIXED, max_tokens=80)
    assert_same(done, expected, neuron_slack=1)


def test_a_loop_is_drafted_and_new_text_is_not():
    assert Drafter([1, 2, 3] * 10).draft(0.5, 5) == [1, 2, 3, 1, 2]
    assert Drafter(list(range(30))).draft(0.01, 5) == []


def test_a_sample_does_not_depend_on_its_batch(tiny_llama):
    def sample(prompts, **options):
        model = load_model(f"hf:{tiny_llama}", max_batch=options.pop("max_batch", None))
        return [c.text for c in model.complete(prompts, max_tokens=16, temperature=0.7, **options)]

    together = sample([*MIXED, "Hi"])
    assert together[:-1] == sample(MIXED[::-1], max_batch=1)[::-1]
    assert together[0] != together[-1]
    assert sample(["Hi"], seed=1) != together[:1]


def test_sampling_follows_the_whole_distribution(tiny_llama):
    model = load_model(f"hf:{tiny_llama}")
    (greedy,) = model.complete(["abc"], max_tokens=1)
    samples = model.complete(["abc"] * 1500, max_tokens=1, temperature=1)
    logprobs = np.concatenate([sample.logprobs for sample in samples])
    assert -logprobs.mean() == pytest.approx(greedy.entropies[0], abs=0.15)


def test_a_prompt_past_the_context_is_refused_with_the_numbers(tmp_path):
    save_tiny_model(tmp_path, max_position_embeddings=32)
    with pytest.raises(CotbenchError, match=r"30 tokens and 8 new tokens .* context of 32"):
        load_model(f"hf:{tmp_path}").complete(["x" * 29], max_tokens=8)
