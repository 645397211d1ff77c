"""Publishing a run, and repeating it from that folder alone."""

import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from tests.support.project import SUITE

BASE = """\
claim: Care helps.
tasks: [{name: mine, file: ../data/rows.csv, answer_type: number}]
arms:
  plain: {method: few_shot, system: "yes"}
  careful: {method: few_shot, system: {file: care.txt}, stop: "\\nQ:"}
measure: accuracy
"""
ROWS = "".join(f"Secretive Ann has {n} hats.,{n},zone{n % 2}\n" for n in range(30))
MODELS = """\
mine:
  model: scripted/plain
  api_base: http://inner.example:8000/v1
  api_key_env: MY_KEY
  parameters: {api_key: sk-hidden, top_k: 3, extra_headers: {X-Team: red}}
unused: {model: scripted/private}
"""


@pytest.fixture
def published(project, tmp_path_factory, monkeypatch):
    project.write("bases/base.yaml", BASE)
    project.write("bases/care.txt", "Take care, é.\n")
    project.write("data/rows.csv", f"question,answer,zone\n{ROWS}")
    project.write("prompts/mine.yaml", "cot: [{question: 'One?', answer: So the answer is 1.}]")
    project.write("suites/a.yaml", "extends: ../bases/base\nmeasure: size\nexpect: careful > plain")
    project.write(
        "helping.py",
        "def size(seen):\n    'The characters of the reply.'\n    return len(seen.text)",
    )
    project.write(
        "conftest.py", "import cotbench\nfrom helping import size\ncotbench.measure(size)"
    )
    project.write("models.yaml", MODELS)
    project.run("suites", "--models-file=models.yaml", "--seed=3", "--limit=20", model="mine")
    project.write("bases/care.txt", "Edited after the run.")
    folder = tmp_path_factory.mktemp("elsewhere") / "paper"
    outcome = project.cotbench("publish", "reports/latest", f"--report-dir={folder}")
    assert outcome.status == 0, outcome.output
    return folder, outcome.output


def test_the_folder_holds_no_text_secret_or_place(project, published):
    folder, output = published
    whole = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode()
    private = ["Secretive", "zone1", "sk-hidden", "X-Team", "inner.example", "scripted/private"]
    assert [text for text in [*private, str(project.folder), "Edited"] if text in whole] == []
    for name in ("suites/a.yaml", "bases/care.txt", "prompts/mine.yaml", "helping.py"):
        assert (folder / "project" / name).is_file()
        assert f"  {name}\n" in output
    assert "extends" not in yaml.safe_load((folder / "project/suites/a.yaml").read_text())
    pins = (folder / "project/requirements.txt").read_text()
    assert "transformers==" in pins and "cotbench==" not in pins
    methods = (folder / "methods.md").read_text()
    for said in (
        "20 items of mine (the file rows.csv, sha256 ",
        "seed 3",
        "The characters of the reply",
        "sign-flip",
        "95%",
        "greedily",
        "exemplars were fixed",
        "no item was left out",
    ):
        assert said in methods


