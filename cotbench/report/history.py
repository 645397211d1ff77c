"""`history.md`: each suite's course over many runs."""

from collections.abc import Sequence
from pathlib import Path

from cotbench.core.chart import Chart, Series, Spot
from cotbench.core.results import Results
from cotbench.files.text import write_text
from cotbench.judging.history import Course, changes, courses
from cotbench.report.drawing import Output
from cotbench.report.markdown import escape, table
from cotbench.report.ownership import claim, refusal

HISTORY_FILE = "history.md"
_TITLE = "# cotbench history"


def write_history(
    named: Sequence[tuple[str, Results]], left_out: Sequence[str], folder: Path
) -> list[str]:
    """Write the page, and return a sentence for each drift. Runs of one day keep their order."""
    if (page := folder / HISTORY_FILE).exists() and not page.read_bytes().startswith(
        _TITLE.encode()
    ):
        raise refusal(page)
    claim(folder)
    names, runs = zip(*sorted(named, key=lambda pair: pair[1].run.date), strict=True)
    days, found = [run.run.date for run in runs], courses(runs)
    dates = [
        f"{day} ({name})" if days.count(day) > 1 else day
        for day, name in zip(days, names, strict=True)
    ]
    changed = list(changes(runs))
    unfinished = [
        (place, "the run did not finish, or had an error")
        for place, run in enumerate(runs)
        if not run.run.complete or any(case.verdict == "error" for case in run.cases)
    ]
    alarms = [_alarm(course, dates) for course in found if course.drift]
    parts = [_TITLE, f"{len(runs)} runs, from {escape(dates[0])} to {escape(dates[-1])}."]
    parts += [f"**DRIFT:** {escape(alarm)}" for alarm in alarms] or ["No score has drifted down."]
    if events := sorted(changed + unfinished):
        parts.append(
            table([(dates[place], what) for place, what in events], ["date", "what happened"])
        )
    if left_out:
        parts.append(f"These have no results, and are left out: {escape(', '.join(left_out))}.")
    for course in found:
        chart, title = _chart(course, dates, {place for place, _ in changed}), _name(course)
        parts += [f"## {escape(title)}", Output(folder).figure(f"history {title}", title, [chart])]
    write_text(page, "\n\n".join(parts) + "\n")
    return alarms


def _name(course: Course) -> str:
    model, suite, measure = course.subject
    return f"{measure} in {suite}" + (f", on {model}" if model else "")


def _alarm(course: Course, dates: Sequence[str]) -> str:
    assert course.drift
    alarm, since, fall = course.drift
    size = (
        f"{100 * fall:.1f} points"
        if course.kind.is_share
        else f"{fall:.3g} {course.kind.unit}".strip()
    )
    return f"{_name(course)} got worse by about {size} from {dates[since]} on. That was clear on {dates[alarm]}."


def _chart(course: Course, dates: Sequence[str], changed: set[int]) -> Chart:
    factor = 100 if course.kind.is_share else 1
    spots = [Spot(place, *(factor * value for value in values)) for place, *values in course.points]
    series = [Series("mean over the arms", spots)]
    if marked := [Spot(spot.x, spot.y) for spot in spots if spot.x in changed]:
        series.append(Series("the setup changed", marked, "dots"))
    return Chart(
        "date",
        "%" if course.kind.is_share else course.kind.unit,
        series,
        ticks=dates,
        mark=(course.drift.alarm, len(dates) - 1, "alarm") if course.drift else None,
        caption="The band is each run's own 95% interval. The alarm pairs the runs item by item, and so can see a smaller fall.",
    )
