"""Every command and example of the manual runs."""

import re
import shutil
import subprocess
import sys
from contextlib import chdir
from functools import partial
from importlib import import_module

import pytest
import yaml

import cotbench
from cotbench.models.opening import BackendOpener
from cotbench.models.registry import read_registry
from cotbench.tasks import catalogue
from tests.api.test_replay import serve
from tests.docs.pages import PAGES, ROOT, blocks, examples, text_of
from tests.docs.reader import Reader
from tests.support.project import SUITE
from tests.support.scripted import ScriptedBackend, answer, completion
from tests.support.server import Server

WITH_TESTS_OF_THEIR_OWN = ("ci.md", "gpu.md", "inside.md", "python.md", "turns-steps-layers.md")


def script(request):
    if "Rubric:" in request.as_text:
        return completion("Grade: yes")
    done = answer(request)
    is_a_sum = re.search(r"So the answer is \d", done.text)
    return completion(f" Let me see.{done.text}") if is_a_sum else done  # so that it has two steps


def stand_in_for_a_dataset(entry, file):
    closed = "arithmetic_closed_generated" if file.startswith("aqua") else "coin_flip_generated"
    task = catalogue.builtin_task(
        closed if entry.domain == "closed" else "arithmetic_open_generated"
    )
    return task.load_test() if file.endswith(entry.test) else task.load_train()


@pytest.fixture(autouse=True)
def _repeating_here(project, monkeypatch):
    """`cotbench repeat` starts pytest in this process, which has the scripted models."""

    def run(command, cwd):
        with chdir(cwd):
            pytest.main([*command[3:], "--disable-plugin-autoload"])

    monkeypatch.setattr(import_module("cotbench.cli.repeat"), "run", run)


@pytest.fixture
def read(project, monkeypatch, tiny_llama, brief_benchmarks):
    """Scripted models answer to every name, and generated tasks stand in for the datasets."""
    really_open = BackendOpener.open

    def open_backend(opener, spec):
        if spec.weights or spec.model.startswith("scripted/") or spec.model in real_models:
            return really_open(opener, spec)
        return ScriptedBackend(spec.model, script)

    real_models = set()
    monkeypatch.setattr(BackendOpener, "open", open_backend)
    monkeypatch.setenv("COTBENCH_DATA_DIR", str(project.folder))
    monkeypatch.setattr(catalogue, "dataset_text", lambda file, _: file)
    for name, entry in catalogue._PUBLISHED.items():
        standing_in = entry._replace(read=partial(stand_in_for_a_dataset, entry))
        monkeypatch.setitem(catalogue._PUBLISHED, name, standing_in)
    monkeypatch.chdir(project.folder)

    def reader_of(page, *real):
        real_models.update(real)
        return Reader(project, page, tiny_llama)

    yield reader_of
    sys.modules.pop("conftest", None)


@pytest.mark.parametrize("page", [name for name in PAGES if name not in WITH_TESTS_OF_THEIR_OWN])
def test_a_page_can_be_followed(read, project, page):
    reader = read(page)
    if page in ("README.md", "other-harnesses.md"):  # these start in a checkout
        shutil.copytree(ROOT / "tests/logs", project.folder / "tests/logs")
        shutil.copytree(ROOT / "reports/quick", project.folder / "reports/quick")
    if page == "judge.md":  # cli/test_label.py fills the labels in
        reader.substitutes = {"labels: labels.csv": ""}
    reader.follow()
    assert examples(page)


def test_the_gpu_page_with_a_tiny_model_and_a_server_in_vllms_place(read, project, tiny_llama):
    reader = read("gpu.md")
    shutil.rmtree(project.folder / "suites")
    project.write("suites/a.yaml", SUITE.replace("accuracy", "total_neurons") + "max_tokens: 4")
    with Server() as server:
        serve(server, tiny_llama)
        reader.substitutes = {
            "hf:meta-llama/Llama-3.1-8B": f"hf:{tiny_llama}",
            "cuda:0": "cpu",
            "http://localhost:8000/v1": server.url,
        }
        reader.follow()
        server.shutdown()
    assert [(case["model"], case["n"]) for case in project.cases] == [("replayed", 12)]
    assert len([body for body in server.asked if "coin" in body["prompt"].lower()]) == 24


@pytest.mark.real_model
def test_the_page_on_turns_steps_and_layers(read, project):
    reader = read("turns-steps-layers.md", "hf:HuggingFaceTB/SmolLM2-135M")
    reader.follow()
    assert ([case["n"] for case in project.cases], "done" in reader.names) == ([12] * 2, True)


@pytest.mark.real_model
def test_the_page_on_the_models_inside(read, project):
    reader = read("inside.md", "hf:HuggingFaceTB/SmolLM2-135M")
    exec(blocks("inside.md", "python")[0], reader.names)
    assert reader.names["done"].states.shape == (len(reader.names["done"].tokens), 30, 576)
    project.write(
        "suites/direction.yaml",
        blocks("inside.md", "yaml")[0].replace("layer: 12", "layer: 12, items: 2"),
    )
    project.run("suites/direction.yaml", "--limit=2", "--max-tokens=8", model="smollm2-135m")
    assert project.cases[0]["n"] == 2


