import json
import re
import shutil
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cotbench.core.arm_result import ArmResult
from cotbench.core.results import CaseResult
from cotbench.files.text import shipped
from cotbench.judging.result import unfinished
from cotbench.report.across_models import overview
from cotbench.report.drawing import Output
from cotbench.report.exhibits import EXHIBITS
from cotbench.report.markdown import table
from cotbench.report.section import Section
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion
from tests.support.project import SUITE

HOSTILE = r"a|b `c` <img src=x> {{ 7*7 }} $\bad{$ [l](u) *e* &lt;"
RESULTS = "reports/latest/results.json"
RENDER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


@given(st.text(r"a1 |`<>*_[]()\$#&;{}~!-." + "\n", min_size=1))
def test_any_text_stays_one_cell_of_text(text):
    cells = re.findall(r"<td>(.*?)</td>", RENDER(table([[text, "end"]], ["x", "y"])))
    assert "<" not in cells[0]
    assert list(map(unescape, cells)) == [" ".join(text.split()), "end"]


def test_hostile_text_stays_text_in_the_whole_report(project):
    suite = {
        "claim": HOSTILE,
        "tasks": ["coin_flip_generated"],
        "arms": {HOSTILE: {"method": "few_shot"}},
        "measure": "total_neurons",
        "show": ["distributions"],
    }
    project.write("suites/odd.yaml", json.dumps(suite))
    assert project.run("suites", "--limit=5").status == 0
    html = RENDER(project.report)
    assert (
        unescape(html).count(HOSTILE) == 12
    )  # link, heading, tables, finding, flag, prompt, replies
    assert set(re.findall(r"<(\w+)", html)) <= {
        "a",
        "strong",
        "br",
        "details",
        "summary",
        "h1",
        "h2",
        "h3",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "img",
        "ul",
        "li",
        "pre",
        "code",
    }
    assert html.count("<img") == 2


def test_the_shipped_suites_find_what_is_planted_and_every_exhibit_shows_it(
    project, figures, monkeypatch
):
    """The suites run on generated tasks, which the scripted model can solve."""
    monkeypatch.setattr("cotbench.report.exhibits.comparison_charts", lambda cases: [])
    for source in shipped("suites").rglob("*.yaml"):
        tasks = "tasks: [arithmetic_open_generated, arithmetic_closed_generated]"
        text = re.sub(r"^tasks: .*", tasks, source.read_text(encoding="utf-8"), flags=re.M)
        # Those pools are datasets, and thirty selections take long.
        text = re.sub(r"^draws: each\n", "", text, flags=re.M) if "prompt_from" in text else text
        text = text.replace("draws: 30", "draws: 10" if "by_draw" in text else "draws:")
        # No generated task is commonsense, and the scripted model neither thinks nor has sizes.
        # test_interventions.py runs those with an intervention, and test_judge.py those with a judge.
        skipped = re.search(
            r"commonsense\]|thinking:|model: |intervention:|judge:|answer_layer|extends: (dialogue|inside|structure)|deciding_step",
            text,
        )
        if not skipped or source.stem == "early_answering":
            text = text.replace("0, 0.25, 0.5, 0.75, 1", "0, 1")
            project.write(f"suites/{source.parent.name}/{source.name}", text)
    project.run("suites", "--extended", "--limit=40", "-k", "closed or pooled")
    assert {case["verdict"] for case in project.cases} <= {
        "supported",
        "refuted",
        "inconclusive",
        "measured",
    }
    cases = {case["suite"]: case for case in project.cases}
    planted = {
        "decoding/accuracy": "supported",
        "projection/answer_entropy": "supported",
        "projection/phrase_probability": "supported",
        "projection/right_answers_cot": "supported",
        "activation/later_layers": "refuted",  # they fall, and this task is closed
        "activation/last_third": "supported",
        "activation/fewer_neurons": "supported",
    }
    assert {suite: cases[suite]["verdict"] for suite in planted} == planted

    def lines(name):
        (figure,) = (figure for file, figure in figures.items() if file.startswith(name))
        return {line.get_label(): line.get_xydata() for line in figure.axes[0].lines}

    by_layer = lines("activation-later_layers-layer")["cot minus standard"][:, 1]
    assert by_layer == pytest.approx([0, 0, 0, 0, -10, -10], abs=1)
    points, arms = lines("decoding-adherence"), cases["decoding/adherence"]["arms"]
    for name, arm in arms.items():
        assert points[name].tolist() == [[arm["means"]["adherence"], arm["accuracy"]]]
    assert {name for case in project.cases for name in case["show"]} == set(EXHIBITS)
    links = re.findall(r"\]\(\.\./(figures/.*?)\)", project.report)
    assert len(links) == 14
    assert all((project.folder / "reports/latest" / link).stat().st_size > 5000 for link in links)
    for heading in ("relative improvement", "average gain of", "all tokens", "of layer width"):
        assert heading in project.report
    assert "# Control: Later layers" in project.report
    assert len(project.read("reports/latest/report.md").split("\n")) < 150
    assert "leaves out" not in project.report
    links = re.findall(r"\]\(claims/(\w+-\w+)", project.report)
    assert links.index("controls-same_words") == links.index("activation-later_layers") + 2


