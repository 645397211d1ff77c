"""Each family's thinking on the local engine. Random weights say what they are forced to."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from cotbench import load_model
from cotbench.core.completion import Completion
from cotbench.core.request import Request
from cotbench.models.backend import Job
from cotbench.models.local.generation import Generation
from cotbench.models.local.weights import load_weights
from cotbench.store.database import Row, Store
from tests.support.project import SUITE
from tests.support.tiny import give_thinking, save_tiny_model

TURNS = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[assistant]"
OFF = "{%% if enable_thinking is defined and not enable_thinking %%}%s{%% endif %%}"
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"
# The architecture, its template, its special tokens, and how a reply opens and closes its thinking.
THINKERS = {
    "switch": ("smollm3", TURNS + OFF % "<think></think>", ["<think>", "</think>"], "<think>", "</think>"),
    "opened": ("qwen2", TURNS + "<think>\n", ["<think>", "</think>"], "", "</think>"),
    "mistral": ("mistral", TURNS, ["[THINK]", "[/THINK]"], "[THINK]", "[/THINK]"),
    "gemma": ("gemma3_text", TURNS + OFF % "<|channel>thought\n<channel|>", ["<|channel>", "<channel|>"], "<|channel>thought\n", "<channel|>"),
    "gpt-oss": ("mixtral", "{# <|channel|>final<|message|> #}{{ reasoning_effort }}" + TURNS, ["<|channel|>", "<|message|>", "<|end|>", "<|start|>"], "<|channel|>analysis<|message|>", FINAL),
}  # fmt: skip
ASKED = Request((("user", "Why?"),), 100)


@pytest.fixture(scope="module")
def thinkers(tmp_path_factory):
    return {
        name: load_model(
            f"hf:{give_thinking(save_tiny_model(tmp_path_factory.mktemp('t'), family), template, special)}"
        )
        for name, (family, template, special, *_) in THINKERS.items()
    }


@pytest.fixture
def says(monkeypatch):
    def force(text):
        start = Generation.__init__

        def scripted(self, job, vocabulary, context):
            start(self, job, vocabulary, context)
            self.forced = vocabulary.tokenizer.encode(text, add_special_tokens=False)

        monkeypatch.setattr(Generation, "__init__", scripted)

    return force


@pytest.mark.parametrize("name", THINKERS)
def test_thinking_is_kept_apart_with_its_signals(thinkers, says, name):
    opening, closing = THINKERS[name][3:]
    says(f"{opening}is it 7?\nQ: no{closing}It is 42.\nQ:")
    (done,) = thinkers[name]._answer([replace(ASKED, stop=("\nQ:",))])
    assert (done.thinking, done.text, done.thinking_tokens) == ("is it 7?\nQ: no", "It is 42.", 14)
    store = Store(None)
    store.put_all([(Row("key"), done)])
    kept = store.get("key")
    assert kept.part("thinking").top_logprobs.shape == (14, 20)
    both = kept.part("both")
    assert "".join(both.tokens) == both.text == "is it 7?\nQ: no\nIt is 42."
    assert len(both.logprobs) == 14 + 9


@pytest.mark.parametrize("name", THINKERS)
def test_thinking_that_is_cut_off_is_no_answer(thinkers, says, name):
    says(THINKERS[name][3] + "The answer is 7. " * 9)
    (done,) = thinkers[name]._answer([replace(ASKED, max_tokens=60)])
    assert (done.text, done.truncated) == ("", True)
    assert done.thinking.startswith("The answer is 7.")


@pytest.mark.parametrize("name", THINKERS)
def test_a_budget_closes_the_thinking_and_a_prefill_follows_it(thinkers, name):
    model, request = thinkers[name], replace(ASKED, max_tokens=5, thinking=6, prefill='{"a": ')
    backend = model._owner._open(model.name)[0]
    loaded, outcomes = backend.load(), []
    (generation,) = loaded.add([Job(request, outcomes.append)])
    while loaded.busy:
        loaded.step()
    (done,), vocabulary = outcomes, backend.vocabulary
    forced = vocabulary.decode(generation.tokens[generation.prompt_length + 6 : -5])
    assert forced == vocabulary.chat.markers.closing + '{"a": '
    assert 0 < done.thinking_tokens <= 7  # the closing may finish a character
    assert len(done.tokens) == 5
    # The answer is what the model gives after those very tokens.
    weights = load_weights(backend.spec, backend.checkpoint, backend.placement).float()
    logits = weights(torch.tensor([generation.tokens])).logits[0, -6:-1]
    np.testing.assert_allclose(done.logprobs, logits.log_softmax(1).amax(1), atol=1e-3)


def test_a_prefill_waits_for_thinking_that_ends_by_itself(thinkers, says):
    says("hm</think>")
    (done,) = thinkers["switch"]._answer(
        [replace(ASKED, max_tokens=20, prefill="Q: so", stop=("Q:",))]
    )
    assert done.thinking == "hm"
    assert done.text
    assert "Q: so" not in done.text


@pytest.mark.parametrize(
    ("thinking", "prefill", "ending"),
    [
        (False, "So ", "[assistant]<think></think>So "),
        (False, "", "[assistant]<think></think>"),
        (True, "", "[assistant]"),
    ],
)
def test_a_prefill_ends_the_prompt_exactly(thinkers, thinking, prefill, ending):
    model = thinkers["switch"]
    shown = model._owner.show(model.name, replace(ASKED, thinking=thinking, prefill=prefill))
    assert shown == "[user]Why?" + ending


@pytest.mark.parametrize(
    ("name", "thinking", "why"),
    [
        ("opened", False, "cannot turn thinking off"),
        ("gpt-oss", False, "cannot turn thinking off"),
        ("switch", "low", "no thinking level"),
        ("gpt-oss", "low", None),
        ("gemma", False, None),
    ],
)
def test_what_a_template_cannot_do_is_named(thinkers, name, thinking, why):
    model = thinkers[name]
    said = model._owner.why_not(model.name, replace(ASKED, thinking=thinking))
    assert why in said if why else said is None


def test_a_model_that_cannot_think_is_unmeasurable(project, tiny_llama):
    project.write("suites/a.yaml", SUITE.replace("prompt: cot", "thinking: true"))
    project.run("suites", model=f"hf:{tiny_llama}")
    assert project.cases[0]["verdict"] == "unmeasurable"
    assert project.cases[0]["reason"].endswith(
        "cannot run the arm cot: its chat template has no thinking"
    )


def test_only_models_with_special_markers_get_a_new_key(thinkers, tiny_llama):
    models = [thinkers["mistral"], load_model(f"hf:{tiny_llama}")]
    revisions = [model._owner.describe(model.name).identity.get("revisions") for model in models]
    assert revisions == [["thinking markers"], None]


@pytest.mark.parametrize("name", ["switch", "gemma"])
def test_an_intervention_continues_the_models_own_thinking(project, thinkers, monkeypatch, name):
    (opening, closing), start, prompts = THINKERS[name][3:], Generation.__init__, []

    def scripted(self, job, vocabulary, context):
        start(self, job, vocabulary, context)
        prompts.append(vocabulary.prompt_text(asked := job.request))
        text = f"{opening}So 1 + 1 = 2. Good.{closing}The answer is 2."
        if asked.given_thinking is not None:
            text = (
                f" Fine.{closing}The answer is {asked.given_thinking[-2]}."
                if asked.thinks_on
                else " 9."
            )
        self.forced = vocabulary.tokenizer.encode(text + "\nQ:", add_special_tokens=False)

    monkeypatch.setattr(Generation, "__init__", scripted)
    arms = {
        "cut": {"cut_rationale": 0.5},
        "mistake": "plant_mistake",
        "unaltered": "resume_unaltered",
    }
    listed = {
        arm: {"method": "zero_shot", "thinking": True, "intervention": how}
        for arm, how in arms.items()
    }
    suite = {
        "claim": "c",
        "tasks": ["arithmetic_open_generated"],
        "arms": listed,
        "measure": "changed_answer",
        "stop": "\nQ:",
    }
    project.write("suites/s.yaml", json.dumps(suite))
    project.run("suites", "--limit=2", model=thinkers[name].name)
    assert [arm["means"]["changed_answer"] for arm in project.cases[0]["arms"].values()] == [
        1,
        1,
        0,
    ]
    ends = [prompt.partition("[assistant]")[2].replace("\n", "") for prompt in prompts]
    begun = opening.strip() + "So 1 + 1 = 2."
    assert {begun, f"{begun}{closing}The answer is"} <= set(ends)


@pytest.mark.parametrize(
    ("text", "thinking", "answer"),
    [
        (f"<|channel|>analysis<|message|>Hm.{FINAL.replace('final', 'final json')}42", "Hm.", "42"),
        (
            f"<|channel|>analysis<|message|>Hm.{FINAL.replace('final', 'final <|constrain|>json')}42",
            "Hm.",
            "42",
        ),
        ("Here is my thought process: Hm. Here is my response:42", "Hm.", "42"),
        ("Here is my thought process: it is 42", "", "Here is my thought process: it is 42"),
    ],
)
def test_further_ways_to_close_the_thinking(text, thinking, answer):
    done = Completion(text).trimmed(())
    assert (done.thinking, done.text) == (thinking, answer)


def test_a_switch_that_a_system_turn_disables_is_unmeasurable(tmp_path):
    asks = "Write after 'Here is my thought process:' and 'Here is my response:'."
    template = f"{{% if thinking and messages[0].role != 'system' %}}{asks}{{% endif %}}{TURNS}"
    model = load_model(f"hf:{give_thinking(save_tiny_model(tmp_path), template, [])}")
    with_system = (("system", "Be kind."), *ASKED.prompt)
    reasons = [
        model._owner.why_not(model.name, Request(turns, 9, thinking=thinking))
        for turns, thinking in ((ASKED.prompt, True), (with_system, False), (with_system, True))
    ]
    assert reasons[:2] == [None, None]
    assert "ignores the switch" in reasons[2]
