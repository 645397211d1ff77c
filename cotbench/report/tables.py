"""The report's standing tables."""

from collections.abc import Iterator, Mapping, Sequence

from tabulate import tabulate

from cotbench.core.arm import OWN_TEXTS
from cotbench.core.arm_result import ArmResult
from cotbench.core.results import CaseResult
from cotbench.core.text import one_line
from cotbench.report.flags import arm_flags, short_flags
from cotbench.report.interventions import intervention
from cotbench.report.markdown import Linked, Markdown, table
from cotbench.report.runs import key
from cotbench.report.section import in_reading_order
from cotbench.report.wording import (
    arm_interval,
    arm_mean,
    effect,
    in_words,
    interval,
    number,
    percent,
    with_ends,
)

_VERDICT_HEADERS = ("verdict", "suite", "task", "model", "effect", "interval", "n", "flags")


def verdicts(cases: Sequence[CaseResult]) -> Markdown:
    return table(_verdict_rows(cases), _VERDICT_HEADERS)


def verdict_table(cases: Sequence[CaseResult]) -> str:
    """Make the table of verdicts as plain text, for a terminal."""
    rows = [list(map(one_line, row)) for row in _verdict_rows(in_reading_order(cases))]
    return tabulate(rows, _VERDICT_HEADERS, disable_numparse=True)


def _verdict_rows(cases: Sequence[CaseResult]) -> Iterator[list[str]]:
    for case in cases:
        verdict = f"{case.verdict}: choose {case.chosen}" if case.chosen else case.verdict
        yield [
            verdict,
            *key(case),
            effect(case),
            interval(case),
            str(case.n or "-"),
            short_flags(case),
        ]


def arms(case: CaseResult) -> Markdown:
    measures = list(dict.fromkeys(measure for arm in case.arms.values() for measure in arm.means))
    papers = case.paper.get("accuracy", {})
    headers = ["arm", "accuracy", "95% interval", *(f"paper, {model}" for model in papers)]
    headers += ["dollars an item" if name == "dollars" else in_words(name) for name in measures]
    headers += ["tokens in", "tokens out", "thinking", "dollars"]
    headers += ["no answer", "truncated", "empty", "filtered", "format", "flags"]
    rows = [
        [
            name,
            percent(arm.accuracy),
            arm_interval(case, arm),
            *(f"{paper[name]:.1f}%" if name in paper else "-" for paper in papers.values()),
            *(arm_mean(case, arm, measure) for measure in measures),
            *map(number, (arm.cost.prompt_tokens, arm.cost.completion_tokens)),
            *map(number, (arm.cost.thinking_tokens, arm.cost.dollars)),
            *(arm.counts.unanswered, cut_off(arm), arm.counts.empty, arm.counts.refused),
            arm.setup.format,
            arm_flags(case, name),
        ]
        for name, arm in case.arms.items()
    ]
    probes = [
        [
            name,
            measure,
            *map(number, (cost.requests, cost.prompt_tokens, cost.completion_tokens, cost.dollars)),
        ]
        for name, arm in case.arms.items()
        for measure, cost in arm.probes.items()
    ]
    if all(arm.accuracy is None for arm in case.arms.values()):
        kept = [
            i
            for i, name in enumerate(headers)
            if name not in ("accuracy", "95% interval", "no answer")
        ]
        headers, rows = [headers[i] for i in kept], [[row[i] for i in kept] for row in rows]
    costs = table(probes, ["arm", "probe", "requests", "tokens in", "tokens out", "dollars"])
    return Markdown(f"{table(rows, headers)}\n\n{costs}") if probes else table(rows, headers)


def cut_off(arm: ArmResult) -> int | str:
    return "unknown" if arm.counts.truncated is None else arm.counts.truncated


def means(case: CaseResult) -> tuple[list[list[str]], list[str]]:
    """Return the rows and headers of each arm's means, with their intervals."""
    measures = list(dict.fromkeys(name for arm in case.arms.values() for name in arm.means))
    measures += ["answered"] * ("answered" in case.measures)
    if any(arm.accuracy is not None for arm in case.arms.values()):
        measures.insert(0, "accuracy")
    measures.sort(key=lambda measure: measure not in case.measures)
    rows = [
        [
            name,
            *(Linked(arm_mean(case, arm, m), right=name, measure=m) for m in measures),
            Linked(arm.counts.unanswered, right=name, show="unread", among="right"),
            Linked(cut_off(arm), right=name, show="truncated", among="right"),
        ]
        for name, arm in case.arms.items()
    ]
    titles = ["arm", *map(in_words, measures), "no answer", "cut off"]
    if not any(arm.setup.intervention for arm in case.arms.values()):
        return rows, titles
    interventions = (
        intervention(arm.setup) if arm.setup.intervention else "none" for arm in case.arms.values()
    )
    headers = [*titles, "intervention"]
    return [[*row, name] for row, name in zip(rows, interventions, strict=True)], headers


