"""A result in words, for the terminal and the report alike."""

import re
from collections import Counter
from collections.abc import Sequence
from math import floor, log10
from typing import get_args

from cotbench.core.arm_result import ArmSummary
from cotbench.core.check import CHECK_PREFIX
from cotbench.core.results import CaseResult, Verdict
from cotbench.core.table import ColumnType
from cotbench.core.text import one_line
from cotbench.report.flags import flags, short_flags

_NAMED_ARMS = 3
PILOT = "This is a pilot, on items that the run itself does not ask. It serves to plan a run, and its verdicts are no findings."
QUICK = "This is a quick run, of each suite's small form. For a shipped suite, that means generated tasks and few items, which do not replicate its paper."


def number(value: float | None, signed: bool = False) -> str:
    """Format a number with about three significant digits, and never with an exponent."""
    if value is None:
        return "-"
    places = min(max(2 - floor(log10(abs(value))), 0), 9) if value else 0
    places = 0 if isinstance(value, int) else min(places, 4) if places <= 5 else places
    return f"{value:{'+' if signed and value else ''},.{places}f}"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}%"


def in_words(measure: str) -> str:
    return (
        measure
        if measure.startswith(CHECK_PREFIX)
        else measure.replace("_at_", "@").replace("_", " ")
    )


def mean_of(kind: ColumnType, value: float | None) -> str:
    return percent(value) if kind.is_share else number(value)


def mean_and_ends(kind: ColumnType, mean: float | None, ends: Sequence[float | None]) -> list[str]:
    """Format a mean and its interval, with enough digits to tell the interval's ends apart."""
    low, high = ends
    texts = [mean_of(kind, value) for value in (mean, low, high)]
    if mean is None or low is None or high is None:
        return [texts[0], "unbounded"]
    if not kind.is_share and high > low and len(set(texts)) < 3:
        places = max(1 - floor(log10(high - low)), 0)
        texts = [f"{value:,.{places}f}" for value in (mean, low, high)]
    return [texts[0], " to ".join(texts[1:])]


def arm_interval(case: CaseResult, arm: ArmSummary) -> str:
    ends = arm.intervals.get("accuracy")
    return mean_and_ends(case.table.type_of("accuracy"), arm.accuracy, ends)[1] if ends else "-"


def arm_mean(case: CaseResult, arm: ArmSummary, measure: str = "accuracy") -> str:
    """Give an arm's mean with its interval, where the results have one."""
    answered = 1 - arm.counts.unanswered / (arm.counts.replies or 1)
    mean = {"accuracy": arm.accuracy, "answered": answered, **arm.means}.get(measure)
    kind, ends = case.table.type_of(measure), arm.intervals.get(measure)
    return "{} ({})".format(*mean_and_ends(kind, mean, ends)) if ends else mean_of(kind, mean)


def in_unit(case: CaseResult, value: float) -> str:
    factor, signed = case.display.factor, case.display.signed
    largest = max(abs(end or 0) for end in case.ends)
    # A tenth of a point will do, unless it hides the effect or the side of zero.
    if factor == 1 or largest < 0.01 or abs(value) < 0.0005:
        return number(factor * value, signed)
    return f"{factor * value:{'+' if signed else ''}.1f}"


def _with_unit(case: CaseResult, amount: str) -> str:
    unit = case.display.unit
    if unit == "r":
        return amount
    return amount + unit if unit.startswith("%") else f"{amount} {unit}".rstrip()


def effect(case: CaseResult) -> str:
    return "-" if case.estimate is None else _with_unit(case, in_unit(case, case.estimate))


def with_ends(case: CaseResult, ends: Sequence[float | None]) -> str:
    """Format another estimate and its interval in the case's unit."""
    return effect_and_interval(
        case.model_copy(update=dict(zip(("estimate", "low", "high"), ends, strict=True)))
    )


def effect_and_interval(case: CaseResult) -> str:
    return (case.reason or "-") if case.estimate is None else f"{effect(case)} ({interval(case)})"


def expected(case: CaseResult) -> str:
    """Put the claim's bound in words, as in `above 0` or `within ±3 points`.

    It is empty where nothing is claimed.
    """
    if case.side is None:
        return ""
    words = {"<": "within ±", ">": "outside ±"} if case.absolute else {"<": "below ", ">": "above "}
    bound = f"{case.display.factor * case.bound:g}"
    return words[case.side] + (_with_unit(case, bound) if case.bound else bound)


def subject(case: CaseResult) -> str:
    """What the effect is of, as in `accuracy, cot - standard`."""
    names_measure = re.search(r"\.\D", case.statistic) or case.measure in case.statistic
    text = case.statistic if names_measure else f"{case.measure}, {case.statistic}"
    return f"{case.chosen} is chosen: {text}" if case.chosen else text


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
    text = f"{_choice(case)}{case.statistic} = {effect(case)}"
    text += f" ({100 * case.level:.4g}% interval {interval(case)})"
    if case.choice and case.low == 0:
        text += ", whose lower end is capped at 0"
    if case.p is not None:
        text += f", p = {case.p:.2g}, R² = {case.estimate**2:.2f}"
    if case.side:
        text += f"; expected {expected(case)}"
    if case.is_withheld:
        return f"{text}. {case.reason}".removesuffix(".")
    return f"{text}. {advised}" if (advised := advice(case)) else text


