import json
import re

import pytest

from cotbench.answers.reading import read_answer
from cotbench.files.text import shipped
from cotbench.prompting.library import ExemplarLibrary
from cotbench.tasks.catalogue import ON_THE_HUB, TASK_NAMES, builtin_task
from tests.support.project import SUITE

SELECTING = SUITE.replace("few_shot, prompt: cot", "learningscape, m: 3, n: 1, k: 2")


def questions(request):
    return tuple(re.findall(r"Q: (.*)", request.prompt))


@pytest.mark.parametrize(("draws", "sets"), [("each", 60), (10, 10)])
def test_arms_draw_the_same_questions_at_no_extra_completion(project, draws, sets):
    project.write("suites/a.yaml", f"{SUITE.replace('cot}', 'cot, shots: 3}')}draws: {draws}")
    project.run("suites")
    cot, standard = ({questions(r)[-1]: questions(r)[:-1] for r in project.requests if ("So the" in r.prompt) == reasons} for reasons in (True, False))  # fmt: skip
    assert (len(project.requests), len(set(cot.values()))) == (120, sets)
    assert cot == {asked: shown[:3] for asked, shown in standard.items()}
    assert project.cases[0]["covers"] == "other exemplars from a pool of 300"
    assert ("few draws" in project.report) == (draws == 10)
    project.run("suites", "--limit=25")
    assert len(project.requests) == 120
    before = project.cases
    assert project.cotbench("rejudge", "reports/latest").status == 0
    assert project.cases == before


def test_without_draws_a_verdict_says_how_little_it_covers(project):
    project.write("suites/a.yaml", SUITE)
    project.run("suites", "--limit=5")
    assert "It covers these exemplars only." in project.report


@pytest.mark.parametrize(
    ("size", "covers"),
    [
        (1, "these exemplars only"),
        (4, "other orders of the same exemplars"),
        (5, "other exemplars from a pool of 5"),
    ],
)
def test_draws_that_show_the_whole_pool_cover_no_other_exemplars(project, size, covers):
    rows = "".join(f"- {{question: Is {n} odd, answer: The answer is no.}}\n" for n in range(size))
    prompts = f"standard:\n{rows}cot:\n{rows.replace('The', 'So the')}"
    project.write("suites/prompts/coin_flip_generated.yaml", prompts)
    project.write("suites/a.yaml", SUITE + "draws: each")
    project.run("suites", "--limit=12")
    assert project.cases[0]["covers"] == covers
    assert project.cotbench("rejudge", "reports/latest").status == 0
    assert project.cases[0]["covers"] == covers


def test_wordings_are_drawn(project):
    arm = "zero_shot, trigger: [Step up., Step on.], system: [One, Two, Three]"
    project.write("suites/a.yaml", SUITE.replace("few_shot, prompt: cot", arm) + "draws: each")
    project.run("suites")
    assert len({(r.prompt[:3], r.prompt[-8:]) for r in project.requests if "Step" in r.prompt}) == 6
    assert "other wordings from a pool of 6" in project.cases[0]["covers"]


def test_a_method_selects_again_in_each_draw_and_the_forecast_counts_it(project):
    fewest = []
    for keys in ("", "draws: 6"):
        project.write("suites/a.yaml", SELECTING + keys)
        fewest.append(int(re.search(r"expecting about (\d+)", project.run("suites").output)[1]))
    assert fewest[1] - fewest[0] == 5 * 7
    project.run("suites", model="scripted/cot60")
    (case,) = project.cases
    trials = json.loads(next(project.folder.rglob("transcript.json")).read_text())["arms"][1][
        "trials"
    ]
    assert (
        len({str(trial["choices"]["chosen_sets"]) for trial in trials}) == len(case["by_draw"]) == 6
    )
    assert case["covers"].endswith("other selections")


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        (SUITE + "draws: 5", "a.yaml:9: 5 draws cannot decide"),
        (SUITE + "draws: many", 'a.yaml:9: draws is "each"'),
        (SELECTING + "draws: each", "would select again for each item"),
        (SUITE.replace("prompt: cot", "system: [a, b]"), "a.yaml:5: a list is a pool"),
        (SUITE.replace("few_shot, prompt: cot", "zero_shot, shots: 2"), "takes no exemplars"),
        (
            SUITE.replace("prompt: cot", "model: smollm2-360m") + "stop_early: true",
            "cannot stop early",
        ),
        (SUITE.replace("cot > standard", "abs(cot - standard) < 3"), "abs(cot - standard) < 0.03"),
        (SUITE.replace("cot > standard", "cot[level = hard] > 0.5"), 'has no column "level"'),
    ],
)
def test_what_cannot_work_fails_at_collection(project, suite, message):
    project.write("suites/a.yaml", suite)
    assert message in project.run("suites").output


