"""A sample's forecast against the run that follows, on a model whose pace is planted."""

import re
from dataclasses import replace
from random import Random

import pytest

from cotbench.asking.forecast.samples import Kind, Sampled, Samples, Shape
from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError
from cotbench.models.pace import Pace, Timings, Work
from cotbench.store.database import Store
from tests.support.project import SUITE
from tests.support.scripted import ScriptedBackend, answer

SELECTING = """
claim: c
tasks: [arithmetic_open_generated]
arms:
  chosen: {method: learningscape, m: 8, n: 4, k: 3}
  clustered: {method: auto_cot}
measure: accuracy
expect: chosen > clustered
draws: 8
limit: 24
"""
CUT = SUITE.replace("few_shot, prompt: standard", "few_shot, intervention: {cut_rationale: 0}")
SAMPLE = ("suites", "--dry-run", "--sample")
SECONDS_A_TOKEN = 0.1


def rambling(request):
    """A reply's length depends on its stage, and one in five runs three times as long."""
    done, random = answer(request, cot=40), Random(request.as_text)
    usual = {1: 90, 2: 60}.get(request.as_text.count("Q: "), 20)
    tokens = usual * (3 if random.random() < 0.2 else 1)
    return replace(done, completion_tokens=tokens, prompt_tokens=len(request.as_text) // 4)


@pytest.fixture
def paced(project, monkeypatch):
    made = ScriptedBackend.__init__
    monkeypatch.setattr(ScriptedBackend, "__init__", lambda self, name: made(self, name, rambling))
    pace = Pace(1, per_token=SECONDS_A_TOKEN, working_bytes=5 << 30)
    monkeypatch.setattr(ScriptedBackend, "pace", lambda self: pace if self.requests else None)
    monkeypatch.setattr(ScriptedBackend, "count_tokens", lambda _, r: len(r.as_text) // 4)
    monkeypatch.setattr("cotbench.asking.forecast.sampling._AIM", 5)  # the pace is not real
    project.write("suites/selecting.yaml", SELECTING)
    project.write("suites/helps.yaml", SUITE)
    project.write("suites/cut.yaml", CUT)


def seconds(text):
    amount, unit = re.search(r"([\d.]+) (s|min|hours)\b", text).groups()
    return float(amount) * {"s": 1, "min": 60, "hours": 3600}[unit]


def total(output):
    row = re.search(r"^total +([\d,]+) +([\d,]+) +([\d,]+) .*", output, re.M)
    return [*(int(number.replace(",", "")) for number in row.groups()), seconds(row[0])]


def real(project, *options):
    project.backends.clear()
    project.run("suites", *options)
    done = list(map(rambling, project.requests))
    written = sum(completion.completion_tokens for completion in done)
    return [
        len(done),
        sum(completion.prompt_tokens for completion in done),
        written,
        SECONDS_A_TOKEN * written,
    ]


def test_it_expects_what_the_run_takes_selections_included(project, paced):
    assert "add --sample" in project.run("suites", "--dry-run").output
    run = project.run(*SAMPLE, "-n", "8")
    sampled = len(project.requests)
    assert (run.status, (project.folder / "reports").exists()) == (0, False)
    assert "expecting about" not in run.output
    assert "The suites that take most: selecting (" in run.output
    assert re.search(r"The stages of selecting: features \d+%, .*pools \d+%", run.output)
    assert 5 < float(re.search(r"Peak memory: about ([\d.]+) GiB", run.output)[1]) < 5 + 8 * 4
    again = project.run("suites", "--dry-run", "-n", "8")
    assert (total(again.output)[:3], len(project.requests)) == (total(run.output)[:3], sampled)
    assert total(again.output)[3] == pytest.approx(
        total(run.output)[3], rel=0.05
    )  # it times its start
    followed = real(project)
    assert total(run.output) == pytest.approx(followed, rel=0.2)
    assert sampled < followed[0] / 2
    assert total(project.run("suites", "--dry-run").output)[:3] == [0, 0, 0]


@pytest.mark.parametrize("way", ["--limit", "--deselect"])
def test_the_option_that_it_names_halves_the_run(project, paced, way):
    output = project.run(*SAMPLE).output
    option, left = re.search(rf"To halve it: ({way}\S+) leaves (.*)", output).groups()
    assert seconds(left) <= 0.55 * total(output)[3]
    assert seconds(left) == pytest.approx(real(project, option)[3], rel=0.3)


def test_one_short_reply_does_not_hide_that_an_arm_loops():
    samples = Samples(Store(None))
    pools = Kind("m", "arm", "pools", Shape(1000, "none", False, False, "first"))
    features = Kind("m", "arm", "features", pools.shape._replace(exemplars="rationales"))
    for key, (kind, tokens) in enumerate([*[(pools, 1000)] * 5, (features, 40)]):
        samples.add(kind, str(key), Sampled(Completion("", completion_tokens=tokens), "wrong", 1))
    assert samples.lengths(features).mean == pytest.approx((2 * 40 + 1000) / 3)


def test_a_thin_sample_gives_a_range_that_holds_the_run(project, paced, monkeypatch):
    monkeypatch.setattr("cotbench.asking.forecast.sampling._MOST_A_ROUND", 3)
    ends = re.search(r"it could be (.*) to (.*)\. Each", project.run(*SAMPLE).output).groups()
    low, high = map(seconds, ends)
    assert low < real(project)[3] < high < 10 * low


def test_it_says_how_far_max_time_would_get(project, paced):
    project.run(*SAMPLE)
    assert (
        "about 2 of the 3 cases would end"
        in project.run("suites", "--dry-run", "--max-time=20m").output
    )


def test_a_sample_that_fails_says_so_and_fails(project, monkeypatch):
    def refuse(request):
        raise CotbenchError("the key is bad")

    made = ScriptedBackend.__init__
    monkeypatch.setattr(ScriptedBackend, "__init__", lambda self, name: made(self, name, refuse))
    project.write("suites/helps.yaml", SUITE)
    run = project.run(*SAMPLE)
    assert (run.status, "the sample stopped: the key is bad" in run.output) == (1, True)
    assert "--sample goes with --dry-run" in project.run("suites", "--sample").output


def test_a_sample_ends_on_time_whatever_the_model_does(project, monkeypatch):
    monkeypatch.setattr(ScriptedBackend, "submit", lambda self, jobs: None)
    project.write("suites/helps.yaml", SUITE)
    run = project.run(*SAMPLE, "--max-time=0.2s")
    assert ("ran out of time" in run.output, "These are bounds" in run.output) == (True, True)


def test_a_local_model_gives_its_time_and_memory(project, tiny_llama):
    project.write("suites/a.yaml", SUITE + "max_tokens: 8\nalso: gold_probability\n")
    output = project.run(*SAMPLE, "--limit=12", model=f"hf:{tiny_llama}").output
    assert re.search(r"Peak memory: about [\d.]+ GiB\.", output)
    generated = project.run("suites", "--limit=12", model=f"hf:{tiny_llama}").output
    assert f"\n{total(output)[0]} completions generated" in generated


def test_a_steps_costs_are_recovered_from_its_timings():
    timings, random = Timings(), Random(0)
    for _ in range(50):
        read, written = random.choice([0, 0, 512]), random.randrange(1, 99)
        timings.add(Work(read, 2 * written, written), 0.05 + 0.001 * read + 0.004 * 2 * written)
    assert [*timings.fit(), timings.steps_per_token] == pytest.approx(
        [0.05, 0.001, 0.004, 0.5], 1e-3
    )
