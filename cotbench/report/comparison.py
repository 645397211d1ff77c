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

_UNCHECKED_SHOWN = 3  # The headline names only this many. The remarks have them all.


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
    arms = [arm for case in comparison.cases for arm in case.arms if arm.pairs.is_whole]
    overall = [arm for changes in comparison.overall.values() for arm in changes]
    measures = dict.fromkeys(arm.measure for arm in arms)
    ruled_out = "; ".join(_ruled_out(measure, overall, arms) for measure in measures)
    text = f"Passed against the baseline ({against}): it rules out {ruled_out}."
    scores = [arm for arm in arms if arm.pairs.is_score]
    if blind := sum(not arm.detectable for arm in scores):
        text += f" In {blind} of {len(scores)} arms, it might miss even a fall to zero."
    return text + unchecked


def _ruled_out(measure: str, overall: Sequence[ArmChange], arms: Sequence[ArmChange]) -> str:
    """Say how much worse a measure can be at most, going by the ends of its intervals."""
    sizes = {}
    for where, changes in (("in any one arm", arms), ("over all arms together", overall)):
        of_measure = [arm for arm in changes if arm.measure == measure and arm.pairs.is_whole]
        widest = max(of_measure, key=lambda arm: arm.worst, default=None)
        if widest and isfinite(widest.worst):
            size = _size(widest, widest.worst).lstrip("+") + _unit(widest)
            sizes[f"more than {size}" if widest.worst else "any size"] = where
    ways = {arm.pairs.kind.better for arm in arms if arm.measure == measure}
    word = "rise" if ways == {"lower"} else "drop" if ways == {"higher"} else "worsening"
    if not sizes:
        return f"no {word} in {measure}"
    if sum(arm.measure == measure for arm in arms) == 1:
        return f"a {word} in {measure} of {next(reversed(sizes))}"
    parts = (f"{size} {where}" for size, where in reversed(sizes.items()))
    return f"a {word} in {measure} of {', and of '.join(parts)}"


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
        _label(arm),
        *_means(arm),
        _size(arm, arm.interval.estimate) + _unit(arm),
        _interval(arm),
        str(arm.items),
        f"{100 * arm.detectable:.1f}" if arm.detectable else undetectable,
        flagged,
    ]


def _label(arm: ArmChange) -> str:
    name = arm.name if arm.measure == "accuracy" else f"{arm.name}.{arm.measure}"
    notes = filter(
        None, ["coverage" if arm.pairs.presence else "", arm.pairs.task and f"on {arm.pairs.task}"]
    )
    return " ".join([name, *notes])


def _unit(arm: ArmChange) -> str:
    return " points" if arm.pairs.kind.is_share else ""


def arm_changes(comparison: Comparison) -> Iterator[tuple[ArmChange, CaseKey, str]]:
    """Yield each change with its case's key and its flags. Those over all arms come first."""
    for model, changes in comparison.overall.items():
        yield from ((arm, ("all", "all", model), "") for arm in changes)
    for change in comparison.cases:
        yield from (
            (arm, key(change.case), arm_flags(change.case, arm.name)) for arm in change.arms
        )


def rows(comparison: Comparison) -> list[list[str]]:
    return [row for row, _ in rows_with_changes(comparison)]


def rows_with_changes(comparison: Comparison) -> list[tuple[list[str], ArmChange | None]]:
    """Return the table's rows with their changes, the worst first.

    A claim that has turned has a row too, with no arm.
    """
    entries: list[tuple[list[str], ArmChange | None]]
    entries = [(_row(arm, where, flagged), arm) for arm, where, flagged in arm_changes(comparison)]
    for change in (change for change in comparison.cases if change.reversed or change.weakened):
        row = ["regressed" if change.reversed else "weakened", *key(change.case), "the claim"]
        row += [str(change.old_verdict), change.case.verdict, "-", "-", str(change.case.n), "-", ""]
        entries.append((row, None))
    return sorted(entries, key=lambda entry: _ORDER.index(entry[0][0]))


def change_in_words(arm: ArmChange) -> str:
    old, new = arm.means
    verb = "fell" if new < old else "rose" if new > old else "went"
    return (
        f"{arm.name}: {arm.pairs.subject} {verb} from {' to '.join(_means(arm))} on "
        f"{arm.items} items{f' of {arm.pairs.task}' if arm.pairs.task else ''} (interval {_interval(arm)}{_unit(arm)})"
    )


def describe_change(change: CaseChange) -> str:
    """Describe, for the terminal, a case that fails the gate."""
    case = change.case
    lines = [f"{'REGRESSED' if change.regressed else 'WEAKENED'}  {case.id}"]
    lines += [f"  {change_in_words(arm)}" for arm in change.arms if arm.change == "regressed"]
    if change.reversed or change.weakened:
        lines.append(f"  the claim was {change.old_verdict}, and is now {case.verdict}")
    lines += [f"  differs: {difference}" for difference in change.differences]
    return printable("\n".join([*lines, *(f"  {flag}" for flag in flags(case))]))


def remarks(comparison: Comparison) -> list[str]:
    """List, in sentences, all that the table of changes does not show."""
    lines = [f"Unchecked: {part}" for part in comparison.unchecked]
    lines += [
        f"Over all arms, {arm.pairs.subject} of {model} went from {' to '.join(_means(arm))} "
        f"(interval {_interval(arm)}{_unit(arm)})"
        for model, changes in comparison.overall.items()
        for arm in changes
    ]
    lines += [f"Differs: {difference}" for difference in comparison.differences]
    for change in comparison.cases:
        case = change.case
        if change.old_verdict is None:
            lines.append(f"New, so not compared: {case.id}")
        elif change.old_verdict != case.verdict:
            kind = "Regressed" if change.reversed else "Weakened" if change.weakened else "Changed"
            lines.append(f"{kind}: {case.id} was {change.old_verdict}, and is now {case.verdict}")
        lines += [f"Differs in {case.id}: {difference}" for difference in change.differences]
    return lines
