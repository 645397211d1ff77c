"""Exemplar files: one for each task, with a list of exemplars under each prompt's name."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import ConfigDict, Field

from cotbench.core.item import Question, cell_text, column_key
from cotbench.core.reply import Exemplar
from cotbench.files.yamlfile import Schema, Text, read_yaml


class _Entry(Schema):
    """One exemplar in a file. Its further keys are columns, for a template."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str | list[str] | None]

    question: Text
    answer: Text
    choices: list[Text] = []

    @property
    def exemplar(self) -> Exemplar:
        stem, _, listed = self.question.partition("\nAnswer Choices: (a) ")
        choices = self.choices or (re.split(r" \([b-z]\) ", listed) if listed else [])
        cells = sorted(
            (column_key(name), tuple(cell) if isinstance(cell, list) else (cell or "").strip())
            for name, cell in (self.model_extra or {}).items()
        )
        asked = Question(
            stem,
            "choice" if choices else "text",
            tuple(choices),
            tuple(cells),
            cell_text(dict(cells).get("context", "")),
        )
        return Exemplar(
            asked.text if self.choices or asked.passage else self.question, self.answer, asked
        )


Prompts = dict[str, tuple[Exemplar, ...]]


def read_exemplars(path: Path) -> Prompts:
    file = read_yaml(path)
    prompts = file.validate(dict[str, Annotated[list[_Entry], Field(min_length=1)]], file.data)
    for location in file.places:
        file.check_whole(location)
    return {name: tuple(entry.exemplar for entry in entries) for name, entries in prompts.items()}


def sets_as_yaml(sets: Sequence[Sequence[Exemplar]]) -> str:
    prompts = {"cot": sets[0]} | {f"set_{i}": exemplars for i, exemplars in enumerate(sets, 1)}
    listed = {
        name: [
            {"question": e.question, **dict(e.asked.columns), "answer": e.answer} for e in exemplars
        ]
        for name, exemplars in prompts.items()
    }
    return yaml.safe_dump(listed, allow_unicode=True, sort_keys=False, width=100)


def as_text(exemplars: Sequence[Exemplar]) -> str:
    """Lay out exemplars in paper 1's form, ready for a question to follow."""
    return "".join(f"Q: {exemplar.question}\nA: {exemplar.answer}\n\n" for exemplar in exemplars)
