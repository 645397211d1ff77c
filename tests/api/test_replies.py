"""The real litellm against a scripted server: what a reply is read as."""

import numpy as np
import pytest

from cotbench.core.errors import CotbenchError
from cotbench.models.api.replies import read_response
from cotbench.models.drift import WITNESSES
from tests.support.project import SUITE
from tests.support.server import Fault

ENTROPY = SUITE.replace("accuracy", "answer_entropy").replace(">", "<").replace("60", "10")


@pytest.mark.parametrize("shape", ["content", "legacy"])
@pytest.mark.parametrize("raw", [True, False])
def test_probabilities_in_either_shape_on_either_endpoint(project, server, entry, raw, shape):
    server.raw, server.shape = raw, shape
    project.write("suites/helps.yaml", ENTROPY)
    project.run(*entry(), model=None)
    (case,) = project.cases
    assert (case["verdict"], case["n"], case["served_by"]) == ("supported", 10, ["served-v2"])
    assert case["arms"]["cot"]["setup"]["format"] == ("raw" if raw else "chat")
    assert all(("prompt" in body) == raw for body in server.asked)


@pytest.mark.parametrize("refuses", [True, False])
def test_no_probabilities_are_found_by_a_probe_and_the_rest_still_runs(
    project, server, entry, refuses
):
    server.shape = None
    server.script = lambda b: (
        Fault(400, "logprobs is unsupported") if refuses and b.get("logprobs") else None
    )
    project.write("suites/entropy.yaml", ENTROPY)
    project.write("suites/neurons.yaml", SUITE.replace("accuracy", "total_neurons"))
    project.run(*entry(), "-k", "not helps", model=None)
    assert [case["verdict"] for case in project.cases] == ["unmeasurable"] * 2
    assert "gives no probabilities" in project.cases[0]["reason"]
    assert not server.asked
    project.run(*entry(), "-k", "helps", model=None)
    assert (project.cases[0]["n"], len(server.asked)) == (10, 20)


def test_a_server_that_allows_fewer_alternatives_is_asked_for_fewer(server, model):
    too_many = Fault(400, "logprobs must be less than or equal to 5")
    server.script = lambda body: too_many if body["logprobs"] > 5 else "a"
    assert model().complete(["x"])[0].logprobs is not None


def test_a_chat_only_provider_is_never_called_raw(project, server, entry):
    project.write("suites/helps.yaml", ENTROPY.replace("prompt: cot", "prompt: cot, chat: false"))
    project.run(*entry(model="deepseek/deepseek-chat", api_key_env="PATH"), model=None)
    assert "cot: it takes no raw text" in project.cases[0]["reason"]
    assert all("messages" in body for body in server.received)


@pytest.mark.parametrize("chat", [True, False])
def test_thinking_is_kept_apart_and_no_stop_fires_inside_it(server, model, chat):
    whole = "<think>7\n\nb</think>7\n\nmore"
    server.raw = not chat
    server.script = lambda body: whole.split("\n\n")[0] if body.get("stop") else whole
    (done,) = model().complete(["x"], stop=["\n\n"])
    assert (done.thinking, done.text, done.tokens, done.truncated) == ("7\n\nb", "7", ("7",), False)


@pytest.mark.parametrize("content", [None, "<think>maybe yes"])
def test_a_reply_cut_off_in_its_thinking_is_truncated(project, server, entry, content):
    cut = {"message": {"role": "assistant", "content": content}, "finish_reason": "length"}
    server.script = lambda body: cut
    for repeated in (0, WITNESSES):
        project.run(*entry(chat=True), model=None)
        arm = project.cases[0]["arms"]["cot"]
        assert (arm["counts"]["truncated"], arm["counts"]["unanswered"], len(server.asked)) == (
            10,
            10,
            20 + repeated,
        )
    assert "10 of 10 completions were cut off" in project.report


def test_a_refused_parameter_is_an_error_or_a_recorded_setting(project, server, entry):
    server.script = lambda b: Fault(400, "unsupported: temperature") if "temperature" in b else None
    assert "omit: [temperature]" in project.run(*entry(), model=None).output
    project.run(*entry(omit=["temperature"]), model=None)
    assert "not sent: temperature" in project.report


@pytest.mark.parametrize(
    ("text", "listed", "tokens", "first"),
    [
        ("a b", ["a", " b", "\n", "Q", "<eos>"], ("a", " b"), 0),
        ("yes", ["Maybe", " yes", ".", "\nyes"], ("yes",), 3),
        ("2 × 3", ["2", " \ufffd", "\ufffd", " 3"], ("2", "", " ×", " 3"), 0),
        ("a b.\n", ["a", " b"], ("a", " b"), 0),
    ],
)
def test_tokens_are_aligned_with_the_text(text, listed, tokens, first):
    logprobs = {"tokens": listed, "token_logprobs": [-i for i in range(len(listed))]}
    done = read_response({"choices": [{"text": text, "logprobs": logprobs}]})
    assert done.tokens == tokens
    np.testing.assert_array_equal(-done.logprobs, first + np.arange(len(tokens)))


def test_an_endpoint_scores_only_if_it_echoes(server, model):
    with pytest.raises(CotbenchError, match="ignores echo"):
        model().score(["a hor"], ["se"])
    server.script = lambda body: body["prompt"] + " x" * 10 if body.get("echo") else None
    (done,) = model().score(["She rode a hor"], ["se home"])
    assert (done.tokens, done.logprobs.sum()) == (("se", " home"), pytest.approx(2 * np.log(0.9)))
