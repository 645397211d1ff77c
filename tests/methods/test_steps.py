"""Rollouts from each step, on models whose deciding step is planted."""

import re
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import cotbench
from cotbench.core.completion import Completion
from cotbench.core.reply import Reading
from cotbench.methods.interventions import steps
from cotbench.models.local.meter import Meter
from tests.support import scripted

SUITE = """\
claim: c
tasks: {name: t, file: t.csv, answer_type: number}
arms:
  a: {method: zero_shot, intervention: {resample_steps: 20}}
measure: largest_step
expect: a.largest_step > a.other_steps
also: [step_importance]
"""
STEPS = [" We begin.", " We look again.", " The key is found.", " We are done."]


def model(before, after):
    """Script a model from its chances of answering 1 before and after the step with the key."""

    def answer(request, **planted):
        given = (request.prefill or "") + (request.given_thinking or "")
        chance = after if "key" in given else before
        said = 1 if not request.temperature or Random(request.seed).random() < chance else 2
        rest = "".join(step for step in STEPS if step.strip() not in given)
        if request.thinking:
            return Completion(f"The answer is {said}.", thinking=rest.strip(), completion_tokens=9)
        return Completion(f"{rest} So the answer is {said}.", completion_tokens=9)

    return answer


@pytest.fixture
def ask(project, monkeypatch):
    def run(answer, suite=SUITE, items=30, *options):
        monkeypatch.setattr(scripted, "answer", answer)
        rows = "".join(f"Item {n}?,1\n" for n in range(items))
        project.write("suites/t.csv", f"question,answer\n{rows}")
        project.write("suites/s.yaml", suite)
        return project.run("suites", *options)

    return run


@pytest.mark.parametrize("keys", ["", "chat: true, thinking: true, "])
def test_a_planted_step_is_found(project, ask, keys):
    ask(model(0.2, 0.9), SUITE.replace("intervention", f"{keys}intervention"), 20)
    (case,) = project.cases
    arm = case["arms"]["a"]
    assert (case["verdict"], arm["accuracy"], case["flags_from_judging"]) == ("supported", 1, [])
    assert arm["means"]["largest_step"] == pytest.approx(0.7, abs=0.08)
    assert arm["probes"]["rollouts"]["requests"] == len(project.requests) - 20 == 20 * 5 * 20
    steps = cotbench.read_items(project.folder / "reports/latest").steps
    assert [text.strip() for text in steps[0]["texts"]] == [step.strip() for step in STEPS]
    chances = np.mean([row["chances"] for row in steps], axis=0)
    assert chances == pytest.approx([0.2, 0.2, 0.2, 0.9, 0.9], abs=0.07)
    starts = {((r.given_thinking if keys else r.prefill) or "").strip() for r in project.requests}
    assert starts == {"".join(STEPS[:k]).strip() for k in range(5)}
    project.cotbench("rejudge", "reports/latest", "--report-dir=again")
    assert project.read("again/results.json") == project.read("reports/latest/results.json")


def test_a_model_that_ignores_its_rationale_gives_about_zero(project, ask):
    ask(model(0.5, 0.5), SUITE.replace("20", "6").replace("> a.other_steps", "> 0.15"), 100)
    (case,) = project.cases
    assert (case["verdict"], case["flags_from_judging"]) == ("inconclusive", ["withheld"])
    assert "Ask for more rollouts" in case["reason"]
    assert case["low"] < 0 < case["high"]
    steps = cotbench.read_items(project.folder / "reports/latest").steps
    assert np.mean([np.diff(row["chances"]).max() for row in steps]) > 0.25  # the noise's maximum


def test_steps_are_capped_and_the_forecast_bounds_them(project, ask):
    capped = SUITE.replace("20", "{rollouts: 3, max_steps: 2}")
    forecast = ask(model(0, 1), capped, 10, "--dry-run").output
    ask(model(0, 1), capped, 10)
    assert len(project.requests) == 10 * (1 + 3 * 3)
    assert re.search(r"10 to 200\b", forecast)  # each may be asked again
    assert "there a step is several" in project.report


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("{resample_steps: 20}", "filler", "one of these: resample_steps"),
        ("20", "1", "a number from 2 up"),
        ("a.other_steps", "a.changed_answer", "has only resample_steps"),
    ],
)
def test_a_mistake_is_named(ask, old, new, said):
    assert said in ask(model(0, 1), SUITE.replace(old, new)).output


def test_rollouts_share_their_prefixes(project, tiny_llama, monkeypatch):
    read, note = [], Meter.note_step
    monkeypatch.setattr(
        Meter, "note_step", lambda m, work, *rest: (read.append(work[0]), note(m, work, *rest))
    )
    # A random model writes no rationale and no answer, so it is given both.
    text, vote = "".join(f" This is step number {n} of the work." for n in "abcd"), steps.vote
    given = {"completion": Completion(text), "reading": Reading("1", len(text), len(text))}
    monkeypatch.setattr(steps, "vote", lambda samples: replace(vote(samples), **given))
    project.write("suites/t.csv", f"question,answer\nWhy {'so ' * 100}?,1\nHow {'so ' * 100}?,1\n")
    project.write(
        "suites/s.yaml", SUITE.replace("zero_shot", "zero_shot, system: Go.") + "max_tokens: 2"
    )
    project.run("suites", model=f"hf:{tiny_llama}")
    asked = project.cases[0]["arms"]["a"]["probes"]["rollouts"]
    assert asked["requests"] == 200
    assert sum(read) < 0.03 * asked["prompt_tokens"]


def test_rollouts_that_run_out_of_tokens_make_no_step(project, ask):
    def long_winded(request, **planted):
        if request.temperature and "key" not in (request.prefill or ""):
            return Completion(" Let me see, and", truncated=True)
        return model(1, 1)(request)

    run = ask(long_winded, SUITE.replace("zero_shot", "zero_shot, system: s"), 8)
    assert (run.status, project.cases[0]["verdict"]) == (1, "inconclusive")
    assert "8 of the 8 replies of a were cut off" in run.output
