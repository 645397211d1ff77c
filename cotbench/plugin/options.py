"""The command line."""

import os
import re
from argparse import ArgumentTypeError
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import pytest

from cotbench.arguments import GATE_OPTIONS, NO_TEXT, amount, count
from cotbench.core.errors import CotbenchError
from cotbench.core.text import printable
from cotbench.core.transcript import Origin
from cotbench.judging.gate import Gate
from cotbench.models.cluster.starting import RayOptions
from cotbench.models.registry import (
    DEFAULT_MODEL,
    DTYPES,
    LOCAL_PREFIX,
    PROGRAM_PREFIX,
    ModelSpec,
    arm_models,
    display_name,
    read_registry,
    resolve,
)
from cotbench.report.exhibits import EXHIBITS
from cotbench.report.outputs import mark_not_started, would_overwrite
from cotbench.suite.layers import SUITES_FOLDER
from cotbench.suite.options import Expansion

DATA_DIR_VARIABLE = "COTBENCH_DATA_DIR"
_AS_GIVEN = ("seed", "fresh", "fail_inconclusive", "dry_run", "sample", "max_time", "max_cost")


@dataclass(frozen=True)
class Options:
    models: dict[str, ModelSpec]  # They are keyed by the name that results give them.
    models_given: bool  # Whether the command line named them.
    every_model: dict[str, ModelSpec]  # This has those, and the others that an arm may name.
    models_file: Path | None
    expansion: Expansion
    seed: int | None
    store: Path
    fresh: bool
    report_dir: Path
    with_text: bool
    extended: bool
    fail_inconclusive: bool
    dry_run: bool
    sample: bool
    max_time: float | None  # in seconds
    ray: RayOptions | None
    project: Path
    max_cost: float | None
    baseline: Path | None
    gate: Gate

    def measuring(self, measures: Sequence[str]) -> "Options":
        """Return the options of a run that takes these further measures in every suite."""
        return replace(self, expansion=replace(self.expansion, also=tuple(measures)))

    def origin(self, suite: Path) -> Origin:
        def relative(path: Path) -> str:
            return Path(os.path.relpath(path, self.project)).as_posix()

        expansion = self.expansion
        prompts = relative(expansion.prompts) if expansion.prompts else None
        return Origin(
            relative(suite),
            relative(self.store),
            expansion.quick,
            prompts,
            expansion.max_tokens,
            expansion.also,
            expansion.judge_model,
            expansion.pilot,
        )


def _limit(text: str) -> int | Literal["all"]:
    return "all" if text == "all" else count(text)


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f'expected a whole number from 0 up, not "{text}"')
    return int(text)


def _seconds(text: str) -> float:
    amount = r"(\d+(?:\.\d+)?)"
    parts = re.fullmatch(f"(?:{amount}h)?(?:{amount}m(?:in)?)?(?:{amount}s)?", text.lower())
    units = zip(parts.groups("0") if parts else (), (3600, 60, 1), strict=False)
    if not (seconds := sum(float(count) * unit for count, unit in units)):
        raise ArgumentTypeError(
            f'expected a time with its unit, as in 2h, 90m or 30s, not "{text}"'
        )
    return seconds


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("cotbench")

    def add(name: str, metavar: str | None, text: str, **settings: Any) -> None:
        kind: dict[str, Any] = {"metavar": metavar} if metavar else {"action": "store_true"}
        group.addoption(name, dest=_destination(name), help=text, **kind, **settings)

    add(
        "--model",
        "NAME",
        f"an alias, hf:ID_OR_FOLDER or a litellm name; repeatable (default: {DEFAULT_MODEL})",
        action="append",
    )
    for name, form in (("--chat", "turns"), ("--no-chat", "raw text")):
        add(name, None, f"send {form} to --model, in place of what it seems to expect")
    add("--judge-model", "NAME", "the judge of every suite that has one; named like --model")
    add("--models-file", "FILE", "your own entries for the model registry")
    add("--ray", "ADDRESS", "run local models on this Ray cluster")
    add(
        "--ray-replicas",
        "N|all",
        "how many of the cluster's free GPUs to take (default: 1; without GPUs, every node)",
        type=_limit,
    )
    add("--api-base", "URL", "the endpoint for litellm names")
    add("--dry-run", None, "count requests, tokens and cost without generating")
    add(
        "--sample", None, "with --dry-run: time a few minutes of work, to forecast hours and memory"
    )
    add("--max-time", "TIME", "end the run by then, as in 2h, 90m or 30s", type=_seconds)
    add("--max-cost", "USD", "stop before API requests cost more than this", type=amount)
    add("--dtype", "DTYPE", f"for local models: {', '.join(DTYPES)}", choices=DTYPES)
    add("--device", "DEVICE", "for local models: cpu, cuda, cuda:N, mps, or auto for all GPUs")
    add(
        "--seed",
        "N",
        "decides the items, the samples and the selections (default: 0, or the baseline's)",
        type=_seed,
    )
    add("--quick", None, "only the suites with a quick: block, in that form")
    add("--pilot", None, "ask training items, or a suite's pilot_share, to plan a run")
    add("--extended", None, "also run the suites marked extended")
    add("--limit", "N|all", "items for each task, over the suite's own limit", type=_limit)
    add("--max-tokens", "N", "the limit on a reply, over the model's and the suite's", type=count)
    add("--data-dir", "DIR", f"datasets already on disk (default: ${DATA_DIR_VARIABLE})")
    add("--prompts", "DIR", "exemplar files that take precedence")
    add("--store", "DIR", "where completions are kept (default: .cotbench)")
    add("--fresh", None, "generate again whatever the store holds")
    add("--report-dir", "DIR", "where the results and report go (default: reports/latest)")
    add("--no-text", None, NO_TEXT)
    add("--fail-inconclusive", None, "an inconclusive case fails")
    add(
        "--baseline",
        "FILE",
        "an earlier results.json: only a regression or an error fails",
        action="append",
    )
    for name, settings in GATE_OPTIONS.items():
        group.addoption(name, dest=_destination(name), **settings)


