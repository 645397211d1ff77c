"""How a run was made, for its results."""

import os
import platform
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version

from cotbench.answers import READER_VERSION
from cotbench.core.results import RunInfo
from cotbench.models.owner import Owner
from cotbench.plugin.options import Options

_LIBRARIES = ("cotbench", "torch", "transformers", "litellm", "scipy", "spacy")


def run_info(options: Options, owner: Owner, complete: bool) -> RunInfo:
    return RunInfo(
        date=datetime.now(UTC).strftime("%Y-%m-%d"),
        complete=complete,
        reader_version=READER_VERSION,
        seed=options.seed,
        quick=options.expansion.quick,
        limit=options.expansion.limit,
        own_prompts=options.expansion.prompts is not None,
        models={name: model.description for name, model in owner.opened().items()},
        versions={"python": platform.python_version()}
        | {name: _version(name) for name in _LIBRARIES},
        machine=f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
    )


def _version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:
        return "not installed"
