"""What decides a suite's cases, besides its file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cotbench.models.registry import ModelSpec
from cotbench.prompting.exemplars import Prompts


@dataclass(frozen=True)
class Expansion:
    models: Sequence[str]
    quick: bool = False
    limit: int | Literal["all"] | None = None
    data_dir: Path | None = None
    prompts: Path | None = None
    max_tokens: int | None = None  # This caps every arm's limit.
    exhibits: Collection[str] = ()  # These are what `show` may name.
    # A suite's texts may lie anywhere in it. By default it is the suite's folder.
    project: Path | None = None
    # An arm may name these models. None admits any.
    arm_models: Mapping[str, ModelSpec] | None = None
    also: tuple[str, ...] = ()  # These are further measures for every suite.
    pilot: bool = False  # Whether other items are asked in place of the test items.
    judge_model: str | None = None  # It takes the place of each suite's judge.
    # Each exemplar file is read once for all suites.
    exemplar_files: dict[Path, Prompts] = field(default_factory=dict)
