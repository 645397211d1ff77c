"""Gathering a case's suite, prompts, code and models, so that they run in a folder of their own."""

import ast
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from cotbench.core.registering import is_built_in
from cotbench.files.recipe import YOUR_SERVER, Recipe
from cotbench.files.text import checksum, shipped
from cotbench.files.yamlfile import Location, read_yaml
from cotbench.models.credentials import MAYBE_SECRET, without
from cotbench.models.registry import LOCAL_PREFIX, ModelSpec
from cotbench.suite.case import Case
from cotbench.suite.layers import SUITES_FOLDER
from cotbench.suite.options import Expansion

_NAMES_A_PATH = ("file", "train_file", "labels", "dataset")
_SET_BY_THE_RUN = ("extends", "quick", "limit", "skip")
_OF_THIS_MACHINE = {"device", "max_batch", "api_key_env"}


class _AsTyped(yaml.SafeDumper):
    """It writes values as people type them, as cotbench reads every one as a text."""

    yaml_implicit_resolvers = {
        start: [rule for rule in rules if rule[0].endswith((":null", ":merge"))]
        for start, rules in yaml.SafeDumper.yaml_implicit_resolvers.items()
    }

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        is_block = "\n" in data.strip() or "\\n" in data
        style = "|" if is_block else '"' if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_AsTyped.add_representer(str, _AsTyped.represent_str)


def _as_yaml(data: Any) -> str:
    text = yaml.dump(data, Dumper=_AsTyped, allow_unicode=True, sort_keys=False, width=100)
    return text.encode(errors="backslashreplace").decode("latin-1")


def recipe_of(case: Case, options: Expansion, project: Path) -> Recipe:
    written, files, datasets = case.written, dict[str, str](), dict[str, str]()

    def within(path: Path) -> str | None:
        relative = Path(os.path.relpath(path, project))
        return None if ".." in relative.parts else relative.as_posix()

    suite = within(written.path) or f"{SUITES_FOLDER}/{case.name.suite}.yaml"

    def resolved(value: Any, location: Location) -> Any:
        if isinstance(value, dict):
            return {key: resolved(inner, (*location, key)) for key, inner in value.items()}
        if isinstance(value, list):
            return [resolved(inner, (*location, place)) for place, inner in enumerate(value)]
        if location[-1] not in _NAMES_A_PATH or not value:
            return value
        path = written.place(location).path.parent / Path(value).expanduser()
        if not (len(value) < 250 and path.exists() and options.reach(written.path).allows(path)):
            return value
        is_data = location[0] in ("tasks", "labels")
        name = within(path) or f"{'data' if is_data else 'files'}/{path.name}"
        if is_data:
            inner = sorted(filter(Path.is_file, [path, *path.rglob("[!.]*")]))
            datasets.update(
                (
                    Path(name, file.relative_to(path)).as_posix(),
                    _checksum(file, file.stat().st_mtime_ns),
                )
                for file in inner
            )
        else:
            files[name] = path.read_bytes().decode("latin-1")
        return Path(os.path.relpath(name, Path(suite).parent)).as_posix()

    data = {k: v for k, v in written.data.items() if k not in _SET_BY_THE_RUN}
    data = resolved(data, ()) | {"limit": str(case.limit or "all"), "quick": {}}
    data |= {"skip": str(case.skip)} if case.skip else {}
    files |= {suite: _as_yaml(data), **dict(_exemplar_files(case))}
    above = (folder / "conftest.py" for folder in (project / suite).parents)
    code = _with_imports([path for path in above if within(path) and path.is_file()], project)
    files |= {name: p.read_bytes().decode("latin-1") for p in code if (name := within(p))}
    known = options.arm_models or {}
    models = {name: _entry(known[name]) for name in case.every_model if name in known}
    return Recipe(suite, files, datasets, models)


@lru_cache(256)
def _checksum(path: Path, written_at: int) -> str:
    return checksum(path)


def _exemplar_files(case: Case) -> Iterator[tuple[str, str]]:
    """Yield one file for each task whose exemplars the case may show."""
    borrowed = [arm.shown.borrowed_from for arm in case.arms if arm.shown]
    borrowed += [arm.training.task for arm in case.arms if arm.training]
    shows = any(arm.shown or arm.training or not is_built_in(arm.method.run) for arm in case.arms)
    # A file of that name would stop a task's own rationales from serving as its exemplars.
    of_rows = {task.name for task in case.tasks if task.has_rationales}
    for name in {*filter(None, borrowed), *(name for task in case.tasks for name in task.names)}:
        paths = [
            path
            for path in case.library.files_of(name)
            if shows and (name not in of_rows or path.parent != shipped("prompts"))
        ]
        if len(texts := {path.read_bytes() for path in paths}) == 1:
            yield f"prompts/{name}.yaml", texts.pop().decode("latin-1")
        elif texts:
            merged = {k: v for path in reversed(paths) for k, v in read_yaml(path).data.items()}
            yield f"prompts/{name}.yaml", _as_yaml(merged)


def _with_imports(paths: list[Path], project: Path) -> list[Path]:
    """Add the project's own modules that these files import, and those that they import."""
    for path in paths:
        names = []
        with suppress(SyntaxError, ValueError):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    start = f"{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
                    names += [f"{start}{alias.name}".strip(".").split(".") for alias in node.names]
        for parts in (parts for parts in names if parts[0] != "cotbench"):
            for base in (
                b.joinpath(*parts[: n + 1])
                for b in (path.parent, project)
                for n in range(len(parts))
            ):
                found = filter(Path.is_file, (base.with_suffix(".py"), base / "__init__.py"))
                paths += [module for module in found if module not in paths]
    return paths


def _entry(spec: ModelSpec) -> dict[str, Any]:
    """A model's entry, without anything that is secret or that names a place."""
    entry = spec.model_dump(exclude_defaults=True, exclude=_OF_THIS_MACHINE)
    for key in ("load", "parameters"):
        entry[key] = _without_places(without(entry.get(key, {}), MAYBE_SECRET.search))
    for key in ("model", "weights"):
        named = Path(str(entry.get(key)).removeprefix(LOCAL_PREFIX))
        if str(named).startswith(("/", "~", "..")):
            entry[key] = f"{LOCAL_PREFIX}models/{named.name}"
    if spec.api_base or "api_base" in spec.parameters:
        entry["api_base"] = YOUR_SERVER
    return {key: value for key, value in entry.items() if value != {}}


def _without_places(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _without_places(value) if isinstance(value, dict) else value
        for name, value in values.items()
        if isinstance(value, dict) or not ("://" in str(value) or str(value).startswith(("/", "~")))
    }
