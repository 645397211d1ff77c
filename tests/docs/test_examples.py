"""The docs' examples run, and their names exist."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

import cotbench
from cotbench.answers.kinds import KINDS
from cotbench.methods.interventions import INTERVENTIONS
from cotbench.models.registry import read_registry
from cotbench.tasks.catalogue import builtin_task
from tests.api.test_replay import serve
from tests.support.project import SUITE
from tests.support.server import Server

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def test_the_own_questions_example(project):
    project.write("suites/questions.csv", blocks("own-data.md", "csv")[0])
    project.write("suites/mine.yaml", blocks("own-data.md", "yaml")[0])
    assert project.run("suites/mine.yaml").status == 0
    assert (project.cases[0]["verdict"], project.cases[0]["n"]) == ("inconclusive", 3)


def test_the_suite_and_registry_examples(project):
    suite, _, heir, exemplars = blocks("suites.md", "yaml")
    assert project.run(project.write("heir.yaml", heir), "--collect-only").status == 0
    project.write("suites/sure.yaml", suite)
    project.write("prompts/coin_flip.yaml", exemplars)
    project.run("suites", "--quick")
    assert project.cases[0]["verdict"] == "supported"
    assert sum("4 rows of 3 eggs" in request.prompt for request in project.requests) == 32
    registry = read_registry(project.write("models.yaml", blocks("models.md", "yaml")[0]))
    assert registry["served"].concurrency == 32


@pytest.mark.real_model
def test_the_generating_example():
    exec(blocks("python.md", "python")[1], names := {})
    assert "5" in names["done"].text


def test_the_running_example(project, monkeypatch, capsys):
    monkeypatch.chdir(project.folder)
    project.write("suites/mine.yaml", SUITE)
    exec(blocks("python.md", "python")[0].replace("smollm2-360m", "scripted/plain"), {})
    assert re.search(r"0 +coin_flip_generated +supported .* 50\n", capsys.readouterr().out)


def test_the_selecting_example(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    items = builtin_task("arithmetic_open_generated").load_train()
    names = {"cotbench": cotbench, "model": cotbench.load_model("scripted/cot50")}
    names |= {"questions": [i.question.text for i in items], "answers": [i.gold for i in items]}
    exec(blocks("python.md", "python")[2], names)
    assert "set_1:" in project.read("prompts/mine.yaml")


def test_a_users_measure_and_method_work_under_xdist(project):
    project.write("conftest.py", blocks("python.md", "python")[3])
    project.write("suites/mine.yaml", blocks("python.md", "yaml")[0] + "max_tokens: 4")
    project.run_apart("suites", "-n", "2", "--model=scripted/plain", "--limit=4")
    (case,) = project.cases
    assert (case["n"], case["unit"]) == (4, "words")
    assert case["arms"]["careful"]["settings"]["reminder"] == "Take care."


def test_the_grader_example(monkeypatch):
    monkeypatch.setitem(KINDS, "within_five_percent", None)  # so that it is taken out again
    exec(blocks("python.md", "python")[4], {})
    graded = [cotbench.grade("So 104.", gold, "within_five_percent") for gold in ("100", "90")]
    assert [each.correct for each in graded] == [True, False]


def test_the_intervention_examples(project, monkeypatch):
    monkeypatch.setitem(INTERVENTIONS, "drop_a_step", None)  # so that it is taken out again
    del INTERVENTIONS["drop_a_step"]
    exec(blocks("causal.md", "python")[0], {"__name__": "conftest"})
    suite = blocks("causal.md", "yaml")[0].replace("cut_rationale: 0.5", "drop_a_step: 1")
    project.write("suites/mine.yaml", suite)
    project.run("suites")
    assert project.cases[0]["arms"]["half"]["settings"]["intervention"] == {"drop_a_step": 1}
    assert sum(each.prefill == " The answer is" for each in project.requests) == 40


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on the PATH")
def test_the_workflows_pass_actionlint(project):
    workflows = [
        project.write("gate.yml", blocks("ci.md", "yaml")[0]),
        *ROOT.glob(".github/workflows/*"),
    ]
    linted = subprocess.run(["actionlint", *workflows], capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")


def test_every_suite_and_option_is_documented(project):
    text = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("docs/*.md"))
    suites = [f"{path.parent.name}/{path.stem}" for path in ROOT.glob("suites/*/*.yaml")]
    ours = project.run("--help").output.split("\ncotbench:\n")[1].split("\n\n")[0]
    options = re.findall(r"^  (--[\w-]+)", ours, re.M)
    assert "--baseline" in options
    assert [name for name in [*suites, *options] if f"`{name}" not in text] == []


def test_the_guide_to_a_papers_claim(project):
    project.write("suites/reasoning_helps.yaml", blocks("paper-claim.md", "yaml")[0])
    for line in blocks("paper-claim.md", "sh"):
        command, *arguments = line.split()
        assert {"pytest": project.run, "cotbench": project.cotbench}[command](
            *arguments
        ).status == 0
    assert "**supported**" in project.read("published/report.md")


def test_every_link_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    broken = []
    for page in [
        ROOT / "README.md",
        *ROOT.glob("docs/*.md"),
        *ROOT.glob("reports/replication/**/*.md"),
    ]:
        for name, anchor in re.findall(
            r"(?<!\\)\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, name, anchor))
    assert broken == []


def test_the_gpu_pages_commands_and_entry(project, tiny_llama):
    """As written, but with a tiny model on the CPU, and a scripted server in vLLM's place."""
    entry = blocks("gpu.md", "yaml")[0].replace("hf:meta-llama/Llama-3.1-8B", f"hf:{tiny_llama}")
    project.write("suites/a.yaml", SUITE.replace("accuracy", "total_neurons") + "max_tokens: 4")
    with Server() as server:
        serve(server, tiny_llama)
        entry = entry.replace("cuda:0", "cpu").replace("http://localhost:8000/v1", server.url)
        project.write("models.yaml", entry)
        lines = "".join(blocks("gpu.md", "sh")).replace("llama3.1-8b", f"hf:{tiny_llama}")
        commands = [each.split()[1:] for each in lines.split("\n") if each.startswith("pytest")]
        for arguments in commands:
            run = project.run(*arguments, "--limit=3", "-n0", model=None)
            assert run.status in (0, 1) and "rror" not in run.output
        server.shutdown()
    (case,) = project.cases
    assert (len(commands), case["model"], case["n"], len(server.asked)) == (3, "replayed", 3, 6)


