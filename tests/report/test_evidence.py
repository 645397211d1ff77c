"""In Chromium, each kind of case's page agrees with `results.json`."""

import json
import re
import shutil
from dataclasses import replace
from statistics import fmean

import pytest
from playwright.sync_api import expect

from cotbench.core.completion import Completion
from cotbench.files.text import shipped
from cotbench.report.wording import in_words
from tests.support import scripted
from tests.support.project import SUITE
from tests.support.results import values

PLAIN = scripted.answer
RESULTS = "reports/latest/results.json"
READ_A_CASE = """async (where) => {
  const text = (selector) => [...document.querySelectorAll(selector)].map((each) => each.textContent);
  const go = (show) => {
    history.replaceState(null, "", "#" + new URLSearchParams({ ...where, show }));
    dispatchEvent(new HashChangeEvent("hashchange"));
    return { count: text("#count")[0], faults: text("#faults")[0] };
  };
  const filters = Object.fromEntries(["flips", "truncated", "unread", ""].map((show) => [show, go(show)]));
  const chosen = (id) => document.getElementById(id)?.value;
  const line = document.querySelector(".curves .line");
  return {
    filters,
    opening: text("main p").join(" "),
    measure: chosen("measure"),
    arms: text(".reply h3"),
    rows: [...document.querySelectorAll("details tr")].map((row) => [...row.cells].map((cell) => cell.textContent)),
    firstLine: line ? [...line.querySelectorAll("title")].map((each) => each.textContent) : [],
  };
}"""


def first_number(text):
    return float(re.search(r"-?\d[\d,.]*", text)[0].replace(",", ""))


def assert_agrees(page, case):
    shown = page.evaluate(READ_A_CASE, {name: case[name] for name in ("suite", "task", "model")})
    assert shown["opening"].count(f"{case['verdict']} on {case['task']}") == 1
    if case["estimate"] is None:
        assert case["reason"] in shown["opening"]
        return shown
    measure, arms, items = case["terms"][0]["weights"][0][1], case["arms"], len(case["items"])
    assert shown["measure"] == measure
    compared = {arm for term in case["terms"] for arm, *_ in term["weights"]}
    assert compared >= set(shown["arms"]) or compared < set(shown["arms"][:2])
    (headers,) = (row for row in shown["rows"] if "cut off" in row)
    rows = shown["rows"][shown["rows"].index(headers) :]
    for name in arms:
        cell = next(row for row in rows if row[0] == name)[headers.index(in_words(measure))]
        if present := [value for value in values(case, name, measure) if value is not None]:
            scale = 100 if "%" in cell else 1
            assert first_number(cell) == pytest.approx(scale * fmean(present), rel=0.006, abs=0.051)
    counts = {
        name: int(first_number(shown_filter["count"]))
        for name, shown_filter in shown["filters"].items()
    }
    assert counts[""] == items
    if len(shown["arms"]) > 1:
        pairs = zip(*(values(case, name, measure) for name in shown["arms"]), strict=True)
        assert counts["flips"] == sum(None not in pair and pair[0] != pair[1] for pair in pairs)
    cut_off = zip(*(values(case, name, "cut off") for name in arms), strict=True)
    assert counts["truncated"] == sum(map(any, cut_off))
    for fault, field in (("truncated", "truncated"), ("unread", "unanswered")):
        assert first_number(shown["filters"][fault]["faults"]) == sum(
            a["counts"][field] for a in arms.values()
        )
    return shown


def faulty(request, **planted):
    """This scripted model also thinks, judges, takes the lens, and loses some replies."""
    if "<reply-" in request.as_text:
        grade = len(request.as_text) % 2
        return Completion(
            ["no", "yes"][grade] if "yes or no" in request.as_text.lower() else str(grade)
        )
    done = PLAIN(request, **planted)
    if request.inside.lens:
        ranks = (done.active_neurons[:1] % 2).astype(int)
        return replace(
            done,
            layer_ranks=ranks,
            layer_logprobs=-1.0 * ranks,
            text=request.forced,
            tokens=(request.forced,),
        )
    if (len(request.as_text) + request.seed) % 7 == 0:
        return replace(scripted.completion(" Let me see, and"), truncated=True)
    return replace(done, thinking="One is 1. Two is 2." if request.thinking else "")


