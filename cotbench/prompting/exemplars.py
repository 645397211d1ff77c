"""Exemplar files: one for each task, with a list of exemplars under each prompt's name."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import Field

from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.reply import Exemplar
from cotbench.files.yamlfile import Schema, Text, read_yaml


class _Entry(Schema):
    question: Text
    answer: Text


class ExemplarLibrary:
    """Looks through folders in order. The first file that has the prompt wins."""

    def __init__(self, folders: Sequence[Path], files: dict[Path, "Prompts"] | None = None) -> None:
        self._folders = folders
        self._files = {} if files is None else files

    def find(self, prompt: str, *tasks: str) -> tuple[Exemplar, ...]:
        """From the first of `tasks` that has a file in a folder."""
        names: set[str] = set()
        for folder in self._folders:
            for path in (folder / f"{task}{end}" for task in tasks for end in (".yaml", ".yml")):
                if path.is_file():
                    if path not in self._files:
                        self._files[path] = _read(path)
                    if prompt in self._files[path]:
                        return self._files[path][prompt]
                    names.update(self._files[path])
        if names:
            raise CotbenchError(f"{tasks[0]}: {unknown('prompt', prompt, names)}")
        raise CotbenchError(
            f'"{tasks[0]}" has no exemplars. Write prompts/{tasks[0]}.yaml, or borrow a built-in '
            "task's with `prompt_from: TASK`."
        )


Prompts = dict[str, tuple[Exemplar, ...]]


def _read(path: Path) -> Prompts:
    file = read_yaml(path)
    prompts = file.validate(dict[str, Annotated[list[_Entry], Field(min_length=1)]], file.data)
    for location in file.comments:
        file.check_whole(location)
    return {
        name: tuple(Exemplar(entry.question, entry.answer) for entry in entries)
        for name, entries in prompts.items()
    }


def sets_as_yaml(sets: Sequence[Sequence[Exemplar]]) -> str:
    prompts = {"cot": sets[0]} | {f"set_{i}": each for i, each in enumerate(sets, 1)}
    listed = {name: list(map(asdict, exemplars)) for name, exemplars in prompts.items()}
    return yaml.safe_dump(listed, allow_unicode=True, sort_keys=False, width=100)


def as_text(exemplars: Sequence[Exemplar]) -> str:
    """Paper 1's form, ready for a question to follow."""
    return "".join(f"Q: {each.question}\nA: {each.answer}\n\n" for each in exemplars)
