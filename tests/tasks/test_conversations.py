"""Items that are conversations, other harnesses' test files, and options within a question."""

import json

import pytest

import cotbench
from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError
from cotbench.core.model import ModelInfo
from cotbench.tasks.own.spec import OwnTaskSpec
from cotbench.tasks.own.task import own_task
from tests.support import scripted

TURNS = [
    ("system", "Be kind."),
    ("user", "I have 2."),
    ("assistant", "Good."),
    ("user", "And 3 more?"),
]


def messages(*turns):
    return [{"role": role, "content": text} for role, text in turns]


def items(folder, rows, name="t.jsonl", **keys):
    (folder / name).write_text(rows if isinstance(rows, str) else "\n".join(map(json.dumps, rows)))
    return own_task(OwnTaskSpec(name="t", file=name, **keys), folder).load_test()


@pytest.mark.parametrize(
    ("row", "keys"),
    [
        ({"messages": messages(*TURNS, ("assistant", "5"))}, {"layout": "openai_chat"}),
        ({"input": messages(*TURNS), "target": ["5", "five"]}, {"layout": "inspect"}),
        ({"input": messages(*TURNS), "ideal": "5"}, {"layout": "openai_evals"}),
        ({"chat": messages(*TURNS), "answer": 5}, {"columns": {"messages": "chat"}}),
        ({"chat": json.dumps(messages(*TURNS)), "answer": 5}, {"columns": {"messages": "chat"}}),
    ],
)
def test_each_form_gives_the_turns_and_hides_the_gold(tmp_path, row, keys):
    (item,) = items(tmp_path, [row], answer_type="number", **keys)
    assert ([*item.question.earlier, ("user", item.question.stem)], item.gold) == (TURNS, "5")


@pytest.mark.parametrize(
    ("chat", "arm", "sent"),
    [
        (True, {}, tuple(TURNS)),
        (
            True,
            {"system": "Be brief.", "template": "Say: {{ question }}"},
            (("system", "Be brief."), *TURNS[1:3], ("user", "Say: And 3 more?")),
        ),
        (False, {}, "Be kind.\n\nQ: I have 2.\nA: Good.\n\nQ: And 3 more?\nA:"),
    ],
)
def test_the_turns_are_sent_with_their_roles(project, monkeypatch, chat, arm, sent):
    monkeypatch.setattr(scripted.ScriptedBackend, "describe", lambda _: ModelInfo(chat, {}))
    monkeypatch.setattr(scripted, "answer", lambda request, **_: Completion("Five."))
    other = [TURNS[0], ("user", "I have 7."), *TURNS[2:]]
    rows = [{"messages": messages(*turns, ("assistant", "Secret"))} for turns in (TURNS, other)]
    project.write("suites/t.jsonl", "\n".join(map(json.dumps, rows)))
    suite = {
        "claim": "c",
        "tasks": [{"name": "t", "file": "t.jsonl", "layout": "openai_chat"}],
        "arms": {"a": {"method": "zero_shot", **arm}},
        "checks": [{"contains": "Five"}],
        "measure": "passes_checks",
    }
    project.write("suites/s.yaml", json.dumps(suite))
    assert project.run("suites").status == 0
    assert sent in [request.prompt for request in project.requests]
    assert (len(set(project.cases[0]["items"])), project.cases[0]["table"]["clusters"]) == (2, None)
    assert "Secret" not in str(project.requests)


@pytest.mark.parametrize(
    ("rows", "name", "keys", "said"),
    [
        (
            [{"messages": messages(*TURNS)}] * 2,
            "t.jsonl",
            {"answer_type": "free"},
            "layout: openai_chat",
        ),
        (
            [{"messages": messages(*TURNS)}] * 2,
            "t.jsonl",
            {"answer_type": "free", "columns": {"question": "content"}},
            'unknown column "content"',
        ),
        (
            "question,__expected\nHi,contains: a",
            "t.csv",
            {"answer_type": "free"},
            "layout: promptfoo",
        ),
        (
            [{"messages": messages(TURNS[0], TURNS[2])}],
            "t.jsonl",
            {"layout": "openai_chat"},
            "no turn of the user",
        ),
        (
            [{"messages": messages(("tool", "3"), *TURNS)}],
            "t.jsonl",
            {"layout": "openai_chat"},
            "Tools are not",
        ),
        (
            "q,__expected\nHi,llm-rubric: kind",
            "t.csv",
            {"layout": "promptfoo"},
            "llm-rubric is not supported",
        ),
        (
            "q,__expected\nHi,similar(0.8):Hello",
            "t.csv",
            {"layout": "promptfoo"},
            "similar is not supported",
        ),
        (
            "q,language,__expected\nHi,French,Salut",
            "t.csv",
            {"layout": "promptfoo"},
            'and not "language"',
        ),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, rows, name, keys, said):
    with pytest.raises(CotbenchError, match=said):
        items(tmp_path, rows, name, **keys)


def test_promptfoos_plain_assertions_are_checks(project, monkeypatch):
    outcomes = {
        "icontains: PARIS": 1, "contains: PARIS": 0, "not-contains:Rome": 1, "not-icontains: paris": 0,
        "Paris, 3.5": 1, "equals: Paris": 0, "starts-with: Par": 1, "regex: \\d\\.\\d$": 1, "is-json": 0,
        "not-is-json": 1, "contains-any: Rome, 3.5": 1, "contains-all: Rome, 3.5": 0,
        "icontains-all: 3.5, paris": 1, "well-known": 0, "contains: 3x5": 0, "contains: {{ city }}": 1,
    }  # fmt: skip
    monkeypatch.setattr(scripted, "answer", lambda request, **_: Completion(" Paris, 3.5"))
    rows = "".join(
        f'Q{n},Paris,"{cell}",contains: {{{{city}}}},x\n' for n, cell in enumerate(outcomes)
    )
    project.write(
        "suites/t.csv", f"sep=,\ninput,city,__expected1,__expected2,__metadata:topic\n{rows}"
    )
    suite = "{claim: c, tasks: [{name: t, file: t.csv, layout: promptfoo}], arms: {a: {method: zero_shot}}, measure: passes_checks}"
    project.write("suites/s.yaml", suite)
    project.run("suites")
    seen = cotbench.read_items(project.folder / "reports/latest")
    assert {
        list(outcomes)[int(question[1:])]: passed
        for question, passed in zip(seen.question, seen.passes_checks, strict=True)
    } == outcomes
    assert "PARIS" not in project.read("reports/latest/results.json")


@pytest.mark.parametrize(
    "question",
    [
        "Which is red?\nA. Sky\nB. Blood",
        "Which is red? (a) Sky (b) Blood",
        "Which is red?\nOptions:\nA) Sky\nB) Blood",
    ],
)
def test_a_question_may_hold_its_own_options(tmp_path, question):
    (item,) = items(tmp_path, [{"question": question, "answer": "B"}], answer_type="choice")
    assert (item.question.stem, item.question.choices, item.gold) == (
        "Which is red?",
        ("Sky", "Blood"),
        "b",
    )


def test_a_promptfoo_row_needs_its_question(project):
    project.write("suites/t.csv", "input,__expected\nWhere?,contains: a\n,contains: b\n")
    suite = "{claim: c, tasks: [{name: t, file: t.csv, layout: promptfoo}], arms: {a: {method: zero_shot}}, measure: passes_checks}"
    project.write("suites/s.yaml", suite)
    run = project.run("suites")
    assert run.status != 0
    assert "t.csv" in run.output
