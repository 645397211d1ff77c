"""What decides a suite's cases, besides its file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cotbench.models.registry import ModelSpec
from cotbench.prompting.exemplars import Prompts
from cotbench.suite.layers import SUITES_FOLDER, suites_root
from cotbench.suite.reach import Reach


@dataclass(frozen=True)
class Expansion:
    models: Sequence[str]
    quick: bool = False
    limit: int | Literal["all"] | None = None
    data_dir: Path | None = None
    prompts: Path | None = None
    max_tokens: int | None = None  # It is the limit of every arm that has none of its own.
    exhibits: Collection[str] = ()  # These are what `show` may name.
    # A suite's files may lie in it, in `data_dir`, or with the suite. None lets them lie anywhere.
    project: Path | None = None
    # An arm may name these models. None admits any.
    arm_models: Mapping[str, ModelSpec] | None = None
    also: tuple[str, ...] = ()  # These are further measures for every suite.
    pilot: bool = False  # Whether other items are asked in place of the test items.
    judge_model: str | None = None  # It takes the place of each suite's judge.
    # Each exemplar file is read once for all suites.
    exemplar_files: dict[Path, Prompts] = field(default_factory=dict)

    def reach(self, suite: Path) -> Reach:
        if self.project is None:
            return Reach()
        suite = suite.absolute()
        # A suite from elsewhere brings its own folder along.
        beside = None if suite.is_relative_to(self.project) else suites_root(suite)
        prompts = beside.parent / "prompts" if beside and beside.name == SUITES_FOLDER else None
        return Reach(
            tuple(filter(None, (self.project, beside, prompts, self.data_dir, self.prompts)))
        )
