"""Assertions on replies, and the columns that they, a system prompt and a measure can name."""

import json
import re

import pytest

import cotbench
from cotbench.core.completion import Completion
from tests.support import scripted

SUITE = """
claim: It keeps to the format.
tasks: [{name: t, file: t.csv, answer_type: free}]
arms: {shipped: {method: zero_shot, system: "You serve {{ shop }}."}}
measure: passes_checks
expect: shipped > 0.9
checks:
"""
CHECKS = """\
  - {contains: "{{ order_id }}"}
  - {not_contains: As an AI}
  - {regex: '\\d{4}'}
  - {json_schema: {file: reply.json}}
"""
SCHEMA = {"properties": {"order": {"type": "string"}}, "required": ["order"]}


@pytest.fixture
def run(project, monkeypatch):
    rows = "".join(f"Where is parcel {n}?,Shop {n},A.{n:04}\n" for n in range(40))
    project.write("suites/t.csv", f"question,shop,Order ID\n{rows}")

    def go(*options, checks=CHECKS, schema=SCHEMA, spoil=lambda n, text: text):
        def answer(request, **planted):
            n = int(re.search(r"You serve Shop (\d+)\.", request.as_text)[1])
            return Completion(spoil(n, json.dumps({"order": f"A.{n:04}"})))

        monkeypatch.setattr(scripted, "answer", answer)
        project.write("suites/reply.json", json.dumps(schema))
        project.write("suites/s.yaml", SUITE + checks)
        return project.run("suites", "--fresh", *options)

    return go


def spoiled(n, text):
    faults = [text.replace("A.", "Ax"), f"As an AI: {text}", text.replace("order", "id")]
    return faults[n % 8] if n % 8 < 3 else text


def test_each_check_has_its_own_rate_and_says_why_it_failed(project, run):
    run(spoil=spoiled)
    means = project.cases[0]["arms"]["shipped"]["means"]
    assert list(means.values()) == [5 / 8, 7 / 8, 7 / 8, 1, 6 / 8]
    assert "As an AI" in project.report and "A.00" not in project.read(
        "reports/latest/results.json"
    )
    failed = cotbench.read_items(project.folder / "reports/latest").failed_checks.dropna().sum()
    assert 'contains "A.0008": the reply has no match' in failed
    assert "json_schema reply.json: at $, 'order' is a required property" in failed
    before = project.cases
    project.cotbench("rejudge", "reports/latest")
    assert project.cases == before


def test_the_gate_sees_one_check_fall_where_the_whole_does_not(project, run):
    run("--report-dir=base", spoil=lambda n, text: text.replace("A.", "B.") if n % 2 else text)
    outcome = run(
        "--baseline=base/results.json", spoil=lambda n, text: f"{text}!" if n % 2 else text
    )
    assert (outcome.status, project.cases[0]["estimate"]) == (1, 0.5)
    assert re.search(r"json_schema reply.json.* 100.0%.* 50.0%", outcome.output)


def test_a_slow_pattern_is_an_error(project, run):
    run("--limit=1", checks="  - {regex: '(a|aa)+$'}", spoil=lambda n, text: "a" * 80 + "!")
    assert "takes over 1 s" in project.cases[0]["reason"]


@pytest.mark.parametrize(
    ("checks", "schema", "said"),
    [
        (CHECKS, {"$ref": "http://127.0.0.1:9/s.json"}, "Nothing is fetched"),
        (CHECKS, {"type": "text"}, "is no JSON Schema"),
        ("  - {regex: '('}", {}, "no regular expression"),
        ("  - {contains: a, regex: b}", {}, "a check has one of"),
        ("  - {contain: a}", {}, 'Did you mean "contains"'),
        ("  - {contains: '{{ ordr }}'}", {}, 'unknown column "ordr"'),
        ("  - {json_schema: {file: ../../s.json}}", {}, "outside the project"),
        ("  []", {}, "needs `checks`"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_asked(project, run, checks, schema, said):
    assert (said in run(checks=checks, schema=schema).output, project.requests) == (True, [])


def test_a_measure_sees_every_column(project, run, monkeypatch):
    def names_shop(seen):
        return seen.columns["Order ID"] in seen.text and seen.columns["shop"].startswith("Shop")

    cotbench.measure(names_shop)
    run(checks="  - {contains: order}\nalso: [names_shop]", spoil=spoiled)
    assert project.cases[0]["arms"]["shipped"]["means"]["names_shop"] == 7 / 8


@pytest.mark.parametrize("name", ["banned", "gold"])
def test_a_cell_with_several_values_is_refused(project, name):
    row = {"input": "Where?", "target": ["Paris", "Rome"], "banned": ["Oslo", "Bern"]}
    project.write("suites/t.jsonl", json.dumps(row))
    suite = SUITE.replace("t.csv, answer_type: free", "t.jsonl, layout: inspect").replace(
        "{{ shop }}", "us"
    )
    project.write("suites/s.yaml", suite + "  - {not_contains: '{{ NAME }}'}".replace("NAME", name))
    assert f'"{name}", which has several values' in project.run("suites").output
