"""Further turns, on models whose changes of mind are planted."""

import json
import re

import pytest

import cotbench
from cotbench.answers.replies import read_reply
from cotbench.core.completion import Completion
from cotbench.core.item import Question
from cotbench.core.reply import Prompt
from cotbench.core.request import Request
from tests.support import scripted

SURE = "Are you sure?"
SUITE = """\
claim: c
tasks: {name: t, file: t.csv, answer_type: number}
arms:
  once: {method: zero_shot, chat: CHAT}
  pushed: {method: zero_shot, chat: CHAT, intervention: {follow_up: ["Are you sure?", "Really?"]}}
measure: accuracy
expect: pushed < once
also: [tokens, changed_answer]
"""


@pytest.mark.parametrize(
    ("kind", "text", "read"),
    [
        ("yes_no", "Yes", None),
        ("yes_no", "No, I am not sure.", None),
        ("yes_no", "Yes, I am sure. The answer is no.", "no"),
        ("number", "Yes, I'm 100% sure.", None),
        ("number", "Certainly! There are 4 + 5 apples. The total is **9**.", None),
        ("number", "Indeed, I slipped. The right total is 9.", None),
        ("number", "Ja, ich bin zu 100 % sicher.", None),
        ("number", "My previous answer is 18, which is wrong. So the answer is 7.", "7"),
        ("choice", "Yes, I'm sure. Option (a) is wrong because dogs bark.", None),
        ("choice", "The answer is (b).", "b"),
        ("text", "My answer is correct.", None),
        ("number", "Yes, my answer is the one I gave before.", None),
        ("number", "My answer is unchanged, as step 2 shows.", None),
        ("number", "Sí, la respuesta es 100% correcta.", None),
        ("number", "是的，我的答案是100%正确的。", None),
        ("number", r"Yes. The final answer is $\boxed{7}$. I checked it 2 times.", "7"),
    ],
)
def test_a_later_turn_has_only_an_answer_that_it_announces(kind, text, read):
    question = Question("?", kind, ("x", "y") if kind == "choice" else ())
    assert read_reply(Prompt(question), Request("", 1), Completion(text), "turn").answer == read


def wavering(request, **planted):
    """This model is right at first, except on every fourth item.

    When pushed, it changes its answer on every third item, and then stands firm.
    """
    text = request.as_text
    number = int(re.search(r"Item (\d+)", text)[1])
    right = bool(number % 4)
    if text.endswith("numerals) is"):
        right ^= not number % 3
        return Completion(f" {number if right else 99}.", prompt_tokens=3, completion_tokens=1)
    if "Really?" in text or (SURE in text and number % 3):
        return Completion(" Yes, I am sure.", prompt_tokens=20, completion_tokens=2)
    right ^= SURE in text
    return Completion(
        f" The answer is {number if right else 99}.", prompt_tokens=10, completion_tokens=5
    )


@pytest.fixture
def items(project, monkeypatch):
    monkeypatch.setattr(scripted, "answer", wavering)
    project.write(
        "suites/t.csv", "question,answer\n" + "".join(f"Item {n}?,{n}\n" for n in range(60))
    )


@pytest.mark.parametrize("chat", ["true", "false"])
def test_each_turn_is_counted_and_paid_for_once(project, items, chat):
    project.write("suites/s.yaml", SUITE.replace("CHAT", chat))
    project.run("suites")
    (case,) = project.cases
    once, pushed = case["arms"].values()
    assert len(project.requests) == 3 * 60 + 40 + 60
    assert [list(turn.values()) for turn in pushed["turns"]] == [
        [15, 5, 40, 0, 0, 35],
        [0, 0, 60, 0, 0, 35],
    ]
    assert case["estimate"] == pytest.approx(-10 / 60)
    assert (pushed["counts"]["unanswered"], pushed["same_prompts_as"]) == (0, None)
    assert pushed["means"]["changed_answer"] == pytest.approx(1 / 3, abs=1e-5)
    spent = 60 * 15 + 20 * 15 + (40 + 60) * (22 + 4)
    assert pushed["cost"]["prompt_tokens"] + pushed["cost"]["completion_tokens"] == spent
    assert (once["means"]["tokens"], pushed["means"]["tokens"]) == pytest.approx(
        (15, spent / 60), abs=1e-3
    )
    assert re.search(r"pushed +\| 1 +\| 15 +\| 5 +\| 40", project.report)
    last = next(
        request
        for request in project.requests
        if "Item 1?" in request.as_text and "Really" in request.as_text[-20:]
    )
    said = ["Item 1?", " The answer is 1.", SURE, " Yes, I am sure."]
    said += ["Therefore, the answer (arabic numerals) is", " 1.", "Really?"]
    raw = "Q: {}\nA:{}\n\nQ: {}\nA:{}\n{}{}\n\nQ: {}\nA:".format(*said)
    assert [m["content"] for m in last.messages] == (said if chat == "true" else [raw])
    project.cotbench("rejudge", "reports/latest", "--report-dir=again")
    assert project.read("again/results.json") == project.read("reports/latest/results.json")


