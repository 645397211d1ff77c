"""These laws hold for every suite, whichever features meet in it."""

import json
import math
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import cotbench
from cotbench.cli.label import write_sample
from cotbench.core.completion import Completion
from cotbench.core.results import CaseResult, Results, RunInfo
from cotbench.core.transcript import Origin
from cotbench.files.case_folder import write_details
from cotbench.files.results import write_results
from cotbench.judging.gate import Baseline, Gate
from cotbench.measures import MEASURES
from cotbench.methods import METHODS
from cotbench.methods.interventions import INTERVENTIONS
from cotbench.report.exhibits import EXHIBITS
from cotbench.report.wording import effect, interval, percent
from cotbench.running.case import settle
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion
from cotbench.suite.schema import ArmSpec, SuiteSpec
from tests.laws import suites
from tests.laws.suites import ON_RATIONALES, intervention_of, plans
from tests.laws.truth import Truth, asks_again
from tests.laws.world import TASKS, Tag, shows_work
from tests.support import scripted
from tests.support.judged import read_sheet, save_sheet


def law(examples):
    return settings(max_examples=examples, suppress_health_check=list(HealthCheck))


@pytest.fixture
def judged(tmp_path):
    def run(plan, world=None):
        (case,) = expand(plan.write(tmp_path), Expansion(["m"], exhibits=EXHIBITS))
        result = settle(replace(case, seed=plan.seed), Origin("", ""), world or plan.world())[
            1
        ].result
        assert result.verdict != "error", result.reason
        assume(result.arms.keys() == plan.arms.keys())  # a selection may find no wrong answer
        return result

    return run


def accuracies(case):
    return [case.table.values(arm, "accuracy") for arm in case.arms]


def built_in(registry):
    return {
        name for name, entry in registry.items() if entry.run.__module__.startswith("cotbench.")
    }


def test_the_generator_knows_every_key():
    assert suites.SUITE_KEYS.keys() == SuiteSpec.model_fields.keys()
    assert suites.ARM_KEYS.keys() == ArmSpec.model_fields.keys()
    assert suites.METHODS.keys() == built_in(METHODS)
    assert suites.INTERVENTIONS.keys() == built_in(INTERVENTIONS)


@law(16)
@given(plans(["a > b", "abs(a - b) < 0.2", "(a - b)[b.correct] > 0", "a / b > 0.8"]))
def test_arms_that_the_model_treats_alike_do_not_differ(judged, plan):
    arms = {
        name: arm | {"intervention": None}
        if intervention_of(arm) in (*ON_RATIONALES, "follow_up")
        else arm
        for name, arm in plan.with_tags(skill=1, lucky=False).arms.items()
    }
    found = judged(plan.with_keys(arms=arms, measure="accuracy"))
    assert (found.estimate, found.verdict == "refuted") == (int(found.form == "ratio"), False)


@law(11)
@given(plans(["a > b", "(a - b)[b.correct] > 0"]))
def test_swapping_two_arms_turns_the_sign(judged, plan):
    swapped = plan.suite["expect"].replace("a > b", "b > a").replace("a - b", "b - a")
    one, other = judged(plan), judged(plan.with_keys(expect=swapped))
    assume(one.low is not None)
    assert [one.estimate, one.low, one.high] == pytest.approx(
        [-other.estimate, -other.high, -other.low], abs=1e-6
    )


@law(6)
@given(plans(["a / b > 0.8"]))
def test_swapping_two_arms_inverts_a_ratio(judged, plan):
    one, other = judged(plan), judged(plan.with_keys(expect="b / a > 0.8"))
    assume(one.estimate and other.estimate)
    ends = [1 / end if end else math.inf if end == 0 else 0 for end in (other.high, other.low)]
    assert [one.estimate, one.low or 0, one.high or math.inf] == pytest.approx(
        [1 / other.estimate, *ends], rel=1e-5
    )


