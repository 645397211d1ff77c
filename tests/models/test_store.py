import random
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace

import numpy as np
import pytest

from cotbench.core.completion import SIGNAL_ARRAYS
from cotbench.core.errors import CotbenchError
from cotbench.core.inside import Hiding, Inside, Place, Steering
from cotbench.core.model import ModelInfo
from cotbench.core.request import Request
from cotbench.models.opening import BackendOpener
from cotbench.models.owner import Owner
from cotbench.models.registry import ModelSpec
from cotbench.models.reuse import Policy
from cotbench.store.database import FILE_NAME, Row, Store
from cotbench.store.keys import completion_key, family_key
from cotbench.store.writer import Writer
from tests.support.scripted import ScriptedBackend, completion


def owner_of(folder, name="a", script=None, **options):
    backend = ScriptedBackend(name, script or (lambda r: completion(f"{name} {r.prompt} {r.seed}")))
    return Owner({"m": ModelSpec(model=name)}, lambda _: backend, Store(folder), **options), backend


def texts(owner, requests):
    return [outcome.text for outcome in owner.complete("m", requests)]


def test_a_completion_comes_back_whole(tmp_path):
    stored = completion("Ünï \ud800 yes", {" yes": {" yes": 0.7, " no": 0.2}})
    Store(tmp_path).put_all([(Row("key"), stored)])
    read = Store(tmp_path).get("key")
    assert (read.text, read.tokens, read.top(3)) == (stored.text, stored.tokens, stored.top(3))
    for name in SIGNAL_ARRAYS:
        np.testing.assert_array_equal(getattr(read, name), getattr(stored, name))


def test_two_models_get_their_own_completions(tmp_path):
    asked = [Request("x", 5)]
    assert [texts(owner_of(tmp_path, name)[0], asked) for name in "ab"] == [["a x 0"], ["b x 0"]]


def test_five_samples_are_five_replies_and_then_no_request(tmp_path):
    samples = [Request("x", 5, temperature=0.7, seed=seed) for seed in range(5)]
    first = texts(owner_of(tmp_path)[0], samples)
    again, backend = owner_of(tmp_path)
    assert (len(set(first)), texts(again, samples), backend.requests) == (5, first, [])


def test_fresh_generates_again_but_only_once(tmp_path):
    texts(owner_of(tmp_path)[0], [Request("x", 5)])
    owner, backend = owner_of(tmp_path, policy=Policy(fresh=True))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: texts(owner, [Request("x", 5)] * 2), range(16)))
    assert len(backend.requests) == 1


def test_fresh_keeps_a_local_models_other_replies_and_its_old_rows(tmp_path):
    x, y = Request("x", 5), Request("y", 5)
    texts(owner_of(tmp_path)[0], [x, y])
    texts(owner_of(tmp_path, script=lambda _: completion("new"), policy=Policy(fresh=True))[0], [x])
    owner, backend = owner_of(tmp_path)
    assert (texts(owner, [x, y]), backend.requests) == (["new", "a y 0"], [])
    assert Store(tmp_path).get(completion_key(owner.describe("m"), x)).text == "a x 0"


def test_of_two_runs_that_fill_one_row_both_get_the_first_reply(tmp_path):
    Store(tmp_path).put_all([(Row("key"), completion("first"))])
    ((_, kept),) = Store(tmp_path).put_all([(Row("key"), completion("second"))])
    assert kept.text == Store(tmp_path).get("key").text == "first"


def test_a_family_leaves_out_only_the_token_limit_and_the_logprobs():
    def family(top, *request):
        return family_key(ModelInfo(False, {"top_logprobs": top}), Request(*request))

    assert family(0, "x", 5) == family(20, "x", 50) != family(0, "y", 5)


def test_a_failed_request_is_not_stored_and_the_others_are(tmp_path):
    def script(request):
        if request.prompt == "bad":
            raise CotbenchError("no")
        return completion("fine")

    asked = [Request("bad", 5), Request("good", 5)]
    with pytest.raises(CotbenchError):
        texts(owner_of(tmp_path, script=script)[0], asked)
    owner, backend = owner_of(tmp_path)
    assert (texts(owner, asked), backend.requests) == (["a bad 0", "fine"], asked[:1])


def test_a_newer_or_damaged_store_is_refused_and_kept(tmp_path):
    sqlite3.connect(tmp_path / FILE_NAME).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(CotbenchError, match="store format 99"):
        Store(tmp_path)
    (tmp_path / FILE_NAME).write_text("not a database" * 20)
    with pytest.raises(CotbenchError, match="cannot use the store"):
        Store(tmp_path)
    assert (tmp_path / FILE_NAME).read_text().startswith("not a database")


def test_no_stop_text_fires_inside_the_thinking():
    done = completion("<think>a\n\nb</think>7\n\nmore").trimmed(["\n\n"])
    assert (done.thinking, done.text, done.tokens, len(done.logprobs)) == ("a\n\nb", "7", ("7",), 1)


