"""Set up and run a user's project in a temporary folder."""

import contextlib
import io
import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest

import cotbench
from cotbench import cli

SUITE = """\
claim: Reasoning helps.
tasks: [coin_flip_generated]
arms:
  standard: {method: few_shot, prompt: standard}
  cot: {method: few_shot, prompt: cot}
measure: accuracy
expect: cot > standard
limit: 60
"""
# Finding plugins, rewriting their assertions and collecting garbage take longer than most runs.
_LEAN = [
    "--disable-plugin-autoload",
    "-p",
    "xdist",
    "-p",
    "no:unraisableexception",
    "--assert=plain",
]


@dataclass
class Outcome:
    status: int
    output: str


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.backends = []  # These are the scripted backends that the runs opened.
        # Under tox, all projects would otherwise share one cache, and so their last failures.
        self.write(
            "pytest.ini", "[pytest]\naddopts = -p cotbench.plugin\ncache_dir = .pytest_cache\n"
        )

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text), encoding="utf-8")
        return path

    def run(self, *arguments, model="scripted/plain"):
        """Run pytest in this process, which already has the imports and the scripted models."""
        chosen = [f"--model={model}"] if model else []
        return self._call(pytest.main, [*map(str, arguments), *chosen, *_LEAN])

    def cotbench(self, *arguments):
        return self._call(cli.main, list(map(str, arguments)))

    def _call(self, main, arguments):
        with (
            contextlib.chdir(self.folder),
            contextlib.redirect_stdout(io.StringIO()) as output,
            contextlib.redirect_stderr(output),
        ):
            return Outcome(int(main(arguments)), output.getvalue())

    def spawn(self, *arguments):
        scripted = ["-p", "tests.support.scripted_plugin"] if "scripted/" in str(arguments) else []
        return subprocess.Popen(
            [sys.executable, "-m", "pytest", *map(str, arguments), *scripted, *_LEAN],
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
            # A shell's background job ignores SIGINT, and so would its children.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run_apart(self, *arguments):
        process = self.spawn(*arguments)
        output, _ = process.communicate(timeout=300)
        return Outcome(process.returncode, output)

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=self.folder, text=True)

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    @property
    def cases(self):
        return json.loads(self.read("reports/latest/results.json"))["cases"]

    def answers(self, arm):
        """Return the arm's answers in the latest run, as they were read."""
        items = cotbench.read_items(self.folder / "reports/latest").query("arm == @arm")
        return [answer if isinstance(answer, str) else None for answer in items.answer]

    @property
    def report(self):
        return self.pages("reports/latest")

    def pages(self, folder):
        """Return the text of a report, followed by that of its claims' pages."""
        report_folder = self.folder / folder
        paths = [report_folder / "report.md", *sorted(report_folder.glob("claims/*.md"))]
        return "\n".join(path.read_text(encoding="utf-8") for path in paths)

    @property
    def requests(self):
        return [request for backend in self.backends for request in backend.requests]
