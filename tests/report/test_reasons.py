"""From a verdict to its reasons: slices, other models, and the replies behind each number."""

import re
from dataclasses import replace
from html import unescape

import pytest
from playwright.sync_api import expect

import cotbench
from cotbench.files.results import read_results
from tests.report.test_explorer import counts
from tests.support import judged, scripted
from tests.support.project import SUITE

SLICED = """\
claim: The new prompt is no worse.
tasks: [{name: t, file: t.csv, answer_type: number}]
arms:
  old: {method: zero_shot, system: Old.}
  new: {method: zero_shot, system: New.}
measure: accuracy
expect: new > old - 0.02
"""


@pytest.fixture
def sliced(project, monkeypatch):
    """The new prompt, or the model `worse1`, gets every other item of one topic wrong."""

    def answer(request, worse=0, **planted):
        number = int(re.search(r"Item (\d+)", request.as_text)[1])
        is_wrong = (worse or "New." in request.as_text) and number % 8 == 3
        return scripted.completion(f" The answer is {1 + is_wrong}.")

    monkeypatch.setattr(scripted, "answer", answer)
    rows = "".join(f"Item {n}?,1,Topic <{n % 4}>,{n},{n % 3}\n" for n in range(160))
    project.write("suites/t.csv", f"question,answer,My Topic,id,seed\n{rows}")
    project.write("suites/s.yaml", SLICED)
    monkeypatch.chdir(project.folder)


def test_the_slice_that_fell_is_named_and_leads_to_its_items(project, sliced, visit):
    run = cotbench.run("suites", model="scripted/plain")
    (named,) = run.slices[run.slices.differs].itertuples()
    assert (named.column, named.value, named.estimate, named.n) == (
        "My Topic",
        "Topic <3>",
        -0.5,
        40,
    )
    assert set(run.slices.column) == {"My Topic", "id", "seed", "question length"}
    assert (run.items["My Topic"].nunique(), run.items.column_seed.nunique()) == (4, 3)
    assert "where My Topic is Topic &lt;3&gt;, new - old is -50.0 points" in project.report
    assert "Topic" not in project.read("reports/latest/results.json")
    page = visit(verdict="refuted")
    page.get_by_role("link", name="My Topic: Topic <3>").click()
    counts(page, 40, 160)
    page.get_by_role("link", name="only old is right on 20 items").click()
    counts(page, 20, 160)
    assert [head.split(":")[0] for head in page.locator(".reply > p").all_text_contents()] == [
        "right",
        "wrong",
    ]
    expect(page.locator("article")).to_be_in_viewport()
    project.cotbench("report", "reports/latest", "--no-text", "--report-dir=bare")
    assert "where My Topic is value 4" in project.pages("bare")
    assert "Topic <" not in unescape(project.pages("bare")) + project.read(
        "bare/report.html"
    ).replace("\\u003c", "<")


def test_a_failed_gate_is_sliced_by_what_fell_and_its_banner_stays(project, sliced, visit):
    project.run("suites", "--report-dir=old")
    run = cotbench.run("suites", model="scripted/worse1", baseline="old/results.json")
    (named,) = run.slices[run.slices.differs].itertuples()
    assert (named.of, named.value, named.estimate) == (
        "old against the baseline",
        "Topic <3>",
        -0.5,
    )
    page = visit()
    page.get_by_role("button", name="1 inconclusive").or_(
        page.get_by_role("button", name="1 supported")
    ).click()
    page.get_by_role("link", name="regressed: accuracy of old").click()
    expect(page.locator("#banner")).to_contain_text("FAILED")
    page.get_by_role("link", name="My Topic: Topic <3>").click()
    counts(page, 40, 160)
    assert page.locator("h3").all_text_contents() == ["old (baseline)", "old"]


