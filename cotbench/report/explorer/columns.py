"""What the explorer can set side by side for a case: its arms, and the baseline's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from cotbench.core.results import ArmResult, CaseResult
from cotbench.judging.changes import ArmChange
from cotbench.report.gating import Gated
from cotbench.report.runs import Run, key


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

    def outcomes(self, item: str, measures: Sequence[str]) -> tuple[float | None, ...] | None:
        """Its score, and those measures that are a yes or a no."""
        if (place := self.places.get(item)) is None or self.scores[place] is None:
            return None
        values = (own[place] for each in measures if (own := self.arm.column(each)))
        return self.scores[place], *(each for each in values if each in (0, 1))


@dataclass(frozen=True)
class Sheet:
    """A case with its columns."""

    case: CaseResult
    columns: list[Column]
    pairs: list[tuple[int, int]]  # worth a look, the first most
    changes: Sequence[ArmChange] = ()  # since the baseline

    @cached_property
    def _measures(self) -> list[str]:
        return list({*self.case.measures, *(each.measure for each in self.changes)})

    def flipped(self, item: str) -> bool:
        scores = (
            {self.columns[i].outcomes(item, self._measures) for i in pair} for pair in self.pairs
        )
        return any(len(each - {None}) > 1 for each in scores)

    @cached_property
    def sources(self) -> list[Column]:
        """One column of the case itself, and one of any baseline's."""
        return list({id(column.case): column for column in self.columns}.values())


def _mean(scores: Sequence[float | None]) -> float:
    return fmean([each for each in scores if each is not None] or [0])


def _compared(case: CaseResult) -> list[str]:
    """What is subtracted stands on the left, as a baseline does."""
    weights = [
        (arm, w if term is case.terms[0] else -w)
        for term in case.terms
        for arm, _, w in term.weights
    ]
    ranked = sorted(case.arms, key=lambda name: _mean(case.scores(name)))
    if case.form == "correlation":
        return [ranked[len(ranked) // 2], ranked[-1]]
    if len(arms := list(dict.fromkeys(arm for arm, _ in weights))) < 2:
        return arms if case.side and arms else list(case.arms)[:2]
    if len({arm for arm, _, _ in case.terms[0].weights}) > 1:  # that side is a comparison itself
        weights = weights[: len(case.terms[0].weights)]
    added = max(weights, key=lambda own: own[1])[0]
    others = (own for own in weights if own[0] != added)
    return [min(others, key=lambda own: (own[1], -ranked.index(own[0])))[0], added]


def sheet(case: CaseResult, run: Run, gated: Gated | None) -> Sheet:
    names = list(case.arms)
    columns = [Column(name, name, case, run) for name in names]
    compared = list(map(names.index, _compared(case))) if names else []
    pairs = [(compared[0], compared[-1])] if compared else []
    compared_now = (
        [each for each in gated.comparison.cases if key(each.case) == key(case)] if gated else []
    )
    if not (gated and gated.baseline and names and compared_now):
        return Sheet(case, columns, pairs)
    wanted = case.suite, case.task, gated.comparison.counterparts.get(case.model)
    old = next((each for each in gated.baseline.results.cases if key(each) == wanted), None)
    if old is None:
        return Sheet(case, columns, pairs)
    written = dict(zip(old.named_as_in(case).arms, old.arms, strict=True))
    shared = [name for name in names if name in written]
    pairs += [(len(names) + i, names.index(name)) for i, name in enumerate(shared)]
    columns += [Column(baseline_of(name), written[name], old, gated.baseline) for name in shared]
    return Sheet(case, columns, pairs, compared_now[0].arms)


def baseline_of(arm: str) -> str:
    return f"{arm} (baseline)"
