"""The real litellm against a scripted server: failures, limits and keys."""

import os
import re
import signal
import threading
import time

import pytest

from cotbench.core.errors import CotbenchError
from cotbench.models.api.caller import ATTEMPTS, LOST_IN_A_ROW
from cotbench.models.api.endpoint import Endpoint
from cotbench.models.api.secrets import redact
from cotbench.models.drift import WITNESSES
from cotbench.models.registry import ModelSpec
from tests.support.project import SUITE
from tests.support.server import Fault, is_probe, prompt_of

PRICE = {"usd_per_million_tokens": [10, 100]}  # the server's replies then cost $0.002 each


@pytest.mark.parametrize("chat", [True, False])
@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_passing_fault_is_retried_and_an_endless_one_is_an_error(server, model, status, chat):
    loaded = model(chat=chat)
    replies = iter([Fault(status), Fault(status), "fine"])
    server.raw, server.script = True, lambda body: next(replies, Fault(status))
    assert loaded.complete(["x"])[0].text == "fine"
    with pytest.raises(CotbenchError, match=f"in {ATTEMPTS} attempts"):
        loaded.complete(["y"])
    assert len(server.asked) == 3 + ATTEMPTS, "no retries beneath ours"


@pytest.mark.parametrize("raw", [True, False])
def test_retry_after_is_honoured(server, model, raw):
    server.raw = raw
    loaded = model()
    replies = iter([Fault(429, headers=[("Retry-After", "0.4")]), "fine"])
    server.script = lambda body: next(replies)
    loaded.complete(["x"])
    assert server.times[-1] - server.times[-2] >= 0.4


def test_a_time_out_is_retried(server, model):
    loaded, released = model(timeout=1), threading.Event()
    server.script = lambda body: "fine" if len(server.asked) > 1 else str(released.wait(30))
    assert loaded.complete(["x"])[0].text == "fine"
    released.set()


def test_a_refused_connection_is_a_message(server, model):
    server.shutdown()
    server.server_close()
    with pytest.raises(CotbenchError, match="gave no reply"):
        model()


def test_a_server_that_stays_down_is_given_up_on(server, model):
    loaded = model(concurrency=1)
    server.script = lambda body: Fault(503)
    with pytest.raises(CotbenchError):
        loaded.complete(list(map(str, range(500))))
    assert len(server.asked) == LOST_IN_A_ROW * ATTEMPTS


def test_a_lost_request_is_neither_scored_nor_stored(project, server, entry):
    server.script = lambda b: Fault(429) if server.asked[:1] == [b] else None
    assert project.run(*entry(), model=None).status == 1
    assert (project.cases[0]["verdict"], project.cases[0]["arms"]) == ("error", {})
    server.script, server.received = lambda body: None, []
    project.run(*entry(), model=None)
    assert (project.cases[0]["n"], len(server.received)) == (10, 1 + WITNESSES)


def test_a_context_overflow_is_named_and_not_retried(server, model):
    loaded = model()
    server.script = lambda body: Fault(400, "request exceeds the available context size")
    with pytest.raises(CotbenchError, match="Lower max_tokens"):
        loaded.complete(["x"])
    assert len(server.asked) == 1


@pytest.mark.parametrize(("status", "said"), [(401, "refused the key"), (404, "was not found")])
def test_a_bad_key_or_model_is_one_message(project, server, entry, monkeypatch, status, said):
    monkeypatch.setenv("MINE", key := "sk-not-for-any-file")
    server.script = lambda body: Fault(status, f"{key} will not do")
    project.write("suites/more.yaml", SUITE)
    run = project.run(*entry(api_key_env="MINE"), "-rN", "--log-level=DEBUG", "-l", model=None)
    assert (run.status, run.output.count(said), server.asked) == (1, 1, [])
    assert len(server.received) <= 2
    server.script = lambda body: None
    outputs = run.output + project.run(*entry(api_key_env="MINE"), model=None).output
    assert server.keys == {f"Bearer {key}"}
    assert key not in outputs
    assert not any(key.encode() in p.read_bytes() for p in project.folder.rglob("*") if p.is_file())


def test_one_concurrency_and_rate_limit_whatever_n_is(project, server, entry):
    server.delay = 0.05
    project.write("suites/more.yaml", SUITE.replace("coin_flip", "last_letter"))
    project.run(*entry(concurrency=3), "-n", "2", "--limit=10", model=None)
    assert (server.most_active, len(server.asked)) == (3, 40)
    assert len(server.connections) == 3  # they are reused
    server.delay, start = 0, time.monotonic()
    project.run(*entry(requests_per_minute=600), "--limit=3", "--fresh", model=None)
    assert server.times[-1] - start >= 12 * 0.1


