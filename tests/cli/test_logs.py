"""`cotbench compare` on files that lm-evaluation-harness and Inspect wrote (see `tests/logs/make.py`)."""

import csv
import json
import zipfile
from itertools import product
from pathlib import Path

import pytest

from cotbench.logs import read_logs
from cotbench.logs.inspect_ai import read_archive

LOGS = Path(__file__).parents[1] / "logs"
STANDARD, COT = (next(LOGS.glob(f"{arm}/samples_sums_*")) for arm in ("standard", "cot"))
INSPECT, ARCHIVE = LOGS / "standard.json", LOGS / "cot.eval"
STRICT = "--metric=exact_match,strict-match"


def lines(path):
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


def write_lines(project, name, rows):
    return project.write(name, "".join(json.dumps(row) + "\n" for row in rows))


def table(project, name="findings"):
    with (project.folder / f"reports/rendered/tables/{name}.csv").open(
        encoding="utf-8-sig"
    ) as file:
        return list(csv.DictReader(file))


def accuracies(project):
    return [round(float(row["accuracy"]), 4) for row in table(project, "arms")]


def planted(right, items=100):
    row = lines(COT)[0]
    del row["doc_hash"]
    return [
        row | {"doc_id": i, "doc": {"question": str(i)}, "exact_match": i < right}
        for i in range(items)
    ]


def test_the_scores_are_those_that_the_harnesses_give(project):
    project.cotbench("compare", LOGS / "standard", LOGS / "cot", STRICT, "--metric=acc_norm")
    assert accuracies(project)[1::2] == [0.4167, 0.5]
    assert [float(row["level"]) for row in table(project)] == [0.975] * 2
    for scorer in ("match", "includes"):
        project.cotbench("compare", INSPECT, ARCHIVE, f"--metric={scorer}")
        logged_scores = [
            next(s for s in log["results"]["scores"] if s["name"] == scorer)["metrics"]["accuracy"]
            for log in (json.loads(INSPECT.read_text()), read_archive(ARCHIVE, 10**8))
        ]
        assert accuracies(project) == [round(score["value"], 4) for score in logged_scores]
        assert table(project)[0]["n"] == "6"  # It counts items, not their twelve epochs.


def test_the_option_shown_as_chosen_is_the_one_that_was_scored():
    (log,) = read_logs(next(LOGS.glob("cot/samples_picks_*")))
    pairs = [
        (score.answer == s.gold, score.value) for s in log.samples for score in s.scores.values()
    ]
    assert set(pairs) == {(True, 1), (False, 0)}


@pytest.mark.parametrize(
    ("right", "status", "verdict"),
    [(50, 1, "refuted"), (79, 0, "inconclusive"), (99, 0, "supported")],
)
def test_the_verdict_and_the_gate(project, right, status, verdict):
    old = write_lines(project, "samples_plain_2026-01-01T00-00-00.0.jsonl", planted(80))
    new = write_lines(project, "samples_reasoned.jsonl", reversed(planted(right)))
    run = project.cotbench("compare", old, new)
    (found,) = table(project)
    assert (run.status, found["verdict"], float(found["effect"])) == (status, verdict, right - 80)
    assert ("| regressed " in run.output) == bool(status)
    assert project.cotbench("compare", old, new, "--tolerance=40").status == 0


def test_items_pair_by_content_whatever_their_place_or_the_logs_age(project):
    rows = [row for row in lines(COT) if row["filter"] == "strict-match"]
    lacking = ("filter", "metrics", "doc_hash", "prompt_hash", "target_hash")
    old = [{k: v for k, v in row.items() if k not in lacking} for row in rows]
    moved = [row | {"doc_id": 11 - row["doc_id"], "filter": "none"} for row in rows[2:]]
    run = project.cotbench(
        "compare", write_lines(project, "a.jsonl", old), write_lines(project, "b.jsonl", moved)
    )
    (change,) = (row for row in table(project, "baseline") if row["task"] == "b")
    assert (change["items"], change["was"]) == ("10", change["now"])
    assert "0 lost" not in project.pages("reports/rendered")
    assert "only the baseline scored, which cannot be paired: 2" in run.output
    assert "only 10 of the baseline's 12 items were paired" in run.output


