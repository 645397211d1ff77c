"""What reaches the server is what the user wrote."""

import json
import re

import pytest

import cotbench
from cotbench.core.request import Request
from cotbench.models.api.endpoint import Endpoint
from cotbench.models.registry import ModelSpec
from tests.support.project import SUITE
from tests.support.server import Fault, is_probe, prompt_of

ROWS = "question,Help Text,answer\nWho?,{{ 7 * 7 }} Ann did.,Ann\nWho?,Bo did.,Bo\n"
TEMPLATE = "Text: {{ help_text }}\n{{ question }}\nSay:"


def write(project, arm, task=None, **keys):
    project.write("suites/rows.csv", ROWS)
    task = task or {"name": "who", "file": "rows.csv", "answer_type": "text"}
    suite = {"claim": "c", "tasks": [task], "arms": {"a": arm}, "measure": "accuracy", **keys}
    project.write("suites/helps.yaml", json.dumps(suite, indent=1))


def test_turns_are_the_users_own_with_exemplars_through_the_template(project, server, entry):
    options = entry()
    system = b"\xef\xbb\xbfBe brief.\r\n{% raw %}{{ x }}{% endraw %}\r\n"
    (project.folder / "suites/system.txt").write_bytes(system)
    project.write("prompts/who.yaml", "cot: [{question: 'Who?', help_text: Cy did., answer: Cy}]")
    write(project, {"method": "few_shot", "system": {"file": "system.txt"}, "template": TEMPLATE})
    server.script = lambda body: "Ann"
    assert project.run(*options, model=None).status == 0
    shown = (
        ("system", "Be brief.\n{{ x }}"),
        ("user", "Text: Cy did.\nWho?\nSay:"),
        ("assistant", "Cy"),
    )
    assert set(map(prompt_of, server.asked)) == {
        (*shown, ("user", f"Text: {text} did.\nWho?\nSay:")) for text in ("{{ 7 * 7 }} Ann", "Bo")
    }
    (case,) = project.cases
    assert (case["n"], case["table"]["clusters"], case["arms"]["a"]["accuracy"]) == (2, None, 0.5)
    assert "[system]\nBe brief.\n{{ x }}\n[user]\nText: Cy did." in project.report
    assert "did." not in project.read("reports/latest/results.json")


@pytest.mark.parametrize("prefill", ["", ' {"answer": "'])
def test_raw_text_ends_on_the_prefill_and_nothing_more_is_asked(project, server, entry, prefill):
    options = entry(chat=False)
    write(project, {"method": "zero_shot", "system": "S", "template": TEMPLATE, "prefill": prefill})
    server.script = lambda body: 'Bo"}' if prefill else "I cannot say."
    project.run(*options, model=None)
    assert len(server.asked) == 2
    assert f"S\n\nText: Bo did.\nWho?\nSay:{prefill}" in map(prompt_of, server.asked)
    assert project.answers("a") == ["bo" if prefill else None] * 2


def thinks(body):
    switch = body.get("chat_template_kwargs", {}).get("enable_thinking", True)
    return "<think>The answer is no.</think>" * switch + "The answer is yes."


def think_with(project, entry, thinking, **keys):
    options = entry(**keys)
    arm = {"method": "zero_shot", "thinking": thinking}
    write(project, arm, "coin_flip_generated", limit=4, also=["thinking_tokens", "dollars"])
    project.run(*options, model=None)
    return project.cases[0]


@pytest.mark.parametrize("thinking", [True, False, 64])
def test_a_server_gets_the_templates_switch_and_thinking_is_priced(
    project, server, entry, thinking
):
    server.script = thinks
    arm = think_with(project, entry, thinking, usd_per_million_tokens=[1, 10])["arms"]["a"]
    assert server.asked[0]["chat_template_kwargs"] == dict.fromkeys(
        ["enable_thinking", "thinking"], bool(thinking)
    )
    assert server.asked[0].get("custom_params") == (
        {"thinking_budget": 64} if thinking == 64 else None
    )
    assert server.asked[0]["max_tokens"] == {True: 32_768, False: 4096, 64: 4096 + 64}[thinking]
    assert (project.answers("a"), arm["counts"]["thought"]) == (["yes"] * 4, 4 * bool(thinking))
    assert (
        arm["cost"]["prompt_tokens"],
        arm["cost"]["completion_tokens"],
        arm["cost"]["dollars"],
    ) == (400, 40, 0.0008)
    assert (arm["means"]["dollars"], arm["cost"]["thinking_tokens"]) == (
        0.0002,
        20 * bool(thinking),
    )


@pytest.mark.parametrize(
    ("thinking", "reply", "reason"),
    [
        (True, "Yes.", "none of its 4 replies did"),
        ("low", "<think>hm</think>Yes.", "replies alike to low and high"),
        (4, f"<think>{'hm ' * 50}</think>Yes.", "ignores the budget of 4"),
    ],
)
def test_a_setting_that_a_server_ignores_is_unmeasurable(
    project, server, entry, thinking, reply, reason
):
    server.script = lambda body: reply
    server.extra = {"usage": {"prompt_tokens": 9, "completion_tokens": 55, "total_tokens": 64}}
    case = think_with(project, entry, thinking)
    assert case["verdict"] == "unmeasurable"
    assert reason in case["reason"]


def test_a_server_that_thinks_anyway_gets_no_verdict(project, server, entry):
    server.script = lambda body: "<think>hm</think>Yes."
    think_with(project, entry, False)
    assert "asked not to think, and 4 of its 4 replies did" in project.cases[0]["reason"]


