"""The slices of a report's cases, and how they are worded."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from cotbench.core.results import CaseResult, Display
from cotbench.judging.gate import Comparison
from cotbench.judging.slices import (
    LENGTH,
    TASK,
    Effects,
    Slice,
    claims_effects,
    gates_effects,
    slices_of,
)
from cotbench.report.runs import CaseKey, StoredRun, key
from cotbench.report.wording import in_words, with_ends


def find_slices(
    cases: Sequence[tuple[CaseResult, StoredRun]], gate: Comparison | None, with_text: bool = True
) -> dict[CaseKey, list[Slice]]:
    """After a failed gate, a case is sliced by what fell, and otherwise by its own claim."""
    effects = [list(_fallen(case, gate)) or claims_effects(case) for case, _ in cases]
    wanted = [
        (case, run, found) for (case, run), found in zip(cases, effects, strict=True) if found
    ]
    sliced = slices_of([(case, run.columns(case), found) for case, run, found in wanted])
    return {
        key(case): slices if with_text else list(_numbered(slices))
        for (case, *_), slices in zip(wanted, sliced, strict=True)
    }


def _fallen(case: CaseResult, gate: Comparison | None) -> Iterator[Effects]:
    if not (gate and gate.failures):
        return
    overall = {arm.measure for arm in gate.overall.get(case.model, ()) if arm.change == "regressed"}
    arms = [arm for change in gate.cases if key(change.case) == key(case) for arm in change.arms]
    fell = {(arm.name, arm.measure) for arm in arms if arm.change == "regressed"}
    for arm in (arm for arm in arms if arm.pairs.is_whole):
        if (arm.name, arm.measure) in fell or (not fell and arm.measure in overall):
            yield gates_effects(case, arm.pairs)


def _numbered(slices: Sequence[Slice]) -> Iterator[Slice]:
    for (_, column), parts in groupby(slices, lambda one: (id(one.of), one.column)):
        for place, one in enumerate(parts, 1):
            yield one if column in (LENGTH, TASK) else one._replace(value=f"value {place}")


def in_unit_of(case: CaseResult, effects: Effects) -> CaseResult:
    """The case, with the unit in which these effects are read."""
    if effects.gate_arm is None:
        return case
    kind = case.table.type_of(effects.measure)
    unit = (
        {"factor": 100, "unit": "points"} if kind.is_share or kind.graded else {"unit": kind.unit}
    )
    return case.model_copy(update={"display": Display(**unit, signed=True)})


def effect_in(case: CaseResult, one: Slice) -> str:
    return with_ends(in_unit_of(case, one.of), (one.estimate, one.low, one.high))


def slice_sentence(case: CaseResult, slices: Sequence[Slice]) -> str:
    named = [
        f"where {one.column} is {one.value}, {one.of.name} is {effect_in(case, one)} "
        f"in {in_words(one.of.measure)}"
        for one in slices
        if one.differs
    ]
    if not named:
        return "No slice of the items is shown to differ from the rest."
    return f"Unlike on the other items: {'; '.join(named)}."


def slice_table(case: CaseResult, slices: Sequence[Slice]) -> tuple[list[list[str]], list[str]]:
    rows = [
        [
            f"{in_words(one.of.measure)}, {one.of.name}",
            one.column,
            one.value,
            effect_in(case, one),
            f"{one.n:,}",
            "yes" * one.differs,
        ]
        for one in slices
    ]
    return rows, ["effect of", "column", "value", "effect (95% interval)", "items", "differs"]
