"""Telling a report's own files from a user's, so that none of theirs is overwritten."""

from hashlib import sha256
from pathlib import Path

from cotbench.core.errors import CotbenchError
from cotbench.files.text import write_text

# It marks a report's folder, and holds the digest of a report.md that a user's template gave.
_MARK = ".cotbench-report"
# Each of our files has its text near its start.
_SIGNS = {
    "report.md": b"# cotbench report",
    "summary.md": b"## cotbench",
    "report.html": b"<title>cotbench report",
    "methods.md": b"# Methods, from cotbench",
    "results.json": b'"run": {',
    "effort.json": b'"generated":',
}
_FOLDERS = ("figures", "tables", "gate")
_START = 1024


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START)


def is_foreign(path: Path) -> bool:
    """Whether something that we did not write stands under one of our names."""
    if not path.is_file() or _SIGNS[path.name.removeprefix("previous-")] in _start_of(path):
        return False
    mark = path.with_name(_MARK)
    return not (mark.is_file() and _digest(path.read_bytes()).encode() in mark.read_bytes())


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def refusal(path: Path) -> CotbenchError:
    return CotbenchError(
        f"{path} was not written by cotbench, and a report could overwrite it. Move it, or choose "
        "another --report-dir."
    )


def claim(folder: Path) -> None:
    """Make sure that a report can go into the folder, and mark it as a report's."""
    files = [folder / f"{start}{name}" for name in _SIGNS for start in ("", "previous-")]
    foreign = list(filter(is_foreign, files))
    # A run that was refused leaves a summary, so that shows nothing.
    if not any(path.exists() for path in [folder / _MARK, *files] if "summary" not in path.name):
        foreign += (path for name in _FOLDERS for path in folder.glob(f"{name}/*"))
    if foreign:
        raise refusal(foreign[0])
    if not (folder / _MARK).exists():
        write_text(folder / _MARK, "")


def note_as_ours(folder: Path, text: str) -> None:
    with (folder / _MARK).open("a") as mark:
        print(_digest(text.encode(errors="backslashreplace")), file=mark)
