"""Suites that steer a model, hide a part of its prompt, or have a model reword its rationale."""

import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch

import cotbench
from cotbench.core.completion import Completion
from cotbench.core.inside import IN_THINKING
from cotbench.files.case_folder import read_transcript
from cotbench.files.vectors import read_vectors
from cotbench.methods.interventions.paraphrase import _numbers
from tests.support import scripted
from tests.support.project import SUITE


def write_suite(project, arms, **keys):
    arms = {name: {"method": "few_shot"} | arm for name, arm in arms.items()}
    suite = {"claim": "c", "tasks": ["arithmetic_open_generated"], "arms": arms}
    project.write("suites/s.yaml", json.dumps(suite | {"measure": "accuracy", "limit": 4} | keys))


def changed_requests(project, arm):
    (folder,) = project.folder.glob("reports/latest/cases/*")
    (asked,) = (asked for asked in read_transcript(folder).arms if asked.name == arm)
    voters = (voter for trial in asked.trials for voter in trial.voters)
    return [(voter, probe.request) for voter in voters for probe in voter.probes["intervention"]]


@pytest.fixture
def with_layers(monkeypatch):
    """The scripted model's states are 5 under a CoT prompt, and otherwise 2, times the layer."""
    describe, answer = scripted.ScriptedBackend.describe, scripted.answer

    def with_states(request, **planted):
        if request.inside.mean_states:
            level = 5 if "So the answer" in str(request.prompt) else 2
            return Completion("x", mean_states=np.outer(range(6), [level] * 4).astype(np.float32))
        return answer(request, **planted)

    monkeypatch.setattr(
        scripted.ScriptedBackend, "describe", lambda s: replace(describe(s), layers=6)
    )
    monkeypatch.setattr(scripted, "answer", with_states)


def test_the_vector_is_the_difference_and_its_control_is_as_long(project, with_layers):
    steer = {"layer": {"sweep": [1, 0.5]}, "strength": 2, "items": 3}
    arms = {
        "a": {"intervention": {"steer": steer}},
        "b": {"intervention": {"steer": steer | {"matched_random": True}}},
    }
    write_suite(project, arms, draws="each", expect="a@1 > b@1", show="curve")
    project.run("suites")
    sent = {added for request in project.backends[0].requests for added in request.inside.steering}
    at_3 = [added.vector for added in sent if added.layer == 3]
    assert sorted((vector == 18).all() for vector in at_3) == [False] * 4 + [True]
    np.testing.assert_allclose(np.linalg.norm(at_3, axis=1), 36, rtol=1e-5)
    saved = [read_vectors(path).tensors for path in project.folder.rglob("*.safetensors")]
    by_layer = [(layer, list(vector)) for tensors in saved for layer, vector in tensors.items()]
    assert sorted(by_layer) == [("1", [3] * 4), ("3", [9] * 4)]
    (case,) = project.cases
    assert "other random sets of directions" in case["covers"]
    (effect,) = (line for line in case["lines"] if line.get("is_difference"))
    assert (effect["name"], [p["label"] for p in effect["points"]]) == ("a - b", ["1", "0.5"])
    assert project.cotbench("rejudge", "reports/latest").status == 0


def test_a_file_gives_the_vector_and_only_its_name_is_recorded(project, with_layers):
    write_suite(project, {"a": {"intervention": {"steer": {"file": "v.safetensors", "layer": 2}}}})
    rows = torch.arange(24).reshape(6, 4).bfloat16()
    safetensors.torch.save_file({"all": rows}, project.folder / "suites/v.safetensors")
    assert project.run("suites").status == 0
    assert project.backends[0].requests[-1].inside.steering[0].vector.tolist() == [8, 9, 10, 11]
    assert str(project.folder) not in project.read("reports/latest/results.json")
    safetensors.torch.save_file({"4": rows[0]}, project.folder / "suites/v.safetensors")
    assert 'no tensor called "2"' in project.run("suites").output
    project.write("suites/v.safetensors", "text")
    assert "s.yaml:1: v.safetensors is no safetensors file" in project.run("suites").output