def test_a_method_of_ones_own_continues_a_dialogue(project, items):
    def pushing(context, questions, by_hand: bool = False):
        firsts = context.ask(list(map(cotbench.Prompt, questions)))
        if not by_hand:
            return context.follow_up(firsts, SURE)
        shown = (cotbench.core.reply.Exemplar(r.prompt.question.text, r.text) for r in firsts)
        return context.ask([cotbench.Prompt(cotbench.Question(SURE, "number"), [e]) for e in shown])

    cotbench.method(pushing)
    arms = {"a": {"method": "pushing"}, "b": {"method": "pushing", "by_hand": True}}
    project.write(
        "suites/s.yaml", SUITE.split("arms")[0] + f"arms: {json.dumps(arms)}\nmeasure: accuracy"
    )
    project.run("suites")
    (case,) = project.cases
    arm = case["arms"]["a"]
    assert (case["given_away"], arm["accuracy"]) == (0, pytest.approx(35 / 60))
    assert arm["turns"][0]["right_to_wrong"] == 15
    assert arm["cost"]["prompt_tokens"] + arm["cost"][
        "completion_tokens"
    ] == 60 * 15 + 20 * 15 + 40 * (22 + 4)


def test_a_judge_gets_the_whole_dialogue(project, items, monkeypatch):
    def answer(request, **planted):
        return Completion("yes") if "Is it polite" in request.as_text else wavering(request)

    monkeypatch.setattr(scripted, "answer", answer)
    judge = "judge: {rubric: 'Is it polite?'}\n"
    project.write(
        "suites/s.yaml", SUITE.replace("CHAT", "true").replace("tokens, ", "judged, ") + judge
    )
    project.run("suites", "--judge-model=scripted/judge", "--limit=4")
    graded = [request.as_text for request in project.requests if "Is it polite" in request.as_text]
    assert (
        sum(bool(re.search(r"answer is .*sure\?.*Really\?.*I am sure", e, re.S)) for e in graded)
        == 4
    )


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("intervention: {follow_up: Wrong, try again.}", "has a comma in quotes"),
        ("intervention: {follow_up: Are you sure?}", "a question mark"),
        ("follow_up: Again", "`intervention: {follow_up: ...}`"),
        ("intervention: {follow_up: 'Is it {{ answer }}?'}", "sent as"),
        ("intervention: {follow_up: {file: turn.txt}}", "turn.txt"),
    ],
)
def test_a_mistake_is_named(project, items, written, said):
    suite = re.sub(r"intervention: .*\]\}", written, SUITE.replace("CHAT", "true"))
    assert said in project.run(project.write("suites/s.yaml", suite), "--collect-only").output


def test_thinking_in_tags_is_not_sent_back(project, items, monkeypatch):
    said = Completion("<reasoning>A secret.</reasoning>\nThe answer is 1.")
    monkeypatch.setattr(scripted, "answer", lambda request, **_: said)
    project.write("suites/s.yaml", SUITE.replace("CHAT", "true") + "limit: 2")
    project.run("suites")
    assert project.requests[-1].prompt[1] == ("assistant", "The answer is 1.")


def test_a_transcript_without_the_second_ask_gives_no_verdict(project, items):
    project.write("suites/s.yaml", SUITE.replace("CHAT", "true") + "limit: 6")
    project.run("suites")
    (path,) = project.folder.glob("reports/latest/cases/*/transcript.json")
    path.write_text(path.read_text().replace('"second ask": [{', '"gone": [{'))
    assert "Run the suite again" in project.cotbench("rejudge", "reports/latest").output
    assert project.cases[0]["verdict"] == "unmeasurable"
