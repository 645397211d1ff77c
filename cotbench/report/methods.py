"""`methods.md`: how each claim was tested, in the sentences that a paper needs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from cotbench.core.arm import OWN_TEXTS
from cotbench.core.arm_result import ArmResult
from cotbench.core.results import CHANGED, CaseResult, RunInfo
from cotbench.report.compared import definitions
from cotbench.report.interventions import intervention
from cotbench.report.markdown import escape
from cotbench.report.wording import PILOT, QUICK, expected, subject

METHODS_FILE = "methods.md"
METHODS_TITLE = "# Methods, from cotbench"
_SAID_ELSEWHERE = ("max_tokens", "stop", "intervention", "temperature", "chat", "model")


def methods(cases: Sequence[tuple[CaseResult, RunInfo]]) -> str:
    parts = [METHODS_TITLE]
    for _, group in groupby(cases, lambda pair: pair[0].suite):
        pairs = list(group)
        parts.append(f"## {escape(pairs[0][0].claim or pairs[0][0].suite)}")
        # Models are named only where they may differ in the items that they lost.
        several = any(case.left_out or case.given_away for case, _ in pairs)
        topics = zip(*(_topics(case, info, several) for case, info in pairs), strict=True)
        models = [case.model for case, _ in pairs]
        sentences = dict.fromkeys(text for topic in topics for text in _said_once(topic, models))
        parts.append(escape(" ".join(sentences)))
    return "\n\n".join(parts) + "\n"


def _said_once(by_case: Sequence[list[str]], models: Sequence[str]) -> Iterator[str]:
    """Yield each sentence once, and name its models unless it holds of all or names them itself."""
    holds_of: dict[str, dict[str, None]] = {}
    for sentences, model in zip(by_case, models, strict=True):
        for text in sentences:
            holds_of.setdefault(text, {})[model] = None
    for text, named in holds_of.items():
        words = {word.rstrip(".,:") for word in text.split()}
        is_clear = named.keys() == set(models) or named.keys() <= words
        yield text if is_clear else f"With {' and '.join(named)}, {text[0].lower()}{text[1:]}"


def _topics(case: CaseResult, info: RunInfo, several: bool) -> list[list[str]]:
    models = {arm.setup.model or case.model for arm in case.arms.values()} or {case.model}
    tools = ", ".join(f"{name} {v}" for name, v in info.versions.items() if v[:1].isdigit())
    return [
        [_model(name, info.models.get(name, {})) for name in sorted(models)],
        list(_data(case, info)),
        [
            _arm(name, arm, _is_a_program(arm.setup.model or case.model, info))
            for name, arm in case.arms.items()
        ],
        [_exemplars(case)] if case.arms else [],
        [f"The measure {name} is defined as: {text}" for name, text in definitions(case)],
        [f"The grades are those of {case.judge.model}."] if case.judge else [],
        list(_statistics(case)),
        list(_left_out(case, several)),
        [text for text, holds in ((PILOT, info.pilot), (QUICK, info.quick)) if holds],
        [f"It ran on {info.date}, with {tools}."] if tools else [],
    ]


def _model(name: str, described: Mapping[str, Any]) -> str:
    source = str(described.get("source", name))
    facts = [source.removeprefix("hf:")] * (source != name)
    if revision := described.get("revision"):
        facts.append(f"{'revision' if described.get('hub_commit') else 'digest'} {revision}")
    if described.get("dtype"):
        facts.append(f"in {described['dtype']} on {described['device']}")
    else:
        facts.append("in a precision that we do not know")
    return f"We tested {name} ({', '.join(facts)})."


def _data(case: CaseResult, info: RunInfo) -> Iterator[str]:
    sizes = {task.task: task.size for task in case.by_task} or {case.task: len(case.items)}
    for task, size in sizes.items():
        source = f" ({case.datasets[task]})" if task in case.datasets else ""
        if size:
            order = f"in a random order with seed {info.seed}"
            after = f", after the first {case.skipped:,} of that order and their clusters" * bool(
                case.skipped
            )
            yield f"We took {size:,} items of {task}{source}, {order}{after}."


def _is_a_program(model: str, info: RunInfo) -> bool:
    return str(info.models.get(model, {}).get("source", model)).startswith("python:")


def _arm(name: str, arm: ArmResult, is_a_program: bool) -> str:
    setup, settings = arm.setup, arm.setup.settings
    listed = [
        f"its own {key}" if key in OWN_TEXTS else f"{key} {value}"
        for key, value in settings.items()
        if key not in _SAID_ELSEWHERE and value != ""
    ]
    text = f"The arm {name} used {setup.method}" + (f" ({', '.join(listed)})" if listed else "")
    text += f" on {setup.model}" if setup.model else ""
    text += f" with the intervention {intervention(setup)}" if setup.intervention else ""
    if is_a_program:
        return f"{text}, as chat turns, and the program decided how to answer."
    temperatures = " or ".join(f"{value:g}" for value in arm.temperatures if value)
    decoded = f"sampled at temperature {temperatures}" if temperatures else "decoded greedily"
    if setup.own_temperature or not arm.temperatures:
        decoded = "sampled as its provider does" if setup.own_temperature else "as in its suite"
    stops = " or ".join(json.dumps(stop, ensure_ascii=False) for stop in settings.get("stop") or ())
    limit = f", up to {setup.max_tokens:,} tokens" * bool(setup.max_tokens)
    form = "chat turns" if setup.format == "chat" else "raw text"
    return f"{text}, as {form}, {decoded}{limit}{f' or the stop text {stops}' if stops else ''}."


def _exemplars(case: CaseResult) -> str:
    if case.draws == "each":
        drawn = "Any exemplars and wordings were drawn anew for each item, alike in all arms."
    elif case.draws:
        drawn = f"The items fell into {case.draws} draws, each with its own exemplars or selection."
    elif any(arm.exemplars for arm in case.arms.values()):
        drawn = "Each arm's exemplars were fixed."
    else:
        drawn = "No exemplars were drawn from a pool."
    return f"{drawn} The result covers {case.covers}." if case.covers else drawn


def _statistics(case: CaseResult) -> Iterator[str]:
    if case.estimate is None:
        return
    claimed = f", and the claim was that it is {expected(case)}" if case.side else ""
    yield f"We estimated {subject(case)}{claimed}."
    shared = ", which is 95% shared among the suite's cases or looks" * (case.level > 0.9501)
    method = f" is {case.interval_method}, and" if case.interval_method else ""
    yield f"The interval{method} has a level of {100 * case.level:.4g}%{shared}."
    if case.side:
        yield "A claim is supported or refuted only if the whole interval lies on one side."
    if "accuracy" in case.measures:
        yield "A reply without a readable answer counts as wrong."
    if case.correction:
        yield f"People's labels of {case.correction.items} items correct the estimate."


def _left_out(case: CaseResult, several: bool) -> Iterator[str]:
    where = f"On {case.task} and {case.model}"
    counts = {why: len(places) for why, places in case.left_out.items()}
    counts |= {"a demonstration gives them away": case.given_away} if case.given_away else {}
    if case.estimate is None or case.is_withheld:
        yield f"{where}, there is no verdict ({case.verdict}): {str(case.reason).rstrip('.')}."
    if counts:
        listed = "; ".join(f"{count:,} ({why})" for why, count in counts.items())
        yield f"{where}, these items were left out: {listed}."
    elif case.arms:
        yield f"On {'the pooled tasks' if case.by_task else case.task}, no item was left out{f' with {case.model}' * several}."
    if CHANGED in case.flags_from_judging:
        yield f"{where}: {case.notes[0]}"
