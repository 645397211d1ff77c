"""The table that a report opens with."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from cotbench.core.results import CaseResult
from cotbench.report.flags import flag_labels, short_flags
from cotbench.report.markdown import Markdown, escape, link, table
from cotbench.report.section import page_of
from cotbench.report.wording import effect_and_interval, expected, span, subject, tally

MOST_ROWS = 40  # with more cases, a row sums up a claim's tasks
_LONGEST_REASON = 120
_HEADERS = ("claim", "on", "verdict", "effect (interval)", "effect of", "paper", "covers", "flags")


def findings(cases: Sequence[CaseResult]) -> Markdown:
    """`cases` are in reading order."""
    models = list(dict.fromkeys(case.model for case in cases))
    rows: list[list[object]] = []
    for _, of_suite in groupby(cases, lambda case: case.suite):
        own = list(of_suite)
        groups = [[case] for case in own]
        if len(cases) > MOST_ROWS:
            groups = [found for m in models if (found := [c for c in own if c.model == m])]
        said_above: list[object] = []
        for group in groups:
            where = [_tasks(group), *([group[0].model] if len(models) > 1 else [])]
            shared: list[object] = [_what(group), _paper(group), _once(c.covers for c in group)]
            what, paper, covers = (
                "as above" if each and said_above[i : i + 1] == [each] else each
                for i, each in enumerate(shared)
            )
            claim = "" if said_above else claim_link(own[0])
            row = [claim, ", ".join(where), _verdict(group), _effect(group), what]
            rows.append([*row, paper, covers, _flags(group)])
            said_above = shared
    filled = [i for i in range(len(_HEADERS)) if any(row[i] for row in rows)]
    return table([[row[i] for i in filled] for row in rows], [_HEADERS[i] for i in filled])


def claim_link(case: CaseResult, up: str = "") -> Markdown:
    text = case.claim or case.suite
    return link(f"Control: {text}" if case.controls else text, up + page_of(case.suite))


def _once(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, texts)))


def _tasks(group: Sequence[CaseResult]) -> str:
    return group[0].task if len(group) == 1 else f"{len(group)} tasks"


def _verdict(group: Sequence[CaseResult]) -> Markdown:
    return Markdown(f"**{escape(group[0].verdict if len(group) == 1 else tally(group))}**")


def _effect(group: Sequence[CaseResult]) -> str:
    """Of several tasks, the lowest and the highest."""
    measured = sorted((c for c in group if c.estimate is not None), key=lambda c: c.estimate or 0)
    if not measured:
        reason = _once(case.reason or "" for case in group)
        return reason if len(reason) <= _LONGEST_REASON else f"{reason[:_LONGEST_REASON]}…"
    if len(group) == 1:
        return effect_and_interval(group[0])
    ends = _once(f"{effect_and_interval(c)} on {c.task}" for c in (measured[0], measured[-1]))
    return f"from {ends.replace('; ', ' to ', 1)}" if len(measured) > 2 else ends


def _what(group: Sequence[CaseResult]) -> str:
    sides = dict.fromkeys(filter(None, map(expected, group)))
    claimed = f"; claimed {' or '.join(sides)}" if sides else ""
    return _once(map(subject, group)) + claimed + (", by task" if len(sides) > 1 else "")


def _paper(group: Sequence[CaseResult]) -> str:
    return " ".join(filter(None, [group[0].paper.get("reports"), _papers_gain(group)]))


def _papers_gain(group: Sequence[CaseResult]) -> str:
    """Where the paper gives both arms' accuracy on the same tasks."""
    gains: dict[str, list[float]] = {}
    for case in (case for case in group if case.contrast and case.measure == "accuracy"):
        for model, arms in case.paper.get("accuracy", {}).items():
            first, second = map(arms.get, case.contrast or ())
            if first is not None and second is not None:
                gains.setdefault(model, []).append(first - second)
    return _once(
        f"{span(min(own), max(own), '{:+.1f}')} points on {model}" for model, own in gains.items()
    )


def _flags(group: Sequence[CaseResult]) -> str:
    if len(group) == 1:
        return short_flags(group[0])
    counts = Counter(label for case in group for label in flag_labels(case))
    return ", ".join(f"{label} on {count}" for label, count in counts.most_common())