@law(44)
@given(plans() | plans(["a / b > 0.8"]))
def test_the_estimate_is_the_scripts_and_every_item_is_accounted_for(judged, plan):
    found, truth = judged(plan, world := plan.world()), Truth(plan, world)
    for name, arm in found.arms.items():
        assert arm.accuracy == pytest.approx(truth.accuracy(name))
    assert len(found.items) + found.given_away == len(truth.asked)
    if found.estimate is None:
        assert found.reason.startswith("only ") or truth.divides_by_zero()
        return
    assert found.estimate == pytest.approx(truth.estimate(), abs=1e-8)
    left_out = [place for places in found.left_out.values() for place in places]
    assert found.n + len(left_out) == len(found.items)
    assert len(set(left_out)) == len(left_out)
    if found.low is not None and found.high is not None:
        differences = found.statistic.count(" - ")
        least, most = ((0, 1), (-1, 1), None, (-2, 2))[differences]
        most = math.inf if " / " in found.statistic else most
        assert least <= found.low <= found.estimate <= found.high
        assert found.low < found.high <= most


@law(11)
@given(plans(["a > b"]))
def test_an_arms_accuracy_does_not_depend_on_the_other_arms(judged, plan):
    """A case's arms share only two things: the second ask, and the items that are given away."""
    plan = plan.with_keys(stop_early=False, measure="accuracy")
    alone = plan.with_keys(arms={"a": plan.arms["a"]}, expect="a > 0.5")
    if asks_again(alone) != asks_again(plan):
        plan, alone = (replace(variant, losses=0) for variant in (plan, alone))
    few, all_ = judged(alone), judged(plan)
    scores = [
        dict(zip(result.items, result.table.values("a", "accuracy"), strict=True))
        for result in (few, all_)
    ]
    assert scores[1].items() <= scores[0].items()
    assert len(few.items) + few.given_away == len(all_.items) + all_.given_away


def gate(old, new):
    info = RunInfo(date="", complete=True, reader_version=0)
    before, now = (Results(run=info, cases=[case]) for case in (old, new))
    return Baseline(before, ["m"], Gate(strict_gate=True)).compare(now)


@law(14)
@given(plans(["a > b", "a / b > 0.8"]), st.sampled_from("ab"))
def test_a_model_that_is_much_worse_in_any_arm_fails_the_gate(judged, plan, broken):
    plan = plan.with_tags(skill=0).with_keys(stop_early=False, limit="all")
    old = judged(plan)
    assert gate(old, old).failures == []
    compared = gate(old, judged(plan, plan.world(broken)))
    assert {arm.name for arm in compared.cases[0].arms if arm.change == "regressed"} == {broken}
    assert compared.failures


# Each way to be worse has the measure that shows it, and what it does to a reply.
FLAWS = {
    "wrong": ("accuracy", None),
    "never right": ("pass_at_1", None),
    "silent": ("answered", lambda reply: replace(reply, text="")),
    "wordy": ("tokens", lambda reply: replace(reply, completion_tokens=500)),
    "rude": ("polite", lambda reply: replace(reply, text=f"{reply.text} Bah.")),
    "without a value": ("polite", lambda reply: replace(reply, text=f"{reply.text} Zzz.")),
    "graded lower": ("judged", lambda reply: replace(reply, text=f"{reply.text} Bah.")),
    "beyond grading": ("judged", lambda reply: replace(reply, text=f"{reply.text} Zzz.")),
}


def polite(observation):
    return None if "Zzz" in observation.text else "Bah" not in observation.text


@law(7)
@given(plans(), st.sampled_from([*FLAWS]))
def test_a_model_that_gets_worse_behind_its_name_fails_the_gate(project, monkeypatch, plan, flaw):
    for name in ("suites", "reports", "old", ".cotbench"):
        shutil.rmtree(project.folder / name, ignore_errors=True)
    measure, spoil = FLAWS[flaw]
    if "polite" not in MEASURES:
        cotbench.measure(polite, limits=(0, 1), less_is_better=False)
    # An arm's own model would stay as it is, and a lower bound on tokens makes more of them better.
    arms = {name: arm | {"model": None} for name, arm in plan.with_tags(skill=0).arms.items()}
    assume(measure != "tokens" or plan.suite["expect"] != "a > 0.5")
    if measure == "pass_at_1":
        shared = {key: value for key, value in arms["a"].items() if key in ArmSpec.model_fields}
        arms["a"] = shared | {"method": "self_consistency", "samples": 2, "shots": None}
        arms = {name: arms["a"] | {"stop": arm["stop"]} for name, arm in arms.items()}
    judge = {"rubric": "Is it polite?", "model": "judge"} if measure == "judged" else None
    keys = {"measure": measure, "judge": judge, "look_at": "answer", "also": [], "limit": "all"}
    plan = plan.with_keys(arms=arms, stop_early=False, **keys)
    plan.write(project.folder / "suites")
    project.write("models.yaml", "judge: {model: scripted/judge}")

    def gated(world, spoil, *options):
        def answer(request, **planted):
            if "Rubric:" in (text := request.as_text):
                return Completion("hmm" if "Zzz" in text else "no" if "Bah" in text else "yes")
            is_tested = re.findall(r"Item (\w+)-", text)[-1] in TASKS
            is_spoilt = spoil and is_tested and Tag.of(request.stop).arm == "a"
            return spoil(world.reply(request)) if is_spoilt else world.reply(request)

        monkeypatch.setattr(scripted, "answer", answer)
        return project.run("suites", "--models-file=models.yaml", *options, model="scripted/api1")

    gated(plan.world(), None, "--report-dir=old", f"--seed={plan.seed}")
    assume(json.loads(project.read("old/results.json"))["cases"][0]["arms"].keys() == arms.keys())
    run = gated(plan.world(None if spoil else "a"), spoil, "--baseline=old/results.json")
    assert run.status == 1
    assert re.search(rf"^  a: (coverage of )?{measure} (fell|rose)", run.output, re.M), run.output


