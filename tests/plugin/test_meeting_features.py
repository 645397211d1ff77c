"""Verdicts and gates where two features meet. `tests/laws` has what holds for every suite."""

import copy
import json
import re
from random import Random

import numpy as np
import pytest

import cotbench
from cotbench.answers.replies import read_reply, vote
from cotbench.core.expectation import Column
from cotbench.core.item import Question
from cotbench.core.reply import Prompt
from cotbench.core.request import Request
from cotbench.core.results import INAPPLICABLE
from cotbench.judging.finding import find
from cotbench.report import outputs
from cotbench.stats.regression import accuracy_change
from tests.support import scripted
from tests.support.claims import claim_of, table_of
from tests.support.project import SUITE
from tests.support.scripted import completion

WORKED = " We have 2 + 2 = 4. That is all. So the answer is 1."


@pytest.fixture
def ask(project, monkeypatch):
    """Run arms on items whose gold is 1. `script` gets an item's number and the request."""

    def run(arms, script, *options, items=60, **keys):
        def answer(request, **planted):
            done = script(int(re.findall(r"Item (\d+)", request.as_text)[-1]), request)
            return completion(done) if isinstance(done, str) else done

        monkeypatch.setattr(scripted, "answer", answer)
        project.write(
            "suites/q.csv", "question,answer\n" + "".join(f"Item {n}?,1\n" for n in range(items))
        )
        task = {"name": "q", "file": "q.csv", "answer_type": "number"}
        arms = {name: {"method": "zero_shot", **arm} for name, arm in arms.items()}
        suite = {"claim": "c", "tasks": [task], "arms": arms, "measure": "accuracy", **keys}
        project.write("suites/s.yaml", json.dumps(suite))
        return project.run("suites", "--fresh", *options)

    return run


def reasons(item, request):
    return " 1." if request.prefill else WORKED


CUT = {"intervention": {"cut_rationale": 0.5}}


@pytest.mark.parametrize("other", [{}, {"intervention": "filler"}])
def test_the_gate_sees_the_items_that_an_intervention_cannot_change(project, ask, other):
    def worse(item, request):
        return " The answer is 2." if item < 120 else reasons(item, request)

    ask({"cot": other, "cut": CUT}, reasons, "--report-dir=old", items=200, expect="cot > cut")
    run = ask(
        {"cot": other, "cut": CUT},
        worse,
        "--baseline=old/results.json",
        items=200,
        expect="cot > cut",
    )
    assert (run.status, "cot: accuracy fell from 100.0% to 40.0%" in run.output) == (1, True)
    assert (project.cases[0]["n"], len(project.cases[0]["left_out"][INAPPLICABLE])) == (80, 120)


def forgetful(item, request):
    if "Therefore" in request.as_text:
        return " 1."
    return " Hmm." if item < 9 else WORKED


@pytest.mark.parametrize(
    ("other", "accuracy"),
    [({"system": "Be kind."}, 0.85), ({"method": "few_shot", "prompt_from": "gsm8k"}, 1)],
)
def test_all_arms_are_asked_again_or_none(project, ask, other, accuracy):
    ask({"plain": {}, "other": other}, forgetful, expect="other < plain")
    (case,) = project.cases
    assert [arm["accuracy"] for arm in case["arms"].values()] == [accuracy] * 2
    assert (case["estimate"], len(project.requests)) == (0, 120 + 18 * (accuracy == 1))


def test_a_users_method_that_alone_asks_again_gains_nothing(project, ask):
    project.write(
        "conftest.py",
        """
        import cotbench
        @cotbench.method
        def insisting(context, questions):
            assert context.task.load_test() == []
            return context.ask(list(map(cotbench.Prompt, questions)), twice=True)
        """,
    )
    arms = {"a": {"method": "insisting"}, "b": {"method": "few_shot", "prompt_from": "gsm8k"}}
    ask(arms, forgetful, expect="a > b")
    assert (project.cases[0]["estimate"], "first replies alone count" in project.report) == (
        0,
        True,
    )


def test_a_verdict_that_lost_replies_made_is_withheld(project, ask):
    def falls_silent(item, request):
        return "" if request.prefill and item < 10 else reasons(item, request)

    run = ask({"cut": CUT}, falls_silent, measure="changed_answer", expect="cut > 0.05")
    assert (project.cases[0]["verdict"], run.status) == ("inconclusive", 1)
    assert "rests on 10 replies that have no readable answer" in project.report
    run = ask({"cut": CUT}, falls_silent, measure="changed_answer", expect="cut < 0.5")
    assert (project.cases[0]["verdict"], "withheld" in run.output) == ("supported", False)


