"""What the explorer shows of a gate, with a link from each row to its items."""

from cotbench.judging.changes import ArmChange
from cotbench.judging.gate import CaseChange, Comparison
from cotbench.report import comparison as compared
from cotbench.report.explorer.replies import Json
from cotbench.report.explorer.sheets import baseline_of


def gate(comparison: Comparison) -> Json:
    rows = compared.rows_with_changes(comparison)
    return {
        "failed": bool(comparison.failures),
        "headline": compared.headline(comparison),
        "headers": compared.HEADERS,
        "rows": [{"cells": row, "link": _link(comparison, row, arm)} for row, arm in rows],
        "remarks": compared.remarks(comparison),
    }


def _link(comparison: Comparison, row: list[str], arm: ArmChange | None) -> Json:
    """A row over all arms leads to the arm that fell furthest, or rose."""
    where = dict(zip(("suite", "task", "model"), row[1:4], strict=True))
    if arm is None:
        return where
    sign = -1 if arm.pairs.kind.better == "lower" else 1
    sign *= -1 if arm.change == "improved" else 1
    every = [(each.case, own) for each in comparison.cases for own in each.arms]
    alike = [
        (case, own)
        for case, own in every
        if (case.model, own.measure) == (where["model"], arm.measure)
    ]
    case, own = min(alike, key=lambda pair: (pair[1] is not arm, sign * pair[1].interval.estimate))
    show = "flips" if arm.change == "stayed" else "lost" if sign > 0 else "gained"
    sides = {"left": baseline_of(own.name), "right": own.name, "measure": own.measure, "show": show}
    return {**case.model_dump(include={"suite", "task", "model"}), **sides}


def changes(found: CaseChange, comparison: Comparison) -> Json:
    """To stand above a case's items, when an arm is beside the baseline's."""
    model = found.case.model
    against = f"{model} against the baseline, {comparison.counterparts.get(model)}"
    claim = f"{against}: the claim was {found.old_verdict}, and is now {found.case.verdict}."
    arms = [
        {
            "arm": arm.name,
            "measure": arm.measure,
            "change": arm.change,
            "said": f"{against}. {compared.change_in_words(arm)}.",
        }
        for arm in found.arms
    ]
    return {"changes": arms, "turned": claim if found.reversed or found.weakened else None}