def test_every_field_of_a_request_is_in_its_key():
    plain = Request("x", 5)
    others = {"prompt": "y", "max_tokens": 6, "stop": ("z",), "temperature": 0.5, "seed": 1}
    others |= {"prefill": "p", "thinking": False, "given_thinking": "", "forced": "f"}
    others |= {"thinks_on": True, "open_ended": True, "inside": Inside(((0, 1, 0.0),))}
    assert others.keys() == {field.name for field in fields(Request)}
    requests = [plain, *(replace(plain, **{name: value}) for name, value in others.items())]
    insides = dict.fromkeys(("totals", "lens", "states", "mean_states"), True)
    insides["steering"] = (Steering.of(0, [1.0]),)
    insides["hiding"] = Hiding(Place(0, 0), Place(0, 1), None, (0, 1))
    assert {"scalings", *insides} == {field.name for field in fields(Inside)}
    requests += [replace(plain, inside=Inside(**{name: value})) for name, value in insides.items()]
    assert len({completion_key(ModelInfo(False, {}), request) for request in requests}) == len(
        requests
    )


@pytest.mark.parametrize(
    "damage", ["text = x'00'", "signals = x'789c'", "text = NULL", "text = 'a'"]
)
def test_a_damaged_row_is_asked_for_again(tmp_path, damage):
    asked = [Request("new", 5), Request("x", 5), Request("y", 5)]
    texts(owner_of(tmp_path)[0], asked[1:])
    with sqlite3.connect(tmp_path / FILE_NAME) as database:
        database.execute(f"UPDATE completions SET {damage} WHERE rowid = 1")
    owner, backend = owner_of(tmp_path)
    for _ in range(2):
        assert (texts(owner, asked), backend.requests) == (["a new 0", "a x 0", "a y 0"], asked[:2])


def test_a_store_leaves_the_write_ahead_log(tmp_path):
    sqlite3.connect(tmp_path / FILE_NAME).execute("PRAGMA journal_mode = WAL").connection.close()
    Store(tmp_path).put_all([(Row("key"), completion("x"))])
    assert [path.name for path in tmp_path.iterdir()] == [FILE_NAME]


def test_one_models_download_does_not_hold_up_another():
    other_answered = threading.Event()

    def open_backend(spec):
        assert spec.model == "fast" or other_answered.wait(10)
        return ScriptedBackend(spec.model)

    owner = Owner({n: ModelSpec(model=n) for n in ("slow", "fast")}, open_backend, Store(None))
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(owner.describe, "slow")
        time.sleep(0.05)
        owner.describe("fast")
        other_answered.set()
        assert slow.result().identity == {"name": "slow"}


def test_the_engine_goes_on_while_a_commit_waits_and_what_gathers_shares_the_next(tiny_llama):
    store, batches, generated = Store(None), [], threading.Event()
    put_all = store.put_all

    def slow(batch):
        assert generated.wait(60), "the engine waited for the store"
        batches.append(len(batch))
        return put_all(batch)

    store.put_all = slow
    spec = ModelSpec(model=f"hf:{tiny_llama}", max_batch=1)
    owner = Owner({"m": spec}, BackendOpener(store).open, store)
    put, handed = owner._writer.put, []

    def counting(*given, wait):
        put(*given, wait)
        handed.append(given[0].key)
        if len(handed) == 300:
            generated.set()

    owner._writer.put = counting
    owner.complete("m", [Request(str(n), 1) for n in range(300)])
    assert (sum(batches), len(batches) <= 2, all(map(store.get, handed))) == (300, True, True)


def test_a_failed_write_stops_the_engine_and_is_raised(tiny_llama):
    def put_all(batch):
        raise CotbenchError("the disk is full")

    (store := Store(None)).put_all = put_all
    owner = Owner({"m": ModelSpec(model=f"hf:{tiny_llama}")}, BackendOpener(store).open, store)
    for _ in range(2):
        with pytest.raises(CotbenchError, match="the disk is full"):
            owner.complete("m", [Request("a", 1), Request("b", 500)])
    owner.close()


@pytest.mark.parametrize("page", [1, 2, 40])
def test_a_damaged_page_loses_only_its_own_rows(tmp_path, page):
    def script(request):
        return completion(random.Random(request.prompt).randbytes(100).hex())

    requests = [Request(str(n), 5) for n in range(300)]
    owner, _ = owner_of(tmp_path, script=script)
    expected = texts(owner, requests)
    owner._store.close()
    with (tmp_path / FILE_NAME).open("r+b") as file:
        file.seek(4096 * page, 2 * (page < 0))
        file.write(b"\xff" * 4096)
    owner, backend = owner_of(tmp_path, script=script)
    with pytest.warns(UserWarning, match="the store was damaged"):
        assert texts(owner, requests) == expected
        texts(owner_of(tmp_path, script=script, policy=Policy(fresh=True))[0], requests)
    assert len(backend.requests) < 15 and len(list(tmp_path.glob("*.damaged-*"))) == 1


def test_replies_that_come_together_share_a_commit_and_are_on_disk_on_return(tmp_path):
    store, commits = Store(tmp_path), []
    writer = Writer(store, lambda batch, _: commits.append(len(batch)) or time.sleep(0.02))

    def put(n):
        writer.put(Row(str(n)), completion("x"), wait=True)
        return store.has(str(n))

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(put, range(64)))
    assert sum(commits) == 64 > 2 * len(commits)
