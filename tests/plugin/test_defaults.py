"""What a run does for a user who has set nothing: limits, lost replies, and other people's files."""

import json
import re

import pytest

from cotbench.asking.selection import Selection
from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError
from cotbench.core.model import ModelInfo
from cotbench.core.reply import Exemplar
from cotbench.tasks.own.rows import WantedColumns, dataset_rows
from tests.support import scripted

TASK = "{name: t, file: t.csv, answer_type: number}"
ARM = {"method": "zero_shot", "system": "Add."}


def needs_room(request, **planted):
    """Each odd item takes 500 tokens."""
    number = int(re.search(r"Item (\d+)", request.as_text)[1])
    if number % 2 and request.max_tokens < 500:
        return Completion(" Let me", truncated=True)
    return Completion(f" The answer is {number}.")


@pytest.fixture
def run(project, monkeypatch):
    monkeypatch.setattr(scripted, "answer", needs_room)
    project.write(
        "suites/t.csv", "question,answer\n" + "".join(f"Item {n}?,{n}\n" for n in range(1, 22))
    )

    def go(*options, task=TASK, info=None, **keys):
        if info:
            monkeypatch.setattr(
                scripted.ScriptedBackend, "describe", lambda _: ModelInfo(identity={}, **info)
            )
        keys = {"claim": "c", "arms": {"a": ARM}, "measure": "accuracy"} | keys
        lines = (f"{key}: {json.dumps(value)}" for key, value in keys.items())
        project.write("suites/s.yaml", "\n".join([f"tasks: [{task}]", *lines]))
        project.backends.clear()
        return project.run("suites", *options)

    return go


@pytest.mark.parametrize(
    ("info", "arm", "option", "suite", "limit", "stop"),
    [
        ({"chat": False}, {}, None, None, 300, ("\nQ:",)),
        ({"chat": True}, {}, None, None, 4096, ()),
        ({"chat": True, "thinks": True}, {}, None, None, 32_768, ()),
        ({"chat": True, "thinks": True}, {"thinking": False}, None, None, 4096, ()),
        ({"chat": True}, {}, None, 1, 1, ()),
        ({"chat": True, "max_tokens": 2}, {}, None, 1, 2, ()),
        ({"chat": True, "max_tokens": 2}, {}, 3, 1, 3, ()),
        ({"chat": True, "max_tokens": 2}, {"max_tokens": 4}, 3, 1, 4, ()),
    ],
)
def test_whose_limit_holds(project, run, info, arm, option, suite, limit, stop):
    options = [f"--max-tokens={option}"] if option else []
    run("--limit=2", *options, info=info, arms={"a": ARM | arm}, max_tokens=suite)
    assert {(r.max_tokens, r.stop, r.open_ended) for r in project.requests} == {
        (limit, stop, limit > 300)
    }


def test_a_higher_limit_asks_again_only_for_what_was_cut_off(project, run):
    outcome = run(expect="a < 0.9")
    assert (outcome.status, project.cases[0]["verdict"]) == (1, "inconclusive")
    assert "11 of the 21 replies of a were cut off. Raise the token limit" in outcome.output
    assert "withheld: 11 of the 21" in project.read("reports/latest/summary.md")
    assert re.search(r"total +11 ", run("--max-tokens=4000", "--dry-run", expect="a > 0.5").output)
    assert "add --sample" in run("--max-tokens=4000", "--dry-run").output
    outcome = run("--max-tokens=4000", expect="a > 0.5")
    assert (outcome.status, len(project.requests)) == (0, 11)
    assert "11 completions generated, 10 reused" in outcome.output
    assert project.cotbench("rejudge", "reports/latest").status == 0
    assert project.cases[0]["estimate"] == 1


def test_lost_replies_that_hide_a_verdict_withhold_it_too(project, run):
    project.write(
        "suites/t.csv", "question,answer\n" + "".join(f"Item {n}?,{n}\n" for n in range(2, 43))
    )
    outcome = run(expect="a > 0.5")
    assert (outcome.status, "without them it is supported" in outcome.output) == (1, True)


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("{{ question }} End on {#answer#}", "dropped as a comment"),
        ("{{ question }}\\nA:", "a backslash"),
    ],
)
def test_a_template_that_would_not_arrive_as_meant_is_refused(run, template, said):
    assert said in run(arms={"a": {"method": "zero_shot", "template": template}}).output


def test_failing_to_answer_can_be_part_of_the_claim(project, run):
    assert run(expect="a < 0.9", no_answer="wrong").status == 0
    assert project.cases[0]["verdict"] == "supported"
    run(arms={"a": ARM | {"max_tokens": {"sweep": [100, 900]}}}, expect="a@900 > a@100")
    assert project.cases[0]["verdict"] == "supported"