def test_a_budget_stops_the_run_and_the_next_resumes(project, server, entry):
    options = entry(**PRICE, max_tokens=10)
    run = project.run(*options, "--max-cost=0.03", model=None)
    assert (run.status, "--max-cost" in project.cases[0]["reason"]) == (1, True)
    assert 0.01 < 0.002 * len(server.received) <= 0.03
    repeated = min(len(server.asked), WITNESSES)
    project.run(*options, model=None)
    assert (project.cases[0]["n"], len(server.asked)) == (10, 20 + repeated)


def test_a_budget_without_a_price_is_refused(project, server, entry):
    assert "needs a price" in project.run(*entry(), "--max-cost=1", model=None).output
    assert server.received == []


@pytest.mark.parametrize("chat", [True, False])
def test_the_placeholder_price_reaches_neither_the_server_nor_a_budget(server, model, chat):
    model(chat=chat).complete(["x"])
    assert not [key for body in server.received for key in body if "cost" in key]
    assert Endpoint(ModelSpec(model="openai/tiny", api_base=server.url)).price(1, 1) == 0


def test_a_dry_run_counts_what_the_store_lacks_and_asks_nothing(project, server, entry):
    def total(*more):
        run = project.run(*entry(**PRICE), "--dry-run", *more, model=None)
        assert run.status == 0
        return next(line for line in run.output.split("\n") if line.startswith("total")).split()

    project.write("suites/same.yaml", ENTROPY := SUITE.replace("accuracy", "answer_entropy"))
    assert total("--limit=10")[1] == "20"
    assert (server.received, (project.folder / "reports").exists()) == ([], False)
    project.run(*entry(), "--limit=4", model=None)
    assert total("--limit=10")[1] == "12"
    assert total("--limit=4")[1:5] == ["0", "0", "0", "$0.0000"]
    adaptive = ENTROPY.replace("few_shot, prompt: cot", "learningscape, m: 4, n: 2, k: 2")
    project.write("suites/same.yaml", adaptive)
    output = project.run(*entry(**PRICE), "--dry-run", "--limit=4", model=None).output
    fewest, most = re.search(r"it takes (\d+) to (\d+) requests", output).groups()
    server.received = []
    project.run(*entry(), "--limit=4", model=None)
    assert int(fewest) <= len(server.asked) <= int(most)


@pytest.mark.parametrize(("how", "workers"), [(signal.SIGKILL, "0"), (signal.SIGINT, "2")])
def test_a_stopped_run_resumes_without_buying_a_reply_twice(project, server, entry, how, workers):
    project.run(*entry(), "--store=other", model=None)
    expected, server.received = project.cases, []
    reached, released = threading.Event(), threading.Event()

    def stall_on_the_ninth(body):
        if len(server.asked) == 9 and not is_probe(body):
            reached.set()
            released.wait(60)

    server.script = stall_on_the_ninth
    process = project.spawn(*entry(concurrency=1), "-n", workers)
    assert reached.wait(120)
    os.killpg(process.pid, how)
    time.sleep(0.5)
    released.set()
    process.communicate(timeout=60)
    results = project.folder / "reports/latest/results.json"
    assert process.returncode != 0
    assert not results.exists() or '"complete": false' in results.read_text()
    project.run(*entry(), model=None)
    prompts = list(map(prompt_of, server.asked))
    assert project.cases == expected
    lost = len(prompts) - len(set(prompts)) - WITNESSES
    assert lost == (how == signal.SIGKILL), "only the one in flight"


def test_two_runs_share_one_store_at_once(project, entry):
    options = ["suites", "--model=scripted/slow20", "--limit=40"]
    runs = [project.spawn(*options, f"--report-dir=out{i}") for i in range(2)]
    assert [run.communicate(timeout=120) and run.returncode for run in runs] == [0, 0]
    assert project.read("out0/results.json") == project.read("out1/results.json")
    assert "0 completions generated" in project.run(*options, model=None).output


def test_a_short_key_is_struck_out_only_where_it_stands_alone(monkeypatch):
    monkeypatch.setenv("PLACEHOLDER", "x")
    spec = ModelSpec(model="openai/tiny", api_key_env="PLACEHOLDER")
    assert redact("Exception: bad key x.", spec) == "Exception: bad key [key]."