def advice(case: CaseResult) -> str:
    """Say what an inconclusive interval rules out, and what would settle the claim."""
    if case.verdict != "inconclusive" or case.estimate is None or case.is_withheld:
        return ""
    if case.low is None or case.high is None:
        return f"So few {_units(case)} rule out nothing, and do not show how many it would take"
    ends = {
        f"below {in_unit(case, case.low)}": case.low,
        f"above {_with_unit(case, in_unit(case, case.high))}": case.high,
    }
    told = [said for said, end in ends.items() if case.form != "correlation" or abs(end) < 1]
    ruled_out = f"It rules out anything {' or '.join(told)}" if told and not case.choice else ""
    labels = case.correction
    if labels and labels.more:
        more = f"Labels of about {labels.more:,} more items would settle an effect of the size seen"
    else:
        more = _items_needed(case)
        if case.needed and labels and labels.items < case.n:
            more += f", with as large a share labelled. Labelling all {case.n:,} may do, but that is less sure"
    return ". ".join(filter(None, [ruled_out, more]))


def _items_needed(case: CaseResult) -> str:
    advised, units, needed = case.advice, _units(case), case.needed
    if advised is None:
        return f"About {needed:,} {units} would settle an effect of the size seen" if needed else ""
    if advised.assumes == "seen":
        size = f"{needed:,} to {advised.most:,}" if advised.most else f"at least {needed:,}"
        return f"Going by the effect seen, a verdict would take {size} {units}. For one number, set smallest_effect"
    if advised.assumes == "equal":
        return f"If the arms are in truth equal, about {needed:,} {units} would show it four times in five"
    size = amount(case, advised.effect).replace("%", " points")
    sought = f"{'a value that far from the bound' if case.bound else 'an effect of that size'}"
    whose = "by default" if advised.assumes == "default" else "as the suite says"
    opening = f"smallest_effect is {size}, {whose}"
    if not needed:
        return f"{opening}, and these {units} were enough to find {sought} four times in five"
    return f"{opening}. About {needed:,} {units} would find {sought} four times in five"


def choices_margin(case: CaseResult) -> str:
    text = f"within {amount(case, -case.bound)} of the best"
    return text if case.measure == "accuracy" else f"{text} in {case.measure}"


def amount(case: CaseResult, bound: float) -> str:
    """Format a bound as the suite wrote it, in the case's unit."""
    return re.sub(r"^1 points", "1 point", _with_unit(case, f"{case.display.factor * bound:g}"))


def _choice(case: CaseResult) -> str:
    """The sentences that a finding under `choose` opens with."""
    if (choice := case.choice) is None:
        return ""
    margin = choices_margin(case)
    if case.chosen is None:
        return f"No arm is yet shown to be {margin}. The nearest: "
    text = f"Choose {case.chosen}: of the arms that are shown to be {margin}, it takes the fewest {choice.cheapest}. "
    cost = choice.arms[case.chosen].cost
    within = [name for name, arm in choice.arms.items() if arm.state == "within"]
    if tied := [name for name in within if choice.arms[name].cost == cost][1:]:
        text += f"It ties in that with {names(tied, _NAMED_ARMS)}, and scores no lower. "
    if choice.against and choice.saving:
        saved, low, high = choice.saving
        ends = "" if low is None or high is None else f" ({number(low)} to {number(high)})"
        dearer = choice.arms[choice.against].cost
        share = f", or {(saved or 0) / dearer:.0%}" if dearer > 0 else ""
        text += f"Against {choice.against}, it saves {number(saved)} {choice.unit or choice.cheapest}{ends}{share}. "
    for name in choice.open_and_cheaper[:_NAMED_ARMS]:
        needed = choice.arms[name].needed
        more = (
            f": about {needed:,} {_units(case)} would settle it"
            if needed
            else ", though it looks worse"
        )
        text += f"{name} is cheaper, and not ruled out{more}. "
    return text


def _units(case: CaseResult) -> str:
    return "draws of this size" if case.table.draws and case.counted == "items" else case.counted


def before_the_labels(case: CaseResult) -> str:
    """Set the effect on the judge's or the reader's word beside the effect by the labels."""
    if case.correction is None:
        return ""
    whose = "the judge's" if case.table.type_of(case.measure).graded else "the answer reader's"
    before = with_ends(case, case.correction.before)
    return f"On {whose} word it was {before}, and by the labels it is {effect_and_interval(case)}."


def describe(case: CaseResult) -> str:
    size = f", {case.n} {case.counted}" if case.n else ""
    lines = [
        f"{case.verdict.upper()}  {case.claim}",
        f"{case.model}, {case.task}{size}",
        *(finding(case).splitlines() if "\nTraceback" in finding(case) else [finding(case)]),
        *filter(None, [before_the_labels(case)]),
        *([f"It covers {case.covers}."] if case.covers and case.estimate is not None else []),
    ]
    return "\n  ".join(map(one_line, [*lines, *flags(case)]))


def finding_with_flags(case: CaseResult) -> str:
    flagged = f" [flags: {labels}]" if (labels := short_flags(case)) else ""
    return one_line(f"{case.verdict}: {finding(case)}{flagged}")


def tally(cases: Sequence[CaseResult]) -> str:
    """Count the verdicts, as in `3 supported, 1 refuted`."""
    counts = Counter(case.verdict for case in cases)
    return ", ".join(
        f"{counts[verdict]} {verdict}" for verdict in get_args(Verdict) if counts[verdict]
    )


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