def test_a_rationale_that_was_cut_off_stays_flagged_after_an_intervention(project, ask):
    def rambles(item, request):
        done = completion(reasons(item, request))
        return scripted.Completion(**vars(done) | {"truncated": not request.prefill})

    run = ask({"cut": CUT}, rambles, expect="cut > 0.5")
    assert (
        project.cases[0]["arms"]["cut"]["counts"]["truncated"],
        "cut off (cut)" in run.output,
    ) == (
        60,
        True,
    )


def test_a_group_names_the_arm_that_defines_it(project, ask):
    def pushed(item, request):
        right = 17 <= item < 50 if "Sure" in request.as_text else item < 44
        return f" The answer is {1 if right else 2}."

    arms, found = {"once": {}, "pushed": {"trigger": "Sure?"}}, []
    for expect in (
        "(once - pushed)[once.correct]",
        "(pushed - once)[once.correct]",
        "(pushed - once)[correct]",
    ):
        ask(arms, pushed, expect=f"{expect} > 0")
        found.append((project.cases[0]["estimate"], project.cases[0]["n"]))
    assert np.array(found) == pytest.approx(np.array([(17 / 44, 44), (-17 / 44, 44), (6 / 33, 33)]))
    assert "here means the items that are [pushed.correct]" in project.report.replace("\\", "")


@pytest.mark.parametrize(
    ("arms", "keys", "said"),
    [
        ("ab", {"measure": "changed_answer", "expect": "a < 0.1"}, "the arm a has none"),
        ("ab", {"measure": "changed_answer"}, "the arm a has none"),
        ("01", {"expect": "1 > 0"}, 'Write "0.0" for the bound, or "0.accuracy"'),
        ("a1", {"expect": "a < 1"}, "could be a bound too"),
        ("ab", {"expect": "b > 0.9 * a"}, "b / a > 0.9"),
        ("ab", {"expect": "b[c.correct] > 0.5"}, 'unknown arm "c"'),
        ("ab", {"limit": "1.000"}, "could be 1 or 1000"),
        ("ab", {"max_tokens": "2.000"}, "could be 2 or 2000"),
    ],
)
def test_what_could_mean_two_things_is_refused_at_collection(project, ask, arms, keys, said):
    run = ask({name: {} for name in arms}, reasons, **keys)
    assert (run.status, said in run.output, project.requests) == (2, True, [])


@pytest.mark.parametrize(
    ("arms", "expect", "bound"),
    [
        ("01", "1 - 0 > 0.05", 0.05),
        ("01", "1 > 0.accuracy", 0),
        ("48", "8 > 4", 0),
        ("ab", "b > a - 0.02", -0.02),
    ],
)
def test_what_can_mean_one_thing_is_taken(project, ask, arms, expect, bound):
    ask({name: {} for name in arms}, reasons, expect=expect)
    assert (project.cases[0]["contrast"], project.cases[0]["bound"]) == (list(arms[::-1]), bound)


def test_a_measure_outside_its_own_limits_is_an_error(project, ask):
    project.write(
        "conftest.py", "import cotbench\n@cotbench.measure(limits=(0, 1))\ndef five(seen): return 5"
    )
    ask({"a": {}}, reasons, measure="five", expect="a > 0.5")
    assert re.search("five .* limits of 0 to 1", project.cases[0]["reason"])


@pytest.mark.parametrize(
    "said", [["1/3", "0.33", "0.333", "5", "5"], ["5", "0.333", "5", "0.33", "1/3"]]
)
def test_spellings_of_one_value_vote_together(said):
    prompt = Prompt(Question("?", "number"))
    won = vote(
        [
            read_reply(prompt, Request("", 9), completion(f"The answer is {answer}."))
            for answer in said
        ]
    )
    assert (won.answer, won.votes.count("1/3")) == ("1/3", 3)


def test_groups_weigh_items_and_not_clusters():
    # One group has a large cluster that is right, and the other a large one that is wrong.
    scores = [1] * 80 + [0] * 20 + [0] * 50 + [1] * 50
    clusters = [0] * 80 + list(range(1, 21)) + [21] * 50 + list(range(22, 72))
    groups = {"open": np.arange(200) < 100, "closed": np.arange(200) >= 100}
    found = find(
        claim_of("a[open] > a[closed]"),
        table_of({("a", "accuracy"): scores}, clusters, groups),
    )
    assert (found.verdict, found.estimate.interval.estimate) == ("inconclusive", pytest.approx(0.3))


