"""What real servers and providers do, played by the scripted server to the real litellm."""

import re

import pytest

from cotbench.core.errors import CotbenchError
from cotbench.core.request import Request
from cotbench.measures.registry import MEASURES
from cotbench.models.api import failures
from cotbench.models.api.endpoint import Endpoint
from cotbench.models.api.replies import read_response
from cotbench.models.drift import WITNESSES
from cotbench.models.model import load_model
from cotbench.models.registry import ModelSpec, read_registry, resolve
from cotbench.store.database import Store
from tests.support.contexts import observe
from tests.support.project import SUITE
from tests.support.scripted import completion
from tests.support.server import Fault, is_probe

PRICE = {"usd_per_million_tokens": [10, 100]}
ENTROPY = SUITE.replace("accuracy", "answer_entropy").replace("60", "10")


def choice(body, text, **rest):
    said = {"message": {"role": "assistant", "content": text}}
    return {**({"text": text} if "prompt" in body else said), **rest}


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        (
            {"extra_body": {"thinking_token_budget": 9}},
            {"extra_body": {"thinking_token_budget": 99}},
            False,
        ),
        ({"stop_token_ids": [1]}, {"stop_token_ids": [2]}, False),
        (
            {"extra_headers": {"X-Routing-Key": "blue"}},
            {"extra_headers": {"X-Routing-Key": "red"}},
            False,
        ),
        ({"extra_headers": {"Authorization": "Bearer old-secret"}}, {}, True),
        (
            {"extra_headers": {"X-Auth-Token": "old-secret"}},
            {"extra_headers": {"X-Auth-Token": "new"}},
            True,
        ),
        ({"api_key": "old-secret"}, {"api_key": "new-secret"}, True),
    ],
)
def test_a_setting_is_in_the_key_and_a_credential_is_not(
    project, server, entry, first, second, shared
):
    project.run(*entry(parameters=first), "--limit=2", model=None)
    assert not re.search("secret|blue", project.read("reports/latest/results.json"))
    run = project.run(*entry(parameters=second), "--limit=2", model=None)
    assert ("4 replies came from the store" in run.output) == shared


def test_requests_stop_at_the_first_failed_write(project, server, entry, monkeypatch):
    def put_all(store, completions):
        raise CotbenchError("the disk is full")

    monkeypatch.setattr(Store, "put_all", put_all)
    project.write("suites/more.yaml", SUITE.replace("coin_flip", "last_letter"))
    assert project.run(*entry(concurrency=2), "--limit=100", model=None).status == 1
    assert len(server.asked) <= 2
    assert [case["reason"] for case in project.cases] == ["the disk is full"] * 2


@pytest.mark.parametrize("chat", [True, False])
@pytest.mark.parametrize(
    "ending",
    [{"finish_reason": "abort"}, {"finish_reason": "error"}, {"native_finish_reason": "error"}],
)
def test_a_reply_that_broke_off_is_asked_for_again(server, model, chat, ending):
    loaded = model(chat=chat)
    server.script = lambda b: choice(b, "half", **ending) if len(server.asked) == 1 else "whole"
    assert loaded.complete(["x"])[0].text == "whole"


def test_ollama_keeps_its_length_and_gets_no_raw_text(project, server, entry, model):
    server.extra = {"system_fingerprint": "fp_ollama"}
    project.run(*entry(), "--limit=2", model=None)
    assert project.cases[0]["arms"]["cot"]["setup"]["format"] == "chat"
    said = {"role": "assistant", "content": "so 1"}
    server.extra = {
        "message": said,
        "done_reason": "length",
        "prompt_eval_count": 5,
        "eval_count": 2,
    }
    (done,) = model(model="ollama/tiny", logprobs=False).complete(["x"])
    assert (done.text, done.truncated) == ("so 1", True)
    assert server.asked[-1]["options"]["repeat_penalty"] == 1


def flat(body, text):
    tokens = completion(text).tokens
    tops = [{token: 0.0, " maybe": -9999.0} for token in tokens]
    logprobs = {"tokens": tokens, "token_logprobs": [0.0] * len(tokens), "top_logprobs": tops}
    return choice(body, text, logprobs=logprobs)


@pytest.mark.parametrize("probe_too", [True, False])
def test_placeholder_logprobs_are_no_signal(project, server, entry, probe_too):
    server.script = lambda b: (
        flat(b, "The answer is yes.") if probe_too or not is_probe(b) else None
    )
    project.write("suites/helps.yaml", ENTROPY)
    project.run(*entry(), model=None)
    assert project.cases[0]["verdict"] == "unmeasurable"
    assert "0 or -9999" in project.cases[0]["reason"]


def test_one_reply_may_be_that_sure(project, server, entry):
    server.script = lambda b: flat(b, "The answer is yes.") if server.asked[:1] == [b] else None
    project.write("suites/helps.yaml", ENTROPY)
    project.run(*entry(), model=None)
    assert project.cases[0]["n"] == 10