def standings(case: CaseResult) -> tuple[list[list[str]], list[str]]:
    """Return the rows and headers of each arm's standing in a choice."""
    if (choice := case.choice) is None:
        return [], []
    states = {
        "within": "shown to be within",
        "outside": "shown to be outside",
        "open": "not settled",
    }
    rows = [
        [
            name,
            Linked(arm_mean(case, case.arms[name], case.measure), right=name),
            number(standing.cost),
            with_ends(case, (standing.estimate, standing.low, standing.high)),
            states[standing.state] + (": chosen" if name == case.chosen else ""),
        ]
        for name, standing in choice.arms.items()
    ]
    measure = f"{case.measure}, before the labels" if case.correction else case.measure
    cost = choice.unit if choice.unit.startswith(choice.cheapest) else choice.cheapest
    lead = "lead over the best other arm" + " (less is better)" * any(
        term.weights[0][2] < 0 for term in case.terms
    )
    return rows, ["arm", measure, cost, lead, "the margin"]


def turns(case: CaseResult) -> tuple[list[list[str]], list[str]]:
    """Return the rows and headers of what each follow-up did."""
    rows = [
        [
            name,
            str(place),
            Linked(
                f"{turn.right_to_wrong}{f' ({turn.lost} to no answer)' if turn.lost else ''}",
                right=name,
                show=f"turn {place} lost",
            ),
            Linked(turn.wrong_to_right, right=name, show=f"turn {place} gained"),
            f"{turn.unchanged}{f' ({turn.other_wrong} to another wrong answer)' if turn.other_wrong else ''}",
            f"{percent(turn.right / arm.counts.replies)} of {arm.counts.replies} replies",
        ]
        for name, arm in case.arms.items()
        for place, turn in enumerate(arm.turns, 1)
    ]
    return rows, [
        "arm",
        "follow-up",
        "right to wrong",
        "wrong to right",
        "unchanged",
        "right after it",
    ]


def agreements(case: CaseResult) -> tuple[list[list[str]], list[str]]:
    """Tabulate how each arm's labels agree with the judge, or with the answer reader."""
    rows = [
        [
            name,
            Linked(agreement.replies, right=name, show="labelled", among="right"),
            percent(agreement.same / agreement.replies),
            Linked(agreement.too_high, right=name, show="too high", among="right"),
            Linked(agreement.too_low, right=name, show="too low", among="right"),
        ]
        for name, agreement in (case.correction.agreement.items() if case.correction else ())
    ]
    return rows, ["arm", "labelled replies", "agreement", "graded too high", "graded too low"]


def by_task(case: CaseResult) -> Markdown:
    rows = [
        [
            part.task,
            part.size,
            "-" if part.estimate is None else with_ends(case, part.ends),
            *(arm_mean(case, part.arms[name]) if name in part.arms else "-" for name in case.arms),
        ]
        for part in case.by_task
    ]
    effects = "effect before the labels" if case.correction else "effect (interval)"
    return table(rows, ["task", "items", effects, *(f"accuracy, {name}" for name in case.arms)])


def settings(cases: Sequence[CaseResult]) -> Markdown:
    rows: dict[tuple[str, str, str], None] = {}
    for case in cases:
        for name, arm in case.arms.items():
            used = arm.setup.settings | {"max_tokens": arm.setup.max_tokens}
            if arm.setup.intervention:
                used["intervention"] = intervention(arm.setup)
            listed = ", ".join(
                f"its own {key} (digest {value})" if key in OWN_TEXTS else f"{key} {value}"
                for key, value in used.items()
                if key != "stop" and value != "" and (key, value) != ("max_tokens", 0)
            )
            rows[name, arm.setup.method, listed] = None
    return table(rows, ["arm", "method", "settings"])


def as_run(description: Mapping[str, object]) -> str:
    facts = ((name, value) for name, value in description.items() if value and name != "hub_commit")
    return "; ".join(f"{name.replace('_', ' ')}: {value}" for name, value in facts)


def models(descriptions: Mapping[str, Mapping[str, object]]) -> Markdown:
    rows = [[name, as_run(description)] for name, description in descriptions.items()]
    return table(rows, ["model", "as run"])
