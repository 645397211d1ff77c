"""Runs every shipped suite as a user would: from the wheel alone, outside the checkout, with -n 2.

`tox -e plain` makes the environment. Without the datasets, it runs the quick suites.
"""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
# activation/model_size names the last two.
MODELS = ("tiny", "smollm2-360m-instruct", "smollm2-1.7b-instruct")


def check_environment() -> None:
    if present := [name for name in ("en_core_web_sm", "ray", "hypothesis") if find_spec(name)]:
        sys.exit(f"this is no plain install: it has {', '.join(present)}")
    found = find_spec("cotbench")
    if not (found and found.origin and Path(found.origin).is_relative_to(sys.prefix)):
        sys.exit("cotbench is not installed from its wheel")


def make_project(folder: Path) -> None:
    subprocess.run(["cotbench", "init", "."], cwd=folder, check=True)
    save = runpy.run_path(str(CHECKOUT / "tests/support/tiny.py"))["save_tiny_model"]
    for seed, name in enumerate(MODELS):
        # Wide enough for the suites that silence 200 neurons. A token is a byte.
        save(folder / name, seed=seed, intermediate_size=512, max_position_embeddings=16384)
    entries = {name: {"model": f"hf:{name}", "chat": False} for name in MODELS}
    (folder / "models.yaml").write_text(json.dumps(entries), encoding="utf-8")


def faults_of_a_run(folder: Path, quick: bool) -> list[str]:
    command = ["pytest", "suites/", "-n", "2", "--models-file=models.yaml", "--model=tiny", "-q"]
    command += ["--limit=4", "--max-tokens=8", "--quick" if quick else "--extended"]
    status = subprocess.run(command, cwd=folder).returncode
    results = json.loads((folder / "reports/latest/results.json").read_text(encoding="utf-8"))
    verdicts = Counter(case["verdict"] for case in results["cases"])
    paths = (path.relative_to(CHECKOUT / "suites") for path in CHECKOUT.glob("suites/*/*.yaml"))
    missing = {path.with_suffix("").as_posix() for path in paths}
    missing -= {case["suite"] for case in results["cases"]}
    missing -= {name for own in results["run"]["left_out"].values() for name in own if quick}
    faults = [f"{c['id']}: {c['reason']}" for c in results["cases"] if c["verdict"] == "error"]
    faults += [f"{name} was not run" for name in sorted(missing)]
    fails = verdicts["refuted"] or any(
        "withheld" in case.get("flags_from_judging", ()) for case in results["cases"]
    )
    if status != int(bool(fails)) or not (folder / "reports/latest/report.md").is_file():
        faults.append(f"pytest ended with {status}, or without a report, on {dict(verdicts)}")
    return faults


def main() -> None:
    check_environment()
    with tempfile.TemporaryDirectory() as name:
        make_project(Path(name))
        if faults := faults_of_a_run(Path(name), quick=not os.environ.get("COTBENCH_DATA_DIR")):
            sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