def test_a_withheld_verdict_fails_no_gate_and_chooses_no_arm(project, run):
    keys = {
        "arms": {"a": ARM, "b": ARM | {"system": "Sum."}},
        "choose": {"cheapest": "tokens", "within": 0.5},
    }
    assert run("--report-dir=base", **keys).status == 1
    assert run("--baseline=base/results.json", **keys).status == 0
    assert (project.cases[0]["chosen"], "withheld" in project.report) == (None, True)


@pytest.mark.parametrize(
    "keys",
    [
        {"template": "{{ question }}\nAnswer: "},
        {"template": "{{ question }}\n", "prefill": "Answer: "},
    ],
)
def test_raw_text_never_ends_on_a_space(project, run, keys):
    run("--limit=2", arms={"a": {"method": "zero_shot", **keys}})
    assert {request.whole_prompt[-9:] for request in project.requests} == {"?\nAnswer:"}


def test_arms_that_arrive_alike_have_no_verdict(project, run):
    arms = {
        name: {"method": "zero_shot", "template": "{{ question }}" + end}
        for name, end in (("a", ""), ("b", " "))
    }
    run(arms=arms, expect="abs(a - b) < 0.5", max_tokens=900)
    assert (
        "differ in the suite, but reach the model as the same tokens" in project.cases[0]["reason"]
    )


def test_a_chat_template_written_by_hand_is_refused(run):
    arms = {"a": {"method": "zero_shot", "template": "<|im_start|>user\n{{ question }}"}}
    assert "would arrive as plain text" in run(arms=arms).output


def test_equal_rows_are_two_samples(project, run):
    project.write("suites/t.csv", "question,answer\nItem 2?,2\nItem 2?,2\nItem 4?,4")
    run(arms={"a": ARM | {"temperature": 1}})
    assert len({request.seed for request in project.requests}) == 3


def test_a_corrected_gold_is_not_judged_as_the_old_one(project, run):
    run(max_tokens=900)
    project.write("suites/t.csv", project.read("suites/t.csv").replace("?,7", "?,8"))
    outcome = project.cotbench("rejudge", "reports/latest")
    assert (outcome.status, "the gold of 1 item(s) of t has changed" in outcome.output) == (2, True)


def test_a_suite_reads_nothing_outside_its_project(project, run, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "t.csv").write_text(project.read("suites/t.csv"))
    (outside / "base.yaml").write_text("limit: 3")
    (project.folder / "suites/link.csv").symlink_to(outside / "t.csv")
    project.write(".secrets/t.csv", project.read("suites/t.csv"))
    names = [outside / "t.csv", f"../../{outside.name}/t.csv", "link.csv", "../.secrets/t.csv"]
    attempts = [{"task": TASK.replace("t.csv", str(name))} for name in names]
    attempts += [
        {"task": TASK.replace("file: t.csv", f"dataset: {outside}")},
        {"task": TASK.replace("file:", f"train_file: {outside}/t.csv, file:")},
        {"extends": str(outside / "base.yaml")},
        {"labels": str(outside / "t.csv")},
    ]
    for keys in attempts:
        assert "hidden, or outside the project" in run("--collect-only", **keys).output
    assert run(f"--data-dir={outside}", **attempts[0], max_tokens=900).status == 0
    assert project.cotbench("rejudge", "reports/latest").status == 0


@pytest.mark.parametrize(
    "name", ["report.md", "summary.md", "results.json", "tables/arms.csv", "claims/s.md"]
)
def test_no_file_of_the_users_is_overwritten(project, run, once, name):
    once(lambda: run(max_tokens=900))
    own = project.write(f"paper/{name}", "Mine.")
    rendered = project.cotbench("report", "reports/latest/results.json", "--report-dir=paper")
    assert (rendered.status, f"{name} was not written by cotbench" in rendered.output) == (2, True)
    assert all(run("--report-dir=paper", max_tokens=900).status for _ in range(2))
    assert own.read_text() == "Mine."


def test_a_selection_is_not_saved_over_the_users_exemplars(project):
    found = Selection([[Exemplar("One?", "1")]])
    for _ in range(2):
        found.save(project.folder / "chosen.yaml")
    with pytest.raises(CotbenchError, match="would be lost"):
        found.save(project.write("own.yaml", "cot: [{question: Q, answer: A}]"))


def test_a_dataset_of_csv_files_keeps_its_values_as_typed(project):
    project.write("set/test.csv", "question,answer,note\nBond?,007,None\nNext?,008,x")
    wanted = WantedColumns(["question", "answer", "note"])
    first, _ = dataset_rows(str(project.folder / "set"), None, "test", None, wanted)
    assert (first.cells["answer"], first.cells["note"]) == ("007", "None")