@law(6)
@given(plans(), st.booleans())
def test_every_output_of_a_run_agrees(project, monkeypatch, plan, gated):
    for name in ("suites", "reports", "again", "old", ".cotbench"):
        shutil.rmtree(project.folder / name, ignore_errors=True)
    world = plan.world()
    monkeypatch.setattr(scripted, "answer", lambda request, **planted: world.reply(request))
    plan.with_keys(stop_early=plan.suite.get("stop_early", False) and not gated).write(
        project.folder / "suites"
    )
    project.write("models.yaml", "other: {model: scripted/other}")
    options = ("suites", f"--seed={plan.seed}", "--models-file=models.yaml")
    if gated:
        project.run(*options, "--report-dir=old")
    run = project.run(*options, *["--baseline=old/results.json"] * gated)
    (written,) = project.cases
    found = CaseResult.model_validate(written)
    assume(found.arms.keys() == plan.arms.keys())
    assert not gated or "Passed against the baseline" in run.output

    project.cotbench("rejudge", "reports/latest", "--report-dir=again")
    assert project.read("again/results.json") == project.read("reports/latest/results.json")

    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in project.report.split("\n")]
    assert any({found.verdict, effect(found), interval(found)} <= set(row) for row in rows)
    items = cotbench.read_items(project.folder / "reports/latest")
    for name, arm in found.arms.items():
        arm_rows = items[items.arm == name]
        assert arm.accuracy == pytest.approx(Truth(plan, world).accuracy(name))
        assert arm_rows.correct.mean() == arm_rows.accuracy.mean() == pytest.approx(arm.accuracy)
        assert (arm_rows.answer.isna().sum(), arm_rows.truncated.sum()) == (
            arm.counts.unanswered,
            arm.counts.truncated,
        )
        assert (
            arm_rows.item[arm_rows.left_out.isna()].nunique() == found.n or found.estimate is None
        )
        assert [name, percent(arm.accuracy)] in (row[:2] for row in rows)
        if Tag.of(plan.arms[name]["stop"]).lucky:
            assert arm_rows.seed.nunique() == plan.arms[name].get("seeds", 1)


@law(8)
@given(plans(["a > b", "a > 0.5", "abs(a - b) < 0.2"]))
def test_a_judge_changes_no_reply_and_labels_that_agree_change_no_estimate(judged, tmp_path, plan):
    plan = plan.with_keys(stop_early=False, measure="accuracy", look_at="answer")
    graded = plan.with_keys(measure="judged", judge={"rubric": "Does it work?", "model": "j"})
    (case,) = expand(graded.write(tmp_path), Expansion(["m"], exhibits=EXHIBITS))
    found, details = settle(replace(case, seed=plan.seed), Origin("", ""), plan.world())[1]
    assume(found.estimate is not None)
    assert accuracies(found) == accuracies(judged(plan))
    for row in details.rows:  # the judge sees every turn
        turns = [row.completion, *(turn.reply for turn in row.earlier or ())]
        assert found.table.at(row.arm, row.seed, found.items.index(row.item))["judged"] == any(
            map(shows_work, turns)
        )
    write_details(tmp_path / found.folder, details)
    run = RunInfo(date="", complete=True, reader_version=0)
    write_results(Results(run=run, cases=[found]), tmp_path / "results.json")
    (sheet := tmp_path / "labels.csv").unlink(missing_ok=True)
    write_sample(tmp_path, 30, sheet, None)
    save_sheet(sheet, [row | {"label": shows_work(row["reply"])} for row in read_sheet(sheet)])
    corrected = judged(graded.with_keys(labels="labels.csv"))
    assume(found.n >= 30)
    assume(corrected.correction.weight)
    assert corrected.correction.items >= 30
    assert (corrected.n, corrected.left_out) == (found.n, found.left_out)
    assert corrected.estimate == pytest.approx(found.estimate, abs=1e-8)


