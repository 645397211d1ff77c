"""The commits that a result came from: the project's and cotbench's."""

import json
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from cotbench.files.results import EFFORT_FILE, RESULTS_FILE
from cotbench.report.gating import GATE_FOLDER
from cotbench.report.rendering import EXPLORER_FILE, REPORT_FILE, SUMMARY_FILE
from cotbench.report.section import CLAIMS_FOLDER

_OUTPUTS = (
    *(f"*{name}" for name in (RESULTS_FILE, EFFORT_FILE, REPORT_FILE, EXPLORER_FILE, SUMMARY_FILE)),
    *(f"{name}/**" for name in ("cases", "figures", "tables", CLAIMS_FOLDER, GATE_FOLDER)),
)


def commit(folder: Path, watched: str = ".") -> str:
    """Return the commit that a folder is at, or "" outside a repository.

    It ends in "-modified" if anything under `watched` was edited. What runs write under `reports`
    is no edit, but a suite there is.
    """

    def git(*arguments: str) -> str:
        return (
            subprocess.run(
                ["git", "--no-optional-locks", *arguments],
                cwd=folder,
                capture_output=True,
                check=True,
                timeout=20,
            )
            .stdout.decode(errors="replace")
            .strip()
        )

    outputs = [f":(exclude,glob)reports/**/{name}" for name in _OUTPUTS]
    with suppress(OSError, subprocess.SubprocessError):
        changed = git("status", "--porcelain", "--untracked-files=no", "--", watched, *outputs)
        sources = (f"{watched}/*.{ending}" for ending in ("yaml", "yml", "py"))
        changed += git("ls-files", "--others", "--exclude-standard", "--", *sources, ":!*cases/*")
        return git("rev-parse", "HEAD") + ("-modified" if changed else "")
    return ""


def cotbench_commit() -> str:
    """Return cotbench's own commit. It is known in a checkout, and after an install from git."""
    root = Path(__file__).parents[2]
    if (root / ".git").exists():
        return commit(root, "cotbench")
    with suppress(PackageNotFoundError):
        origin = json.loads(distribution("cotbench").read_text("direct_url.json") or "{}")
        return str(origin.get("vcs_info", {}).get("commit_id", ""))
    return ""
