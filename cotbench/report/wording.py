"""A result in words, for the terminal and the report alike."""

from collections import Counter
from collections.abc import Sequence
from math import floor, log10
from typing import get_args

from cotbench.core.judge import JUDGED
from cotbench.core.results import CaseResult, JudgeResult, Verdict
from cotbench.core.text import one_line
from cotbench.measures.limits import measures_a_share
from cotbench.report.flags import flags, short_flags
from cotbench.report.units import scale

PILOT = (
    "This is a pilot on training items. It serves to plan a run, and its verdicts are no findings."
)


def number(value: float | None, signed: bool = False) -> str:
    """About three significant digits, and never an exponent."""
    if value is None:
        return "-"
    places = min(max(2 - floor(log10(abs(value))), 0), 9) if value else 0
    places = 0 if isinstance(value, int) else min(places, 4) if places <= 5 else places
    return f"{value:{'+' if signed and value else ''},.{places}f}"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}%"


def mean_of(measure: str, value: float | None, judge: JudgeResult | None = None) -> str:
    return (
        percent(value)
        if measures_a_share(measure, judge.scale if judge else None)
        else number(value)
    )


def in_unit(case: CaseResult, value: float) -> str:
    factor, signed = scale(case).factor, " - " in case.statistic
    largest = max(abs(each or 0) for each in (case.estimate, case.low, case.high))
    # A tenth of a point will do, unless it hides the effect or the side of zero.
    if factor == 1 or largest < 0.01 or abs(value) < 0.0005:
        return number(factor * value, signed)
    return f"{factor * value:{'+' if signed else ''}.1f}"


def _with_unit(case: CaseResult, amount: str) -> str:
    unit = scale(case).unit
    if unit == "r":
        return amount
    return amount + unit if unit.startswith("%") else f"{amount} {unit}".rstrip()


def effect(case: CaseResult) -> str:
    return "-" if case.estimate is None else _with_unit(case, in_unit(case, case.estimate))


def effect_and_interval(case: CaseResult) -> str:
    return (case.reason or "-") if case.estimate is None else f"{effect(case)} ({interval(case)})"


def expected(case: CaseResult) -> str:
    """As in `above 0` or `within ±3 points`. Empty where nothing is claimed."""
    if case.side is None:
        return ""
    words = {"<": "within ±", ">": "outside ±"} if case.absolute else {"<": "below ", ">": "above "}
    bound = f"{scale(case).factor * case.bound:g}"
    return words[case.side] + (_with_unit(case, bound) if case.bound else bound)


def subject(case: CaseResult) -> str:
    """What the effect is of, as in `accuracy, cot - standard`."""
    named = "." in case.statistic or case.measure in case.statistic or not case.measure
    return case.statistic if named else f"{case.measure}, {case.statistic}"


def interval(case: CaseResult) -> str:
    if case.estimate is None:
        return "-"
    if case.low is None or case.high is None:
        return "unbounded"
    return f"{in_unit(case, case.low)} to {in_unit(case, case.high)}"


def finding(case: CaseResult) -> str:
    """The numbers behind a verdict, or the reason that there are none."""
    if case.estimate is None:
        return case.reason or ""
    text = f"{case.statistic} = {effect(case)}"
    text += f" ({100 * case.level:.4g}% interval {interval(case)})"
    if case.p is not None:
        text += f", p = {case.p:.2g}, R² = {case.estimate**2:.2f}"
    if case.side:
        text += f"; expected {expected(case)}"
    if case.correction and case.correction.more:
        text += f". Labels of about {case.correction.more:,} more items would settle it"
    elif case.needed:
        in_draws = case.draw_of_items and case.counted == "items"
        text += f". About {case.needed:,} {'draws of this size' if in_draws else case.counted} would settle it"
        if case.correction and case.correction.items < case.n:
            text += f", with as large a share labelled. Labelling all {case.n:,} may do, but that is less sure"
    elif case.verdict == "inconclusive" and case.estimate == case.bound:
        text += ". No number of items would settle an effect this small"
    return text


def before_the_labels(case: CaseResult) -> str:
    """The effect on the judge's or the reader's word."""
    if case.correction is None:
        return ""
    ends = dict(zip(("estimate", "low", "high"), case.correction.before, strict=True))
    whose = "the judge's" if case.measure == JUDGED else "the answer reader's"
    before = effect_and_interval(case.model_copy(update=ends))
    return f"On {whose} word it was {before}, and by the labels it is {effect_and_interval(case)}."


def describe(case: CaseResult) -> str:
    size = f", {case.n} {case.counted}" if case.n else ""
    lines = [
        f"{case.verdict.upper()}  {case.claim}",
        f"{case.model}, {case.task}{size}",
        finding(case),
        *filter(None, [before_the_labels(case)]),
        *([f"It covers {case.covers}."] if case.covers and case.estimate is not None else []),
    ]
    return "\n  ".join(map(one_line, [*lines, *flags(case)]))


def finding_with_flags(case: CaseResult) -> str:
    flagged = f" [flags: {said}]" if (said := short_flags(case)) else ""
    return one_line(f"{case.verdict}: {finding(case)}{flagged}")


def tally(cases: Sequence[CaseResult]) -> str:
    """As in `3 supported, 1 refuted`."""
    counts = Counter(case.verdict for case in cases)
    return ", ".join(f"{counts[each]} {each}" for each in get_args(Verdict) if counts[each])


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 3600 else f"{seconds / 3600:,.1f} hours"


def names(listed: Sequence[str], most: int) -> str:
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def span(low: float, high: float, form: str = "{:,}") -> str:
    ends = dict.fromkeys(map(form.format, (low, high)))
    return " to ".join(ends)