def test_thinking_whose_tag_the_server_opened_is_not_graded_when_cut_off(project, server, entry):
    said = {"role": "assistant", "content": "The answer is yes. But let me see"}
    cut_off = {"message": said, "finish_reason": "length"}
    server.script = lambda body: "hm</think>Yes." if is_probe(body) else cut_off
    arm = think_with(project, entry, True)["arms"]["a"]
    assert (project.answers("a"), arm["counts"]["thought"]) == ([None] * 4, 4)


@pytest.mark.parametrize(
    ("model", "thinking", "why"),
    [
        ("anthropic/claude-sonnet-4-5", 2048, None),
        ("anthropic/claude-sonnet-4-5", 512, "smallest budget for thinking is 1,024"),
        ("anthropic/claude-sonnet-4-5", True, "up to 2,048 tokens, which max_tokens must exceed"),
        ("openai/gpt-5.1", "low", None),
        ("openai/gpt-4o-mini", False, None),
        ("openai/gpt-4o-mini", True, "cannot send"),
        ("openai/gpt-5.1", 2048, "cannot send"),
        ("deepseek/deepseek-reasoner", 2048, "no budget"),
    ],
)
def test_what_litellm_would_drop_is_named(model, thinking, why):
    said = Endpoint(ModelSpec(model=model)).hosted.why_not(Request("?", 400, thinking=thinking))
    assert why in said if why else said is None


def test_measures_look_at_the_part_that_the_suite_names(project, server, entry):
    server.script, options, lengths = thinks, entry(chat=True), []
    project.write(
        "conftest.py", "import cotbench\n@cotbench.measure\ndef size(seen): return len(seen.text)"
    )
    for part in ("answer", "thinking", "both"):
        write(
            project,
            {"method": "zero_shot"},
            "coin_flip_generated",
            limit=2,
            also="size",
            look_at=part,
        )
        project.run(*options, model=None)
        lengths.append(project.cases[0]["arms"]["a"]["means"]["size"])
    assert lengths == [18, 17, 36]


def test_after_a_sample_a_dry_run_expects_what_the_run_then_costs(project, server, entry):
    options = entry(usd_per_million_tokens=[1000, 10000])
    project.write("suites/more.yaml", SUITE.replace("prompt: standard", "prompt_from: date"))
    dry = [*options, "--limit=50", "--dry-run"]
    assert "add --sample" in project.run(*dry, model=None).output
    project.run(*options, "--limit=10", model=None)
    output = project.run(*dry, model=None).output
    assert "A: At first the coin is heads up." in output
    expected = re.search(r"^total .* \$([\d.]+) +[\d.]+ (s|min)", output, re.M)[1]
    suite_cost, saved = re.search(r"^more .* \$([\d.]+) .* \$([\d.]+), ", output, re.M).groups()
    assert "up to 16 stored requests" in output
    assert (
        "8 repeated to check the model, at a cost of $25.6000"
        in project.run(*dry[:-1], model=None).output
    )
    assert list(map(float, (expected, suite_cost, saved))) == pytest.approx([24, 16, 8], rel=0.02)


def test_a_dry_run_that_loses_a_case_gives_no_total(project, entry):
    project.write("suites/lost.yaml", SUITE.replace("coin_flip_generated", "aqua"))
    (project.folder / "empty").mkdir()
    run = project.run(*entry(), "--dry-run", "--data-dir=empty", model=None)
    assert run.status == 1
    assert "There is no total" in run.output
    assert "\ntotal" not in run.output


def test_the_guides_example(project, server, entry):
    from tests.docs.pages import blocks

    options = entry()
    header, *rows = blocks("your-prompt.md", "csv")[0].splitlines()
    project.write("suites/helps.yaml", blocks("your-prompt.md", "yaml")[0])
    project.write("suites/long.txt", blocks("your-prompt.md", "text")[0])
    teams = {row.split(",")[0]: row.split(",")[-1] for row in rows}

    def reply(body):
        team = next((team for text, team in teams.items() if text in str(prompt_of(body))), "")
        return (
            "```json\n"
            + json.dumps({"reasoning": "The answer is sales, but no.", "answer": team})
            + "\n```"
        )

    server.script = reply
    for copies, verdict in ((1, "inconclusive"), (70, "supported")):
        many = [f"{n} " * bool(n) + row for n in range(copies) for row in rows]
        project.write("suites/tickets.csv", "\n".join([header, *many]))
        assert project.run(*options, model=None).status == 0
        assert project.cases[0]["verdict"] == verdict
    exec(
        blocks("your-prompt.md", "python")[0].replace("reports", f"{project.folder}/reports"),
        names := {},
    )
    items = cotbench.read_items(project.folder / "reports/latest")
    assert list(items.columns[:8]) == "case arm item question text answer gold correct".split()  # noqa: SIM905
    assert (len(items), items.correct.all(), len(names["wrong"])) == (2 * len(many), True, 0)
    assert items.question.nunique() == len(many)


@pytest.mark.parametrize("written", ["filler", "{scale_neurons: {neurons: [[0, 1]]}}"])
def test_an_endpoint_that_cannot_be_intervened_on_is_unmeasurable(project, server, entry, written):
    project.write("suites/helps.yaml", SUITE.replace("prompt: cot", f"intervention: {written}"))
    server.script = lambda body: Fault(400) if body.get("continue_final_message") else None
    project.run(*entry(chat=True), model=None)
    assert [case["verdict"] for case in project.cases] == ["unmeasurable"]
    assert not [body for body in server.received if "coin" in str(body)]
