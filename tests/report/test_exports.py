"""What `cotbench report` writes for a paper."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pytest

from cotbench.core.results import CaseResult
from cotbench.report.across_models import across_models
from cotbench.report.section import Output
from tests.support.project import SUITE

RESULTS = "reports/latest/results.json"
CLAIM = r"=1+1 & 50% of $x_1^2 #{a} ~ \input{b} [c] <d> | é, " + '"e"'


@pytest.fixture
def tables(project):
    arms = {"@a": {"method": "few_shot", "prompt": "cot"}, "[b": {"method": "few_shot"}}
    suite = {"claim": CLAIM, "tasks": ["coin_flip_generated"], "arms": arms, "measure": "accuracy"}
    project.write("suites/odd.yaml", json.dumps(suite))
    project.write("suites/plain.yaml", SUITE.replace("cot > standard", "standard > cot"))
    project.run("suites", "--limit=30")
    assert project.cotbench("report", RESULTS).status == 0
    return project.folder / "reports/rendered/tables"


def test_a_spreadsheet_gets_text_as_text_and_numbers_as_numbers(project, tables):
    def read(name):
        with (tables / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    odd, plain = read("findings.csv")
    assert odd["claim"] == f"'{CLAIM}"
    assert float(plain["effect"]) == pytest.approx(100 * project.cases[1]["estimate"])
    assert (plain["effect"][0], plain["unit"]) == ("-", "points")
    assert [row["arm"] for row in read("arms.csv")] == ["'@a", "[b", "standard", "cot"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_the_latex_tables_compile_without_any_package(tables):
    body = r"\input{findings}\par\input{arms}"
    (tables / "paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tables, capture_output=True)
    assert done.returncode == 0, done.stdout[-800:]
    assert r"50\% of \$x\_1" in (tables / "findings.tex").read_text(encoding="utf-8")


def test_a_published_report_draws_its_figures_again_from_its_own_folder(project, figures):
    project.write("suites/a.yaml", SUITE + "also: layer_neurons\nshow: layer_differences\n")
    project.run("suites", "--limit=8")
    project.cotbench("report", RESULTS, "--report-dir=published", "--no-text")
    shutil.rmtree(project.folder / "reports")
    published = project.folder / "published"
    assert not any(b"coin is heads" in p.read_bytes() for p in published.rglob("*") if p.is_file())
    project.cotbench("report", *published.glob("runs/*/results.json"), "--report-dir=again")
    files = sorted(published.glob("figures/*"))
    assert [file.read_bytes()[:4] for file in files] == [b"%PDF", b"\x89PNG", b"<?xm"] * 2
    (arms,) = {name: figure for name, figure in figures.items() if "-arms-" in name}.values()
    (case,) = json.loads(next(published.glob("runs/*/results.json")).read_text())["cases"]
    drawn = [[list(bar[:, 1]) for bar in axes.collections[0].get_segments()] for axes in arms.axes]
    ends = [
        [arm["intervals"]["accuracy"] for arm in case["arms"].values()],
        [[case["low"], case["high"]]],
    ]
    for bars, shares in zip(drawn, ends, strict=True):
        np.testing.assert_allclose(bars, 100 * np.array(shares))
    for figure in files:
        assert figure.read_bytes() == (project.folder / "again/figures" / figure.name).read_bytes()


def test_effects_are_drawn_across_models_in_the_order_given(tmp_path, monkeypatch):
    from matplotlib.figure import Figure

    figures = []
    monkeypatch.setattr(
        Figure, "savefig", lambda self, path, **_: figures.append(self) or path.touch()
    )
    effects = {"step-900": 0.25, "step-1000": 0.5, "step-50": -0.25}
    shared = {
        "id": "",
        "suite": "s",
        "task": "t",
        "verdict": "measured",
        "display": {"factor": 100, "unit": "points"},
        "statistic": "a - b",
    }
    cases = [
        CaseResult(model=model, estimate=effect, low=effect - 0.125, high=effect + 0.25, **shared)
        for model, effect in effects.items()
    ]
    across_models(cases, {}, Output(tmp_path), "effects")
    (axes,) = figures[0].axes
    assert [label.get_text() for label in axes.get_yticklabels()] == list(effects)
    bars = sorted(
        bar[:, ::-1].tolist() for lines in axes.collections for bar in lines.get_segments()
    )
    assert bars == [[[0, 12.5], [0, 50]], [[1, 37.5], [1, 75]], [[2, -37.5], [2, 0]]]
    assert axes.get_xlabel() == "points"
