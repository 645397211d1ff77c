"""The grid that a report opens with: claims by models."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from cotbench.core.results import CaseResult
from cotbench.report.flags import flag_labels
from cotbench.report.markdown import Markdown, escape, link, table
from cotbench.report.section import page_of
from cotbench.report.sentences import claimed, sentence
from cotbench.report.wording import span, tally

MOST_ROWS = 40  # With more cases than this, a cell sums up a claim's tasks.
_MOST_TASKS = 3  # A cell lists at most this many tasks.
_LONGEST_REASON = 120


def findings(cases: Sequence[CaseResult], not_run: Mapping[str, str] | None = None) -> Markdown:
    """Make the grid of claims by models, from cases that are in reading order.

    `not_run` has the controls that were not run, each with the suite that it checks.
    """
    models = list(dict.fromkeys(case.model for case in cases))
    names_tasks = len({case.task for case in cases}) > 1
    most = 1 if len(cases) > MOST_ROWS else _MOST_TASKS
    rows = []
    for _, of_suite in groupby(cases, lambda case: case.suite):
        suite_cases = list(of_suite)
        by_model = ([case for case in suite_cases if case.model == model] for model in models)
        differ = len({claimed(case) for case in suite_cases}) > 1
        cells = (_cell(of_model, most, names_tasks, differ) for of_model in by_model)
        rows.append([_claim(suite_cases), *cells])
        rows += (
            [escape(f"↳ Control: {control}"), *(Markdown("not run") for _ in models)]
            for control, checked in (not_run or {}).items()
            if checked == suite_cases[0].suite
        )
    return table(rows, ["claim", *models])


def _claim(cases: Sequence[CaseResult]) -> Markdown:
    """Link to a claim, and add its bound unless that is zero, which the claim's own words give."""
    bounds = _join_distinct(claimed(case) for case in cases if case.bound)
    text = f"{'↳ ' * bool(cases[0].controls)}{claim_link(cases[0])}"
    return Markdown(f"{text}<br>Claimed: {escape(bounds)}" if bounds else text)


def _cell(
    cases: Sequence[CaseResult], most: int, names_tasks: bool, names_bounds: bool
) -> Markdown:
    if len(cases) > most:
        sizes = [case.n for case in cases if case.n]
        size = f", n = {span(min(sizes), max(sizes))}" if sizes else ""
        return Markdown(
            f"**{escape(tally(cases))}**{size}<br>{escape(_effects(cases))}{_flags(cases)}"
        )
    lines = []
    for case in cases:
        task = f" on {escape(case.task)}" if names_tasks and len(case.by_task) < 2 else ""
        task = task or (f" on {len(case.by_task)} tasks" if case.by_task else "")
        size = f", n = {case.n:,}" if case.n else ""
        bound = f" (claimed: {escape(claimed(case))})" if names_bounds and claimed(case) else ""
        effect = escape(_shortened(case))
        lines.append(f"**{case.verdict}**{task}{bound}{size}<br>{effect}{_flags([case])}")
    return Markdown("<br>".join(lines))


def _flags(cases: Sequence[CaseResult]) -> str:
    labels = ", ".join(dict.fromkeys(label for case in cases for label in flag_labels(case)))
    return f"<br>{link(f'⚑ {labels}', page_of(cases[0].suite))}" if labels else ""


def _shortened(case: CaseResult) -> str:
    text = sentence(case)
    return (
        f"{text[:_LONGEST_REASON]}…" if case.estimate is None and text[_LONGEST_REASON:] else text
    )


def _effects(cases: Sequence[CaseResult]) -> str:
    """Give the lowest effect in a sentence, and the highest if there are several."""
    measured = sorted(
        (case for case in cases if case.estimate is not None), key=lambda case: case.estimate or 0
    )
    lowest, highest = (measured or cases)[0], (measured or cases)[-1]
    text = f"On {lowest.task}: {_shortened(lowest)}"
    return (
        f"{text}. At the other end, on {highest.task}: {sentence(highest)}"
        if measured[1:]
        else text
    )


def claim_link(case: CaseResult, up: str = "") -> Markdown:
    text = case.claim or case.suite
    return link(f"Control: {text}" if case.controls else text, up + page_of(case.suite))


def _join_distinct(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, texts)))


def papers_gain(group: Sequence[CaseResult]) -> str:
    """Give the paper's gain for each model, where it has both arms' accuracy on the same tasks."""
    gains: dict[str, list[float]] = {}
    for case in (case for case in group if case.contrast and case.measure == "accuracy"):
        for model, arms in case.paper.get("accuracy", {}).items():
            first, second = map(arms.get, case.contrast or ())
            if first is not None and second is not None:
                gains.setdefault(model, []).append(first - second)
    return _join_distinct(
        f"{span(min(by_task), max(by_task), '{:+.1f}')} points on {model}"
        for model, by_task in gains.items()
    )
