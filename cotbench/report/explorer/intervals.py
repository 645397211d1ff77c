"""What the explorer draws as bars: a verdict's interval, those of other models, and its slices'."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import groupby

from cotbench.core.results import CaseResult
from cotbench.judging.slices import Slice
from cotbench.report import wording
from cotbench.report.across_models import (
    against_size,
    by_task,
    holds_on,
    over_the_models,
    pooled_sentence,
)
from cotbench.report.compared import bounds, effect_spot
from cotbench.report.explorer.replies import Json
from cotbench.report.explorer.sheets import baseline_of
from cotbench.report.slices import effect_in, in_unit_of, slice_sentence


def bar(case: CaseResult) -> Json | None:
    if case.estimate is None:
        return None
    return {
        "ends": effect_spot(0, case)[1:],
        "text": wording.effect_and_interval(case),
        "of": wording.subject(case).replace("_", " "),
        "level": f"{100 * case.level:.4g}%",
        "bounds": bounds(case),
        "side": case.side,
        "expected": wording.expected(case),
    }


def claims(
    cases: Sequence[CaseResult], sizes: Mapping[str, int], controls_not_run: Mapping[str, str]
) -> list[Json]:
    """What is said of each suite as a whole."""

    def of_task(panel: Sequence[CaseResult]) -> Json:
        mean, sized = over_the_models(panel), against_size(panel, sizes)
        return {
            "task": panel[0].task,
            "mean": mean and bar(mean),
            "pooled": pooled_sentence(mean, len(panel)) if mean else "",
            "bySize": sized and asdict(replace(sized, title="")),
        }

    return [
        {
            "suite": suite,
            "holds": holds_on(of_suite),
            "tasks": list(map(of_task, by_task(of_suite))),
            "notRun": [name for name, checked in controls_not_run.items() if checked == suite],
        }
        for suite, of_suite in ((s, list(group)) for s, group in groupby(cases, lambda c: c.suite))
    ]


def slices_shown(case: CaseResult, slices: Sequence[Slice], places: list[int]) -> Json | None:
    def row(one: Slice) -> Json:
        factor, arm = in_unit_of(case, one.of).display.factor, one.of.gate_arm
        return {
            "name": f"{one.column}: {one.value}",
            "ends": [end and factor * end for end in (one.estimate, one.low, one.high)],
            "text": effect_in(case, one),
            "n": one.n,
            "differs": one.differs,
            "view": {"measure": one.of.measure}
            | ({"left": baseline_of(arm), "right": arm} if arm else {}),
            "members": one.members[places].nonzero()[0].tolist(),
        }

    groups = (list(group) for _, group in groupby(slices, lambda one: id(one.of)))
    effects = [
        {
            "title": f"{wording.in_words(group[0].of.measure)}, {group[0].of.name}",
            "rows": list(map(row, group)),
        }
        for group in groups
    ]
    return {"sentence": slice_sentence(case, slices), "effects": effects} if slices else None