def test_every_shipped_suites_page_agrees_with_its_results(project, visit, monkeypatch):
    monkeypatch.setattr(scripted, "answer", faulty)
    monkeypatch.setattr(scripted.ScriptedBackend, "switches_thinking", lambda backend: True)
    sources = list(shipped("suites").rglob("*.yaml"))
    for source in sources:
        tasks = "tasks: [arithmetic_open_generated, arithmetic_closed_generated]"
        text = re.sub(r"(?m)^tasks: .*", tasks, source.read_text(encoding="utf-8"))
        text = re.sub(r"(?m)^draws: (?:30|each)\n|^quick:.*(?:\n .*)*|, model: [\w.-]+", "", text)
        text = text.replace("[commonsense]", "[closed]").replace(
            ", thinking", ", chat: true, thinking"
        )
        project.write(
            f"suites/{source.parent.name}/{source.name}",
            text.replace("rollouts: 32", "rollouts: 4"),
        )
    project.run(
        "suites",
        "--extended",
        "--limit=8",
        "-k",
        "closed or pooled or lookup",
        "--judge-model=scripted/j",
    )
    page = visit()
    assert len({case["suite"] for case in project.cases}) == len(sources)
    assert sum(case["estimate"] is not None for case in project.cases) > 0.75 * len(sources)
    for case in project.cases:
        shown = assert_agrees(page, case)
        if case["measure"].startswith("later_layer"):  # the chart's later layers make the verdict
            later = [first_number(line.split(": ")[1]) for line in shown["firstLine"][-2:]]
            earlier = [first_number(line.split(": ")[1]) for line in shown["firstLine"][:-2]]
            less = fmean(earlier) if "earlier_layer" in case["statistic"] else 0
            assert fmean(later) - less == pytest.approx(case["estimate"], abs=0.06)


def test_a_gate_on_another_measure_leads_to_that_arm_and_stays_with_its_run(
    project, visit, monkeypatch
):
    third = "  third: {method: few_shot, system: Hush.}\nmeasure"
    project.write("suites/a.yaml", SUITE.replace("measure", third))

    def answer(request, **planted):
        if "Hush" not in request.prompt:
            return PLAIN(request, **planted)
        return Completion(
            "Hm." if planted.get("new") and len(request.prompt) % 4 else " The answer is no."
        )

    monkeypatch.setattr(scripted, "answer", answer)
    project.run("suites", "--report-dir=old", "--gate-measure=answered")
    project.run(
        "suites", "--baseline=old/results.json", "--gate-measure=answered", model="scripted/new1"
    )
    lost = project.cases[0]["arms"]["third"]["counts"]["unanswered"]
    assert project.cotbench("rejudge", "reports/latest", "--report-dir=again").status == 1
    project.cotbench("report", "old/results.json", RESULTS, "--figures=png", "--report-dir=both")
    for folder in ("reports/latest", "again", "both"):
        assert "**FAILED against the baseline" in project.read(f"{folder}/report.md")
        page = visit(folder)
        for arm in ("third.answered", "all.answered"):
            page.locator("tr", has_text=arm).get_by_role("link").click()
            expect(page.locator("#count")).to_have_text(f"{lost} of 60 items")
            assert page.locator("h3").all_text_contents() == ["third (baseline)", "third"]
            said = "regressed: scripted/new1 against the baseline, scripted/plain. third: answered fell"
            expect(page.locator("#gate")).to_contain_text(said)
            expect(page.locator(".reply").first).to_contain_text("no")
            page.go_back()
    shutil.rmtree(project.folder / "again/gate")
    assert project.cotbench("rejudge", "again").status == 1
    assert "FAILED against the baseline" in project.read("again/summary.md")
    before = project.read("old/report.md")
    refused = project.cotbench("compare", "old/results.json", RESULTS, "--report-dir=old")
    assert (refused.status, project.read("old/report.md")) == (2, before)


def test_a_verdict_on_a_group_shows_that_groups_means_and_items(project, visit):
    project.write(
        "suites/a.yaml", SUITE.replace("cot > standard", "(cot - standard)[standard.wrong] > 0.1")
    )
    project.run("suites")
    (case,) = project.cases
    assert "Claimed: over 10 points higher" in project.report
    page = visit(verdict=case["verdict"])
    expect(page.locator("#count")).to_have_text(f"{case['n']} of 60 items")
    cells = page.locator("table").first.locator("td a").all_text_contents()
    assert [cell.split()[0] for cell in cells] == ["0.0%", f"{case['estimate']:.1%}"]


