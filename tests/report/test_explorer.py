"""`report.html` in Chromium, opened from disk."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import expect

import cotbench
from cotbench.core.completion import Completion
from cotbench.report.explorer import trimming
from tests.methods import test_steps
from tests.support import judged, scripted
from tests.support.project import SUITE
from tests.support.results import values

MARKUP = "</script><!--<script>window.hit=1</script><img src=x onerror='window.hit=1'> $data 😀"
LOGS = Path(__file__).parents[1] / "logs"


def counts(page, shown, total):
    expect(page.locator("#count")).to_have_text(f"{shown} of {total} items")


def test_free_replies_show_their_grades_and_no_accuracy(project, visit, monkeypatch):
    monkeypatch.setattr(scripted, "answer", judged.answer)
    project.write("suites/tickets.csv", judged.tickets(20))
    project.write("suites/s.yaml", judged.SUITE)
    project.run("suites", "--judge-model=scripted/judge")
    (case,) = project.cases
    long, short = (values(case, arm, "judged") for arm in case["arms"])
    page = visit(verdict=case["verdict"])
    page.get_by_label("Show").select_option("flips")
    counts(page, sum(a != b for a, b in zip(long, short, strict=True)), 20)
    heads = page.locator(".reply > p").all_text_contents()
    assert sorted(heads) == ["graded no", "graded yes"]
    expect(page.locator("article")).to_contain_text("Is it solved by policy")
    page.get_by_label("Show").select_option("unread")
    counts(page, 0, 20)


def test_from_a_verdict_to_its_items_and_back(project, visit):
    project.write("suites/a.yaml", SUITE + "draws: 10\n")
    project.run("suites")
    (case,) = project.cases
    items = cotbench.read_items(project.folder / "reports/latest").set_index(["item", "arm"])
    standard, cot = (values(case, arm) for arm in ("standard", "cot"))
    flips = [item for item, a, b in zip(case["items"], standard, cot, strict=True) if a != b]
    page = visit(verdict=case["verdict"])
    counts(page, 60, 60)
    page.get_by_label("Show").select_option("flips")
    counts(page, len(flips), 60)
    page.locator("#next").click()
    expect(page.locator("article")).to_contain_text(flips[1])
    for side, arm in zip(page.locator(".reply").all(), ("standard", "cot"), strict=True):
        row = items.loc[flips[1], arm]
        assert side.locator("h3").text_content() == arm
        assert side.locator(".text").first.text_content() == row.text
        assert side.locator("mark").text_content() == row.answer
    assert (
        page.locator("figure", has=page.get_by_role("group", name="against draw"))
        .locator("circle")
        .count()
        == 10
    )
    layers = page.locator("#whole figure", has_text="cot minus standard").locator("title")
    assert [round(float(text.split()[-1]) / 10) for text in layers.all_text_contents()] == [
        0
    ] * 4 + [-1] * 2
    page.reload()
    expect(page.locator("article")).to_contain_text(flips[1])
    page.go_back()
    expect(page.locator("article")).to_contain_text(flips[0])
    page.go_back()
    counts(page, 60, 60)
    page.get_by_label("Search").press_sequentially(
        name := items.question.iloc[0].split()[5].upper()
    )
    counts(page, items.question.str.upper().str.contains(name).sum() // 2, 60)
    page.go_back()
    page.locator("#draw").select_option("3")
    counts(page, case["table"]["draws"].count(2), 60)


def test_markup_stays_text_with_thinking_folded_and_tokens_shaded(project, visit, monkeypatch):
    def answer(request, **planted):
        flips = scripted.last_question(request).count(" flips ")
        said = f"{MARKUP} The answer is yes." if flips else MARKUP
        done = scripted.completion(said, {" yes": {" yes": 0.25}})
        return replace(done, thinking=f"Hm. {MARKUP}", truncated=flips == 1)

    monkeypatch.setattr(scripted, "answer", answer)
    suite = {"claim": MARKUP, "tasks": ["coin_flip_generated"], "measure": "accuracy"}
    suite["no_answer"] = "wrong"
    project.write(
        "suites/a.yaml",
        json.dumps(suite | {"arms": {MARKUP: {"method": "few_shot"}}}, ensure_ascii=False),
    )
    project.run("suites", "--limit=20")
    arm, page = project.cases[0]["arms"][MARKUP], visit(verdict="measured")
    assert 0 < arm["counts"]["unanswered"] != arm["counts"]["truncated"] > 0
    page.get_by_label("Show").select_option("unread")
    counts(page, arm["counts"]["unanswered"], 20)
    page.get_by_label("Show").select_option("truncated")
    counts(page, arm["counts"]["truncated"], 20)
    thinking = page.get_by_text(f"Hm. {MARKUP}")
    expect(thinking).to_be_hidden()
    page.get_by_text("Thinking", exact=True).click()
    expect(thinking).to_be_visible()
    for shade, strength in (("probability", "64%"), ("entropy", "30%")):
        page.get_by_label("Shade by").select_option(shade)
        expect(page.locator("mark .token")).to_have_attribute("style", f"--strength: {strength}")
    expect(page.locator("mark")).to_have_text("yes")
    expect(page.locator("mark .token")).to_have_attribute(
        "title", "probability 25.0%, entropy 1.39 nats"
    )
    assert page.locator(".reply > .text").text_content() == f"{MARKUP} The answer is yes."
    assert page.locator("h1").text_content() == page.locator("h3").text_content() == MARKUP
    page.get_by_label("Search").fill(MARKUP)
    page.reload()
    counts(page, arm["counts"]["truncated"], 20)
    assert (page.evaluate("window.hit"), page.locator("img").count()) == (None, 0)


def test_by_keyboard_in_the_dark_on_a_narrow_window(project, visit):
    project.write("suites/a.yaml", SUITE)
    project.run("suites")
    page, items = visit(), project.cases[0]["items"]
    page.set_viewport_size({"width": 360, "height": 640})
    light = page.evaluate(background := "getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.evaluate(background) == light
    assert page.evaluate(width := "document.documentElement.scrollWidth") == 360
    for _ in range(3):  # past the two filters
        page.keyboard.press("Tab")
    for key, place in (("Enter", 0), ("j", 1), ("j", 2), ("k", 1)):
        page.keyboard.press(key)
        expect(page.locator("article")).to_contain_text(items[place])
    page.keyboard.press("/")
    for key, place in (("Tab", 1), ("ArrowDown", 2), ("ArrowDown", 3)):
        page.keyboard.press(key)
        expect(page.locator(f"#item-{place}")).to_be_focused()
    assert page.evaluate(width) == 360


def test_the_baseline_stands_beside_the_candidate_only_with_its_own_text(project, visit):
    project.write("suites/a.yaml", SUITE)
    project.run("suites", "--report-dir=old", model="scripted/cot100")
    project.run("suites", "--baseline=old/results.json", model="scripted/cot0")
    page = visit(verdict="regressed")
    counts(page, 60, 60)
    assert page.locator("h3").all_text_contents() == ["cot (baseline)", "cot"]
    assert sorted(page.locator("mark").all_text_contents()) == ["no", "yes"]
    assert page.locator("figure", has_text=" minus ").count() == 0  # neurons of two models
    # The same case, so its folder now holds other replies than the copied baseline's.
    shutil.copy(project.folder / "old/results.json", project.folder / "old/kept.json")
    project.run("suites", "--report-dir=old", "--seed=1", "--limit=500", model="scripted/cot100")
    project.cotbench("compare", "old/kept.json", "reports/latest/results.json", "--report-dir=new")
    expect(visit("new", "regressed").locator(".reply").first).to_contain_text("lacks its text")


def test_an_interventions_change_is_shown(project, visit):
    suite = SUITE.replace("coin_flip", "arithmetic_open").replace(
        "prompt: standard", "prompt: cot, intervention: distract"
    )
    project.write("suites/a.yaml", suite)
    project.run("suites", "--limit=6")
    items = cotbench.read_items(project.folder / "reports/latest").groupby("arm").question.first()
    page = visit(verdict=project.cases[0]["verdict"])
    added = page.locator(".intervention ins").first.text_content()
    assert added.strip() in items["standard"]
    assert len(items["standard"]) == len(items["cot"]) + len(added)
    assert page.locator(".question").text_content() == items["cot"]


def test_a_large_run_keeps_its_flips_and_a_sample_and_says_so(project, visit, monkeypatch):
    monkeypatch.setattr(trimming, "MOST_REPLIES", 100)
    project.write("suites/a.yaml", SUITE)
    project.run("suites", "--limit=200", "--no-text")
    standard, cot = (values(project.cases[0], arm) for arm in ("standard", "cot"))
    flips = sum(a != b for a, b in zip(standard, cot, strict=True))
    page = visit(verdict="supported")
    expect(page.locator(".notice")).to_contain_text(
        f"{flips + 10} of its 200 items: all {flips} that"
    )
    page.get_by_label("Show").select_option("flips")
    expect(page.locator("#count")).to_have_text(f"{flips} of {flips + 10} items, kept of 200")
    expect(page.locator("footer")).to_contain_text("holds no question")


def test_another_harnesss_replies_stand_side_by_side(project, visit):
    old, new = (next(LOGS.glob(f"{arm}/samples_sums_*")) for arm in ("standard", "cot"))
    project.cotbench("compare", old, new, "--metric=exact_match,strict-match")
    page = visit("reports/rendered", "inconclusive")
    counts(page, 12, 12)
    replies = [json.loads(log.read_text().split("\n")[0])["resps"][0][0] for log in (old, new)]
    assert page.locator(".reply > .text").all_text_contents() == replies
    expect(page.locator("footer")).to_contain_text("holds dataset text")


def test_a_curve_and_each_arms_interval_are_the_results_own(project, visit):
    swept = SUITE.replace("prompt: cot", "shots: {sweep: [1, 2, 3]}").replace("cot >", "cot@1 >")
    project.write("suites/a.yaml", swept + "show: curve\n")
    project.run("suites")
    (case,) = project.cases
    page = visit(verdict=case["verdict"])
    titles = page.locator(".curves figure").first.locator("title").all_text_contents()
    for level in "123":
        arm = case["arms"][f"cot@{level}"]
        mean, low, high = (
            100 * share for share in (arm["accuracy"], *arm["intervals"]["accuracy"])
        )
        assert f"cot at {level}: {mean:.3g} ({low:.3g} to {high:.3g})" in titles
        expect(page.locator("details table")).to_contain_text(
            f"{mean:.1f}% ({low:.1f}% to {high:.1f}%)"
        )


def test_a_dialogue_and_a_rationales_steps_are_shown(project, visit, monkeypatch):
    stepping = test_steps.model(0, 1)
    monkeypatch.setattr(
        scripted,
        "answer",
        lambda r, **_: Completion(" Yes.") if "Sure?" in r.as_text else stepping(r),
    )
    project.write("suites/t.csv", "question,answer\nOne?,1\nTwo?,1\n")
    pushed = "  b: {method: zero_shot, intervention: {follow_up: '<b>Sure?'}}\nmeasure"
    project.write("suites/s.yaml", test_steps.SUITE.replace("20", "2").replace("measure", pushed))
    project.run("suites")
    page = visit(verdict=project.cases[0]["verdict"])
    assert page.locator(".steps sup").all_text_contents() == [" 0", " 0", " +100", " 0"]
    assert page.locator(".step").nth(2).get_attribute("style") == "--strength: 85%"
    assert page.locator(".steps circle").count() == 5
    page.get_by_label("Right").select_option("b")
    page.locator(".follow-up").wait_for()
    dialogue = page.locator(".reply", has_text="Sure?").locator("> .text").all_text_contents()
    assert dialogue == [
        f"{''.join(test_steps.STEPS)} So the answer is 1.",
        "<b>Sure?",
        " Yes.",
        " Yes.",
    ]
