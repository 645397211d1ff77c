"""An arm's own texts: written in the suite, or in a file of the project."""

import os
from pathlib import Path
from typing import NamedTuple

from cotbench.core.errors import CotbenchError
from cotbench.files.text import MEBIBYTE, read_text
from cotbench.files.yamlfile import Location, YamlFile
from cotbench.suite.schema import FileSpec

_SUFFIXES = (".txt", ".md", ".jinja", ".jinja2", ".j2", ".prompt")


class Written(NamedTuple):
    text: str
    path: Path
    line: int
    keeps_lines: bool  # whether the text's lines are the file's

    def error(self, problem: object, line: int = 1) -> CotbenchError:
        """`line` counts within the text."""
        return CotbenchError(f"{self.path}:{self.line + (line - 1) * self.keeps_lines}: {problem}")


def read_prose(file: YamlFile, location: Location, given: str | FileSpec, project: Path) -> Written:
    if isinstance(given, str):
        file.check_whole(location)
        first = file.blocks.get(location)
        return Written(given, file.path, first or file.line(location), first is not None)
    path = file.path.parent / given.file
    with file.at(*location):
        _check_reach(path, given.file, project)
        # Editors end a file with a line break that its writer does not mean.
        return Written(read_text(path, MEBIBYTE).removesuffix("\n"), path, 1, True)


def _check_reach(path: Path, name: str, project: Path) -> None:
    """The text goes to a model, so a stranger's suite must not be able to name a secret."""
    real, root = Path(os.path.realpath(path)), project.resolve()
    if not real.is_relative_to(root):
        raise CotbenchError(f'"{name}" is outside the project. Move it into {root.name}/.')
    hidden = any(part.startswith(".") for part in real.relative_to(root).parts)
    if hidden or real.suffix.lower() not in _SUFFIXES:
        raise CotbenchError(
            f'"{name}" cannot be a prompt: it must end in {", ".join(_SUFFIXES)}, and not be hidden.'
        )
