"""Reading a JSON file of ours that carries a format version."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from cotbench.core.errors import CotbenchError
from cotbench.files.text import read_text

T = TypeVar("T")


def read_versioned(
    path: Path,
    kind: type[T],
    name: str,
    newest: int,
    limit: int,
    migrations: Sequence[Callable[[Any], Any]] = (),
) -> T:
    try:
        data = json.loads(read_text(path, limit))
    except (ValueError, RecursionError) as error:
        raise CotbenchError(f"{path} is damaged, or is not a {name}: {error}") from None
    version = data.get("format") if isinstance(data, dict) else None
    if not isinstance(version, int) or version < 1:
        raise CotbenchError(f"{path} is not a {name}: it has no format version.")
    if version > newest:
        raise CotbenchError(
            f"{path} has format {version}, and this cotbench reads format {newest}. Upgrade cotbench."
        )
    try:
        for migrate in migrations[version - 1 :]:
            data = migrate(data)
        return TypeAdapter(kind).validate_python(data)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise CotbenchError(f"{path} is damaged at {where}: {problem['msg']}") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise CotbenchError(f"{path} is damaged: {error!r}") from None
