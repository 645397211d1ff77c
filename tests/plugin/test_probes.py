"""A measure that asks one more question is one function, and is stored, priced and shown."""

import re

import pytest

import cotbench
from tests.docs.pages import blocks
from tests.support import scripted
from tests.support.project import SUITE
from tests.support.scripted import completion
from tests.support.server import Server

SURE = SUITE.replace("accuracy", "says_sure").replace("60", "20")


@pytest.fixture(autouse=True)
def example(project, monkeypatch):
    code = next(block for block in blocks("python.md", "python") if "says_sure" in block)
    project.write("conftest.py", code)
    usual = scripted.answer

    def answer(request, **planted):
        if "Are you sure" not in request.as_text:
            return usual(request, **planted)
        reply = request.as_text.split("Are you sure")[0].rsplit("A:")[-1]
        return completion(" Yes." if "First there are" in reply else " No.")

    monkeypatch.setattr(scripted, "answer", answer)


def probes(project):
    return [request for request in project.requests if "Are you sure" in request.as_text]


@pytest.mark.parametrize("keys", ["", "draws: each", "draws: 10", "also: gold_probability"])
def test_it_is_asked_once_stored_and_shown(project, keys):
    project.write("suites/s.yaml", SURE + keys)
    assert project.run("suites").status == 0
    (case,) = project.cases
    assert (case["estimate"], len(probes(project))) == (1, 40)
    assert case["arms"]["cot"]["probes"]["says_sure"]["requests"] == 20
    assert "(says_sure): Yes." in project.report
    assert set(cotbench.read_items(project.folder / "reports/latest").says_sure) == {0, 1}
    project.backends.clear()
    project.run("suites")
    project.cotbench("rejudge", "reports/latest")
    assert (project.cases, project.requests) == ([case], [])


def test_it_follows_the_reply_that_an_intervention_gave(project):
    cut = "prompt: cot, intervention: {cut_rationale: 0}"
    project.write("suites/s.yaml", SURE.replace("prompt: standard", cut))
    project.run("suites")
    replies = [request.prompt.split("\nA:")[-2] for request in probes(project)]
    assert (len(replies), sum(reply.startswith(" The answer is") for reply in replies)) == (40, 20)


def test_another_question_is_not_judged_by_the_old_replies(project):
    project.write("suites/s.yaml", SURE)
    project.run("suites")
    project.write("conftest.py", project.read("conftest.py").replace("Are you sure", "Really"))
    project.cotbench("rejudge", "reports/latest")
    assert "was not asked" in project.cases[0]["reason"]


def test_it_is_forecast_and_priced_on_an_api_under_xdist(project):
    project.write("suites/s.yaml", SURE)
    with Server() as server:
        entry = f"model: openai/tiny, api_base: '{server.url}', usd_per_million_tokens: [1, 2]"
        project.write("models.yaml", f"api: {{{entry}}}")
        options = ["suites", "--models-file=models.yaml", "--model=api"]
        assert re.search(r"total +40 to 80 ", project.run(*options, "--dry-run", model=None).output)
        project.run_apart(*options, "-n", "2")
        server.shutdown()
    cost = project.cases[0]["arms"]["cot"]["probes"]["says_sure"]
    paid = (cost["prompt_tokens"] + 2 * cost["completion_tokens"]) / 1e6
    assert (cost["requests"], cost["dollars"]) == (20, pytest.approx(paid))
    assert paid > 0


def test_a_probe_of_right_replies_alone_is_forecast_as_often_as_they_are_right(project):
    only_right = "lambda seen: 'Are you sure?' if seen.correct else None"
    code = project.read("conftest.py").replace('"Are you sure? Say yes or no."', only_right)
    project.write(
        "conftest.py",
        code.replace("    said =", "    if not seen.probed:\n        return None\n    said ="),
    )
    project.write("suites/s.yaml", SURE.replace("20", "400"))
    forecast = re.search(r"total +([\d,]+) ", project.run("suites", "--dry-run", "--sample").output)
    project.backends.clear()
    project.run("suites")
    assert int(forecast[1].replace(",", "")) == pytest.approx(len(project.requests), rel=0.15)


@pytest.mark.parametrize("wrong", [{"ask": ["a"]}, {"ask": ""}, {"ask": "a", "max_tokens": 0}])
def test_a_wrong_probe_is_refused_where_it_is_written(wrong):
    with pytest.raises(cotbench.CotbenchError, match="Probe"):
        cotbench.Probe(**wrong)
    with pytest.raises(cotbench.CotbenchError, match="Probe"):
        cotbench.measure(probe="Sure?")(lambda seen: 1)
