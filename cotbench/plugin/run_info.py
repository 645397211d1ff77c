"""How a run was made, for its results."""

import os
import platform
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version

import pytest

from cotbench.answers import READER_VERSION
from cotbench.core.results import RunInfo
from cotbench.plugin.command import command
from cotbench.plugin.options import Options
from cotbench.report.commits import commit, cotbench_commit

_LIBRARIES = ("cotbench", "torch", "transformers", "litellm", "numpy", "numba", "scipy", "spacy")


def at_the_start(config: pytest.Config, options: Options, seed: int) -> RunInfo:
    """Describe the run as it starts, as a commit made while it goes on is not what ran."""
    return RunInfo(
        command=command(config, options),
        commit=commit(options.project),
        cotbench_commit=cotbench_commit(),
        date=datetime.now(UTC).strftime("%Y-%m-%d"),
        complete=False,
        reader_version=READER_VERSION,
        seed=seed,
        quick=options.expansion.quick,
        pilot=options.expansion.pilot,
        limit=options.expansion.limit,
        own_prompts=options.expansion.prompts is not None,
        versions={"python": platform.python_version()}
        | {name: _version(name) for name in _LIBRARIES},
        machine=f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
    )


@cache
def _version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:
        return "not installed"
