"""Which of two sets of logs belong together, and which of their scores to compare."""

import re
from collections.abc import Sequence
from dataclasses import replace

from cotbench.core.errors import CotbenchError
from cotbench.core.log import Log

# This is for a log that does not say which way is better. lm-evaluation-harness 0.4.13 declares
# these better when lower.
_LESS_IS_BETTER = re.compile(
    r"(?<![a-z])(?:brier|perplexity|bits_per_byte|[twc]er|toxic(?:ity)?|stereotype|bias"
    r"|likelihood_diff|(?:fe)?male_preferred|difference_male_female|pct_invalid)(?![a-z])",
    re.I,
)


def pair_logs(old: Sequence[Log], new: Sequence[Log]) -> list[tuple[Log, Log]]:
    """Pair old and new logs by task.

    Two single logs pair whatever their tasks are called, as a CoT prompt is a task of its own.
    """
    if old[0].harness != new[0].harness:
        raise CotbenchError(
            f"{old[0].name} is a log of {old[0].harness}, and {new[0].name} of {new[0].harness}. "
            "Their items cannot be paired."
        )
    for log in (*old, *new):
        if not log.samples:
            raise CotbenchError(f"{log.name} has no samples. Run it with its samples logged.")
    if len(old) == len(new) == 1:
        return [(old[0], new[0])]
    before, now = _by_task(old), _by_task(new)
    if alone := sorted(before.keys() ^ now.keys()):
        raise CotbenchError(
            f"only one side has a log of {', '.join(alone)}. Name two files, or folders with the same tasks."
        )
    return [(before[task], now[task]) for task in now]


def _by_task(logs: Sequence[Log]) -> dict[str, Log]:
    logs_by_task: dict[str, Log] = {}
    for log in logs:
        if (first := logs_by_task.setdefault(log.task, log)) is not log:
            raise CotbenchError(
                f"{first.name} and {log.name} are of the same task. Name one of them."
            )
    return logs_by_task


def under_one_name(old: Log, new: Log, wanted: Sequence[str]) -> Log:
    """The old log, with a score renamed to match the new log's.

    That is done where `wanted` names one score that only the old log has, and one that only the new
    log has.
    """
    before, now = set(_score_names(old)), set(_score_names(new))
    asked = {*wanted, *(f"{metric},none" for metric in wanted)}
    only_old, only_new = asked & before - now, asked & now - before
    if len(only_old) != 1 or len(only_new) != 1:
        return old
    (old_name,), (name,) = only_old, only_new
    _check_scores(old, old_name)
    samples = [
        replace(s, scores={name: s.scores[old_name]} if old_name in s.scores else {})
        for s in old.samples
    ]
    return replace(old, samples=samples, renamed=old_name)


def choose_metric(old: Log, new: Log, wanted: Sequence[str]) -> str:
    """The name of the score to compare.

    A score is named `METRIC,FILTER` or after its scorer. `wanted` may give the name or its metric.
    """
    before, now = _score_names(old), _score_names(new)
    shared = [name for name in now if name in before]
    if not shared:
        raise CotbenchError(
            f"the logs share no metric: {old.name} has {_listed(before)}, and {new.name} has {_listed(now)}. "
            "To set one against another, give --metric twice, with one of each."
        )
    named = [name for name in shared if name in wanted or name.partition(",")[0] in wanted]
    if len(candidates := named or shared) > 1 or (wanted and not named):
        problem = (
            f"have no {' or '.join(wanted)} in common"
            if wanted and not named
            else "have several metrics"
        )
        raise CotbenchError(
            f"the logs of {new.task} {problem}. Choose with --metric: {_listed(candidates)}."
        )
    if old.epochs != new.epochs:
        raise CotbenchError(
            f"{old.name} has the {old.epochs or 'mean'}, and {new.name} the {new.epochs or 'mean'}. "
            "Such scores cannot be compared."
        )
    for log in (old, new):
        _check_scores(log, candidates[0])
    return candidates[0]


def _score_names(log: Log) -> list[str]:
    return list(dict.fromkeys(name for sample in log.samples for name in sample.scores))


def _listed(names: Sequence[str]) -> str:
    return " or ".join(name.removesuffix(",none") for name in names) or "no score"


def _check_scores(log: Log, name: str) -> None:
    scores = [sample.scores[name] for sample in log.samples if name in sample.scores]
    metric = name.partition(",")[0]
    if log.higher_is_better.get(metric) is False:
        problem = "is better when lower"
    elif metric not in log.higher_is_better and _LESS_IS_BETTER.search(metric):
        problem = "is better when lower, to go by its name"
    elif not all(scores):
        problem = "is not one number for each item"
    elif not all(0 <= score.value <= 1 for score in filter(None, scores)):
        problem = "has values outside 0 to 1"
    else:
        return
    raise CotbenchError(
        f"{log.name}: {_listed([name])} {problem}. Only a score from 0 (wrong) to 1 (right) can be compared."
    )
