"""What `results.json` holds of a case's table, and what it must never hold."""

import re
import shutil

import pytest

import cotbench
from cotbench.core.chart import CHARTS
from tests.support import scripted
from tests.support.project import SUITE
from tests.support.results import PROMISED

PRIVATE = """\
claim: c
tasks: [{name: t, file: t.csv, answer_type: text, columns: {cluster: story}}]
arms:
  a: {method: zero_shot, template: "{{ client }} {{ question }}", seeds: 2, temperature: 1}
  b: {method: self_consistency, samples: 2}
measure: accuracy
expect: a > b
"""
# This is all that a measure with a probe and a chart takes.
DOUBT = """
import cotbench
from cotbench.core.chart import Chart, Series, Spot, chart

@cotbench.measure(unit="doubts", limits=(0, 1), less_is_better=True, probe=cotbench.Probe("Sure?"))
def doubt(seen):
    return "no" in seen.probed[0].text

@chart
def doubt_bars(case, curves):
    "How often each arm doubts."
    bars = [Spot(place, arm.means["doubt"]) for place, arm in enumerate(case.arms.values())]
    yield Chart("arm", "doubt", [Series("doubt", bars, "bars")], list(case.arms))
"""


def test_nothing_that_is_shared_holds_a_gold_an_answer_or_a_column(project, monkeypatch):
    def answer(request, new=0, **planted):
        number = int(re.search(r"Which (\d+)", request.as_text)[1])
        word = "Secretgold" if number % 3 and not new else "Secretwrong"
        return scripted.completion(f" The answer is {word}{number}.")

    monkeypatch.setattr(scripted, "answer", answer)
    rows = (f"Which {n}?,Secretgold{n},Secretstory{n // 2},Secretclient{n}\n" for n in range(30))
    project.write("suites/t.csv", "question,answer,story,client\n" + "".join(rows))
    project.write("suites/s.yaml", PRIVATE)
    project.run("suites", "--report-dir=old")
    assert project.run("suites", "--baseline=old/results.json", model="scripted/new1").status == 1
    assert re.search(r"wrong +\| secretgold1 +\| secretwrong1 +\| Secretclient1 ", project.report)
    (case,) = project.cases
    assert set(PROMISED) <= case.keys()
    project.cotbench("report", "reports/latest/results.json", "--no-text", "--report-dir=public")
    shared = [*project.folder.glob("**/results.json"), *project.folder.glob("public/**/*.*")]
    assert len(shared) > 10
    assert [path for path in shared if b"secret" in path.read_bytes().lower()] == []

    shutil.rmtree(project.folder / "old/cases")
    assert project.run("suites", "--baseline=old/results.json", model="scripted/new1").status == 1
    assert re.search(r"wrong +\| \(not shown\) +\| secretwrong1 ", project.report)


@pytest.mark.parametrize("body", ["float(seen.written_gold)", "seen.written_gold * 20"])
def test_an_error_quotes_its_gold_in_the_terminal_alone(project, body):
    project.write(
        "conftest.py", f"import cotbench\n@cotbench.measure\ndef odd(seen): return {body}"
    )
    project.write("suites/t.csv", "question,answer\nWho?,O'Secret\nWho else?,O'Secret\n")
    task = "[{name: t, file: t.csv, answer_type: text}]"
    project.write(
        "suites/s.yaml",
        f"claim: c\ntasks: {task}\narms: {{a: {{method: zero_shot}}}}\nmeasure: odd",
    )
    assert "O'Secret" in project.run("suites").output
    (case,) = project.cases
    assert (case["verdict"], "Secret" in case["reason"], "…" in case["reason"]) == (
        "error",
        False,
        True,
    )


@pytest.mark.parametrize(
    "body",
    [
        "raise ValueError(f'cannot compare {seen.gold}')",
        "raise type('Odd', (Exception,), {})(f'first line\\ngold: {seen.gold}')",
        "return float(seen.gold)",
        "return {int(seen.gold)}",
    ],
)
def test_no_error_brings_a_gold_into_the_results(project, body):
    measure = f"import cotbench\n@cotbench.measure(limits=(0, 1))\ndef odd(seen): {body}"
    project.write("conftest.py", measure)
    project.write("suites/t.csv", "question,answer\nHow many?,7700008\nHow few?,7700008\n")
    task = "[{name: t, file: t.csv, answer_type: number}]"
    project.write(
        "suites/s.yaml",
        f"claim: c\ntasks: {task}\narms: {{a: {{method: zero_shot}}}}\nmeasure: odd",
    )
    assert "7700008" in project.run("suites", "--no-text").output
    assert project.cases[0]["verdict"] == "error"
    assert "7700008" not in project.read("reports/latest/results.json") + project.report


@pytest.fixture
def doubting(project, monkeypatch, request):
    def answer(request, doubts=0, plain=scripted.answer, **planted):
        if "Sure?" not in request.as_text:
            return plain(request, **planted)
        return scripted.completion("no" if len(request.as_text) % 10 < doubts else "yes")

    monkeypatch.setattr(scripted, "answer", answer)
    request.addfinalizer(lambda: CHARTS.pop("doubt_bars", None))
    project.write("conftest.py", DOUBT)
    project.write("suites/a.yaml", SUITE + "also: doubt\nshow: doubt_bars\n")


@pytest.mark.usefixtures("doubting")
def test_a_measure_in_one_file_is_stored_priced_gated_and_shown(project):
    assert "120 to 240" in project.run("suites", "--dry-run").output
    project.run("suites", "--report-dir=old", model="scripted/doubts1")
    gated = project.run(
        "suites", "--baseline=old/results.json", "--gate-measure=doubt", model="scripted/doubts9"
    )
    assert (gated.status, "cot: doubt rose" in gated.output) == (1, True)
    (case,) = project.cases
    column = case["table"]["columns"]["doubt"]
    assert (column["unit"], column["range"], column["better"]) == ("doubts", [0, 1], "lower")
    assert case["arms"]["cot"]["probes"]["doubt"]["requests"] == 60
    items = cotbench.read_items(project.folder / "reports/latest").query("arm == 'cot'")
    assert [list(items.doubt)] == column["arms"]["cot"]
    assert "figures/a-doubt_bars" in project.report
    assert "How often each arm doubts." in project.read("reports/latest/report.html")


@pytest.mark.usefixtures("doubting")
def test_the_results_alone_tell_the_gate_which_way_is_worse(project):
    for folder, doubts in (("sure", 1), ("unsure", 9)):
        project.run("suites", f"--report-dir={folder}", model=f"scripted/doubts{doubts}")
    del cotbench.measures.MEASURES["doubt"]  # The command loads no conftest.py.
    statuses = [
        project.cotbench(
            "compare", *(f"{run}/results.json" for run in runs), "--gate-measure=doubt"
        ).status
        for runs in (("sure", "unsure"), ("unsure", "sure"))
    ]
    assert statuses == [1, 0]
