import json
import subprocess
import sys
import zipfile

import jsonschema
import pytest
import yaml

from cotbench.files.text import shipped
from tests.support.project import SUITE


@pytest.fixture
def empty(project):
    (project.folder / "pytest.ini").unlink()
    return project


def test_init_makes_a_working_project_and_overwrites_nothing(empty):
    empty.write("prompts/gsm8k.yaml", mine := "cot: [{question: a, answer: b}]\n")
    assert "left 1 that" in empty.cotbench("init", ".").output
    assert "Wrote 0 files" in empty.cotbench("init", ".").output
    assert empty.read("prompts/gsm8k.yaml") == mine
    empty.run("suites/", "--quick", "-k", "entropy")
    assert empty.cases[0]["verdict"] == "supported"


@pytest.mark.parametrize("folder", [".", "evals"])
def test_init_leaves_a_projects_own_tests_working(empty, folder):
    empty.write("pyproject.toml", '[tool.pytest.ini_options]\npython_files = "check_*.py"\n')
    empty.write("conftest.py", "def pytest_addoption(parser): parser.addoption('--model')\n")
    empty.write("tests/check_it.py", "def test_it(): assert 1 + 1 == 2\n")
    empty.cotbench("init", folder)
    assert " 1 passed in" in empty.run_apart().output
    assert empty.run(f"{folder}/suites/", "--quick", "-k", "entropy").status == 0
    assert (empty.folder / folder / "reports/latest/report.md").is_file()


def test_the_wheel_carries_all_that_init_and_a_run_need(empty):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", empty.folder / "dist"]
    subprocess.run(build, cwd=shipped("suites").parent, check=True, capture_output=True)
    (wheel,) = empty.folder.glob("dist/*.whl")
    zipfile.ZipFile(wheel).extractall(site := empty.folder / "site")
    code = (
        f"import sys; sys.path.insert(0, {str(site)!r}); import cotbench.cli as cli, pytest; "
        f"assert cli.__file__.startswith({str(site)!r}); cli.main(['init', 'new']); "
        "sys.exit(pytest.main(['new/suites', '--collect-only', '--extended']))"
    )
    subprocess.run([sys.executable, "-c", code], cwd=empty.folder, check=True, capture_output=True)
    assert len(list(empty.folder.glob("new/suites/*/*.yaml"))) == len(
        list(shipped("suites").glob("*/*.yaml"))
    )
    assert (site / "cotbench/report/templates/report.md.jinja").is_file()
    assert (site / "cotbench/report/explorer/page/page.html").is_file()


def test_list_shows_each_kind_of_name(project):
    output = project.cotbench("list").output
    for name in ("llama3.1-8b", "bamboogle", "auto_cot", "answer_entropy", "layer_differences"):
        assert f"\n{name} " in output


def test_the_schema_takes_the_shipped_suites_and_refuses_a_misspelt_key(project):
    validator = jsonschema.Draft202012Validator(json.loads(project.cotbench("schema").output))
    for path in shipped("suites").rglob("*.yaml"):
        validator.validate(yaml.safe_load(path.read_text(encoding="utf-8")))
    task = "{name: mine, file: q.csv, answer_type: number}"
    validator.validate(yaml.safe_load(SUITE.replace("coin_flip_generated", task)))
    for word in ("limit", "prompt"):
        assert not validator.is_valid(yaml.safe_load(SUITE.replace(word, word[1:])))


def test_a_new_project_commits_no_replies_by_accident(empty):
    empty.cotbench("init", ".")
    empty.run("suites/", "--quick", "-k", "entropy")
    empty.git("init")
    untracked = empty.git("ls-files", "--others", "--exclude-standard")
    assert "pytest.ini" in untracked
    assert "completions" not in untracked


def test_init_says_what_a_projects_own_gitignore_needs(empty):
    empty.write(".gitignore", "build/\n")
    assert "add .cotbench/ and reports/latest/ to .gitignore" in empty.cotbench("init", ".").output
    assert empty.read(".gitignore") == "build/\n"
