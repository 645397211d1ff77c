"""What the explorer shows of a gate, with a link from each row to its items."""

from cotbench.judging.changes import ArmChange
from cotbench.judging.gate import CaseChange, Comparison
from cotbench.report import comparison as compared
from cotbench.report.explorer.replies import Json
from cotbench.report.explorer.sheets import baseline_of
from cotbench.report.wording import in_words


def gate(comparison: Comparison) -> Json:
    rows = compared.rows_with_changes(comparison)
    return {
        "failed": bool(comparison.failures),
        "headline": compared.headline(comparison),
        "headers": compared.HEADERS,
        "rows": [
            {"cells": row, "what": _what(row, arm), "link": _link(comparison, row, arm)}
            for row, arm in rows
        ],
        "remarks": compared.remarks(comparison),
    }


def _what(row: list[str], arm: ArmChange | None) -> str:
    if arm is None:
        return f"the claim of {row[1]}"
    return f"{in_words(arm.pairs.subject)} of {'all arms' if row[1] == 'all' else arm.name}"


def _link(comparison: Comparison, row: list[str], arm: ArmChange | None) -> Json:
    """Return the view that a row links to.

    A row over all arms leads to the arm that fell furthest, or that rose furthest if it improved.
    """
    where = dict(zip(("suite", "task", "model"), row[1:4], strict=True))
    if arm is None:
        return where
    sign = -1 if arm.pairs.kind.better == "lower" else 1
    sign *= -1 if arm.change == "improved" else 1
    all_arms = [
        (change.case, arm_change) for change in comparison.cases for arm_change in change.arms
    ]
    same_measure = [
        (case, arm_change)
        for case, arm_change in all_arms
        if (case.model, arm_change.measure) == (where["model"], arm.measure)
    ]
    case, linked = min(
        same_measure, key=lambda pair: (pair[1] is not arm, sign * pair[1].interval.estimate)
    )
    show = "flips" if arm.change == "stayed" else "lost" if sign > 0 else "gained"
    sides = {
        "left": baseline_of(linked.name),
        "right": linked.name,
        "measure": linked.measure,
        "show": show,
    }
    return {**case.model_dump(include={"suite", "task", "model"}), **sides}


def changes(change: CaseChange, comparison: Comparison) -> Json:
    """Return the notices that stand above a case's items when an arm is beside the baseline's."""
    model = change.case.model
    against = f"{model} against the baseline, {comparison.counterparts.get(model)}"
    claim = f"{against}: the claim was {change.old_verdict}, and is now {change.case.verdict}."
    arms = [
        {
            "arm": arm.name,
            "measure": arm.measure,
            "change": arm.change,
            "said": f"{against}. {compared.change_in_words(arm)}.",
        }
        for arm in sorted(change.arms, key=lambda arm: arm.change != "regressed")
    ]
    return {"changes": arms, "turned": claim if change.reversed or change.weakened else None}
