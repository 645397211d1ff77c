"""The files that a suite may read.

Their text goes to a model, so a stranger's suite must not be able to name a secret.
"""

import os
from pathlib import Path
from typing import NamedTuple

from cotbench.core.errors import CotbenchError
from cotbench.files.text import shipped


class Reach(NamedTuple):
    folders: tuple[Path, ...] = ()  # The project comes first. With none, any file may be read.

    def allows(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        roots = map(Path.resolve, (*self.folders, shipped("suites"), shipped("prompts")))
        inner = (real.relative_to(root).parts for root in roots if real.is_relative_to(root))
        return not self.folders or any(all(part[0] != "." for part in parts) for parts in inner)

    def check(self, path: Path, name: str) -> None:
        if not self.allows(path):
            raise CotbenchError(
                f'"{name}" is hidden, or outside the project. Move it into '
                f"{self.folders[0].resolve().name}/, or give its folder as --data-dir."
            )