def test_a_reversed_claim_has_a_row_that_leads_to_it(project, visit):
    project.write("suites/a.yaml", SUITE)
    project.run("suites", "--report-dir=old", model="scripted/cot60-standard10")
    project.run("suites", "--baseline=old/results.json", model="scripted/cot60-standard100")
    page = visit()
    page.locator("tr", has_text="the claim").get_by_role("link", name="regressed").click()
    expect(page.locator("#gate")).to_contain_text("the claim was supported, and is now refuted")


def test_every_seeds_reply_is_shown_and_what_is_gone_is_unknown(project, visit, monkeypatch):
    monkeypatch.setattr(scripted, "answer", faulty)
    project.write("suites/a.yaml", SUITE.replace("prompt: cot", "seeds: 3, temperature: 1"))
    project.run("suites", "--limit=20")
    (case,) = project.cases
    assert_agrees(page := visit(), case)
    place = next(place for place, score in enumerate(values(case, "cot")) if 0 < score < 1)
    page.locator(f"#item-{place}").click()
    expect(page.locator("article")).to_contain_text(case["items"][place])
    right = page.locator(".reply").last.locator("p .right").count()
    assert (page.locator(".reply").last.locator("> .text").count(), right / 3) == (
        3,
        pytest.approx(values(case, "cot")[place], abs=1e-5),
    )
    shutil.rmtree(project.folder / "reports/latest/cases")
    project.cotbench("report", RESULTS, "--figures=png")
    assert_agrees(visit("reports/rendered"), case)
    results = json.loads(project.read(RESULTS))
    del results["cases"][0]["table"]["columns"]["cut off"]  # The first releases did not keep it.
    project.write(RESULTS, json.dumps(results))
    project.cotbench("report", RESULTS, "--figures=png")
    page = visit("reports/rendered", case["verdict"])
    page.get_by_label("Show").select_option("truncated")
    expect(page.locator("#count")).to_have_text("Unknown")
    expect(page.locator("#faults")).to_contain_text(
        f"{sum(a['counts']['truncated'] for a in case['arms'].values())} replies"
    )


def test_changed_thinking_is_compared_and_supplied_text_is_not_shaded(project, visit, monkeypatch):
    def answer(request, **planted):
        thinking = "Then it is 9." if request.given_thinking else "First 2 + 2 = 4. Then it is 4."
        done = scripted.completion("So the answer is (a).")
        return replace(
            done, thinking=thinking, thought=scripted.completion(thinking, {" 9": {" 9": 0.25}})
        )

    monkeypatch.setattr(scripted, "answer", answer)
    arm = "{method: few_shot, chat: true, thinking: true, intervention: %s}"
    arms = f"arms: {{a: {arm % 'plant_mistake'}, b: {arm % 'shuffle_options'}}}"
    project.write(
        "suites/a.yaml",
        f"claim: c\ntasks: arithmetic_closed_generated\n{arms}\nmeasure: changed_answer",
    )
    project.run("suites", "--limit=4")
    assert_agrees(page := visit(), project.cases[0])
    page.get_by_label("Shade by").select_option("probability")
    shuffled, mistaken = page.locator(".reply").all()
    mistaken.get_by_text("Thinking", exact=True).click()
    assert re.fullmatch(r"First 2 \+ 2 = [^4]\.", mistaken.locator(".supplied").text_content())
    assert mistaken.locator(".supplied .token").count() == 0
    mistaken.locator(".token", has_text="9").click()
    expect(page.locator("#says")).to_contain_text('" 9": probability 25.0%')
    page.keyboard.press("]")
    expect(page.locator("#says")).to_contain_text('".": probability 90.0%')
    expect(mistaken.locator("del").first).to_have_text("4. Then it is 4.")
    expect(mistaken).to_contain_text("What plant_mistake changed")
    old, new = re.search(
        r"\(a\) (\d+) without it, and \(a\) (\d+) with it", shuffled.text_content()
    ).groups()
    assert old != new
    page.keyboard.press("j")
    expect(page.locator("article")).to_contain_text(project.cases[0]["items"][1])
    expect(page.locator(".supplied")).to_be_visible()  # the fold stays open


