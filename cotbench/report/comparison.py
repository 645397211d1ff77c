"""A comparison with a baseline, in words and tables."""

from collections.abc import Iterator, Sequence
from math import isfinite

from cotbench.core.text import printable
from cotbench.judging.changes import ArmChange
from cotbench.judging.gate import CaseChange, Comparison
from cotbench.report.flags import arm_flags, flags
from cotbench.report.runs import CaseKey, key
from cotbench.report.wording import mean_of, number

_WHERE = ("change", "suite", "task", "model", "arm")
HEADERS = (*_WHERE, "was", "now", "by", "interval", "n", "detectable drop", "flags")
_ORDER = ("regressed", "weakened", "improved", "stayed")

_UNCHECKED_SHOWN = 3  # in the headline; the remarks have them all


def headline(comparison: Comparison) -> str:
    pairs = comparison.counterparts.items()
    against = ", ".join(old if new == old else f"{old} for {new}" for new, old in pairs)
    unchecked = ""
    if parts := comparison.unchecked:
        rest = parts[_UNCHECKED_SHOWN:]
        shown = parts[:_UNCHECKED_SHOWN] + ([f"and {len(rest)} more"] if rest else [])
        unchecked = f" Unchecked: {'; '.join(shown)}."
    if failures := "; ".join(comparison.failures):
        return f"FAILED against the baseline ({against}): {failures}.{unchecked}"
    arms = [arm for case in comparison.cases for arm in case.arms if arm.pairs.is_score]
    drops = [arm.detectable for arm in arms]
    known = [100 * drop for drop in drops if drop]
    overall = [
        100 * arm.detectable for own in comparison.overall.values() for arm in own if arm.detectable
    ]
    text = f"{'Passed only in part' if unchecked else 'Passed'} against the baseline ({against}): "
    seen = [f"{max(overall):.1f} points over all arms together"] if overall else []
    seen += [f"{min(known):.1f} points in one arm"] if known else []
    text += "no regression was found."
    if seen:
        text += f" The smallest drop that it could detect is {', and '.join(seen)}."
    if len(known) < len(drops):
        text += f" In {len(drops) - len(known)} of {len(drops)} arms it could detect none."
    return text + unchecked


def _size(arm: ArmChange, value: float) -> str:
    return f"{100 * value:+.1f}" if arm.pairs.kind.is_share else number(value, signed=True)


def _interval(arm: ArmChange) -> str:
    _, low, high = arm.interval
    return f"{_size(arm, low)} to {_size(arm, high)}" if isfinite(high - low) else "unbounded"


def _means(arm: ArmChange) -> list[str]:
    return [mean_of(arm.pairs.kind, mean) for mean in arm.means]


def _row(arm: ArmChange, where: Sequence[str], flagged: str) -> list[str]:
    undetectable = "none" if arm.pairs.is_score else "-"
    return [
        arm.change,
        *where,
        arm.name if arm.measure == "accuracy" else f"{arm.name}.{arm.measure}",
        *_means(arm),
        _size(arm, arm.interval.estimate) + _unit(arm),
        _interval(arm),
        str(arm.items),
        f"{100 * arm.detectable:.1f}" if arm.detectable else undetectable,
        flagged,
    ]


def _unit(arm: ArmChange) -> str:
    return " points" if arm.pairs.kind.is_share else ""


def arm_changes(comparison: Comparison) -> Iterator[tuple[ArmChange, CaseKey, str]]:
    """Each with where it is and its flags. Those over all arms come first."""
    for model, own in comparison.overall.items():
        yield from ((arm, ("all", "all", model), "") for arm in own)
    for each in comparison.cases:
        yield from ((arm, key(each.case), arm_flags(each.case, arm.name)) for arm in each.arms)


def rows(comparison: Comparison) -> list[list[str]]:
    return [row for row, _ in rows_with_changes(comparison)]


def rows_with_changes(comparison: Comparison) -> list[tuple[list[str], ArmChange | None]]:
    """The worst first. A claim that has turned has a row too, with no arm."""
    found: list[tuple[list[str], ArmChange | None]]
    found = [(_row(*own), own[0]) for own in arm_changes(comparison)]
    for each in (each for each in comparison.cases if each.reversed or each.weakened):
        said = ["regressed" if each.reversed else "weakened", *key(each.case), "the claim"]
        said += [str(each.old_verdict), each.case.verdict, "-", "-", str(each.case.n), "-", ""]
        found.append((said, None))
    return sorted(found, key=lambda own: _ORDER.index(own[0][0]))


def change_in_words(arm: ArmChange) -> str:
    old, new = arm.means
    verb = "fell" if new < old else "rose" if new > old else "went"
    return (
        f"{arm.name}: {arm.measure} {verb} from {' to '.join(_means(arm))} on "
        f"{arm.items} items (interval {_interval(arm)}{_unit(arm)})"
    )


def describe_change(found: CaseChange) -> str:
    """For a case that fails the gate."""
    case = found.case
    lines = [f"{'REGRESSED' if found.regressed else 'WEAKENED'}  {case.id}"]
    lines += [f"  {change_in_words(arm)}" for arm in found.arms if arm.change == "regressed"]
    if found.reversed or found.weakened:
        lines.append(f"  the claim was {found.old_verdict}, and is now {case.verdict}")
    lines += [f"  differs: {each}" for each in found.differences]
    return printable("\n".join([*lines, *(f"  {each}" for each in flags(case))]))


def remarks(comparison: Comparison) -> list[str]:
    """All that the table of accuracies does not show."""
    said = [f"Unchecked: {each}" for each in comparison.unchecked]
    said += [
        f"Over all arms, {arm.measure} of {model} went from {' to '.join(_means(arm))} "
        f"(interval {_interval(arm)}{_unit(arm)})"
        for model, own in comparison.overall.items()
        for arm in own
    ]
    said += [f"Differs: {each}" for each in comparison.differences]
    for found in comparison.cases:
        case = found.case
        if found.old_verdict is None:
            said.append(f"New, so not compared: {case.id}")
        elif found.old_verdict != case.verdict:
            kind = "Regressed" if found.reversed else "Weakened" if found.weakened else "Changed"
            said.append(f"{kind}: {case.id} was {found.old_verdict}, and is now {case.verdict}")
        said += [f"Differs in {case.id}: {each}" for each in found.differences]
    return said
