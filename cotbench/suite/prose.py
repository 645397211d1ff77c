"""An arm's own texts: written in the suite, or in a file of the project."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cotbench.core.errors import CotbenchError, warn
from cotbench.files.text import MEBIBYTE, read_text
from cotbench.files.yamlfile import Location, YamlFile
from cotbench.suite.schema import FileSpec

_SUFFIXES = (".txt", ".md", ".jinja", ".jinja2", ".j2", ".prompt")
_LONGEST_NAME = 255


class Written(NamedTuple):
    """A text of the suite's, with the place at which it was written."""

    text: str
    path: Path
    line: int
    keeps_lines: bool  # Whether the text's lines are the file's.

    def error(self, problem: object, line: int = 1) -> CotbenchError:
        """Make an error that points into the text. `line` counts within the text."""
        return CotbenchError(f"{self.path}:{self.line + (line - 1) * self.keeps_lines}: {problem}")


def read_prose(file: YamlFile, location: Location, given: str | FileSpec, project: Path) -> Written:
    place = file.place(location)
    if isinstance(given, str):
        file.check_whole(location)
        if _names_a_file(given, place.path.parent, project):
            advice = f"For the file's text, write {{file: {given}}}, relative to the suite."
            warn(str(file.error(location, f'"{given}" is sent as typed. {advice}')))
        return Written(given, place.path, place.block or place.line, place.block is not None)
    path = place.path.parent / given.file
    with file.at(*location):
        _check_reach(path, given.file, project)
        # Editors end a file with a line break that its writer does not mean.
        return Written(read_text(path, MEBIBYTE).removesuffix("\n"), path, 1, True)


def _names_a_file(text: str, *folders: Path) -> bool:
    if not text.lower().endswith(_SUFFIXES) or len(text.encode()) > _LONGEST_NAME:
        return False
    return " " not in text or any((folder / text).is_file() for folder in folders)


def warn_of_placeholders(key: str, written: Written) -> None:
    if placeholder := re.search(r"\{\{\s*\w+[^{}]{0,80}\}\}|\{%\s*(?:if|for)\b", written.text):
        advice = "Only `template` fills in an item's columns."
        warn(str(written.error(f'"{placeholder[0]}" in {key} is sent as typed. {advice}')))


def warn_of_escapes(file: YamlFile, location: Location, stops: Sequence[str]) -> None:
    for text in (stop for stop in stops if re.search(r"\\[nt](?![a-z]{2})|^\\n", stop)):
        advice = f'For a line break or a tab, use double quotes: "{text}".'
        warn(str(file.error(location, f"the stop text {text} holds a backslash. {advice}")))


def _check_reach(path: Path, name: str, project: Path) -> None:
    """Refuse a file that is outside the project, hidden, or not a prompt by its suffix.

    The text goes to a model, so a stranger's suite must not be able to name a secret.
    """
    real, root = Path(os.path.realpath(path)), project.resolve()
    if not real.is_relative_to(root):
        raise CotbenchError(f'"{name}" is outside the project. Move it into {root.name}/.')
    hidden = any(part.startswith(".") for part in real.relative_to(root).parts)
    if hidden or real.suffix.lower() not in _SUFFIXES:
        raise CotbenchError(
            f'"{name}" cannot be a prompt: it must end in {", ".join(_SUFFIXES)}, and not be hidden.'
        )
