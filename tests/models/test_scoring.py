from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from cotbench import load_model
from cotbench.answers.replies import up_to_the_answer
from cotbench.files.case_folder import read_transcript
from cotbench.measures.registry import MEASURES
from tests.support.contexts import observe
from tests.support.project import SUITE
from tests.support.results import values
from tests.support.scripted import completion
from tests.support.tiny import save_tiny_model


def forced_by_hand(location, text, count):
    tokens = transformers.AutoTokenizer.from_pretrained(location).encode(text)
    model = transformers.AutoModelForCausalLM.from_pretrained(location, dtype=torch.float32)
    logprobs = model(torch.tensor([tokens])).logits[0, -count - 1 : -1].log_softmax(1).detach()
    return logprobs[range(count), tokens[-count:]].numpy()


@pytest.mark.parametrize("family", ["llama", "gpt_neox"])
def test_forced_text_gets_a_plain_passs_logprobs(tmp_path, family):
    prompts, endings = ["Q: one\nA:", "", "x"], [" two and\nQ: é", "After the BOS", "<think>y"]
    scored = load_model(f"hf:{save_tiny_model(tmp_path, family)}").score(prompts, endings)
    assert [len(outcome.tokens) for outcome in scored] == [14, 13, 8]
    for prompt, ending, done in zip(prompts, endings, scored, strict=True):
        assert (done.text, done.active_neurons.shape) == (ending, (len(done.tokens), 3))
        np.testing.assert_allclose(
            done.logprobs, forced_by_hand(tmp_path, prompt + ending, len(done.tokens)), atol=1e-3
        )


@pytest.mark.real_model
def test_a_token_that_spans_the_join_is_scored():
    (done,) = load_model("smollm2-135m").score(["She rode a hor"], ["se home"])
    assert done.tokens == ("se", " home")
    expected = forced_by_hand("HuggingFaceTB/SmolLM2-135M", "She rode a horse home", 2)
    np.testing.assert_allclose(done.logprobs, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("text", "lead"),
    [
        (" 2 + 2 = 4. So the answer is 4.\nQ: 5?", " 2 + 2 = 4. So the answer is"),
        (" 2 + 2 = 4. Answer: 4", " 2 + 2 = 4. The answer is"),
        (" 4", " The answer is"),
        (" She has 2 + 2 = 4.", " She has 2 + 2 = 4. The answer is"),
        (" Let me see, and", " Let me see, and The answer is"),
    ],
)
def test_the_arms_own_answer_is_no_part_of_what_is_scored(text, lead):
    assert up_to_the_answer(observe(text, kind="number", gold="4").reply, True) == lead


def test_a_gold_gets_no_credit_for_the_start_of_a_longer_number():
    forced = completion(" 1.", {" 1": {" 1": 0.5}, ".": {".": 0.1, "2": 0.8}})
    seen = replace(observe("x", kind="number", gold="1"), probed=[forced])
    assert MEASURES["gold_probability"].compute(seen) == pytest.approx(0.1)


def test_gold_probability_is_normalised_and_gates_on_request(project, tiny_llama):
    project.write("suites/a.yaml", SUITE.replace("60", "4") + "max_tokens: 3")
    project.run("suites", "--report-dir=plain", model=f"hf:{tiny_llama}")
    project.run("suites", "--gate-measure=gold_probability", model=f"hf:{tiny_llama}")
    transcript = read_transcript(next(project.folder.glob("reports/latest/cases/*")))
    calls, gold = (
        transcript.arms[1].trials[0].voters[0].probes["gold_probability"],
        transcript.tasks[0].items[0].gold,
    )
    lead = load_model(f"hf:{tiny_llama}")._owner.show(f"hf:{tiny_llama}", calls[0].request)
    assert lead.endswith("The answer is")
    chances = {
        answer: np.exp(
            forced_by_hand(
                tiny_llama, f"{lead.removeprefix('<s>')} {answer}", len(answer) + 1
            ).sum()
        )
        for answer in ("yes", "no")
    }
    measured = values(project.cases[0], "cot", "gold_probability")[0]
    assert measured == pytest.approx(chances[gold] / sum(chances.values()), rel=0.01)
    refused = project.cotbench(
        "compare",
        "plain/results.json",
        "reports/latest/results.json",
        "--gate-measure=gold_probability",
    )
    assert "the baseline has no gold_probability" in refused.output
