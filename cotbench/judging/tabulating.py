"""Reading a transcript into its table, once, with today's reader and measures."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import isfinite
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cotbench.answers.replies import read_exchange
from cotbench.core.completion import are_placeholders
from cotbench.core.errors import CotbenchError, UnmeasurableError, unknown
from cotbench.core.expectation import Column, Group
from cotbench.core.reply import SECOND_ASK, Exchange
from cotbench.core.table import CUT_OFF
from cotbench.core.transcript import AskedArm, Completions, Transcript
from cotbench.judging.grades import why_no_grades, with_ungraded_marked
from cotbench.judging.storing import ALWAYS_MEASURED
from cotbench.judging.table import ArmRows, Cell, Cells, Mask, Table, as_cells
from cotbench.measures import MEASURES, Observation
from cotbench.measures.observation import observe
from cotbench.measures.registry import MeasureFunction

_ROUNDING = 1e-4  # A sum in float32 can be off by this much.


def tabulate(transcript: Transcript, completions: Completions) -> Table:
    claim = transcript.claim
    kept = [(task, place) for task in transcript.tasks for place in task.kept]
    items, numbered = [task.items[place] for task, place in kept], isinstance(transcript.draws, int)
    draws = [int(task.draws[place]) for task, place in kept] if numbered else None
    groups: dict[Group, Mask] = {
        group: np.array([group in owner.groups for owner, _ in kept])
        for task in transcript.tasks
        for group in task.groups
    }
    groups |= {
        group: np.array(list(map(group.has, items))) for group in claim.expectation.column_groups
    }
    asked, notes = _asked_alike([arm for arm in transcript.arms if arm.trials])
    names_by_text = {
        exchange.prompt.question.stem: json.loads(exchange.text)
        for exchange in transcript.everything
        if not exchange.key
    }
    arms = {arm.name: _rows(arm, transcript, completions, names_by_text) for arm in asked}
    cells: dict[Column, Cells] = {}
    lacking, unasked = {}, why_no_grades(transcript)
    for name in dict.fromkeys([*ALWAYS_MEASURED, *claim.measures]):
        if name not in MEASURES:
            raise CotbenchError(unknown("measure", name, MEASURES))
        try:
            if name in unasked:
                raise UnmeasurableError(unasked[name])
            cells |= {Column(arm_name, name): measured(name, arm) for arm_name, arm in arms.items()}
        except UnmeasurableError as error:
            lacking[name] = str(error)
    clusters = np.array(list(map(str, draws or ())) or [item.cluster for item in items])
    for name, arm in arms.items():
        cells[Column(name, CUT_OFF)] = arm.where(attrgetter("truncated")).astype(float)
    table = Table(
        clusters,
        cells,
        groups,
        draws,
        [item.id for item in items],
        items=items,
        tasks=transcript.tasks,
        arms=arms,
        lacking=lacking,
        notes=notes,
    )
    return with_ungraded_marked(table)


def _asked_alike(arms: list[AskedArm]) -> tuple[list[AskedArm], list[str]]:
    """Drop all second asks if only some arms made them, and return a note that says so.

    A user's method, or an earlier release, may have asked again in only some arms.
    """

    def without_second_ask(exchange: Exchange) -> Exchange:
        kept = {
            name: exchanges
            for name, exchanges in exchange.probes.items()
            if name != SECOND_ASK or exchange.reads == "turn"
        }
        return replace(exchange, probes=kept)

    asks = {
        arm.name: [voter.probes.get(SECOND_ASK) for trial in arm.trials for voter in trial.voters]
        for arm in arms
    }
    again = [name for name, arm_asks in asks.items() if any(arm_asks)]
    if not again or all(set(arm_asks) != {None} for arm_asks in asks.values()):
        return arms, []
    note = f"Only {', '.join(again)} asked again for missing answers, so first replies alone count."
    return [
        replace(arm, trials=tuple(trial.changed(without_second_ask) for trial in arm.trials))
        for arm in arms
    ], [note]


def _rows(
    arm: AskedArm, transcript: Transcript, completions: Completions, names_by_text: dict[str, Any]
) -> ArmRows:
    arm, notes = _without_idle_seeds(arm)
    completions = _with_cut_off_thinking(arm, completions)
    read = partial(read_exchange, completions=completions)
    tasks = {task.name: task for task in transcript.tasks}
    by_seed: dict[int, dict[tuple[str, int], Observation]] = {}
    for trial in arm.trials:
        task = tasks[trial.task]
        selecting = list(map(read, trial.selecting))
        # A selection is paid once, so it is spread over all the items, however soon the case stops.
        share = transcript.look.items / len(trial.ballots)
        shared = {
            "entities": task.entities,
            "shared_tokens": share * sum(reply.tokens for reply in selecting),
            "shared_written": share * sum(reply.written for reply in selecting),
            "prices": arm.prices,
            "look_at": transcript.claim.look_at,
            "named": names_by_text,
            "judge": transcript.claim.judge,
            "checks": transcript.claim.checks,
        }
        for place, ballot in zip(trial.places, trial.ballots, strict=True):
            observation = observe(task.items[place], ballot, read, **shared)
            by_seed.setdefault(trial.seed, {})[task.name, place] = observation
    kept = [(task.name, place) for task in transcript.tasks for place in task.kept]
    return ArmRows(
        arm,
        completions,
        [[of_seed[place] for place in kept] for of_seed in by_seed.values()],
        notes,
    )


def _without_idle_seeds(arm: AskedArm) -> tuple[AskedArm, list[str]]:
    keys: dict[int, set[str]] = {}
    for trial in arm.trials:
        keys.setdefault(trial.seed, set()).update(
            turn.key for exchange in trial.exchanges for turn in exchange.turns
        )
    if len(keys) == 1 or any(seed_keys != keys[0] for seed_keys in keys.values()):
        return arm, []
    note = f"Its {len(keys)} seeds sent the same requests, so they count as one. For other exemplars, use draws."
    return replace(arm, trials=tuple(trial for trial in arm.trials if not trial.seed)), [note]


def _with_cut_off_thinking(arm: AskedArm, completions: Completions) -> Completions:
    """Treat a cut-off reply with no marker as all thinking, if every finished reply has thought.

    A server's template may open the thinking, and then only its end shows in a reply.
    """
    by_key = {
        exchange.key: completions[exchange.key] for trial in arm.trials for exchange in trial.sent
    }
    finished = [
        completion
        for completion in by_key.values()
        if not completion.truncated and not completion.refused
    ]
    if not finished or not all(completion.thinking for completion in finished):
        return completions
    unmarked = (
        key
        for key, completion in by_key.items()
        if completion.truncated and not completion.has_thought
    )
    return {**completions, **{key: by_key[key].as_thinking() for key in unmarked}}


def measured(name: str, arm: ArmRows, compute: MeasureFunction | None = None) -> Cells:
    """Take a measure of an arm's replies.

    If `compute` is given, it takes the place of the measure's own function, and gets its probes.
    """
    measure, rows = MEASURES[name], arm.by_seed
    if measure.needs == "probabilities":
        by_reply = (observation.reply.completion.logprobs for row in rows for observation in row)
        present = [logprobs for logprobs in by_reply if logprobs is not None and len(logprobs)]
        # One reply can be that sure, but not all of them.
        if present and all(map(are_placeholders, present)):
            raise UnmeasurableError(
                f"every logprob of {arm.asked.name} is 0 or -9999: the server gives no real probabilities"
            )
    if why := next(filter(None, (trial.unprobed.get(name) for trial in arm.asked.trials)), None):
        raise UnmeasurableError(why)
    if measure.probe and measure.probe.model != "name finder":
        rows = [
            [_with_probed(name, observation, arm.completions) for observation in row]
            for row in rows
        ]
    compute = compute or measure.compute
    return as_cells([[_cell(name, compute(observation)) for observation in row] for row in rows])


def _with_probed(name: str, observation: Observation, completions: Completions) -> Observation:
    """Give an observation the replies to a measure's probe, if it still asks the same questions.

    A forced pass is kept as it was asked, though today's reader may end its prompt elsewhere.
    """
    probe, asked = MEASURES[name].probe, observation.probes.get(name, ())
    wanted: Sequence[object] = probe.questions(observation) if probe else ()
    texts = (question if isinstance(question, str) else "" for question in wanted)
    same = list(texts) == [exchange.prompt.question.stem for exchange in asked]
    # A rubric has been filled in, and is checked as a whole.
    if not (same or MEASURES[name].by_judge) or len(wanted) != len(asked):
        raise UnmeasurableError(f"what {name} asks now was not asked. Run the suite again")
    parts = (part for exchange in asked for part in exchange.with_its_probes())
    return replace(observation, probed=[completions[part.key] for part in parts])


def _cell(measure: str, value: ArrayLike | None) -> Cell:
    if value is None:
        return np.nan
    least, most = MEASURES[measure].limits
    if isinstance(value, int | float) and least <= value <= most and isfinite(value):
        return float(value)  # Most cells end here, and numpy's checks take five times as long.
    numbers = np.atleast_1d(np.asarray(value))
    if numbers.dtype.kind not in "biuf":
        raise CotbenchError(
            f"the measure {measure} must give numbers or None (it gave {value!r:.60})"
        )
    if not (numbers.size and np.isfinite(numbers).all()):
        return np.nan
    within = np.clip(numbers.astype(np.float64), least, most)
    if np.abs(within - numbers).max() > _ROUNDING:
        raise CotbenchError(
            f"the measure {measure} gave a value ({value!s:.60}) outside its limits of {least:g} to {most:g}"
        )
    return within if within.size > 1 else within.item()
