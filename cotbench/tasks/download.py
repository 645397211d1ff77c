"""The papers' dataset files: from `--data-dir`, or downloaded once. Both are checked."""

import errno
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cotbench.core.errors import CotbenchError

_RETRIES = 2


class Source(NamedTuple):
    rows: int
    url: str
    sha256: str


@cache
def sources() -> dict[str, Source]:
    listed = json.loads(Path(__file__).with_name("sources.json").read_text(encoding="utf-8"))
    return {name: Source(**source) for name, source in listed.items()}


def dataset_text(name: str, data_dir: Path | None) -> str:
    source = sources()[name]
    if data_dir is None:
        return download(name, source).read_text(encoding="utf-8")
    path = data_dir / name
    if not path.is_file():
        raise CotbenchError(f"{path} is missing. Get it from {source.url}, or drop --data-dir.")
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != source.sha256:
        raise CotbenchError(
            f"{path} is not the published file: its sha256 differs. Get it again from "
            f"{source.url}. To run changed questions, declare a task of your own."
        )
    return content.decode()


def download(name: str, source: Source, folder: Path | None = None) -> Path:
    import pooch

    folder, hashes = folder or pooch.os_cache("cotbench"), {name: f"sha256:{source.sha256}"}
    files = pooch.Pooch(folder, "", hashes, {name: source.url}, retry_if_failed=_RETRIES)
    try:
        return Path(files.fetch(name))
    except ValueError:
        cause = "what arrived has the wrong sha256, and was discarded"
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = f"the disk that holds {folder} is full" if is_full else type(error).__name__
    raise CotbenchError(
        f"cannot download {name} from {source.url}: {cause}. "
        "Try again, or put the file under a folder and pass that as --data-dir."
    )