@pytest.mark.real_model
def test_the_python_page(read, project, capsys):
    reader = read("python.md", "hf:HuggingFaceTB/SmolLM2-135M")
    project.write("suites/mine.yaml", SUITE)
    items = catalogue.builtin_task("arithmetic_open_generated").load_train()
    reader.names = {
        "scripted": cotbench.load_model("scripted/cot50"),
        "questions": [item.question.text for item in items],
        "answers": [item.gold for item in items],
    }
    reader.substitutes = {"demonstrations(model,": "demonstrations(scripted,"}
    reader.follow()
    assert re.search(r"0 +coin_flip_generated +supported .* 50\n", capsys.readouterr().out)
    assert "set_1:" in project.read("prompts/mine.yaml")
    graded = [cotbench.grade("So 104.", gold, "within_five_percent") for gold in ("100", "90")]
    assert [result.correct for result in graded] == [True, False]


def test_a_users_measure_and_method_work_under_xdist(project):
    project.write("conftest.py", blocks("python.md", "python")[3])
    project.write("suites/mine.yaml", blocks("python.md", "yaml")[0] + "max_tokens: 4")
    project.run_apart("suites", "-n", "2", "--model=scripted/plain", "--limit=4")
    (case,) = project.cases
    assert (case["n"], case["display"]["unit"]) == (4, "words")
    assert case["arms"]["careful"]["setup"]["settings"]["reminder"] == "Take care."


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on the PATH")
def test_the_workflows_pass_actionlint(project):
    workflows = [
        *map(project.write, ("gate.yml", "nightly.yml"), blocks("ci.md", "yaml")[1:]),
        *ROOT.glob(".github/workflows/*"),
    ]
    linted = subprocess.run(["actionlint", *workflows], capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")


def test_the_ci_guide_gates_a_suite_of_ones_own(project):
    (project.folder / "pytest.ini").unlink()
    project.cotbench("init", ".")
    page = text_of("ci.md")
    suite, workflow, _ = blocks("ci.md", "yaml")
    project.write("suites/regression/mine.yaml", suite)
    rows = "".join(f"Al has {n} cards. Al finds 2 more. How many?,{n + 2}\n" for n in range(40))
    project.write("suites/questions.csv", "question,answer\n" + rows)
    steps = yaml.safe_load(workflow)["jobs"]["gate"]["steps"]
    first, second = re.findall(r"^   (pytest .*)", page, re.M)
    (in_ci,) = (step["run"] for step in steps if step.get("run", "").startswith("pytest"))

    def follow(command, model):
        arguments = re.sub(r"--model \S+", "", command).split()[1:]
        return project.run(
            *arguments, "-n0", "-k", "mine or passes_generated_4", model=f"scripted/{model}"
        )

    follow(first, "cot90")
    (history,) = re.findall(r"^cotbench (history .*)", page, re.M)
    assert follow(in_ci, "cot90-luck1").status == 0
    assert "No drift in 2 runs" in project.cotbench(*history.split()).output
    for command in (second, in_ci):
        run = follow(command, "cot20")
        assert (run.status, "FAILED suites/regression/mine.yaml" in run.output) == (1, True)


def test_the_own_questions_example(project):
    project.write("suites/questions.csv", blocks("own-data.md", "csv")[0])
    project.write("suites/mine.yaml", blocks("own-data.md", "yaml")[0])
    assert project.run("suites/mine.yaml").status == 0
    assert (project.cases[0]["verdict"], project.cases[0]["n"]) == ("inconclusive", 3)


def test_the_suite_and_registry_examples(project):
    suite, heir, exemplars = blocks("suites.md", "yaml")
    assert project.run(project.write("heir.yaml", heir), "--collect-only").status == 0
    project.write("suites/sure.yaml", suite)
    project.write("prompts/coin_flip.yaml", exemplars)
    project.run("suites", "--quick")
    assert project.cases[0]["verdict"] == "supported"
    assert sum("4 rows of 3 eggs" in request.prompt for request in project.requests) == 32
    registry = read_registry(project.write("models.yaml", blocks("models.md", "yaml")[0]))
    assert registry["served"].concurrency == 32


def test_the_intervention_examples(project):
    exec(blocks("causal.md", "python")[0], {"__name__": "conftest"})
    suite = blocks("causal.md", "yaml")[0].replace("cut_rationale: 0.5", "drop_a_step: 1")
    project.write("suites/mine.yaml", suite)
    project.run("suites")
    assert project.cases[0]["arms"]["half"]["setup"]["settings"]["intervention"] == {
        "drop_a_step": 1
    }
    assert sum(request.prefill == " The answer is" for request in project.requests) == 40


def test_the_guide_to_a_papers_claim(project):
    project.write("suites/reasoning_helps.yaml", blocks("paper-claim.md", "yaml")[0])
    for line in blocks("paper-claim.md", "sh"):
        command, *arguments = line.split()
        assert {"pytest": project.run, "cotbench": project.cotbench}[command](
            *arguments
        ).status == 0
    assert "**supported**" in project.read("published/report.md")


def test_the_examples_of_curves_and_choices(project):
    suites = [block for block in blocks("curves.md", "yaml") if block.startswith("claim:")]
    for place, suite in enumerate(suites):
        project.write(f"suites/s{place}.yaml", suite.replace("show: [curve]", ""))
    steps = (f"step{n}00: {{model: scripted/cot{n * 30}}}\n" for n in (1, 2, 3))
    project.write("models.yaml", "".join(steps))
    project.run("suites", "--models-file=models.yaml", "--limit=60")
    votes, checkpoints, choice = sorted(project.cases, key=lambda case: case["suite"])
    assert (list(votes["arms"]), checkpoints["verdict"]) == (
        ["vote@1", "vote@4", "vote@16"],
        "supported",
    )
    assert choice["choice"]["arms"]["bare"]["state"] == "outside"