def _destination(option: str) -> str:
    return "cotbench_" + option.removeprefix("--").replace("-", "_")


def read_options(config: pytest.Config) -> Options:
    report_dir = _path(config, "report_dir") or _project(config) / "reports" / "latest"
    if (baseline := _path(config, "baseline")) and would_overwrite(report_dir, baseline):
        raise pytest.UsageError(
            printable(
                f"this run would overwrite its own baseline, {baseline}. Copy the baseline "
                "elsewhere, or choose another --report-dir."
            )
        )
    try:
        return _read(config, report_dir)
    except CotbenchError as error:
        raise usage_error(config, report_dir, error) from None


def usage_error(config: pytest.Config, report_dir: Path, error: Exception) -> pytest.UsageError:
    if leaves_a_report(config):
        mark_not_started(report_dir)
    return pytest.UsageError(printable(error))


def leaves_a_report(config: pytest.Config) -> bool:
    return not any(config.getoption(name) for name in ("cotbench_dry_run", "collectonly", "help"))


def _project(config: pytest.Config) -> Path:
    project = config.rootpath if config.inipath else config.invocation_params.dir
    # `suites` is where `cotbench init` keeps out of a project's way.
    return project.parent if project.name == SUITES_FOLDER else project


def given_option(config: pytest.Config, name: str) -> Any:
    given = config.getoption(f"cotbench_{name}")
    return given[0] if name == "baseline" and given else given


def _path(config: pytest.Config, name: str) -> Path | None:
    given = given_option(config, name)
    return config.invocation_params.dir / Path(given).expanduser() if given else None


def _read(config: pytest.Config, report_dir: Path) -> Options:
    here, project, path = config.invocation_params.dir, _project(config), partial(_path, config)

    get = partial(given_option, config)
    if len(baselines := dict.fromkeys(config.getoption("cotbench_baseline") or ())) > 1:
        raise CotbenchError(
            f"--baseline is given as {' and as '.join(baselines)}. A run has one: make it of all "
            "the suites together, or run once for each."
        )
    for name in ("data_dir", "prompts"):
        if (folder := path(name)) and not folder.is_dir():
            raise CotbenchError(f"--{name.replace('_', '-')} {get(name)}: there is no such folder.")
    gate = Gate(*map(get, Gate._fields))._replace(gate_measure=get("gate_measure") or ())
    if get("baseline") == "" or (gate._replace(gate_measure=()) != Gate() and not get("baseline")):
        raise CotbenchError("a comparison needs --baseline FILE, and none was given.")
    if get("sample") and not get("dry_run"):
        raise CotbenchError("--sample goes with --dry-run.")
    data_variable = os.environ.get(DATA_DIR_VARIABLE)
    data_dir = path("data_dir") or (here / data_variable if data_variable else None)
    registry = read_registry(path("models_file"))
    named, judge = dict[str, ModelSpec](), get("judge_model")
    tested = get("model") or [DEFAULT_MODEL]
    if get("chat") and get("no_chat"):
        raise CotbenchError("give either --chat or --no-chat.")
    chat = get("chat") or (False if get("no_chat") else None)
    on_this_machine = {"dtype": get("dtype"), "device": get("device")}
    for name in [*tested, *filter(None, [judge])]:
        address = (
            get("api_base")
            if name in tested
            else _judges_address(name, registry, named, get("api_base"))
        )
        spec = resolve(
            name,
            registry,
            api_base=address,
            chat=chat if name in tested else None,
            **on_this_machine,
        )
        if named.setdefault(display_name(name), spec) != spec:
            raise CotbenchError(
                f"two models are called {display_name(name)}. Name them in --models-file."
            )
    if get("api_base") and not any(spec.is_served for spec in named.values()):
        raise CotbenchError("--api-base goes with a litellm name, such as --model openai/NAME.")
    models = {name: named[name] for name in map(display_name, tested)}
    every_model = arm_models(path("models_file"), **on_this_machine) | named
    return Options(
        **{name: get(name) for name in _AS_GIVEN},
        models=models,
        models_given=bool(get("model")),
        every_model=every_model,
        models_file=path("models_file"),
        expansion=Expansion(
            list(models),
            get("quick"),
            get("limit"),
            data_dir,
            path("prompts"),
            get("max_tokens"),
            EXHIBITS,
            project,
            every_model,
            tuple(gate.gate_measure or ()),
            get("pilot"),
            judge and display_name(judge),
        ),
        store=path("store") or project / ".cotbench",
        report_dir=report_dir,
        with_text=not get("no_text"),
        extended=get("extended") or "extended" in config.getoption("markexpr"),
        ray=RayOptions(get("ray"), get("ray_replicas")) if get("ray") else None,
        project=project,
        baseline=path("baseline"),
        gate=gate,
    )


def _judges_address(
    judge: str, registry: Collection[str], tested: Mapping[str, ModelSpec], address: str | None
) -> str | None:
    """Return --api-base if it can only be the judge's. An entry keeps its own address."""
    if not address or judge in registry or judge.startswith((LOCAL_PREFIX, PROGRAM_PREFIX)):
        return None
    if not any(spec.is_served for spec in tested.values()):
        return address
    raise CotbenchError(
        f"--api-base may or may not be meant for the judge too. Write `judge: {{model: {judge}}}` in a "
        "--models-file, with `api_base` if it is on a server of yours, and give --judge-model judge."
    )
