"""What `results.json` keeps of an arm."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from statistics import median

import numpy as np

from cotbench.answers.reading import READER_VERSION
from cotbench.answers.replies import read_exchange
from cotbench.core.arm_result import (
    ArmResult,
    ArmSummary,
    Cost,
    ReplyCounts,
    answers_digest,
    count_alike,
)
from cotbench.core.errors import UnmeasurableError
from cotbench.core.expectation import Column
from cotbench.core.hashing import short_digest
from cotbench.core.model import Prices
from cotbench.core.reply import ROLLOUTS, Exchange, Reply
from cotbench.core.table import rounded
from cotbench.core.transcript import Transcript, Trial
from cotbench.judging.arm_notes import reader_notes, rollout_notes, sample_notes, trial_notes
from cotbench.judging.estimation import mean_of
from cotbench.judging.grades import count_ungraded
from cotbench.judging.storing import ALWAYS_MEASURED
from cotbench.judging.table import ArmRows, Table
from cotbench.judging.turns import turn_results
from cotbench.measures.observation import Observation
from cotbench.measures.registry import MEASURES, Limits
from cotbench.stats.interval import Values

_LOOP_WORDS = 10


def arm_summary(
    table: Table, arm: str, counts: ReplyCounts, grades: Limits | None = None
) -> ArmSummary:
    """Describe one arm of any table, whether it was read from a transcript or from a log."""
    names = (column.measure for column in table.cells if column.arm == arm)
    others = [name for name in names if name in MEASURES and name not in ALWAYS_MEASURED]
    means = {name: _mean(table.values(Column(arm, name))) for name in ("accuracy", *others)}
    intervals = {}
    for measure in means:
        with suppress(UnmeasurableError):
            _, low, high = map(rounded, mean_of(((Column(arm, measure), 1),), table, grades))
            intervals[measure] = low, high
    return ArmSummary(
        accuracy=means["accuracy"],
        means={name: rounded(means[name]) for name in others},
        intervals=intervals,
        counts=counts,
    )


def arm_summaries(table: Table, grades: Limits | None) -> dict[str, ArmSummary]:
    first_to_send: dict[frozenset[str], str] = {}
    summaries = {}
    for name, arm in table.arms.items():
        keys = frozenset(exchange.key for trial in arm.asked.trials for exchange in trial.sent)
        twin = first_to_send.setdefault(keys, name)
        summary = arm_summary(table, name, _counts(arm, count_ungraded(table, [name])), grades)
        summaries[name] = summary.model_copy(
            update={"same_prompts_as": twin if twin != name else None}
        )
    return summaries


def arm_results(table: Table, transcript: Transcript) -> dict[str, ArmResult]:
    summaries = arm_summaries(table, transcript.claim.expectation.grades)
    return {
        name: _arm_result(arm, summaries[name], table, transcript)
        for name, arm in table.arms.items()
    }


def _counts(arm: ArmRows, ungraded: int) -> ReplyCounts:
    observations = arm.observations
    completions = [observation.reply.completion for observation in observations]
    texts = [f"{completion.thinking} {completion.text}" for completion in completions]
    return ReplyCounts(
        replies=len(observations),
        unanswered=sum(
            observation.answer is None and not observation.question.is_free
            for observation in observations
        ),
        truncated=sum(observation.truncated for observation in observations),
        empty=sum(
            not (completion.text.strip() or completion.refused) for completion in completions
        ),
        refused=sum(observation.answering.refused for observation in observations),
        looping=sum(map(_is_looping, texts)),
        ungraded=ungraded,
        asked_again=sum(observation.reply.second is not None for observation in observations),
        ambiguous=_count_ambiguous(arm.by_seed[0]) * len(arm.by_seed),
        thought=sum(completion.has_thought for completion in completions),
        alike=count_alike(observation.answer for observation in arm.by_seed[0]),
        words=median(len(text.split()) for text in texts),
    )


def _arm_result(
    arm: ArmRows, summary: ArmSummary, table: Table, transcript: Transcript
) -> ArmResult:
    asked, observations = arm.asked, arm.observations
    first_seed = [trial for trial in asked.trials if not trial.seed]
    fixed = [
        (exemplar.question, exemplar.answer)
        for trial in first_seed
        for exemplar in trial.choices.fixed_exemplars
    ]
    exchanges = (exchange for trial in asked.trials for exchange in trial.exchanges)
    replies = {exchange: read_exchange(exchange, arm.completions) for exchange in exchanges}
    probes = {name: _probe_cost(arm, name, transcript) for name in [*summary.means, ROLLOUTS]}
    return ArmResult(
        **dict(summary),
        setup=asked.setup,
        exemplars=short_digest(fixed) if fixed else None,
        answers_digest=answers_digest(
            table.ids, (observation.answer for observation in arm.by_seed[0])
        ),
        cost=_cost(replies, first_seed, asked.prices),
        probes={name: cost for name, cost in probes.items() if cost.requests},
        turns=turn_results(observations),
        temperatures=sorted(
            {v.request.temperature for trial in asked.trials for v in trial.voters}
        ),
        selection=first_seed[0].choices.selection,
        notes=[
            *trial_notes(first_seed),
            *reader_notes(arm, replies, transcript.reader_version != READER_VERSION),
            *sample_notes(observations),
            *rollout_notes(observations),
            *arm.notes,
        ],
    )


def _cost(replies: dict[Exchange, Reply], first_seed: list[Trial], prices: Prices | None) -> Cost:
    written = sum(reply.written for reply in replies.values())
    prompt_tokens = sum(reply.tokens for reply in replies.values()) - written
    by_stage: Counter[str] = Counter()
    for exchange in (exchange for trial in first_seed for exchange in trial.exchanges):
        by_stage[exchange.stage] += replies[exchange].tokens
    return Cost(
        prompt_tokens=prompt_tokens,
        completion_tokens=written,
        thinking_tokens=sum(reply.thinking_tokens for reply in replies.values()),
        dollars=rounded(prices.of(prompt_tokens, written)) if prices else None,
        by_stage=by_stage,
    )


def _probe_cost(arm: ArmRows, probe: str, transcript: Transcript) -> Cost:
    voters = (voter for trial in arm.asked.trials for voter in trial.voters)
    asked = (exchange for voter in voters for exchange in voter.probes.get(probe, ()))
    keys = {part.key for exchange in asked for part in exchange.with_its_probes()}
    completions = [arm.completions[key] for key in keys if key]
    prompt_tokens = sum(completion.prompt_tokens for completion in completions)
    written = sum(completion.completion_tokens for completion in completions)
    by_judge = probe in MEASURES and MEASURES[probe].by_judge
    prices = transcript.judge.prices if transcript.judge and by_judge else arm.asked.prices
    return Cost(
        requests=len(completions),
        prompt_tokens=prompt_tokens,
        completion_tokens=written,
        dollars=rounded(prices.of(prompt_tokens, written)) if prices else None,
    )


def _is_looping(text: str) -> bool:
    """Whether the text's last words have come four times or more."""
    words = text.split()
    ending = " ".join(words[-_LOOP_WORDS - 1 : -1])  # The very last word may be cut off.
    return len(words) > 4 * _LOOP_WORDS and " ".join(words).count(ending) >= 4


def _count_ambiguous(observations: Sequence[Observation]) -> int:
    golds: dict[object, set[str]] = {}
    observations = [observation for observation in observations if not observation.question.is_free]
    for observation in observations:
        golds.setdefault(observation.reply.sent, set()).add(observation.gold)
    return sum(len(golds[observation.reply.sent]) > 1 for observation in observations)


def _mean(values: Values) -> float | None:
    present = values[~np.isnan(values)]
    return float(present.mean()) if len(present) else None
