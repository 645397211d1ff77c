import errno
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from cotbench.core.errors import CotbenchError
from cotbench.prompting.library import ExemplarLibrary
from cotbench.tasks import published
from cotbench.tasks.catalogue import builtin_task
from cotbench.tasks.download import Source, dataset_text, download, sources
from cotbench.tasks.sampling import given_away


def rows(data_dir, task):
    return builtin_task(task, data_dir).load_test()


@pytest.mark.parametrize("name", sources())
def test_each_reader_gives_the_manifests_rows(data_dir, name):
    listed = json.dumps(json.loads((data_dir / "manifest.json").read_text()))
    items = getattr(published, name.split("/")[0])(dataset_text(name, data_dir))
    assert len(items) == sources()[name].rows
    assert sources()[name].sha256 in listed
    assert all(item.gold in item.question.options for item in items if item.question.options)


def test_the_quirks(data_dir):
    gsm8k = [item.gold for item in rows(data_dir, "gsm8k")]
    assert (sum("," in gold for gold in gsm8k), sum("-" in gold for gold in gsm8k)) == (0, 2)
    assert rows(data_dir, "svamp")[679].gold == "1"
    for task, yes in {"coin_flip": 253, "sports": 500, "strategyqa": 1071}.items():
        assert sum(item.gold == "yes" for item in rows(data_dir, task)) == yes
    assert len({item.cluster for item in rows(data_dir, "date")}) == 41
    assert len({item.cluster for item in rows(data_dir, "sports")}) == 1000 - 14
    assert [rows(data_dir, "last_letter")[i].gold for i in (110, 158)] == ["yaea", "méyl"]
    assert sum(i.question.answer_type == "text" for i in rows(data_dir, "numglue")) == 3
    mathqa = rows(data_dir, "mathqa")
    assert len(mathqa) == 400
    for item in [*mathqa, *rows(data_dir, "aqua")]:
        assert len(item.question.choices) == 5
        assert not item.question.choices[0].startswith(("a )", "A)"))


@pytest.mark.parametrize(
    ("task", "count"), [("sports", 4), ("last_letter", 4), ("date", 36), ("aqua", 0)]
)
def test_the_papers_exemplars_give_test_rows_away(data_dir, task, count):
    exemplars = ExemplarLibrary([data_dir / "paper_prompts"]).find("cot", task)
    assert (
        len(given_away(rows(data_dir, task), [exemplar.asked for exemplar in exemplars])) == count
    )


def test_a_changed_file_is_refused(tmp_path):
    (tmp_path / "svamp").mkdir()
    (tmp_path / "svamp/SVAMP.json").write_text("[]")
    with pytest.raises(CotbenchError, match="sha256 differs"):
        rows(tmp_path, "svamp")


def test_a_download_is_checked_and_happens_once(tmp_path, monkeypatch):
    bodies = iter([*[b"evil"] * 3, *[b"go"] * 4, b"good"])  # The third download tries again.
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", "4")
            self.end_headers()
            self.wfile.write(next(bodies))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/x"
        source = Source(1, url, hashlib.sha256(b"good").hexdigest())
        for cause in ("wrong sha256", "ChunkedEncodingError"):
            with pytest.raises(CotbenchError, match=cause):
                download("t/x", source, tmp_path)
            assert list((tmp_path / "t").iterdir()) == []
        assert [download("t/x", source, tmp_path).read_bytes() for _ in "12"] == [b"good"] * 2
        server.shutdown()


def test_a_full_disk_is_named(tmp_path, monkeypatch):
    def write(*arguments, **keys):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("pooch.core.stream_download", write)
    with pytest.raises(CotbenchError, match=r"the disk that holds .* is full"):
        download("t/x", Source(1, "http://127.0.0.1/x", "0" * 64), tmp_path)