def test_inspects_failed_and_unscored_samples_are_not_wrong_answers(project):
    log = json.loads(INSPECT.read_text())
    values = {
        1: ["C", "P"],
        2: [True, "no"],
        3: [float("nan"), "0.25"],
        4: [None, None],
        5: "NI",
        6: "II",
    }
    ids = list(dict.fromkeys(sample["id"] for sample in log["samples"]))
    for sample in log["samples"]:
        number = ids.index(sample["id"]) + 1
        sample["scores"] = {"graded": {"value": {"right": values[number][sample["epoch"] - 1]}}}
        sample["error"] = {"message": "timed out"} if number == 6 else None
    old = project.write("old.json", json.dumps(log))
    new = project.write("new.json", json.dumps(log | {"status": "cancelled"}))
    run = project.cotbench("compare", old, new)
    assert accuracies(project) == [(0.75 + 0.5 + 0.25 + 0) / 4] * 2
    assert (run.status, "the run did not finish" in run.output) == (1, True)
    assert "the candidate has an error or no score: 2" in run.output


def test_an_archive_without_zstd_reads_alike(project):
    log = json.loads(INSPECT.read_text())
    with zipfile.ZipFile(path := project.folder / "old.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        for sample in log.pop("samples"):
            archive.writestr(
                f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample)
            )
        archive.writestr("header.json", json.dumps(log))
    assert read_logs(path)[0].samples == read_logs(INSPECT)[0].samples


def test_doubt_and_damage_get_a_clear_error(project):
    def changed(name, **values):
        return write_lines(project, f"{name}.jsonl", [row | values for row in planted(5, 9)])

    plain, log = changed("plain"), json.loads(INSPECT.read_text())
    for sample in log["samples"]:
        sample["target"] = "other"
    (cut := project.folder / "cut.eval").write_bytes(ARCHIVE.read_bytes()[:3000])
    results = Path(__file__).parents[2] / "reports/quick/results.json"
    problems = {
        "Choose with --metric: exact_match,strict-match or exact_match,first-number": (
            STANDARD,
            COT,
        ),
        "have several metrics": (STANDARD, COT, "--metric=exact_match"),
        "Choose with --metric: match or includes": (INSPECT, ARCHIVE),
        "have no bleu in common": (plain, plain, "--metric=bleu"),
        "share no metric": (COT, next(LOGS.glob("cot/samples_picks_*"))),
        "share no scored item": (plain, COT),
        "same questions and targets": (
            INSPECT,
            project.write("b.json", json.dumps(log)),
            "--metric=match",
        ),
        "outside 0 to 1": (plain, changed("ten", exact_match=10)),
        "not one number": (plain, changed("list", exact_match=[1, 0])),
        "better when lower": [changed("brier", metrics=["brier_score"], brier_score=0.2)] * 2,
        "twice.jsonl:10: document 0 is scored twice": (
            plain,
            project.write("twice.jsonl", plain.read_text() * 2),
        ),
        "cut.jsonl:1: not a sample": (plain, project.write("cut.jsonl", plain.read_text()[:99])),
        "has no samples": (plain, project.write("empty.jsonl", "")),
        "cut.eval is damaged": (INSPECT, cut),
        "Their items cannot be paired": (INSPECT, COT),
        "those of a results.json": (results, COT),
        "only one side has a log of picks": (LOGS / "cot", COT),
        "--log_samples": (project.write("totals.json", '{"results": {}, "configs": {}}'), COT),
    }
    for message, arguments in problems.items():
        run = project.cotbench("compare", *arguments)
        assert (run.status, message in run.output) == (2, True), (message, run.output)
    assert not (project.folder / "reports").exists()


