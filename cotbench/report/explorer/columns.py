"""What the explorer can set side by side for a case: its arms, and the baseline's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from cotbench.core.results import ArmResult, CaseResult
from cotbench.judging.gate import Comparison
from cotbench.report.runs import Run


@dataclass(frozen=True)
class Column:
    label: str
    name: str  # of its arm
    case: CaseResult
    run: Run

    @property
    def arm(self) -> ArmResult:
        return self.case.arms[self.name]

    @cached_property
    def places(self) -> dict[str, int]:
        return {item: place for place, item in enumerate(self.case.items)}

    @cached_property
    def scores(self) -> Sequence[float | None]:
        return self.case.scores(self.name)

    def score(self, item: str) -> float | None:
        return self.scores[self.places[item]] if item in self.places else None


@dataclass(frozen=True)
class Sheet:
    """A case with its columns."""

    case: CaseResult
    columns: list[Column]
    pairs: list[tuple[int, int]]  # worth a look, the first most

    def flipped(self, item: str) -> bool:
        scores = ({self.columns[i].score(item) for i in pair} for pair in self.pairs)
        return any(len(each - {None}) > 1 for each in scores)

    @cached_property
    def sources(self) -> list[Column]:
        """One column of the case itself, and one of any baseline's."""
        return list({id(column.case): column for column in self.columns}.values())


def _mean(scores: Sequence[float | None]) -> float:
    return fmean([each for each in scores if each is not None] or [0])


def sheet(case: CaseResult, run: Run, comparison: Comparison | None, baseline: Run | None) -> Sheet:
    names = list(case.arms)
    columns = [Column(name, name, case, run) for name in names]
    contrast = case.contrast if case.contrast and set(case.contrast) <= set(names) else None
    # What is subtracted stands on the left, as a baseline does.
    compared = [names.index(name) for name in (reversed(contrast) if contrast else names[:2])]
    pairs = [(compared[0], compared[-1])] if compared else []
    if not (comparison and baseline and names):
        return Sheet(case, columns, pairs)
    wanted = case.suite, case.task, comparison.counterparts.get(case.model)
    old = next((c for c in baseline.results.cases if (c.suite, c.task, c.model) == wanted), None)
    if old is None:
        return Sheet(case, columns, pairs)
    written = dict(zip(old.named_as_in(case).arms, old.arms, strict=True))
    shared = [name for name in names if name in written]
    shared.sort(key=lambda name: _mean(case.scores(name)) - _mean(old.scores(written[name])))
    against = [(len(names) + i, names.index(name)) for i, name in enumerate(shared)]
    columns += [Column(f"{name} (baseline)", written[name], old, baseline) for name in shared]
    return Sheet(case, columns, against + pairs)
