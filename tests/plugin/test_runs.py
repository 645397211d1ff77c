"""The plugin, through pytest itself."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.project import SUITE
from tests.support.results import values

SHIPPED = Path(__file__).parents[2] / "suites"
TASKS = "[coin_flip_generated, last_letter_generated, arithmetic_open_generated]"


@pytest.mark.parametrize(
    ("model", "verdict", "outcome", "status"),
    [
        ("cot95-standard20", "supported", "1 passed", 0),
        ("cot20-standard95", "refuted", "1 failed", 1),
        ("cot50-standard50", "inconclusive", "1 xfailed", 0),
        ("broken1", "error", "1 failed", 1),
    ],
)
def test_a_verdict_is_an_outcome(project, model, verdict, outcome, status):
    project.write("suites/helps.yaml", SUITE)
    run = project.run("suites", model=f"scripted/{model}")
    assert (project.cases[0]["verdict"], run.status) == (verdict, status)
    assert outcome in run.output
    assert "Traceback" not in run.output
    *_, row, _, last = run.output.splitlines()
    assert (row.split()[0], last) == (verdict, "Report: reports/latest/report.md")


def test_inconclusive_fails_on_request(project):
    project.write("suites/helps.yaml", SUITE)
    assert project.run("suites", "--limit=3", "--fail-inconclusive").status == 1


def test_a_run_that_measures_nothing_fails_and_generates_nothing(project):
    project.write("suites/a.yaml", SUITE.replace("accuracy", "later_layer_neurons"))
    run = project.run("suites", model="scripted/blind1")
    assert (run.status, project.requests) == (1, [])
    assert "1 skipped" in run.output
    assert "gives no neuron counts: it is blind" in project.cases[0]["reason"]


def test_results_hold_the_paired_values_and_no_text_or_path(project):
    project.write("suites/helps.yaml", SUITE)
    project.run("suites")
    (case,) = project.cases
    cot, standard = (case["arms"][name] for name in ("cot", "standard"))
    assert case["estimate"] == pytest.approx(cot["accuracy"] - standard["accuracy"])
    assert (case["n"], sum(values(case, "cot")) / 60) == (60, cot["accuracy"])
    text = project.read("reports/latest/results.json")
    assert json.loads(text)["format"] == 2
    assert "heads up" not in text
    assert str(project.folder) not in text


def test_a_repeated_run_generates_nothing_and_a_larger_one_only_the_rest(project):
    project.write("suites/helps.yaml", SUITE)
    project.run("suites", "--limit=20")
    first = project.cases
    assert "0 completions generated, 40 reused" in project.run("suites", "--limit=20").output
    assert project.cases == first
    project.run("suites", "--limit=30")
    assert (len(project.requests), project.cases[0]["items"][:20]) == (60, first[0]["items"])


def test_an_arm_that_suites_share_is_expected_once(project):
    project.write("suites/a.yaml", SUITE)
    project.write("suites/b.yaml", SUITE.replace("accuracy", "answer_entropy"))
    project.write("suites/c.yaml", SUITE + "stop: END\n")
    output = project.run("suites").output
    assert "expecting about 240 requests" in output
    assert "240 completions generated, 120 reused" in output


def test_twelve_cases_under_xdist_give_the_serial_report(project):
    for name, measure in enumerate(["accuracy", "tokens", "total_neurons", "adherence"]):
        suite = SUITE.replace("[coin_flip_generated]", TASKS).replace("accuracy", measure)
        project.write(f"suites/s{name}.yaml", suite)
    project.run("suites", "--limit=12", "-n", "3")
    parallel = (project.cases, re.sub("Time and cost: .*", "", project.report))
    assert len(project.requests) == len(set(project.requests)) == 72
    project.run("suites", "--limit=12", "--fresh")
    assert (project.cases, re.sub("Time and cost: .*", "", project.report)) == parallel
    assert len(project.cases) == 12


def test_selecting_cases_leaves_their_verdicts_alone(project):
    project.write("suites/group/helps.yaml", SUITE.replace("[coin_flip_generated]", TASKS))
    project.write("suites/costly.yaml", SUITE + "marks: [extended]\n")
    assert "helps[last_letter_generated-" in project.run("suites", "--collect-only", "-q").output
    assert not (project.folder / "reports").exists()
    project.run("suites")
    everything = project.cases
    assert [case["level"] for case in everything] == pytest.approx([1 - 0.05 / 3] * 3)
    project.run("suites", "-k", "last_letter", "-m", "group")
    assert project.cases == everything[1:2]
    project.run("suites", "-m", "extended")
    assert [case["suite"] for case in project.cases] == ["costly"]


def test_a_folder_with_the_name_of_a_pytest_marker_hides_no_refutation(project):
    for name in ("skip", "skipif", "xfail"):
        project.write(f"suites/{name}/a.yaml", SUITE.replace(">", "<"))
    run = project.run("suites")
    assert run.status == 1 and "3 failed" in run.output
    assert [case["verdict"] for case in project.cases] == ["refuted"] * 3


def test_last_failed_and_junit(project):
    project.write("suites/holds.yaml", SUITE)
    project.write("suites/fails.yaml", SUITE.replace(">", "<"))
    project.run("suites")
    project.run("suites", "--lf", "--junitxml=junit.xml")
    (case,) = project.cases
    found = {
        e.get("name"): e.get("value") for e in ElementTree.XML(project.read("junit.xml")).iter()
    }
    assert (case["suite"], found["verdict"]) == ("fails", "refuted")
    assert float(found["estimate"]) == case["estimate"]


def test_a_model_that_cannot_be_opened_is_one_message(project):
    project.write("suites/helps.yaml", SUITE.replace("[coin_flip_generated]", TASKS))
    output = project.run("suites", "-rN", model="scripted/broken1").output
    assert output.count("cannot be opened") == 1


def test_an_item_is_never_its_own_demonstration(project):
    project.write("suites/helps.yaml", SUITE)
    project.run("suites")
    (details,) = project.folder.glob("reports/latest/cases/*/completions.jsonl")
    shown = [
        {"question": json.loads(details.read_text().split("\n")[0])["question"], "answer": "x"}
    ]
    project.write("mine/coin_flip.yaml", json.dumps({"cot": shown}))
    project.run("suites", "--prompts=mine")
    assert (project.cases[0]["n"], project.cases[0]["given_away"]) == (59, 1)


def test_the_quick_suites_measure_every_claim(project):
    # This model's rationales have one sentence, which cannot be halved.
    project.run(
        SHIPPED, "--quick", "--rootdir=.", "-c", "pytest.ini", "--noconftest", "-k", "not early"
    )
    verdicts = {case["suite"]: case["verdict"] for case in project.cases}
    assert verdicts["projection/answer_entropy"] == "supported"
    layers = [case["verdict"] for case in project.cases if case["suite"].endswith("later_layers")]
    assert layers == ["supported", "refuted"]  # the planted drop, on an open and a closed task
    assert "decoding/adherence" in verdicts
    assert verdicts["selection/learningscape"] == "measured"  # one selection backs no verdict
    assert not {"error", "unmeasurable"} & {case["verdict"] for case in project.cases}


@pytest.mark.real_model
def test_a_real_model_from_suite_to_report(project):
    project.write(
        "suites/sure.yaml", SUITE.replace("accuracy", "answer_entropy") + "max_tokens: 60"
    )
    project.run("suites", "--limit=4", model="smollm2-135m-instruct")
    (case,) = project.cases
    assert (case["verdict"], case["arms"]["cot"]["setup"]["format"]) == ("inconclusive", "chat")
    assert all(0 < nats <= 0.6932 for nats in values(case, "standard", "answer_entropy"))
    assert "smollm2-135m-instruct: inconclusive" in project.report


def test_max_tokens_lowers_a_limit_and_never_raises_one(project):
    project.write("suites/helps.yaml", SUITE.replace("prompt: cot", "prompt: cot, max_tokens: 20"))
    project.run("suites", "--max-tokens=50")
    assert {request.max_tokens for request in project.requests} == {20, 50}
    assert "max_tokens 50" in project.report


def test_the_opening_estimate_allows_for_forced_passes(project):
    project.write("suites/a.yaml", SUITE + "also: [gold_probability]\n")
    project.write("suites/b.yaml", SUITE + "also: [gold_probability]\n")
    # Two arms of 60 items that the suites share, each with up to ten options to force.
    assert "expecting about 120 to 1,320 requests" in project.run("suites").output
