"""The report's standing tables."""

from collections.abc import Mapping, Sequence

from cotbench.core.results import CaseResult, RunInfo
from cotbench.report.flags import arm_flags, short_flags
from cotbench.report.markdown import Markdown, table
from cotbench.report.wording import (
    VERDICT_HEADERS,
    effect,
    effect_and_interval,
    interval,
    mean_of,
    number,
    percent,
    verdict_rows,
)


def verdicts(cases: Sequence[CaseResult]) -> Markdown:
    return table(verdict_rows(cases), VERDICT_HEADERS)


def arms(case: CaseResult) -> Markdown:
    measures = list(dict.fromkeys(measure for arm in case.arms.values() for measure in arm.means))
    papers = case.paper.get("accuracy", {})
    headers = ["arm", "accuracy", *(f"paper, {model}" for model in papers), *measures]
    headers += ["tokens in", "tokens out", "thinking", "dollars"]
    headers += ["no answer", "truncated", "empty", "filtered", "format", "flags"]
    rows = [
        [
            name,
            percent(arm.accuracy),
            *(f"{paper[name]:.1f}%" if name in paper else "-" for paper in papers.values()),
            *(mean_of(measure, arm.means.get(measure)) for measure in measures),
            *(
                number(each)
                for each in (arm.prompt_tokens, arm.completion_tokens, arm.thinking_tokens)
            ),
            number(arm.dollars),
            *(arm.unanswered, arm.truncated, arm.empty, arm.refused, arm.format),
            arm_flags(case, name),
        ]
        for name, arm in case.arms.items()
    ]
    return table(rows, headers)


def by_task(case: CaseResult) -> Markdown:
    rows = [
        [
            part.task,
            len(part.items),
            "-" if part.estimate is None else effect_and_interval(part),
            *(
                percent(part.arms[name].accuracy) if name in part.arms else "-"
                for name in case.arms
            ),
        ]
        for part in case.by_task
    ]
    return table(
        rows, ["task", "items", "effect (interval)", *(f"accuracy, {n}" for n in case.arms)]
    )


def settings(cases: Sequence[CaseResult]) -> Markdown:
    rows: dict[tuple[str, str, str], None] = {}
    for case in cases:
        for name, arm in case.arms.items():
            used = arm.settings | {"max_tokens": arm.max_tokens}
            listed = ", ".join(
                f"{key} {value}"
                for key, value in used.items()
                if key != "stop" and value != "" and (key, value) != ("max_tokens", 0)
            )
            rows[name, arm.method, listed] = None
    return table(rows, ["arm", "method", "settings"])


def models(run: RunInfo) -> Markdown:
    return model_table(run.models)


def model_table(descriptions: Mapping[str, Mapping[str, object]]) -> Markdown:
    rows = [
        [
            name,
            "; ".join(
                f"{key.replace('_', ' ')}: {value}" for key, value in description.items() if value
            ),
        ]
        for name, description in descriptions.items()
    ]
    return table(rows, ["model", "as run"])


def side_by_side(cases: Sequence[CaseResult]) -> Markdown:
    names = list(dict.fromkeys(case.model for case in cases))
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for case in cases:
        numbers = "" if case.estimate is None else f": {effect(case)} ({interval(case)})"
        flagged = f"; flags: {said}" if (said := short_flags(case)) else ""
        rows.setdefault((case.suite, case.task), {})[case.model] = case.verdict + numbers + flagged
    listed = [[*key, *(cells.get(name, "-") for name in names)] for key, cells in rows.items()]
    return table(listed, ["suite", "task", *names])
