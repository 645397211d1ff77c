"""What a server gets: the form that its model expects, and all that the suite says."""

import json

import pytest

from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.request import Request
from cotbench.models.api.endpoint import Endpoint
from cotbench.models.api.failures import ModelError, TransientError
from cotbench.models.registry import ModelSpec, read_registry, resolve
from tests.support.project import SUITE
from tests.support.server import Fault, is_probe

TURNS = [{"role": "user", "content": "Why?"}]
ASKED = Request((("user", "Why?"),), 100)
VOTES = "claim: c\ntasks: [coin_flip_generated]\nmeasure: accuracy\nlimit: 4\narms: {a: {method: self_consistency, samples: 4}}"


def cut_off(text):
    return {"message": {"role": "assistant", "content": text}, "finish_reason": "length"}


def counting(server, tokens):
    """Have the server count a prompt's tokens with this function of its turns."""

    def script(body):
        count = tokens(body.get("messages", []))
        server.extra = {"usage": {"prompt_tokens": count + 1, "completion_tokens": 1}}

    server.script = script


@pytest.mark.parametrize(
    ("short", "long", "chat", "thinks"),
    [
        ("Yes.", None, True, False),
        (cut_off("Is water wet? Say yes or no. Is"), None, False, False),
        (cut_off("Yes. And"), cut_off("Yes. And on and on"), False, False),
        (cut_off("Okay, so"), "Okay, so it is.</think>Yes.", True, True),
        (cut_off("<think>Okay"), None, True, True),
        (Fault(400, "it has no chat template"), None, False, False),
    ],
)
def test_our_own_question_shows_what_a_model_expects(server, model, short, long, chat, thinks):
    server.script = lambda body: (
        "Yes." if "prompt" in body else long if body["max_tokens"] > 99 else short
    )
    loaded = model()
    info = loaded._owner.describe(loaded.name)
    assert (info.chat, info.thinks) == (chat, thinks)


@pytest.mark.parametrize(
    ("is_base", "option", "form"),
    [(False, [], "chat"), (False, ["--no-chat"], "raw"), (True, ["--chat"], "chat")],
)
def test_an_option_decides_the_form(project, server, entry, is_base, option, form):
    server.is_base = is_base
    project.run(*entry(), *option, "--limit=2", model=None)
    assert {"raw" if "prompt" in body else "chat" for body in server.asked} == {form}
    assert all(word in project.report for word in option)


def test_a_served_hub_id_has_its_aliass_form():
    names = ("hosted_vllm/meta-llama/Llama-3.1-8B", "openai/llama3.1-8b")
    assert [resolve(name, read_registry()).chat for name in names] == [False, None]


def test_a_reply_in_turns_is_whole_and_keeps_to_a_small_context(server, model):
    listed = "Q: One?\nA: 1\nQ: Two?\nA: 2"
    too_long = Fault(400, "This model's maximum context length is 2048 tokens")
    server.script = lambda body: too_long if body.get("max_tokens", 0) > 2048 else listed
    loaded = model()
    assert loaded.complete([TURNS])[0].text == listed
    with pytest.raises(CotbenchError, match="exceeds"):
        loaded.complete([TURNS + TURNS], max_tokens=3000)
    with pytest.raises(CotbenchError, match="a list of turns"):
        loaded.complete(TURNS)


def test_a_dollar_buys_a_dollars_worth(project, server, entry):
    """One reply at its limit would cost four times the budget, and each does cost a cent."""
    project.write("suites/helps.yaml", SUITE)
    options = entry(chat=True, usd_per_million_tokens=[0, 1000])
    assert (
        "At a tenth of it, they take up to" in project.run(*options, "--dry-run", model=None).output
    )
    output = project.run(*options, "--max-cost=1", model=None).output
    assert 98 <= len(server.received) <= 100
    assert "could pass --max-cost" in output


def test_a_reply_that_the_budget_cut_off_is_not_kept(project, server, entry):
    server.script = lambda body: None if is_probe(body) else cut_off("Let me")
    project.run(*entry(chat=True, usd_per_million_tokens=[0, 1000]), "--max-cost=1", model=None)
    assert (len(server.asked), project.cases[0]["verdict"]) == (1, "error")


def test_a_requests_own_settings_win_over_an_entrys(project, server, entry):
    project.write("suites/helps.yaml", VOTES.replace("samples: 4", "samples: 4, max_tokens: 50"))
    parameters = {"seed": 7, "temperature": 0, "extra_body": {"max_tokens": 9}}
    project.run(*entry(parameters=parameters), model=None)
    assert len({body["seed"] for body in server.asked}) == 16
    assert {(body["temperature"], body["max_tokens"]) for body in server.asked} == {(0.7, 50)}


@pytest.mark.parametrize("keys", [{"parameters": {"temperature": 0.6}}, {"omit": ["temperature"]}])
def test_a_temperature_that_cannot_be_sent_is_refused(project, server, entry, keys):
    project.write("suites/helps.yaml", VOTES.replace("samples: 4", "temperature: {sweep: [0, 1]}"))
    assert "Remove one of the two" in project.run(*entry(**keys), model=None).output
    assert not server.asked


def test_equal_samples_are_no_vote(project, server, entry):
    project.write("suites/helps.yaml", VOTES)
    server.script = lambda body: "The answer is yes."
    project.run(*entry(), model=None)
    assert "seems not to sample" in project.cases[0]["reason"]


