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
    max_tokens: int | None = None  # a cap on every arm's
    exhibits: Collection[str] = ()  # what `show` may name
    project: Path | None = None  # where a suite's texts may lie; by default, beside the suite
    arm_models: Mapping[str, ModelSpec] | None = None  # what an arm may name; None admits any
    also: tuple[str, ...] = ()  # further measures for every suite
    pilot: bool = False  # whether other items are asked in place of the test items
    judge_model: str | None = None  # in place of each suite's
    exemplar_files: dict[Path, Prompts] = field(default_factory=dict)  # read once for all suites