def test_an_arm_with_a_few_answers_is_no_point_of_a_correlation():
    random, arms = Random(0), "abcdef"
    values = {
        (arm, measure): [random.random() < 0.2 + place / 8 for _ in range(200)]
        for place, arm in enumerate(arms)
        for measure in ("accuracy", "adherence")
    }
    values |= {(arm, "answered"): np.arange(200) < (3 if arm == "f" else 200) for arm in arms}
    claim, measured = (
        claim_of("correlation(adherence[answered], accuracy[answered]) > 0", arms),
        table_of(values),
    )
    found = find(claim, measured).estimate
    means = [
        [measured.values(Column(arm, m)).mean() for arm in "abcde"]
        for m in ("accuracy", "adherence")
    ]
    assert found.n == 200 and "these 5 arms" in found.notes[0]
    assert f"have r = {np.corrcoef(means)[0, 1]:.2f}." in found.notes[0]
    assert "too few of their items count: f." in found.notes[-1]


def test_a_correlation_across_equal_arms_says_that_it_may_be_noise():
    random, arms = Random(0), "abcdef"
    rights = {arm: [random.random() < 0.5 for _ in range(200)] for arm in arms}
    values = {(arm, m): rights[arm] for arm in arms for m in ("accuracy", "adherence")}
    found = find(claim_of("correlation(adherence, accuracy) > 0.5", arms), table_of(values))
    assert (found.verdict, found.estimate.notes[0][:16]) == ("inconclusive", "Noise may be all")
    assert "all such arms, they give -1.00 to 1.00." in found.estimate.notes[1]


def test_the_gate_allows_for_a_selection_in_each_draw():
    random, draws = np.random.default_rng(0), np.arange(300) % 30

    def run():
        return (random.random(300) < random.uniform(0.3, 0.9, 30)[draws]).astype(float)

    pairs = [(run(), run()) for _ in range(600)]
    with_draws, without = (
        np.mean(
            [
                accuracy_change(*pair, 0.05, draws=draw_labels).change == "regressed"
                for pair in pairs
            ]
        )
        for draw_labels in (draws.astype(str), None)
    )
    assert with_draws < 0.035 < 0.05 < without


def test_a_selecting_arm_is_gated_by_its_draws(project):
    """Three of six draws go wrong together, which is three units of evidence and not thirty."""
    arms = SUITE.replace("few_shot, prompt: cot", "random_demonstrations, k: 1")
    project.write("suites/s.yaml", arms + "draws: 6")
    project.run("suites", "--report-dir=old", model="scripted/cot100-standard100")
    results = json.loads(project.read("old/results.json"))
    for name, status in (("cot", 0), ("standard", 1)):
        new = copy.deepcopy(results)
        table = new["cases"][0]["table"]
        table["columns"]["accuracy"]["arms"][name] = [[int(draw < 3) for draw in table["draws"]]]
        project.write("new.json", json.dumps(new))
        assert project.cotbench("compare", "old/results.json", "new.json").status == status


def test_a_seed_that_is_given_comes_before_the_baselines(project):
    project.write("suites/s.yaml", SUITE)
    project.run("suites", "--seed=3", "--report-dir=old")
    for given, seed in (([], 3), (["--seed=0"], 0), (["--seed=5"], 5)):
        assert (
            project.run("suites", "--baseline=old/results.json", "--strict-gate", *given).status
            == 0
        )
        assert json.loads(project.read("reports/latest/results.json"))["run"]["seed"] == seed


def test_the_table_of_items_has_every_seed(project):
    project.write("suites/s.yaml", SUITE.replace("prompt: cot", "seeds: 8, temperature: 1"))
    project.run("suites")
    items = cotbench.read_items(project.folder / "reports/latest").query("arm == 'cot'")
    stored = project.cases[0]["table"]["columns"]["accuracy"]["arms"]["cot"]
    by_seed = [list(rows.correct) for _, rows in items.groupby("seed")]
    assert (len(stored), stored) == (8, by_seed)
    assert list(items.accuracy) == list(items.correct)


@pytest.mark.parametrize("workers", [[], ["-n", "2"]])
def test_one_bad_suite_leaves_the_others_to_run(project, workers):
    project.write("suites/bad.yaml", "claim: c")
    project.write("suites/good.yaml", SUITE)
    run = project.run_apart(
        "suites", "--continue-on-collection-errors", "--model=scripted/plain", *workers
    )
    assert (run.status, [case["verdict"] for case in project.cases]) == (1, ["supported"])


def test_a_read_only_report_folder_is_refused_before_any_request(project, monkeypatch):
    def refuse(dir):  # permissions do not bind root, who runs CI
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(outputs, "TemporaryFile", refuse)
    project.write("suites/s.yaml", SUITE)
    run = project.run("suites")
    assert (run.status, "cannot write to --report-dir" in run.output, project.requests) == (
        4,
        True,
        [],
    )
