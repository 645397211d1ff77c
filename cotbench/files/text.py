"""Reading the files that users write, and writing ours whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path

from cotbench.core.errors import CotbenchError, TooLargeError

MEBIBYTE = 1 << 20


def check_size(path: Path, limit: int) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise CotbenchError(f"{path}: {error.strerror}") from None
    if size > limit:
        raise TooLargeError(f"{path}: larger than the limit of {limit // MEBIBYTE} MiB")


def read_text(
    path: Path, limit: int, encoding: str = "utf-8-sig", advice: str = "Save the file as UTF-8."
) -> str:
    check_size(path, limit)
    try:
        return path.read_text(encoding=encoding)
    except OSError as error:
        raise CotbenchError(f"{path}: {error.strerror}") from None
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        line = before.count(b"\n") + 1
        name = encoding.removesuffix("-sig").upper()
        raise CotbenchError(f"{path}:{line}: not {name} text. {advice}") from None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which becomes `path` once the file is whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(path)
    except OSError as error:
        raise CotbenchError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    with writing(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def remove(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise CotbenchError(f"cannot write {path}: {error.strerror}") from None


def shipped(folder: str) -> Path:
    """Find the shipped `suites` or `prompts`, inside a wheel or at the top of a checkout."""
    package = Path(__file__).parents[1]
    packaged = package / "starter" / folder
    return packaged if packaged.is_dir() else package.parent / folder