def test_finding_ones_way(project, visit):
    pooled = (
        SUITE.replace("[coin_flip_generated]", "[coin_flip_generated, lookup_generated]")
        + "pool: true"
    )
    for place in range(14):
        project.write(f"suites/s{place:02}.yaml", pooled.replace(">", "<>"[place % 2]))
    project.run("suites", "--limit=40")
    page = visit()
    page.set_viewport_size({"width": 390, "height": 500})
    assert page.evaluate("document.querySelector('.scroll').scrollWidth") <= 390
    page.get_by_role("button", name="7 refuted").click()
    expect(page.locator(".case")).to_have_count(7)
    (link := page.get_by_role("link", name="refuted").last).scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    link.click()
    page.get_by_label("Task").select_option("lookup_generated")
    expect(page.locator("article")).to_contain_text("of lookup_generated")
    page.locator("#item-60").scroll_into_view_if_needed()
    before = page.evaluate(place := "[scrollY, document.querySelector('.items').scrollTop]")
    page.locator("#item-60").click()
    expect(page.locator("#item-60")).to_have_attribute("aria-current", "true")
    assert page.evaluate(place)[1] == before[1]
    for words in ("MANY how ", "nothing"):
        page.get_by_label("Search").fill(words)
        page.get_by_label("Search").blur()
    page.go_back()
    expect(page.locator("#count")).to_have_text("40 of 80 items")
    assert page.locator(".question .match").all_text_contents() == ["How", "many"]
    page.evaluate("history.go(-4)")
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") == scrolled > 0
    page.get_by_role("button", name="Light or dark").click()
    page.reload()
    assert page.evaluate("document.documentElement.style.colorScheme") == "dark"


def lm_eval_samples(project, folder, name, rows):
    lines = (
        json.dumps(
            {"doc_id": n, "doc": {"q": n}, "target": "1", "metrics": ["acc"], "acc": n % 2} | rows
        )
        for n in range(6)
    )
    project.write(f"{folder}/org__{name}/samples_t_2026-01-01T00-00.jsonl", "\n".join(lines))
    project.write(
        f"{folder}/org__{name}/results_2026-01-01T00-00.json",
        json.dumps({"model_name": f"org/{name}"}),
    )


def test_logs_show_their_votes_turns_options_and_models(project, visit):
    turns = json.dumps([{"role": "user", "content": "Why?"}])
    asked = {
        "arguments": [[turns, {}]],
        "resps": [["It is 1.", "It is 2."]],
        "filtered_resps": ["1"],
    }
    lm_eval_samples(
        project,
        "a",
        "old",
        {
            "arguments": [["Q", {}]],
            "resps": [["A long reply."]],
            "filtered_resps": ["A long reply."],
        },
    )
    lm_eval_samples(project, "b", "new", asked | {"filter": "maj@64"})
    assert "give --metric twice" in project.cotbench("compare", "a", "b").output
    output = project.cotbench("compare", "a", "b", "--metric=acc", "--metric=acc,maj@64").output
    assert ("org/old for org/new" in output, "&#" in output, "\\_" in output) == (
        True,
        False,
        False,
    )
    page = visit("reports/rendered", "inconclusive")
    expect(page.locator("main")).to_contain_text(
        "The baseline is org__old/samples_t_2026-01-01T00-00.jsonl, of org/old."
    )
    old, new = (reply.text_content() for reply in page.locator(".reply").all())
    assert "read as" not in old
    page.get_by_label("Show").select_option("truncated")
    expect(page.locator("#count")).to_have_text("Unknown")
    for said in ("read as 1", "[sample 2 of 2]\nIt is 2.", "[user]\nWhy?"):
        assert said in new
    options = {
        "arguments": [
            ["It fit, as the cup", " was small."],
            ["It fit, as the case", " was small."],
        ],
        "resps": [[[-1, 0]], [[-2, 0]]],
    }
    for folder in "cd":
        lm_eval_samples(project, folder, "m", options)
    project.cotbench("compare", "c", "d")
    expect(visit("reports/rendered", "inconclusive").locator(".reply").first).to_contain_text(
        "1: case was small."
    )