def inspected(project, name, right, reducer=None, change=lambda sample: None):
    """Make an Inspect log of 200 items in 4 epochs. `right(item, epoch)` scores a sample."""
    log = json.loads(INSPECT.read_text())
    model, log["samples"] = log["samples"][0] | {"events": []}, []
    for item, epoch in product(range(200), range(1, 5)):
        sample_fields = {
            "id": item,
            "epoch": epoch,
            "input": f"Q{item}",
            "choices": ["x", "y"],
            "target": "A",
        }
        log["samples"].append(
            model | sample_fields | {"scores": {"choice": {"value": "IC"[right(item, epoch)]}}}
        )
        change(log["samples"][-1])
    best = [
        {"sample_id": i, "value": float(any(right(i, e) for e in range(1, 5)))} for i in range(200)
    ]
    log["eval"]["config"] |= {"epochs": 4, "epochs_reducer": reducer and [reducer]}
    log["reductions"] = (
        [{"scorer": "choice", "reducer": reducer, "samples": best}] if reducer else None
    )
    return project.write(f"{name}.json", json.dumps(log))


@pytest.mark.parametrize(("declares", "verdict"), [(False, "supported"), (True, "inconclusive")])
def test_samples_that_a_log_clusters_are_not_independent(project, declares, verdict):
    def in_passages(sample):
        sample["metadata"] = {"passage": sample["id"] // 20}

    old = inspected(project, "old", lambda item, _: item < 100, change=in_passages)
    new = inspected(project, "new", lambda item, _: item < 140, change=in_passages)
    for path in [old, new] * declares:
        log = json.loads(path.read_text())
        log["eval"]["scorers"][0]["metrics"][1]["options"] = {"cluster": "passage"}
        path.write_text(json.dumps(log))
    project.cotbench("compare", old, new)
    assert table(project)[0]["verdict"] == verdict


def test_inspects_epochs_are_reduced_as_the_log_has_them(project):
    old = inspected(project, "old", lambda item, epoch: item < 160 and epoch == 1, "max")
    run = project.cotbench(
        "compare", old, inspected(project, "new", lambda item, _: item < 80, "max")
    )
    assert (run.status, accuracies(project)) == (1, [0.8, 0.4])
    run = project.cotbench("compare", old, inspected(project, "new", lambda item, _: item < 80))
    assert (run.status, "has the max of 4 epochs" in run.output) == (2, True)


def test_options_in_another_order_are_the_same_item(project):
    def swap(sample):
        sample.update(choices=["y", "x"], target="B")

    logs = [
        inspected(project, n, lambda i, _: i < 99, change=c) for n, c in (("a", id), ("b", swap))
    ]
    run = project.cotbench("compare", *logs)
    assert (run.status, table(project)[0]["n"], "target differs" in run.output) == (0, "200", False)
    assert "Higher choice is assumed" in run.output


@pytest.mark.parametrize("key", ["error", "invalidation"])
def test_epochs_that_failed_are_left_out_and_go_unchecked(project, key):
    def spoil(sample):
        sample[key] = {"message": "no"} if sample["epoch"] > 1 else None

    old = inspected(project, "old", lambda item, _: item < 160)
    new = inspected(project, "new", lambda item, epoch: item < 160 and epoch == 1, change=spoil)
    run = project.cotbench("compare", old, new, "--strict-gate")
    assert (run.status, accuracies(project)) == (1, [0.8, 0.8])
    assert "600 samples of this run failed" in run.output


@pytest.mark.parametrize(
    ("metric", "declared", "status"),
    [
        ("toxicity", None, 2),
        ("pct_stereotype", None, 2),
        ("score", False, 2),
        ("bias_found", True, 0),
        ("score", None, 0),
    ],
)
def test_which_way_is_better_comes_from_the_log_or_is_said(project, metric, declared, status):
    for name, high in (("old", 10), ("new", 60)):
        rows = [
            row | {"metrics": [metric], metric: str(float(row["exact_match"]))}
            for row in planted(high)
        ]
        write_lines(project, f"{name}/samples_t_2026-01-01T00-00-00.0.jsonl", rows)
        totals = {"higher_is_better": {"t": {metric: declared}}}
        project.write(f"{name}/results_2026-01-01T00-00-00.0.json", json.dumps(totals))
    run = project.cotbench("compare", "old", "new")
    assert (run.status, "better when lower" in run.output) == (status, bool(status))
    assert ("is assumed" in run.output) == (not status and declared is None)
    assert status or accuracies(project) == [0.1, 0.6]