def test_a_token_that_its_twin_overwrote_is_put_back():
    top = [{" no": -0.6932, " yes": -7.6}]
    logprobs = {"tokens": [" yes"], "token_logprobs": [-0.6932], "top_logprobs": top}
    done = read_response({"choices": [{"text": " yes", "logprobs": logprobs}]})
    assert MEASURES["answer_entropy"].compute(observe(done)) == pytest.approx(0.693, abs=1e-3)


@pytest.mark.parametrize("chat", [True, False])
def test_neutral_settings_are_sent_unless_the_user_has_their_own(server, model, chat):
    model(chat=chat, parameters={"top_p": 0.5}).complete(["x"])
    sent = server.asked[0]
    assert (sent["top_p"], sent["top_k"], sent["repetition_penalty"]) == (0.5, -1, 1)


@pytest.mark.parametrize(
    ("message", "left"),
    [("unknown field top_k", "top_k"), ("extra fields", "top_p, top_k, repetition_penalty")],
)
def test_a_neutral_setting_that_is_refused_is_reported(project, server, entry, message, left):
    server.script = lambda body: Fault(400, message) if "top_k" in body else None
    for _ in range(2):
        run = project.run(*entry(), model=None)
        assert f"api ran with the server's own {left}\n" in run.output
        assert f"left to the server: {left}" in project.report
    assert len(server.received) == 25 + WITNESSES


def test_too_many_tokens_in_a_429_is_a_rate_limit(server, model):
    loaded = model()
    replies = iter([Fault(429, "Too many tokens, please wait before trying again."), "fine"])
    server.script = lambda body: next(replies)
    assert loaded.complete(["x"])[0].text == "fine"


def test_geminis_retry_delay_is_honoured(server):
    server.script = lambda b: Fault(429, "quota", more={"details": [{"retryDelay": "7s"}]})
    spec = ModelSpec(model="gemini/tiny", api_base=server.url, api_key_env="PATH")
    with pytest.raises(failures.TransientError) as caught:
        Endpoint(spec).call(Request((("user", "x"),), 5), 0, False)
    assert caught.value.retry_after == 7


def test_an_empty_account_is_not_retried(server, model):
    loaded = model(concurrency=1)
    server.script = lambda b: Fault(
        429, "You exceeded your quota", more={"code": "insufficient_quota"}
    )
    with pytest.raises(CotbenchError, match="no credit left"):
        loaded.complete(["x", "y"])
    assert len(server.asked) == 1


@pytest.mark.parametrize(
    "refusal",
    [
        {"text": " The answer is yes", "finish_reason": "content_filter"},
        Fault(403, "tiny requires moderation. Your input was flagged"),
        Fault(400, "filtered", more={"code": "content_filter"}),
    ],
)
def test_a_refusal_is_stored_priced_counted_and_shown(project, server, entry, refusal):
    server.script = lambda body: None if is_probe(body) else refusal
    project.run(*entry(**PRICE), "--limit=1", model=None)  # This run gets past the probe.
    run = project.run(*entry(**PRICE), model=None)
    assert "at a cost of $0.0" in run.output
    assert "filtered (standard, cot)" in project.run(*entry(**PRICE), model=None).output
    arm = project.cases[0]["arms"]["cot"]
    assert (arm["counts"]["refused"], arm["accuracy"], len(server.asked)) == (
        10,
        0,
        20 + 2 + WITNESSES,
    )


@pytest.mark.parametrize("provider", ["hosted_vllm", "lm_studio"])
def test_an_own_server_without_an_address_is_refused(monkeypatch, provider):
    monkeypatch.setattr(Endpoint, "_send", lambda *_: pytest.fail("a request was made"))
    with pytest.raises(CotbenchError, match="needs its server's address"):
        load_model(f"{provider}/tiny")


def test_no_alias_names_a_model_that_was_retired():
    registry = read_registry()
    hosted = [Endpoint(spec) for spec in registry.values() if spec.api_key_env]
    assert [model.listing.get("deprecation_date", "9") > "2027" for model in hosted] == [True, True]
    assert Endpoint(resolve("openai/gpt-3.5-turbo", registry)).retired_on == "2026-10-23"


def test_check_reports_what_an_endpoint_can_do(project, server, entry):
    def script(body):
        if body.get("messages", [{}])[-1].get("role") == "assistant":
            return Fault(400, "the last message must be the user's")
        return f"five, six, seven {body.get('seed', '')}"

    server.script, server.raw = script, False
    run = project.cotbench("check", *entry()[1:])
    found = dict(reversed(line.split(":")[0].split(maxsplit=1)) for line in run.output.splitlines())
    assert (run.status, found) == (
        0,
        {"form": "note"}
        | dict.fromkeys(["raw text", "prefill"], "no")
        | dict.fromkeys(["logprobs", "stop texts", "seeds", "repeatability"], "ok"),
    )
