"""`cotbench repeat`: running a published project again, and comparing the figures."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from subprocess import run

from cotbench.core.errors import CotbenchError
from cotbench.core.evidence import Frozen
from cotbench.core.results import CaseResult
from cotbench.files.recipe import YOUR_SERVER
from cotbench.files.results import RESULTS_FILE, read_results
from cotbench.files.text import MEBIBYTE, checksum, read_text, remove
from cotbench.files.versioned import read_versioned
from cotbench.report.wording import arm_mean, effect_and_interval

PROJECT, MANIFEST, MODELS_FILE = "project", "repeat.json", "models.yaml"
# It is hidden, as what a repetition writes has dataset text.
_OUTPUT = ".cotbench/repeated"


class Repetition(Frozen):
    results: str  # This path is relative to the published folder.
    arguments: list[str]  # pytest gets these.


class Manifest(Frozen):
    format: int = 1
    runs: list[Repetition]
    datasets: dict[str, str]  # Each file has its sha256.


def read_manifest(folder: Path) -> Manifest:
    if not (path := folder / PROJECT / MANIFEST).is_file():
        raise CotbenchError(f"{folder} was not written by `cotbench publish`: it has no {path}.")
    return read_versioned(path, Manifest, "manifest", 1, 16 * MEBIBYTE)


def repeat(folder: Path, options: Sequence[str]) -> tuple[int, list[str]]:
    """Run the project with these further options. Return its number of cases, and what differs."""
    folder = folder.resolve().parent if (folder / MANIFEST).is_file() else folder
    manifest, project = read_manifest(folder), folder / PROJECT
    for name, digest in manifest.datasets.items():
        if not (is_there := (project / name).is_file()) or checksum(project / name) != digest:
            other = " The file that is there has other contents." * is_there
            raise CotbenchError(
                f"put the dataset whose sha256 is {digest} at {project / name}.{other}"
            )
    addresses = read_text(project / MODELS_FILE, MEBIBYTE).count(YOUR_SERVER)
    if addresses > any(option.startswith("--api-base") for option in options):
        raise CotbenchError(
            f"put each server's address in place of {YOUR_SERVER} in {project / MODELS_FILE}. For "
            "the tested model alone, --api-base will do."
        )
    cases, differences = 0, list[str]()
    for place, one in enumerate(manifest.runs, 1):
        published, target = read_results(folder / one.results), f"{_OUTPUT}/{place}"
        remove(results := project / target / RESULTS_FILE)
        # Without --fresh, a second repetition would only read the first one's replies.
        arguments = [*one.arguments, *options, "--fresh", f"--report-dir={target}"]
        run([sys.executable, "-m", "pytest", *arguments], cwd=project)
        if not results.is_file():
            raise CotbenchError("the run did not start. The lines above say why.")
        repeated = {case.id: case for case in read_results(results).cases}
        if all(case.verdict == "error" for case in repeated.values()):
            raise CotbenchError("every case ended in an error. The lines above say why.")
        print(f"That report is in {project / target}. It has dataset text.")
        cases += len(published.cases)
        for case in published.cases:
            differences += _differences(case, repeated.get(case.id))
    return cases, differences


def _differences(published: CaseResult, repeated: CaseResult | None) -> Iterator[str]:
    before, now = _figures(published), _figures(repeated) if repeated else {}
    for name in (name for name in before if before[name] != now.get(name)):
        yield f"{published.id}: {name} was {before[name]}, and is now {now.get(name, 'missing')}."


def _figures(case: CaseResult) -> dict[str, str]:
    """A case's figures as a report prints them. Another machine may differ in further digits."""
    figures = {"the verdict": case.verdict, "n": str(case.n), "the items' digest": case.data_digest}
    if case.estimate is not None:
        figures["the effect"] = effect_and_interval(case)
    return figures | {
        f"{name}'s {measure}": arm_mean(case, arm, measure)
        for name, arm in case.arms.items()
        for measure in arm.intervals
    }
