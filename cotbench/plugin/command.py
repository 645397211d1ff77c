"""The command of a run, with no path of this machine and no address."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import pytest

from cotbench.plugin.options import Options, given_option

# Only these are recorded, so that another plugin's option cannot bring a secret in.
_VALUES = (
    *("seed", "limit", "max_tokens", "dtype", "device", "ray_replicas"),
    *("baseline_model", "tolerance"),
)
_SWITCHES = (
    "chat",
    "no_chat",
    "quick",
    "pilot",
    "extended",
    "fail_inconclusive",
    "strict_gate",
    "fail_weakened",
)
_FILES = {"models_file": "FILE", "prompts": "DIR", "data_dir": "DIR", "baseline": "FILE"}
_ADDRESSES = {"api_base": "URL", "ray": "ADDRESS"}


def command(config: pytest.Config, options: Options) -> str:
    """The run's command, as it would be typed in the project's folder."""
    return shlex.join(["pytest", *_selection(config, options), *_settings(config, options)])


def _path_in_project(config: pytest.Config, options: Options, given: str) -> str | None:
    path = (config.invocation_params.dir / Path(given).expanduser()).resolve()
    project = options.project.resolve()
    return path.relative_to(project).as_posix() if path.is_relative_to(project) else None


def _selection(config: pytest.Config, options: Options) -> Iterator[str]:
    def portable(argument: str) -> str:
        path, colons, case = argument.partition("::")
        return (_path_in_project(config, options, path) or f"DIR/{Path(path).name}") + colons + case

    yield from map(portable, config.args)
    for name in ("ignore", "deselect"):
        yield from (f"--{name}={portable(argument)}" for argument in config.getoption(name) or ())
    for option, name in (("-k", "keyword"), ("-m", "markexpr")):
        yield from (option, value) if (value := config.getoption(name)) else ()
    if config.getoption("lf", False):
        yield "--lf"


def _settings(config: pytest.Config, options: Options) -> Iterator[str]:
    yield from (f"--model={name}" for name in options.models)
    if judge := options.expansion.judge_model:
        yield f"--judge-model={judge}"
    for name in (*_VALUES, *_SWITCHES, *_FILES, *_ADDRESSES):
        if value := given_option(config, name):
            if name in _FILES:
                value = _path_in_project(config, options, value) or _FILES[name]
            option = f"--{name.replace('_', '-')}"
            yield option if name in _SWITCHES else f"{option}={_ADDRESSES.get(name, value)}"
    yield from (f"--gate-measure={name}" for name in options.gate.gate_measure or ())
