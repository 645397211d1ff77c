"""An arm's own texts: written in the suite, or in a file of the project."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cotbench.core.errors import CotbenchError
from cotbench.files.text import MEBIBYTE, read_text
from cotbench.files.yamlfile import Location, YamlFile
from cotbench.prompting.templates import as_typed, placeholder_in
from cotbench.suite.reach import Reach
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


def read_prose(file: YamlFile, location: Location, given: str | FileSpec, reach: Reach) -> Written:
    place = file.place(location)
    if isinstance(given, str):
        file.check_whole(location)
        if _names_a_file(given, place.path.parent, *reach.folders[:1]):
            advice = f"For the file's text, write {{file: {given}}}, relative to the suite."
            raise file.error(location, f'"{given}" would be sent as typed. {advice}')
        outside_tags = re.sub(r"\{[{%][^}]*\}", "", given)
        if place.block is None and re.search(r"\\n(?![a-z])", outside_tags) and "\n" not in given:
            advice = (
                "For a line break, use double quotes. To send it as typed, put the text under |."
            )
            raise file.error(location, f"\\n would be sent as a backslash and an n. {advice}")
        return Written(given, place.path, place.block or place.line, place.block is not None)
    path = place.path.parent / given.file
    with file.at(*location):
        reach.check(path, given.file)
        if path.resolve().suffix.lower() not in _SUFFIXES:
            raise CotbenchError(
                f'"{given.file}" cannot be a prompt: it must end in {", ".join(_SUFFIXES)}.'
            )
        # Editors end a file with a line break that its writer does not mean.
        return Written(read_text(path, MEBIBYTE).removesuffix("\n"), path, 1, True)


def _names_a_file(text: str, *folders: Path) -> bool:
    if not text.lower().endswith(_SUFFIXES) or len(text.encode()) > _LONGEST_NAME:
        return False
    return " " not in text or any((folder / text).is_file() for folder in folders)


def without_placeholders(key: str, written: Written) -> str:
    """Return a text that is no template."""
    if placeholder := placeholder_in(written.text):
        raise written.error(
            f'"{placeholder}" in {key} would be sent as typed, as only `template` and `system` fill '
            "in an item's columns. To send it so, put it between {% raw %} and {% endraw %}."
        )
    return as_typed(written.text)


def check_escapes(file: YamlFile, location: Location, stops: Sequence[str] | None) -> None:
    for text in (
        stop for stop in stops or () if re.search(r"\\[nt](?![a-z])|^\\n(?![a-z]+$)", stop)
    ):
        advice = f'For a line break or a tab, use double quotes: "{text}".'
        raise file.error(location, f"the stop text {text} holds a backslash. {advice}")
