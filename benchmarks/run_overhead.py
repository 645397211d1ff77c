"""Time collection and the quick run, and compare its memory and verdicts with and without -n 8."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def run(label: str, *arguments: str) -> None:
    """Memory is the peak of the processes' proportional set sizes, which counts a page once."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "pytest", "suites", *arguments]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        with suppress(psutil.TimeoutExpired):
            process.wait(2)
    print(f"{label}: {time.perf_counter() - start:.1f} s, {peak / 2**30:.2f} GiB", flush=True)


def quick(label: str, folder: Path, *arguments: str) -> list[str]:
    run(label, "--quick", f"--store={folder}", f"--report-dir={folder}", *arguments)
    cases = json.loads((folder / "results.json").read_text(encoding="utf-8"))["cases"]
    return [case["verdict"] for case in cases]


def main() -> None:
    run("collection", "--collect-only")
    with tempfile.TemporaryDirectory() as folder:
        serial = quick("quick", Path(folder, "serial"))
        quick("quick, from the store", Path(folder, "serial"))
        parallel = quick("quick, -n 8", Path(folder, "parallel"), "-n", "8")
    print(f"same verdicts: {serial == parallel} ({', '.join(serial)})")


if __name__ == "__main__":
    main()
