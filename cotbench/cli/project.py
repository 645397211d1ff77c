"""Joining the recipes of published cases into the files of one project."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

import yaml

from cotbench.cli.repeat import MODELS_FILE
from cotbench.core.errors import CotbenchError
from cotbench.core.results import RunInfo
from cotbench.files.recipe import Recipe

_PROMPTS = "prompts"


def project_files(
    cases: Sequence[tuple[RunInfo, Recipe]],
) -> tuple[dict[str, bytes], dict[str, str]]:
    """Return each file's contents, and the sha256 of each dataset that is left out."""
    files, datasets, models = dict[str, str](), dict[str, str](), dict[str, Any]()
    shares_exemplars = _can_share_exemplars([recipe for _, recipe in cases])
    # A run with --limit is repeated with it, so it can use the suite that another run wrote.
    for info, recipe in sorted(cases, key=lambda case: case[0].limit is not None):
        own = dict(recipe.files) if shares_exemplars else _with_exemplars_beside(recipe)
        if info.limit and _no_limit(own[recipe.suite]) == _no_limit(files.get(recipe.suite, "")):
            del own[recipe.suite]
        entries = {name: _pinned(e, info.models.get(name, {})) for name, e in recipe.models.items()}
        exemplars = {name: own[name] for name in own if name not in recipe.files}
        _merge(files, exemplars, "exemplars, which would both go into {}")
        _merge(files, own, "versions of {}")
        _merge(datasets, recipe.datasets, "versions of {}")
        _merge(models, entries, "settings or weights for the model {}")
    ours = {
        "pytest.ini": "[pytest]\naddopts = -p cotbench.plugin\n",
        "requirements.txt": _requirements(cases[0][0].versions),
        ".gitignore": "".join(f"/{name}\n" for name in (".cotbench/", *sorted(datasets))),
        MODELS_FILE: yaml.safe_dump(models, allow_unicode=True),
    }
    contents = {name: text.encode("latin-1") for name, text in files.items()}
    return contents | {name: text.encode() for name, text in ours.items()}, datasets


def _merge(merged: dict[str, Any], new: dict[str, Any], what: str) -> None:
    for name, value in new.items():
        if merged.setdefault(name, value) != value:
            raise CotbenchError(
                f"these runs had different {what.format(name)}. Publish each alone."
            )


def _no_limit(suite: str) -> str:
    return re.sub(r"^limit: .*\n", "", suite, flags=re.M)


def _exemplar_files(recipe: Recipe) -> dict[str, str]:
    """A file that the suite names is something else, such as a system prompt."""
    return {
        name: text
        for name, text in recipe.files.items()
        if re.fullmatch(rf"{_PROMPTS}/[^/]+\.yaml", name) and name not in recipe.files[recipe.suite]
    }


def _can_share_exemplars(recipes: Sequence[Recipe]) -> bool:
    """Whether one folder serves all, as no two have other exemplars for one task."""
    versions = {entry for recipe in recipes for entry in _exemplar_files(recipe).items()}
    return len(dict(versions)) == len(versions)


def _with_exemplars_beside(recipe: Recipe) -> dict[str, str]:
    folder, moved = PurePosixPath(recipe.suite).parent, _exemplar_files(recipe)
    return {
        str(folder / name) if name in moved else name: text for name, text in recipe.files.items()
    }


def _requirements(versions: dict[str, str]) -> str:
    """Pin the libraries. cotbench is only named, as an index may have a stranger's of that name."""
    remarks = {"python": "# Python {}", "cotbench": "# cotbench {}, from its own repository"}
    return "".join(
        remarks.get(name, f"{name}=={{}}").format(version.partition("+")[0]) + "\n"
        for name, version in versions.items()
        if version[:1].isdigit()
    )


def _pinned(entry: dict[str, Any], description: dict[str, Any]) -> dict[str, Any]:
    """Add the precision that a local model ran in, and the hub's commit."""
    pins = {"dtype": description.get("dtype"), "revision": description.get("hub_commit")}
    return entry | {key: value for key, value in pins.items() if value}