def written_with_a_sweep(folder, plan):
    """The plan's arms are the levels: they differ in their stop text alone, which tells their skill."""
    stops = [arm["stop"] for arm in plan.arms.values()]
    swept = plan.suite | {"arms": {"s": plan.arms["a"] | {"stop": {"sweep": stops}}}}
    plan.write(folder).write_text(json.dumps(swept | {"expect": "trend(s) > 0", "show": "curve"}))
    return folder / "law.yaml"


@law(8)
@given(plans(["a > max(b, c)"]))
def test_a_sweep_is_its_levels_written_out_and_its_trend_is_their_slope(judged, tmp_path, plan):
    first = plan.arms["a"]
    tags = (Tag.of(first["stop"])._replace(arm=name, skill=i) for i, name in enumerate("abc"))
    arms = {tag.arm: first | {"stop": [str(tag)]} for tag in tags}
    plan = plan.with_keys(arms=arms, stop_early=False, limit="all")
    apart, world = judged(plan), plan.world()
    (case,) = expand(written_with_a_sweep(tmp_path, plan), Expansion(["m"], exhibits=EXHIBITS))
    found = settle(replace(case, seed=plan.seed), Origin("", ""), world)[1].result
    assert list(found.arms) == ["s@1", "s@2", "s@3"]
    assert accuracies(found) == accuracies(apart)
    assert {arm.name for arm in gate(apart, found).cases[0].arms} == set(found.arms)
    assume(found.estimate is not None)
    assert found.estimate == pytest.approx(Truth(plan, world).slope("abc"), abs=1e-8)
    assert found.n + sum(map(len, found.left_out.values())) == len(found.items)
    low, _, high = found.lines[0].points
    assert (high.estimate - low.estimate) / 2 == pytest.approx(found.estimate, abs=1e-5)
    assert low.n == found.n


@law(11)
@given(plans(["a > max(b, c)"]), st.sampled_from("abc"))
def test_a_choice_is_the_cheapest_arm_that_qualifies_and_never_a_broken_one(judged, plan, broken):
    # A broken reply has no rationale, so changing that would leave its item out.
    assume(intervention_of(plan.arms[broken]) not in ON_RATIONALES)
    choose = {"cheapest": "tokens", "within": 0.35}
    plan = plan.with_tags(skill=0).with_keys(expect=None, choose=choose, measure="accuracy")
    found = judged(plan, plan.world(broken))
    assume(found.choice)
    within = [name for name, candidate in found.choice.arms.items() if candidate.state == "within"]
    assert broken not in within
    assert found.chosen == min(within, key=lambda name: found.choice.arms[name].cost, default=None)
    assert (found.verdict == "supported") == bool(within) == (found.needed is None)
    assert found.n + sum(map(len, found.left_out.values())) == len(found.items)


@law(8)
@given(plans(["a > 0.5"]))
def test_more_samples_cover_more_and_one_sample_is_its_own_vote(judged, plan):
    arms = {"a": plan.arms["a"] | {"method": "self_consistency", "samples": 5}}
    arms["a"] = {k: v for k, v in arms["a"].items() if k in ArmSpec.model_fields or k == "samples"}
    arms["a"].pop("shots", None)
    also = ["pass_at_1", "vote_at_1", "pass_at_5", "vote_at_5"]
    found = judged(plan.with_keys(arms=arms, also=also, measure="accuracy"))
    one, voted_alone, any_right, voted = (
        np.array(found.table.values("a", measure)) for measure in also
    )
    assert one == pytest.approx(voted_alone, abs=1e-5)
    assert (np.maximum.reduce([one, voted, *accuracies(found)]) <= any_right + 1e-5).all()
    assert voted.mean() == pytest.approx(found.arms["a"].accuracy, abs=0.1)  # Ties may differ.
