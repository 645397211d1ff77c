"""The logit lens against plain transformers, and the measures that read it."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from cotbench import CotbenchError, load_model
from cotbench.core.inside import Inside
from cotbench.core.request import Request
from cotbench.measures import MEASURES
from cotbench.models.local import families
from cotbench.models.local.decoder import Decoder
from tests.support import scripted
from tests.support.contexts import observe
from tests.support.engines import backend_for, run
from tests.support.project import SUITE
from tests.support.results import values
from tests.support.tiny import FAMILIES, plain_model, save_tiny_model

FAST = [
    name
    for name, settings in FAMILIES.items()
    if settings.get("model_type", name) in families.FAMILIES
]
FAST.remove("granite 4-h")


@torch.no_grad()
def by_hand(location, text, count):
    """Return the logprobs and the ranks, both as tokens x layers.

    transformers has already applied the norm to its last hidden state.
    """
    model = plain_model(location)
    tokens = transformers.AutoTokenizer.from_pretrained(location).encode(text)
    output = model(torch.tensor([tokens]), output_hidden_states=True)
    body, config = model.get_decoder(), model.config
    norm = getattr(body, "norm", None) or body.ln_f
    logits = model.lm_head(norm(torch.cat(output.hidden_states[1:-1]))) / getattr(
        config, "logits_scaling", 1
    )
    if cap := getattr(config, "final_logit_softcapping", None):
        logits = cap * torch.tanh(logits / cap)
    logprobs = torch.cat([logits, output.logits])[:, -count - 1 : -1].log_softmax(2)
    chosen = logprobs[:, range(count), tokens[-count:]]
    return chosen.T.numpy(), (logprobs > chosen[..., None]).sum(2).T.numpy()


@pytest.mark.parametrize("family", FAST)
def test_it_equals_plain_transformers(tmp_path, family):
    prompts, endings = ["Q: " + "one " * 20 + "\nA:", "x"], [" a longer ending, " * 3, "y"]
    model = load_model(f"hf:{save_tiny_model(tmp_path, family)}")
    for prompt, done in zip(prompts, model.score(prompts, endings, lens=True), strict=True):
        logprobs, ranks = by_hand(tmp_path, prompt + done.text, len(done.tokens))
        np.testing.assert_allclose(done.layer_logprobs, logprobs, atol=2e-3)
        assert np.abs(done.layer_ranks - ranks).max() <= 1
        assert (done.layer_logprobs[:, -1] == done.logprobs).all()


def test_only_the_tokens_that_ask_go_through_the_head(tiny_llama, monkeypatch):
    model, rows, head = backend_for(tiny_llama).load(), [], Decoder.logits
    monkeypatch.setattr(Decoder, "logits", lambda self, h: rows.append(len(h)) or head(self, h))
    others = [Request("abc" * 30, 1, forced="defg"), Request("z" * 40, 1)]
    done, _ = run(
        model, [others[0], Request("q" * 50, 1, forced="rs", inside=Inside(lens=True)), others[1]]
    )
    assert rows == [4 + 2 + 1, 2 * 2]
    assert [done[request.prompt].layer_logprobs for request in others] == [None, None]
    np.testing.assert_allclose(
        done["q" * 50].layer_logprobs, by_hand(tiny_llama, "q" * 50 + "rs", 2)[0], atol=2e-3
    )


def test_the_plain_path_says_that_it_has_none(tmp_path):
    with pytest.raises(CotbenchError, match="only the fast engine opens its layers"):
        load_model(f"hf:{save_tiny_model(tmp_path, 'gpt_neox')}").score(["a"], ["b"], lens=True)


def lensed(text, ranks):
    chances = np.where(np.array([ranks]) > 0, 0.1, 0.8)
    done = scripted.completion(text)
    return replace(done, layer_ranks=np.array([ranks]), layer_logprobs=np.log(chances))


@pytest.mark.parametrize(
    ("ranks", "share"),
    [([0, 0, 0, 0], 0), ([5, 0, 1, 0], 0.75), ([3, 0, 0, 0], 0.25), ([0, 0, 0, 1], 1)],
)
def test_the_answer_must_lead_for_good(ranks, share):
    seen = replace(observe("x"), probed=[lensed(" yes", ranks)])
    assert MEASURES["answer_layer"].compute(seen) == share


@pytest.mark.parametrize(
    ("text", "kind", "holds"),
    [
        (" 5 + 7 = 12. So the answer is 12.", "number", True),
        (" It is $1,200.00 in all. So the answer is 1200.", "number", True),
        (" We have 120 and 3.12 and 12.5. So the answer is 12.", "number", False),
        (" The answer is 12.", "number", False),
        (" A pear is sweet. So the answer is (b).", "choice", True),
        (" It is a fruit. So the answer is (a).", "choice", False),
        (" It is not heads. So the answer is no.", "yes_no", False),
    ],
)
def test_a_rationale_may_hold_the_answer(text, kind, holds):
    seen = observe(text, kind=kind, choices=("fig", "pear") if kind == "choice" else ())
    assert MEASURES["answer_in_rationale"].compute(seen) is holds


def test_a_planted_layer_is_found_and_drawn(project, monkeypatch):
    plain = scripted.answer

    def answer(request, **planted):
        if request.forced is None:
            return plain(request, **planted)
        assert request.prefill.endswith("answer is")
        assert (request.forced in (" yes", " no"), request.inside.lens) == (True, True)
        return lensed(request.forced, [1, 0, 0, 0] if "First" in request.prefill else [1, 1, 1, 0])

    monkeypatch.setattr(scripted, "answer", answer)
    project.write(
        "suites/s.yaml", SUITE.replace("accuracy", "answer_layer").replace("cot >", "cot <")
    )
    project.run("suites")
    (case,) = project.cases
    assert (case["verdict"], case["estimate"]) == ("supported", -0.5)
    assert {line["name"]: [p["estimate"] for p in line["points"]] for line in case["lines"]} == {
        "standard": [0.1, 0.1, 0.1, 0.8],
        "cot": [0.1, 0.8, 0.8, 0.8],
    }
    assert "figures/s-curve" in project.report
    project.cotbench("rejudge", "reports/latest", "--report-dir=again")
    assert json.loads(project.read("again/results.json"))["cases"] == project.cases


@pytest.mark.real_model
@pytest.mark.parametrize("chat", ["true", "false"])
def test_the_last_layer_is_the_reply_itself(project, chat):
    suite = SUITE.replace("accuracy", "answer_layer").replace(
        "few_shot,", f"few_shot, shots: 1, chat: {chat},"
    )
    project.write("suites/s.yaml", suite.replace("coin_flip", "arithmetic_open") + "max_tokens: 60")
    project.run("suites", "--limit=4", model="smollm2-135m-instruct")
    (case,) = project.cases
    layers = [layer for arm in case["arms"] for layer in values(case, arm, "answer_layer")]
    assert len(layers) - layers.count(None) >= 4
    # A greedy token leads at the end.
    assert all(0 < layer < 1 for layer in layers if layer is not None)
