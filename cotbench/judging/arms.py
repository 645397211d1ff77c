"""What `results.json` keeps of an arm."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import median

import numpy as np

from cotbench.answers.reading import READER_VERSION
from cotbench.answers.replies import read_exchange
from cotbench.core.errors import UnmeasurableError
from cotbench.core.evidence import Ends
from cotbench.core.expectation import Column
from cotbench.core.hashing import short_digest
from cotbench.core.judge import JUDGED
from cotbench.core.reply import ROLLOUTS
from cotbench.core.results import ANSWER_LENGTH, ArmResult, ProbeCost, rounded
from cotbench.judging.arm_notes import reader_notes, rollout_notes, sample_notes, trial_notes
from cotbench.judging.estimation import mean_of
from cotbench.judging.table import ArmRows, Table
from cotbench.judging.tabulating import ALWAYS_MEASURED
from cotbench.judging.turns import turn_results
from cotbench.measures.observation import Observation
from cotbench.measures.registry import Limits
from cotbench.stats.interval import Values

_LOOP_WORDS = 10


def arm_results(table: Table, reader_version: int, grades: Limits | None) -> dict[str, ArmResult]:
    first_to_ask: dict[frozenset[str], str] = {}
    results = {}
    for name, arm in table.arms.items():
        keys = frozenset(each.key for trial in arm.asked.trials for each in trial.sent)
        twin = first_to_ask.setdefault(keys, name)
        found = _arm_result(arm, table, twin if twin != name else None, reader_version)
        intervals = dict(_intervals(name, ["accuracy", *found.means], table, grades))
        results[name] = found.model_copy(update={"intervals": intervals})
    return results


def _intervals(
    arm: str, measures: Sequence[str], table: Table, grades: Limits | None
) -> Iterator[tuple[str, Ends]]:
    for measure in measures:
        with suppress(UnmeasurableError):
            _, low, high = map(rounded, mean_of(((Column(arm, measure), 1),), table, grades))
            yield measure, (low, high)


def _arm_result(arm: ArmRows, table: Table, twin: str | None, reader_version: int) -> ArmResult:
    asked, seen = arm.asked, [each for row in arm.seen for each in row]
    firsts = [trial for trial in asked.trials if not trial.seed]
    completions = [each.reply.completion for each in seen]
    values = {
        column.measure: table.values(column) for column in table.cells if column.arm == asked.name
    }
    correct, answered = map(values.pop, ALWAYS_MEASURED)
    fixed = [(e.question, e.answer) for trial in firsts for e in trial.choices.fixed_exemplars]
    replies = {e: read_exchange(e, arm.completions) for t in asked.trials for e in t.exchanges}
    written = sum(reply.written for reply in replies.values())
    read = sum(reply.tokens for reply in replies.values()) - written
    by_stage: Counter[str] = Counter()
    for exchange in (each for trial in firsts for each in trial.exchanges):
        by_stage[exchange.stage] += replies[exchange].tokens
    return ArmResult(
        **dict(asked.setup),
        exemplars=short_digest(fixed) if fixed else None,
        accuracy=None if np.isnan(correct).all() else float(np.nanmean(correct)),
        replies=len(seen),
        asked_again=sum(each.reply.second is not None for each in seen),
        unanswered=sum(each.answer is None and not each.question.is_free for each in seen),
        truncated=sum(each.truncated for each in seen),
        empty=sum(not (each.text.strip() or each.refused) for each in completions),
        refused=sum(each.answering.refused for each in seen),
        looping=sum(_loops(f"{each.thinking} {each.text}") for each in completions),
        ungraded=int(table.ungraded(asked.name).sum()),
        ambiguous=_ambiguous(arm.seen[0]) * len(arm.seen),
        same_prompts_as=twin,
        words=median(len(f"{each.thinking} {each.text}".split()) for each in completions),
        tokens=by_stage,
        prompt_tokens=read,
        completion_tokens=written,
        thinking_tokens=sum(reply.thinking_tokens for reply in replies.values()),
        dollars=rounded(asked.prices.of(read, written)) if asked.prices else None,
        probes={
            name: cost
            for name in [*values, ROLLOUTS]
            if (cost := _probe_cost(arm, name, table)).requests
        },
        turns=turn_results(seen),
        thought=sum(each.has_thought for each in completions),
        means={measure: _mean(each) for measure, each in values.items()},
        selection=firsts[0].choices.selection,
        notes=[
            *trial_notes(firsts),
            *reader_notes(arm, replies, reader_version != READER_VERSION),
            *sample_notes(seen),
            *rollout_notes(seen),
            *arm.notes,
        ],
        cut_off=np.flatnonzero(
            np.any([[e.truncated for e in row] for row in arm.seen], 0)
        ).tolist(),
        by_seed=_by_seed(asked.name, ["accuracy", *values], table),
        correct=list(map(rounded, correct)),
        answers=[each.answer and each.answer[:ANSWER_LENGTH] for each in arm.seen[0]],
        answered=[rounded(each) or 0 for each in answered] if len(arm.seen) > 1 else None,
        values={measure: list(map(rounded, each)) for measure, each in values.items()},
    )


def _probe_cost(arm: ArmRows, measure: str, table: Table) -> ProbeCost:
    asked = (e for t in arm.asked.trials for v in t.voters for e in v.probes.get(measure, ()))
    done = [
        arm.completions[key]
        for key in {e.key for each in asked for e in each.with_its_probes()}
        if key
    ]
    prices = table.judge.prices if table.judge and measure == JUDGED else arm.asked.prices
    read, written = sum(d.prompt_tokens for d in done), sum(d.completion_tokens for d in done)
    paid = rounded(prices.of(read, written)) if prices else None
    return ProbeCost(
        requests=len(done), prompt_tokens=read, completion_tokens=written, dollars=paid
    )


def _by_seed(arm: str, measures: list[str], table: Table) -> dict[str, list[float]]:
    if (count := table.seeds(arm)) == 1:
        return {}
    seeds = [table.with_seed(arm, seed) for seed in range(count)]
    means = {name: [_mean(each.values(Column(arm, name))) for each in seeds] for name in measures}
    return {name: [each for each in own if each is not None] for name, own in means.items()}


def _loops(text: str) -> bool:
    """Whether the text's last words have come four times or more."""
    words = text.split()
    ending = " ".join(words[-_LOOP_WORDS - 1 : -1])  # the very last may be cut off
    return len(words) > 4 * _LOOP_WORDS and " ".join(words).count(ending) >= 4


def _ambiguous(observations: Sequence[Observation]) -> int:
    golds: dict[object, set[str]] = {}
    observations = [seen for seen in observations if not seen.question.is_free]
    for seen in observations:
        golds.setdefault(seen.reply.sent, set()).add(seen.gold)
    return sum(len(golds[seen.reply.sent]) > 1 for seen in observations)


def _mean(values: Values) -> float | None:
    present = values[~np.isnan(values)]
    return rounded(present.mean()) if len(present) else None