def test_the_ci_guide_gates_a_suite_of_ones_own(project):
    (project.folder / "pytest.ini").unlink()
    project.cotbench("init", ".")
    page = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
    own, workflow = re.findall(r"```yaml\n(.*?) *```", page, re.S)
    project.write("suites/mine.yaml", own)
    rows = "".join(f"Al has {n} cards. Al finds 2 more. How many?,{n + 2}\n" for n in range(40))
    project.write("suites/questions.csv", "question,answer\n" + rows)
    steps = yaml.safe_load(workflow)["jobs"]["gate"]["steps"]
    first, second = re.findall(r"^   (pytest .*)", page, re.M)
    (in_ci,) = (step["run"] for step in steps if step.get("run", "").startswith("pytest"))

    def follow(command, model):
        arguments = re.sub(r"--model \S+", "", command).split()[1:]
        return project.run(*arguments, "-n0", "-k", "mine or entropy", model=f"scripted/{model}")

    follow(first, "cot90")
    assert follow(in_ci, "cot90-luck1").status == 0
    for command in (second, in_ci):
        run = follow(command, "cot20")
        assert (run.status, "FAILED suites/mine.yaml" in run.output) == (1, True)


def test_the_examples_of_curves_and_choices(project):
    for place, suite in enumerate(blocks("curves.md", "yaml")):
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


def test_the_examples_of_turns_and_steps(project):
    for place, suite in enumerate(blocks("turns-steps-layers.md", "yaml")):
        project.write(f"suites/s{place}.yaml", suite)
    project.write("conftest.py", blocks("turns-steps-layers.md", "python")[0])
    project.write("suites/own.yaml", SUITE.replace("few_shot, prompt: cot", "checked"))
    project.run_apart("suites", "--model=scripted/plain", "--limit=4")
    assert [case["n"] for case in project.cases] == [4, 4, 4]


@pytest.mark.real_model
def test_the_example_of_the_lens():
    exec(blocks("turns-steps-layers.md", "python")[1], names := {})
    assert names["done"].layer_ranks[0, 0] > names["done"].layer_ranks[0, -1]