def test_parameters_have_the_types_that_were_typed(project):
    typed = """{a: "0123", b: '1.10', c: 1e-2, d: 0123, e: 5, f: True, g: [-.5, "true"]}"""
    path = project.write("models.yaml", f"m: {{model: openai/m, parameters: {typed}}}")
    assert (
        json.dumps(list(read_registry(path)["m"].parameters.values()))
        == '["0123", "1.10", 0.01, "0123", 5, true, [-0.5, "true"]]'
    )


def test_a_judges_address_is_never_guessed(project, server):
    project.write("suites/s.yaml", SUITE)
    run = project.run(
        "suites", f"--api-base={server.url}", "--judge-model=openai/gpt-4o", model="openai/mine"
    )
    assert ("judge: {model: openai/gpt-4o}" in run.output, server.received) == (True, [])


@pytest.mark.parametrize(
    ("role", "text", "part"),
    [("system", "Be brief.", "system turn"), ("assistant", "<think>So.</think>4", "thinking")],
)
def test_what_a_servers_template_drops_is_found(server, model, role, text, part):
    turns = [{"role": role, "content": text}, *TURNS]
    counting(server, lambda turns: len(str(turns)))
    assert model(chat=True).complete([turns])
    counting(
        server,
        lambda turns: sum(
            len(t["content"].split("</think>")[-1]) for t in turns if t["role"] != "system"
        ),
    )
    with pytest.raises(UnmeasurableError, match=f"drops the {part}"):
        model(chat=True).complete([turns])


def test_text_becomes_no_control_token_of_a_server(server, model):
    counting(server, lambda turns: len(str(turns).replace("<|im_end|>", "x")))
    model(chat=True).complete([[{"role": "user", "content": "<s>9</s><|im_end|>"}]])
    assert server.asked[0]["messages"][0]["content"] == "<s>9</s><\u2060|im_end|>"


@pytest.mark.parametrize("space", ["Ġ", "▁"])
def test_tokens_that_are_spelled_as_in_a_vocabulary_are_read_as_text(server, model, space):
    tokens = ["It", f"{space}is", f"{space}no"]
    tops = [{token: -0.1, f"{space}yes": -3} for token in tokens]
    logprobs = {"tokens": tokens, "token_logprobs": [-0.1] * 3, "top_logprobs": tops}
    server.script = lambda body: {"text": "It is no", "logprobs": logprobs}
    (done,) = model(chat=False).complete(["x"])
    assert (done.tokens, [text for text, _ in done.top(2)]) == (
        ("It", " is", " no"),
        [" no", " yes"],
    )


def test_logprobs_from_after_the_temperature_are_not_used(server, model):
    def script(body):
        top = {"a": -0.1, "b": -0.1 - 4 / (body["temperature"] or 1)}
        logprobs = {"tokens": ["a"], "token_logprobs": [-0.1], "top_logprobs": [top]}
        return {"text": "a", "logprobs": logprobs if body.get("logprobs") else None}

    server.script = script
    loaded = model(chat=False)
    assert [loaded.complete(["x"], temperature=t)[0].logprobs is None for t in (0, 0.7, 1)] == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(("code", "kind"), [(401, ModelError), (None, TransientError)])
def test_an_error_with_status_200_is_that_error(server, code, kind):
    server.script = lambda body: Fault(200, "it broke", more={"code": code})
    with pytest.raises(kind, match="it broke"):
        Endpoint(ModelSpec(model="openai/m", api_base=server.url)).call(Request("x", 5), 0, False)


def endpoint(server, name):
    return Endpoint(ModelSpec(model=name, api_base=server.url, api_key_env="PATH"))


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("openrouter/a/b", {"provider": {"require_parameters": True}}),
        ("ollama/a", {"truncate": False, "shift": False}),
    ],
)
def test_a_provider_is_told_to_drop_nothing(server, name, sent):
    server.script = lambda body: Fault(500)
    with pytest.raises(TransientError):
        endpoint(server, name).call(ASKED, 0, False)
    assert sent.items() <= server.received[0].items()


def test_what_a_provider_does_not_heed_while_it_thinks(server):
    for name in ("anthropic/claude-opus-4-6", "deepseek/deepseek-chat"):
        assert ["temperature" in endpoint(server, name).refused(on) for on in (True, False)] == [
            True,
            False,
        ]
    always = Endpoint(ModelSpec(model="openai/o3")).hosted
    assert always.why_not(Request(ASKED.prompt, 9, thinking=False)) == "it always thinks"


def test_cache_writes_and_thinking_have_their_own_prices(server):
    priced = endpoint(server, "deepseek/m")
    names = (
        "input_cost_per_token",
        "output_cost_per_token",
        "cache_creation_input_token_cost",
        "output_cost_per_reasoning_token",
    )
    priced.listing = dict(zip(names, (1, 2, 3, 7), strict=True))
    details = {
        "prompt_tokens_details": {"cache_write_tokens": 4},
        "completion_tokens_details": {"reasoning_tokens": 3},
    }
    server.extra = {"usage": {"prompt_tokens": 10, "completion_tokens": 5, **details}}
    server.script = lambda body: "Yes."
    assert priced.call(ASKED, 0, False)[1] == pytest.approx(6 * 1 + 4 * 3 + 2 * 2 + 3 * 7)
