"""Time each feature at a usual size and at ten times that, on a server that answers at once.

    python -m benchmarks.scaling [FEATURE...]

Each cell has the CPU seconds at the two sizes. The server's own work is not in them.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

from tests.support.server import Server

PLAIN = {"method": "zero_shot", "system": "Add."}
# Each feature has its usual size, what that size counts, and what it changes in the suite.
FEATURES = {
    "plain": (200, "items", {}),
    "seeds": (50, "items", {"b": PLAIN | {"temperature": 1, "seeds": 4}}),
    "samples": (40, "items", {"b": {"method": "self_consistency", "samples": 16}}),
    "wordings": (200, "items", {"b": PLAIN | {"system": ["A.", "B."]}, "draws": "each"}),
    "follow-up": (100, "items", {"b": PLAIN | {"intervention": {"follow_up": "Sure?"}}}),
    "filler": (100, "items", {"b": PLAIN | {"intervention": "filler"}}),
    "judge": (100, "items", {"judge": {"rubric": "Is it kind?"}, "measure": "judged"}),
    "suites": (20, "suites", {}),
    "rows": (19_000, "rows", {}),
}
RUN = ["-m", "pytest", "suites", "--models-file=models.yaml", "--model=api", "--judge-model=api"]
STEPS = {
    "dry run": [*RUN, "--dry-run"],
    "run": [*RUN, "--report-dir=first"],
    "stored": RUN,
    "rejudge": ["-m", "cotbench", "rejudge", "reports/latest"],
    "compare": ["-m", "cotbench", "compare", "first/results.json", "reports/latest/results.json"],
    "read_items": ["-c", "import cotbench; cotbench.read_items('reports/latest')"],
}


def write_project(folder: Path, url: str, size: int, counted: str, changes: dict) -> None:
    sizes = {"items": 20, "suites": 6 if counted == "rows" else 1, "rows": 2000} | {counted: size}
    (folder / "suites").mkdir()
    (folder / "conftest.py").write_text('pytest_plugins = ["cotbench.plugin"]')
    entry = {"model": "openai/tiny", "api_base": url, "chat": False, "concurrency": 16}
    (folder / "models.yaml").write_text(json.dumps({"api": entry}))
    rows = (f"What is {n} and 7?,{n + 7}\n" for n in range(sizes["rows"]))
    (folder / "suites/t.csv").write_text("question,answer\n" + "".join(rows))
    (folder / "prompts").mkdir()
    (folder / "prompts/t.yaml").write_text("cot: [{question: 1 and 1, answer: The answer is 2.}]")
    suite = {
        "claim": "c",
        "tasks": [{"name": "t", "file": "t.csv", "answer_type": "number"}],
        "arms": {"a": PLAIN, "b": changes.get("b", PLAIN | {"system": "Sum."})},
        "measure": "accuracy",
        "expect": "a > b",
        "limit": sizes["items"],
    } | {key: value for key, value in changes.items() if key != "b"}
    for number in range(sizes["suites"]):
        (folder / f"suites/s{number}.yaml").write_text(json.dumps(suite))


def reply(body: dict) -> str:
    prompt = str(body.get("prompt"))
    return " yes" if "Rubric" in prompt else f" I add them. The answer is {len(prompt)}."


def seconds(command: list[str], folder: Path) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True)
    if done.returncode > 1 or "ERROR" in done.stdout:
        sys.exit(done.stdout + done.stderr)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    rows = []
    for name in sys.argv[1:] or FEATURES:
        (usual, counted, changes), times = FEATURES[name], []
        for size in (usual, 10 * usual):
            with tempfile.TemporaryDirectory() as folder, Server() as server:
                server.script = reply
                write_project(Path(folder), server.url, size, counted, changes)
                times.append([seconds(command, Path(folder)) for command in STEPS.values()])
                server.shutdown()
        cells = (f"{small:.1f}, {large:.1f}" for small, large in zip(*times, strict=True))
        rows.append([f"{name}, {usual:,} {counted}", *cells])
        print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    print(tabulate(rows, ["feature", *STEPS], "github"))


if __name__ == "__main__":
    main()