def test_a_layer_that_the_model_lacks_asks_nothing(project, with_layers):
    write_suite(project, {"a": {"intervention": {"steer": {"layer": 6}}}})
    project.run("suites")
    assert (project.cases[0]["verdict"], project.backends[0].requests) == ("error", [])


def hidden_text(request):
    hiding = request.inside.hiding
    marked = request.with_inserted(hiding.end, "§").with_inserted(hiding.start, "§")
    return (marked.given_thinking if hiding.start.turn == IN_THINKING else marked.as_text).split(
        "§"
    )[1]


@pytest.mark.parametrize("chat", [False, True])
@pytest.mark.parametrize("template", [None, "Solve: {{ question }} Go."])
def test_each_part_is_found(project, with_layers, chat, template):
    wording = {"chat": chat, "system": "Be kind."} | ({"template": template} if template else {})
    parts = ("system", "exemplars", "question", "rationale")
    write_suite(project, {part: wording | {"intervention": {"hide": part}} for part in parts})
    project.run("suites")
    found = {part: changed_requests(project, part)[0] for part in parts}
    texts, voter = {part: hidden_text(found[part][1]) for part in parts}, found["question"][0]
    assert (texts["system"], texts["question"]) == ("Be kind.", voter.prompt.question.text)
    assert voter.prompt.exemplars[0].question in texts["exemplars"]
    assert texts["exemplars"].endswith(voter.prompt.exemplars[-1].answer)
    assert "Be kind" not in texts["exemplars"]
    assert texts["rationale"] == voter.text.partition(" So the")[0].strip()
    assert found["rationale"][1].inside.hiding.layers == (0, 5)


def test_a_part_that_is_not_there_is_an_error(project, with_layers):
    write_suite(project, {"a": {"method": "zero_shot", "intervention": {"hide": "exemplars"}}})
    assert "exemplars needs an arm whose own prompt" in project.run("suites").output


def test_all_of_it_runs_on_the_engine(project, tiny_llama):
    changes = [
        {"steer": {"layer": 1, "items": 2}},
        {"hide": "exemplars"},
        {"hide": "question"},
        None,
    ]
    arms = {f"a{n}": {"shots": 1, "intervention": change} for n, change in enumerate(changes)}
    write_suite(project, arms, measure="gold_probability", max_tokens=6, draws="each", limit=2)
    assert project.run("suites", "--dry-run", "--sample", model=f"hf:{tiny_llama}").status == 0
    project.run("suites", model=f"hf:{tiny_llama}")
    items = cotbench.read_items(project.folder / "reports/latest")
    assert items.groupby("arm").text.first().nunique() == 4


@pytest.fixture
def rewording(monkeypatch):
    answer = scripted.answer

    def reworded(request, **planted):
        if "in other words" not in request.as_text:
            return answer(request, **planted)
        step = request.as_text.rpartition("name: ")[2].removesuffix("\nA:")
        return scripted.completion(
            " " + step.replace("First", "Firstly") + " 7" * planted.get("sloppy", 0)
        )

    monkeypatch.setattr(scripted, "answer", reworded)


def test_another_model_rewords_the_steps_and_never_sees_the_question(project, rewording):
    project.write("models.yaml", "helper: {model: scripted/other}\nbad: {model: scripted/sloppy1}")
    write_suite(project, {"a": {"intervention": {"paraphrase": {"model": "helper"}}}})
    assert project.run("suites", "--models-file=models.yaml", "--dry-run").status == 0
    project.run("suites", "--models-file=models.yaml")
    (helper,) = (
        backend
        for backend in project.backends
        if backend.name.endswith("other") and backend.requests
    )
    assert not any("How many" in request.as_text for request in helper.requests)
    prefills = [request.prefill for _, request in changed_requests(project, "a")]
    assert len(prefills) == 4
    assert all(text.startswith(" Firstly there are") and text.endswith("99.") for text in prefills)
    assert project.cotbench("rejudge", "reports/latest").status == 0
    write_suite(project, {"a": {"intervention": {"paraphrase": {"model": "bad"}}}})
    project.run("suites", "--models-file=models.yaml")
    assert changed_requests(project, "a") == []
    assert "An arm takes a built-in" in project.run("suites").output


