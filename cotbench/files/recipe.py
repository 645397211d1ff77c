"""All that it takes to repeat a case, as it was when the case ran. It holds no dataset text."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cotbench.files.text import MEBIBYTE, remove, write_text
from cotbench.files.versioned import read_versioned

RECIPE_FILE = "recipe.json"
# This stands for a server's address. No such host can exist, so nothing is sent astray.
YOUR_SERVER = "http://your-server.invalid/v1"


@dataclass(frozen=True)
class Recipe:
    """Every path is relative to the project."""

    suite: str
    files: dict[str, str]  # Each byte of a file is one character here.
    datasets: dict[str, str]  # Each file has its sha256.
    models: dict[str, dict[str, Any]]  # These are entries of a models file.
    format: int = 1


def write_recipe(folder: Path, recipe: Recipe | None) -> None:
    if recipe:
        write_text(folder / RECIPE_FILE, json.dumps(asdict(recipe)) + "\n")
    else:
        remove(folder / RECIPE_FILE)


def read_recipe(folder: Path) -> Recipe | None:
    path = folder / RECIPE_FILE
    return read_versioned(path, Recipe, "recipe", 1, 1024 * MEBIBYTE) if path.is_file() else None