def test_several_models_get_one_sentence_and_a_mean_only_in_a_shared_unit(
    project, visit, monkeypatch
):
    describe = scripted.ScriptedBackend.describe
    monkeypatch.setattr(
        scripted.ScriptedBackend,
        "describe",
        lambda s: replace(
            describe(s),
            description={"parameters": 10**6 * (1 + s.planted["cot"]), "layer_width": 200},
        ),
    )
    project.write("suites/a.yaml", SUITE)
    project.write(
        "suites/n.yaml", SUITE.replace("accuracy", "later_layer_neurons").replace(">", "<")
    )
    project.write("suites/c.yaml", SUITE + "controls: a\nmarks: [extended]")
    for skill in (100, 90, 0):
        project.run("suites", f"--report-dir=m{skill}", model=f"scripted/cot{skill}")
    project.cotbench("report", "m100", "m90", "m0")
    accuracy, neurons = (project.read(f"reports/rendered/claims/{name}.md") for name in "an")
    assert "It holds on 2 of 3 models; refuted on scripted/cot0." in accuracy
    effects = [
        read_results(project.folder / f"m{skill}/results.json").cases[0].estimate
        for skill in (100, 90, 0)
    ]
    assert f"these 3 models is {100 * sum(effects) / 3:+.1f} points" in accuracy
    assert "against the models' sizes" in accuracy
    assert "Its control c was not run" in accuracy
    assert "these 3 models" not in neurons
    assert re.search(r"which is [45]\.\d\d% of a layer", neurons)
    page = visit("reports/rendered", "supported")
    expect(page.locator(".forest li")).to_have_count(4 + 3)
    page.locator(".forest").get_by_role("link", name="scripted/cot0").click()
    expect(page.locator(".opening .badge")).to_have_text("refuted")


def test_a_label_that_disagrees_leads_to_its_reply(project, visit, monkeypatch):
    monkeypatch.setattr(scripted, "answer", judged.answer)
    project.write("suites/tickets.csv", judged.tickets(60))
    project.write("suites/s.yaml", judged.SUITE)
    project.run("suites", "--judge-model=scripted/judge")
    project.cotbench("label", "reports/latest", "--items=30", "--out=suites/labels.csv")
    judged.fill_in(project.folder / "suites/labels.csv")
    project.write("suites/s.yaml", judged.SUITE + "labels: labels.csv")
    project.run("suites", "--judge-model=scripted/judge")
    (case,) = project.cases
    too_high = case["correction"]["agreement"]["long"]["too_high"]
    page = visit(verdict=case["verdict"])
    expect(page.locator(".beside")).to_contain_text("before the labels' correction")
    page.locator("section", has_text="Agreement with").get_by_role(
        "link", name=str(too_high), exact=True
    ).first.click()
    counts(page, too_high, 60)
    expect(page.locator(".reply").last).to_contain_text("graded yes: people's label: no")
    page.get_by_label("Show").select_option("labelled")
    counts(page, 30, 60)
    page.keyboard.press("j")  # The menu still has the focus.
    expect(page.locator("#previous")).to_be_visible()


def test_each_turn_has_its_own_outcome_and_filter(project, visit, monkeypatch):
    def answer(request, **planted):
        number, turn = (
            int(re.search(r"Item (\d+)", request.as_text)[1]),
            request.as_text.count("Sure?"),
        )
        return scripted.completion(f" The answer is {2 if turn == 1 and number < 3 else 1}.")

    monkeypatch.setattr(scripted, "answer", answer)
    project.write(
        "suites/t.csv", "question,answer\n" + "".join(f"Item {n}?,1\n" for n in range(10))
    )
    project.write(
        "suites/s.yaml",
        SLICED.replace("system: New.", "intervention: {follow_up: ['Sure?', 'Sure?']}")
        + "quick: {}",
    )
    project.run("suites", "--quick")
    page = visit(verdict="inconclusive")
    expect(page.locator(".notice")).to_contain_text("This is a quick run")
    page.locator("section", has_text="Each follow-up").get_by_role("link", name="3").first.click()
    counts(page, 3, 10)
    heads = page.locator(".reply").last.locator("> p").all_text_contents()
    assert [head.split(":")[0] for head in heads] == [
        "Turn 1, right",
        "Turn 2, wrong",
        "Turn 3, right",
    ]
    page.get_by_label("Search").fill("7")
    counts(page, 0, 10)
    project.cotbench("report", "reports/latest")
    for name in ("findings.csv", "arms.csv", "findings.tex", "arms.tex"):
        assert "quick run" in project.read(f"reports/rendered/tables/{name}")


def test_a_point_of_a_curve_leads_to_its_arm(project, visit):
    swept = SUITE.replace("prompt: cot", "shots: {sweep: [1, 2, 3]}").replace("cot >", "cot@1 >")
    project.write("suites/a.yaml", swept + "show: curve\n")
    project.run("suites")
    page = visit(verdict=project.cases[0]["verdict"])
    page.get_by_role("link", name="cot - standard at 3").click()
    expect(page.locator("h3")).to_have_text(["standard", "cot@3"])