@pytest.fixture
def repeatable(monkeypatch):
    """Let a repetition find the scripted models."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setattr(
        import_module("cotbench.cli.repeat"),
        "run",
        lambda command, cwd: subprocess.run(
            [*command, "-p", "tests.support.scripted_plugin"], cwd=cwd
        ),
    )


def test_it_repeats_from_that_folder_and_says_whether_it_did(project, published, repeatable):
    folder, _ = published
    assert "put the dataset whose sha256 is" in project.cotbench("repeat", folder).output
    shutil.copytree(project.folder / "data", folder / "project/data")
    assert "--api-base will do" in project.cotbench("repeat", folder).output
    again = project.cotbench("repeat", folder, "--api-base=http://127.0.0.1:9/v1")
    assert (again.status, "all 1 published" in again.output) == (0, True)
    (folder / "project/helping.py").write_text("def size(seen):\n    return 1 + len(seen.text)")
    again = project.cotbench("repeat", folder, "--api-base=http://127.0.0.1:9/v1")
    assert (again.status, "plain's size was" in again.output) == (1, True)


def publish_and_repeat(project, tmp_path_factory, *runs):
    folder = tmp_path_factory.mktemp("elsewhere") / "paper"
    outcome = project.cotbench("publish", *runs, f"--report-dir={folder}")
    assert outcome.status == 0, outcome.output
    outcome = project.cotbench("repeat", folder)
    assert outcome.status == 0, outcome.output
    return folder / "project"


OWN_PROMPT = SUITE.replace("prompt: cot", "prompt: mine")


def exemplars(number):
    return f"mine: [{{question: 'Is it {number}?', answer: So the answer is {number}.}}]"


def test_suites_keep_their_own_exemplars_for_one_task(project, repeatable, tmp_path_factory):
    (task,) = yaml.safe_load(SUITE)["tasks"]
    folders = ["suites", "suites/inner"]
    for number, folder in enumerate(folders):
        project.write(f"{folder}/a.yaml", OWN_PROMPT)
        project.write(f"{folder}/prompts/{task}.yaml", exemplars(number))
    project.run("suites", "--limit=4")
    copy = publish_and_repeat(project, tmp_path_factory, "reports/latest")
    kept = [yaml.safe_load((copy / f / f"prompts/{task}.yaml").read_text()) for f in folders]
    assert [each["mine"][0]["question"] for each in kept] == ["Is it 0?", "Is it 1?"]


def test_a_nearer_folder_of_exemplars_hides_none_of_the_projects(
    project, repeatable, tmp_path_factory
):
    (task,) = yaml.safe_load(SUITE)["tasks"]
    project.write(f"prompts/{task}.yaml", exemplars(7).replace("mine", "cot"))
    project.write("suites/inner/prompts/another_task.yaml", exemplars(1))
    project.write("suites/inner/a.yaml", SUITE)
    project.run("suites", "--limit=4", "--report-dir=first")
    assert sum("Is it 7?" in request.prompt for request in project.requests) == 4
    publish_and_repeat(project, tmp_path_factory, "first")
    project.write(f"others/{task}.yaml", exemplars(8).replace("mine", "cot"))
    project.run("suites", "--limit=4", "--prompts=others", model="scripted/other")
    refused = project.cotbench("publish", "first", "reports/latest", "--report-dir=out")
    assert refused.status == 2 and "had different exemplars" in refused.output


def test_a_system_prompt_beside_the_exemplars_hides_none(project, repeatable, tmp_path_factory):
    (task,) = yaml.safe_load(SUITE)["tasks"]
    with_system = OWN_PROMPT.replace("prompt: mine", "prompt: mine, system: {file: prompts/s.txt}")
    project.write("suites/a.yaml", with_system)
    project.write("suites/prompts/s.txt", "Take care.")
    project.write(f"suites/prompts/{task}.yaml", exemplars(1))
    project.run("suites", "--limit=4")
    publish_and_repeat(project, tmp_path_factory, "reports/latest")


def test_models_may_have_had_other_limits_but_no_other_claim(project, repeatable, tmp_path_factory):
    project.write("suites/a.yaml", SUITE)
    project.run("suites", "--limit=4", "--report-dir=few", model="scripted/other")
    project.run("suites", "--report-dir=all")
    copy = publish_and_repeat(project, tmp_path_factory, "few", "all")
    assert yaml.safe_load((copy / "suites/a.yaml").read_text())["limit"] == 60
    assert (copy.parent / "report.md").read_text().count("cotbench repeat .") == 1
    methods = (copy.parent / "methods.md").read_text()
    assert "With scripted/other, we took 4 items" in methods and ". We estimated" in methods
    project.write("suites/a.yaml", SUITE.replace("> standard", "> 0.5"))
    project.run("suites", "--limit=4", "--report-dir=few", model="scripted/other")
    refused = project.cotbench("publish", "few", "all", "--report-dir=out")
    assert refused.status == 2 and "different versions of suites/a.yaml" in refused.output


def test_a_rejudged_claim_is_published_as_judged_and_other_arms_are_refused(project):
    project.write("suites/a.yaml", SUITE)
    project.run("suites")
    project.write("suites/a.yaml", SUITE.replace("> standard", "> 0.5").replace("60", "90"))
    project.cotbench("rejudge", "reports/latest")
    assert project.cotbench("publish", "reports/latest", "--report-dir=out").status == 0
    suite = yaml.safe_load(project.read("out/project/suites/a.yaml"))
    assert (suite["expect"], suite["limit"]) == ("cot > 0.5", 60)
    assert "The claim was changed" in project.read("out/methods.md")
    assert (
        "is not empty"
        in project.cotbench("publish", "reports/latest", "--report-dir=reports").output
    )
    project.write("suites/a.yaml", SUITE.replace("prompt: cot", "shots: 2"))
    project.cotbench("rejudge", "reports/latest")
    assert (
        "Run it again" in project.cotbench("publish", "reports/latest", "--report-dir=other").output
    )


def test_a_key_in_the_projects_code_stops_it(project, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "0123456789abcdef0123")
    project.write("suites/a.yaml", SUITE)
    for key in ("0123456789abcdef0123", "sk-" + "Ab1" * 10):
        project.write("conftest.py", f"import os\nKEY = '{key}'\n")
        project.run("suites", "--limit=4")
        run = project.cotbench("publish", "reports/latest", "--report-dir=out")
        assert (run.status, "conftest.py:2 seems to hold a key" in run.output) == (2, True)
        assert key not in run.output and not (project.folder / "out").exists()


def test_it_does_not_publish_over_what_a_folder_holds(project):
    project.write("suites/a.yaml", SUITE)
    project.run("suites", "--limit=4")
    command = "publish", "reports/latest", "--report-dir=out"
    assert [project.cotbench(*command).status for _ in range(2)] == [0, 2]
    assert "/.cotbench/" in project.read("out/project/.gitignore")


def test_judging_again_keeps_the_text_out_of_a_report_that_had_none(project):
    project.write("suites/a.yaml", SUITE)
    project.run("suites", "--limit=4", "--no-text")
    assert project.cotbench("rejudge", "reports/latest").status == 0
    assert "answer is" not in project.read("reports/latest/claims/a.md")