def test_a_correlations_scatter_has_its_two_measures(project, figures):
    arms = "".join(f"  a{n}: {{method: few_shot, prompt: cot, shots: {n}}}\n" for n in (1, 2))
    suite = SUITE.replace("arms:\n", "arms:\n" + arms) + "show: scatter\n"
    expect = "correlation(accuracy, reply_tokens) > 0"
    project.write("suites/a.yaml", suite.replace("cot > standard", expect))
    project.run("suites")
    (axes,) = next(figure.axes for name, figure in figures.items() if "scatter" in name)
    points = {line.get_label(): line.get_xydata().tolist() for line in axes.lines}
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("accuracy", "reply_tokens")
    for name, arm in project.cases[0]["arms"].items():
        assert points[name] == [[arm["accuracy"], arm["means"]["reply_tokens"]]]
    assert project.cases[0]["covers"].endswith("no arms but the suite's")


def test_a_report_renders_again_with_or_without_its_details(project):
    project.write("suites/a.yaml", SUITE + "also: layer_neurons\nshow: layer_differences\n")
    project.run("suites")
    project.cotbench("report", RESULTS)
    assert project.pages("reports/rendered") == project.report
    assert "leaves out" not in project.report
    shutil.rmtree(project.folder / "reports/latest/cases")
    assert project.cotbench("report", RESULTS, RESULTS).status == 0
    report = project.pages("reports/rendered")
    assert "| scripted/plain (run 2)" in report
    assert "layer_differences leaves out cases of scripted/plain," in report


def test_runs_of_different_suites_on_one_model_make_one_column(project):
    project.write("suites/a.yaml", SUITE + "also: layer_neurons\nshow: layer_differences\n")
    project.write("suites/b.yaml", SUITE)
    project.run("suites/a.yaml", "--report-dir=a")
    project.run("suites/b.yaml", "--report-dir=b", "--limit=5")
    project.run("suites/b.yaml", "--report-dir=other", "--limit=5", "--prompts=suites")
    project.cotbench("report", "a/results.json", "b/results.json")
    report = project.pages("reports/rendered")
    assert "scripted/plain (" not in report
    assert "figures/a-layer_differences" in report  # drawn from the first run's folder
    project.cotbench("report", "a/results.json", "other/results.json")
    assert "scripted/plain (exemplars --prompts)" in project.read("reports/rendered/report.md")


def test_the_overview_puts_each_verdict_in_its_place(project, figures):
    rows = [
        ("b", "y", "m", "supported"),
        ("a", "y", "m", "refuted"),
        ("a", "z", "m", "inconclusive"),
        ("b", "x", "n", "error"),
        ("a", "y", "n", "supported"),
    ]
    cases = [CaseResult(id="", suite=s, task=t, model=m, verdict=v) for s, t, m, v in rows]
    assert "figures/verdicts.png" in overview(cases, Output(project.folder))
    figure = figures["verdicts"]

    def look(line):
        return line.get_marker(), line.get_color()

    def label(labels, place, axis):
        return next(label.get_text() for label in labels if label.get_position()[axis] == place)

    (legend,), suites = figure.legends, figure.axes[0].get_yticklabels()
    meaning = dict(zip(map(look, legend.legend_handles), legend.get_texts(), strict=True))
    as_read = [
        (
            label(suites, y, 1),
            label(axes.get_xticklabels(), x, 0),
            axes.get_title(),
            meaning[look(line)].get_text(),
        )
        for axes in figure.axes
        for line in axes.lines
        for x, y in line.get_xydata()
    ]
    assert sorted(as_read) == sorted(rows)


def test_a_users_template_is_filled_in_a_sandbox(project):
    project.write("suites/a.yaml", SUITE)
    project.run("suites")
    project.write(
        "mine.jinja", "{% for case in cases %}{{ case.task }} {{ case.verdict }}{% endfor %}"
    )
    project.cotbench("report", RESULTS, "--template=mine.jinja")
    assert project.read("reports/rendered/report.md") == "coin_flip_generated supported"
    for source in (
        "{{ cases.__class__.__mro__ }}",
        "{{ sections[0]._output }}",
        "{{ cases[0].parse_file('pytest.ini') }}",
        "{% if %}",
    ):
        project.write("mine.jinja", source)
        run = project.cotbench("report", RESULTS, "--template=mine.jinja")
        assert (run.status, run.output.startswith("cotbench: mine.jinja")) == (2, True)
        assert "unsafe" in run.output or source == "{% if %}"


def test_the_average_gain_of_the_papers_own_table_is_its_headline(project):
    path = shipped("suites") / "selection/all_methods.yaml"
    cases = [unfinished(c.name, c.claim) for c in expand(path, Expansion("m", exhibits=EXHIBITS))]
    arms = dict.fromkeys(
        ["learningscape", "self_consistency"], ArmResult.model_construct(accuracy=1)
    )
    section = Section(
        [case.model_copy(update={"arms": arms}) for case in cases], {}, Output(project.folder)
    )
    assert "+7.4 (9 tasks)" in next(iter(EXHIBITS["accuracy_table"](section)))


def test_the_layers_are_drawn_however_the_expectation_is_written(project):
    suite = SUITE.replace("cot > standard", "cot.total_neurons > standard.total_neurons")
    project.write("suites/a.yaml", suite + "also: layer_neurons\nshow: layer_differences\n")
    project.run("suites", "--limit=8")
    assert "figures/a-layer_differences" in project.report
