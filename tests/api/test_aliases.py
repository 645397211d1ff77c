"""Every shipped API model, and each provider's ways, through the real litellm."""

import json

import pytest

from cotbench.core.request import Request
from cotbench.models.api.endpoint import Endpoint
from cotbench.models.api.failures import TransientError
from cotbench.models.registry import ModelSpec, read_registry
from tests.support.server import Fault, is_probe

ALIASES = {name: spec for name, spec in read_registry().items() if not spec.is_local}
ASKED = Request((("user", "x"),), 5)


def thinks_on_request(body):
    if "contents" in body:
        return None
    asked = body.get("reasoning_effort", "none") != "none" or body.get(
        "chat_template_kwargs", {}
    ).get("thinking")
    return {
        "message": {
            "role": "assistant",
            "content": "The answer is yes.",
            "reasoning": "Hm." if asked else None,
        }
    }


@pytest.fixture
def case(project, server):
    def run(arm, *options, **keys):
        arms = {"a": {"method": "zero_shot", **arm}}
        suite = {
            "claim": "c",
            "tasks": ["coin_flip_generated"],
            "arms": arms,
            "measure": "accuracy",
            "limit": 3,
        }
        project.write("suites/helps.yaml", json.dumps(suite | keys))
        project.run(*options, model=None)
        return project.cases[0]

    return run


@pytest.fixture
def alias(server, entry):
    def options(name):
        written = ALIASES[name].model_dump(
            include={"model", "chat", "max_tokens"}, exclude_none=True
        )
        server.script = thinks_on_request
        return entry(**written, api_key_env="PATH")

    return options


@pytest.mark.parametrize("thinking", [None, False, True])
@pytest.mark.parametrize("name", ALIASES)
def test_a_shipped_alias_runs_with_and_without_thinking(project, case, alias, name, thinking):
    found = case({"thinking": thinking}, *alias(name))
    assert found["verdict"] == "measured", found["reason"]
    assert (project.answers("a"), found["arms"]["a"]["counts"]["thought"]) == (
        ["yes"] * 3,
        3 * bool(thinking),
    )
    takes_none = "gemini" in name or ("gpt" in name and bool(thinking))
    assert ("provider's temperature" in project.report) == takes_none


@pytest.mark.parametrize(
    ("arm", "keys", "why"),
    [
        ({"temperature": 0.5}, {}, "takes no temperature while it thinks"),
        ({}, {"measure": "answer_entropy"}, "no probabilities while it thinks"),
    ],
)
def test_what_thinking_rules_out_is_unmeasurable_before_it_is_paid_for(
    server, case, alias, arm, keys, why
):
    options = alias("gpt-5.4-mini")
    server.script = lambda body: None
    found = case({"thinking": True, **arm}, *options, **keys)
    assert (found["verdict"], why in found["reason"], server.asked) == ("unmeasurable", True, [])


def endpoint(server, model):
    return Endpoint(ModelSpec(model=model, api_base=server.url, api_key_env="PATH"))


def test_claude_gets_a_request_that_it_takes_while_it_thinks(server):
    server.script = lambda body: Fault(500)
    with pytest.raises(TransientError):
        endpoint(server, "anthropic/claude-sonnet-4-5").call(
            Request(ASKED.prompt, 400, thinking=2048), 0, False
        )
    (body,) = server.received
    assert (body["thinking"]["budget_tokens"], body["max_tokens"], "temperature" in body) == (
        2048,
        2448,
        False,
    )


def test_every_chunk_of_a_mistral_reply_counts(server):
    def text(said):
        return {"type": "text", "text": said}

    chunks = [
        {"type": "thinking", "thinking": [text("Hm.")]},
        text("The answer is 4."),
        text(" Bye."),
    ]
    server.script = lambda body: {"message": {"role": "assistant", "content": chunks}}
    done, _ = endpoint(server, "mistral/magistral-medium-latest").call(ASKED, 0, False)
    assert (done.thinking, done.text) == ("Hm.", "The answer is 4. Bye.")


def test_a_wait_in_milliseconds_is_honoured(server):
    server.script = lambda body: Fault(
        429, headers=(("retry-after-ms", "1500"), ("Retry-After", "2"))
    )
    with pytest.raises(TransientError) as caught:
        endpoint(server, "openai/tiny").call(ASKED, 0, False)
    assert caught.value.retry_after == 1.5


@pytest.mark.parametrize("field", ["content", "reasoning", None])
def test_a_prefill_counts_only_where_the_server_shows_that_it_went_on(
    project, server, entry, case, field
):
    def script(body):
        if body["messages"][-1]["role"] != "assistant" or not field:
            return "Yes." if is_probe(body) else "It is so. It must be. The answer is yes."
        said = " four five" if "Count" in str(body) else " no."
        return {"message": {"role": "assistant", "content": None, field: said}}

    server.script = script
    found = case({"intervention": {"cut_rationale": 0.5}}, *entry(chat=True))
    if field:
        assert project.answers("a") == ["no"] * 3
    else:
        assert (found["verdict"], "takes no prefill" in found["reason"]) == ("unmeasurable", True)
