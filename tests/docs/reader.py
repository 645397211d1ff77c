"""Follows a page in a new project, as its reader would."""

import re
import shlex

from tests.docs.pages import examples, text_of

# These commands install packages, need a GPU, or are these tests themselves.
NOT_RUN = ("pip ", "python3 -m venv", "tox", "vllm serve", 'pytest -n 2 -m "not real_model"')


class Reader:
    def __init__(self, project, page, tiny_model):
        self.project, self.page, self.tiny_model = project, page, tiny_model
        self.names = {}  # The page's Python examples share this namespace.
        self.unused = []  # suites and model files that no command has run yet
        self.substitutes = {}  # These replace what a test cannot have, such as a GPU.
        if "cotbench init evals\n" not in text_of(page):
            (project.folder / "pytest.ini").unlink()
            self.cotbench("init", ".")

    def follow(self):
        for example in examples(self.page):
            for written, used in self.substitutes.items():
                example.text = example.text.replace(written, used)
            if example.file:
                self.save(example.file, example.text, example.is_an_addition)
            elif example.language == "sh":
                for line in re.split(r"\n| && ", example.text.strip()):
                    self.type(line)
            elif example.language == "python":
                exec(example.text, self.names)
            else:
                assert example.language == "text", f"no file is named for {example.text}"
        if suites := [name for name in self.unused if name.startswith("suites/")]:
            known = ["--models-file=models.yaml"] * ("models.yaml" in self.unused)
            self.pytest(*suites, *known)
        elif "models.yaml" in self.unused:
            self.pytest("suites", "--quick", "--models-file=models.yaml")

    def save(self, name, text, is_an_addition):
        self.project.write(name, self.project.read(name) + text if is_an_addition else text)
        if name.endswith(".yaml") and not is_an_addition:
            self.unused.append(name)

    def type(self, line):
        line = re.sub(r"^([A-Z_]+=\S+ )*(\.venv/bin/|python -m )?", "", line)
        if not line.startswith(NOT_RUN):
            command, *arguments = shlex.split(line)
            {"pytest": self.pytest, "cotbench": self.cotbench, "cd": self.cd}[command](*arguments)

    def cd(self, folder):
        self.project.folder /= folder

    def pytest(self, *arguments):
        few = (
            [] if any(argument.startswith("--limit") for argument in arguments) else ["--limit=12"]
        )
        run = self.project.run(*arguments, *few, "-n0", model=None)
        assert run.status in (0, 1), run.output
        if "--dry-run" in arguments:
            assert run.status == 0, run.output
            return
        verdicts = set(re.findall(r"^(error|unmeasurable|Report)\b", run.output, re.M))
        assert verdicts == {"Report"}, run.output
        self.unused = [name for name in self.unused if name not in " ".join(arguments)]

    def cotbench(self, command, *arguments):
        if command in ("check", "bench"):
            arguments = (*arguments, f"--model=hf:{self.tiny_model}")
        run = self.project.cotbench(command, *arguments)
        gate_failed = command == "compare" and run.status == 1
        assert run.status == 0 or gate_failed, run.output
        if command == "init":
            self._drop_unnamed_suites(self.project.folder / arguments[0] / "suites")

    def _drop_unnamed_suites(self, folder):
        """Delete the suites that the page does not name, except one. Other tests run them all."""
        kept = {"projection/answer_entropy.yaml", *re.findall(r"suites/(\S+)", text_of(self.page))}
        for path in folder.glob("*/*.yaml"):
            if kept.isdisjoint([path.relative_to(folder).as_posix(), path.parent.name]):
                path.unlink()