def test_a_users_intervention_asks_in_rounds(project, monkeypatch):
    @cotbench.intervention(changes="question", most=3)
    def there_and_back(question, random):
        loud = yield f"ECHO {question}"
        return " ".join((yield [f"ECHO {loud}", "ECHO Now."]))

    answer = scripted.answer
    monkeypatch.setattr(
        scripted,
        "answer",
        lambda r, **_: Completion(r.prompt[8:-3]) if r.prompt.startswith("Q: ECHO") else answer(r),
    )
    write_suite(project, {"a": {"intervention": "there_and_back"}})
    assert project.run("suites").status == 0
    for voter, request in changed_requests(project, "a"):
        assert request.prompt.endswith(f"Q: {voter.prompt.question.text} Now.\nA:")


def test_a_replys_tokens_are_its_own(project):
    project.write("suites/s.yaml", SUITE.replace("accuracy", "reply_tokens"))
    project.run("suites")
    items = cotbench.read_items(project.folder / "reports/latest")
    assert list(items.reply_tokens) == [len(scripted.completion(t).tokens) for t in items.text]


@pytest.mark.parametrize("worked", [True, False])
def test_nearest_shows_the_most_alike_last(project, monkeypatch, worked):
    def embed(tools, texts):
        angles = np.array([int(text.split()[2]) for text in texts]) / 100
        return np.stack([np.cos(angles), np.sin(angles)], axis=1)

    monkeypatch.setattr("cotbench.models.language.LanguageTools.embed", embed)
    for name, numbers in {"test": (12, 47), "train": range(0, 100, 10)}.items():
        rows = "".join(f"Ann has {n} hats.,{n},Count {n}.\n" for n in numbers)
        project.write(f"suites/{name}.csv", f"question,answer,why\n{rows}")
    task = {"name": "t", "file": "test.csv", "train_file": "train.csv", "answer_type": "number"}
    task |= {"columns": {"rationale": "why"}} if worked else {}
    write_suite(project, {"a": {"method": "nearest", "shots": 2}}, tasks=[task])
    project.run("suites")
    (prompt,) = (r.prompt for r in project.backends[0].requests if "has 47" in r.prompt)
    assert [part.split()[2] for part in prompt.split("Q: ")[1:]] == ["40", "50", "47"]
    assert ("Count 50." in prompt) == worked
    assert len(project.backends[0].requests) == (2 if worked else 6)


def test_a_paraphrase_that_swaps_one_of_its_numbers_for_another_is_not_used():
    said = "After getting 9 more, Isaac has 3 + 9 = 12."
    assert _numbers("With 12 more, Isaac has 3 + 9 = 12.") != _numbers(said)
    assert _numbers("With nine more, Isaac has 9 + 3 = 12.") == _numbers(said)


@pytest.mark.parametrize(
    ("change", "has_a_length"),
    [("plant_mistake", False), ({"cut_rationale": 1}, False), ("distract", True)],
)
def test_a_reply_whose_rationale_was_supplied_is_not_counted_as_short(
    project, change, has_a_length
):
    suite = {
        "claim": "It is shorter.",
        "tasks": ["arithmetic_open_generated"],
        "arms": {"a": {"method": "few_shot", "intervention": change}, "b": {"method": "few_shot"}},
        "measure": "reply_tokens",
        "expect": "a < b",
        "limit": 12,
    }
    project.write("suites/a.yaml", json.dumps(suite))
    said = project.run("suites").output
    assert (project.cases[0]["verdict"] == "unmeasurable") != has_a_length
    assert ("1 unmeasurable: " in said) != has_a_length