def test_greedy_seeds_are_said_to_vary_nothing(project):
    project.write("suites/a.yaml", SUITE.replace("prompt: cot", "seeds: 3"))
    project.run("suites", "--limit=9")
    assert "count as one" in project.report
    assert "variation among" not in project.report


def test_it_stops_once_settled_and_a_gated_run_asks_just_those_items(project):
    project.write("suites/a.yaml", SUITE.replace("60", "400") + "draws: 40\nstop_early: true")
    project.run("suites", "--seed=5", "--report-dir=old", model="scripted/cot95")
    (old,) = json.loads(project.read("old/results.json"))["cases"]
    assert (old["verdict"], old["n"], old["level"], len(project.requests)) == (
        "supported",
        100,
        0.999,
        200,
    )
    run = project.run(
        "suites", "--baseline=old/results.json", "--strict-gate", model="scripted/cot95-luck1"
    )
    assert run.status == 0
    assert set(project.requests[200:]) == set(project.requests[:200])
    project.run("suites", model="scripted/cot40")
    assert (project.cases[0]["n"], project.cases[0]["level"]) == (400, 0.955)


def test_groups_by_column(project):
    rows = [
        f"A coin is heads up. P{i} flips the coin. Up?,{'no' if i % 2 else 'yes'},{'Very easy' if i % 2 else 'hard'}"
        for i in range(80)
    ]
    project.write("suites/t.csv", "\n".join(["question,answer,Skill Level", *rows]))
    suite = SUITE.replace(
        "[coin_flip_generated]", "[{name: coin_flip, file: t.csv, answer_type: yes_no}]"
    )
    expect = "cot[skill_level = hard] < cot[Skill Level = very easy]"
    project.write("suites/a.yaml", suite.replace("cot > standard", expect))
    project.run("suites", model="scripted/cot100")
    (case,) = project.cases
    assert (case["task"], case["verdict"], case["estimate"]) == ("coin_flip", "supported", -1)
    project.write("suites/a.yaml", suite.replace("cot > standard", "cot[skill_level = hrad] > 0.1"))
    assert (
        'a.yaml:7: coin_flip: unknown skill level "hrad". Did you mean "hard"'
        in project.run("suites").output
    )


@pytest.mark.parametrize("name", [name for name in TASK_NAMES if name not in ON_THE_HUB])
def test_every_built_in_task_has_a_large_pool_whose_answers_read_rightly(name, request):
    data = request.getfixturevalue("data_dir") if name in ("gsm8k", "aqua", "mathqa") else None
    task, library = builtin_task(name, data), ExemplarLibrary([shipped("prompts")], data_dir=data)
    cot, standard = (
        library.pool(prompt, task, [], None).exemplars for prompt in ("cot", "standard")
    )
    assert len({exemplar.question for exemplar in cot}) >= 24
    assert [exemplar.question for exemplar in cot] == [exemplar.question for exemplar in standard]
    for worked, bare in zip(cot[:50], standard, strict=False):
        read = [
            read_answer(e.answer, e.asked.answer_type, e.asked.choices).answer
            for e in (worked, bare)
        ]
        assert read[0] == read[1] is not None


def test_a_selection_that_falls_short_says_in_how_many_draws(project):
    arm = "cot: {method: learningscape, m: 2, n: 1, k: 9}"
    suite = SUITE.replace("cot: {method: few_shot, prompt: cot}", arm)
    project.write("suites/a.yaml", suite + "draws: 8\n")
    project.run("suites")
    notes = project.cases[0]["arms"]["cot"]["notes"]
    short = [re.match(r"In (\d) of 8 runs of the method: The pool gave only", n) for n in notes]
    assert sum(int(match[1]) for match in short) == 8  # two demonstrations never make nine sets
