"""Reading a transcript into its table, once, with today's reader and measures."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import isfinite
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

_ROUNDING = 1e-4  # of a sum in float32


def tabulate(transcript: Transcript, completions: Completions) -> Table:
    claim, kept = transcript.claim, [(t, place) for t in transcript.tasks for place in t.kept]
    items, numbered = [task.items[place] for task, place in kept], isinstance(transcript.draws, int)
    draws = [int(task.draws[place]) for task, place in kept] if numbered else None
    groups: dict[Group, Mask] = {
        group: np.array([group in own.groups for own, _ in kept])
        for task in transcript.tasks
        for group in task.groups
    }
    groups |= {own: np.array(list(map(own.has, items))) for own in claim.expectation.column_groups}
    asked, notes = _asked_alike([arm for arm in transcript.arms if arm.trials])
    named = {e.prompt.question.stem: json.loads(e.text) for e in transcript.everything if not e.key}
    arms = {arm.name: _rows(arm, transcript, completions, named) for arm in asked}
    cells: dict[Column, Cells] = {}
    lacking, unasked = {}, why_no_grades(transcript)
    for name in dict.fromkeys([*ALWAYS_MEASURED, *claim.measures]):
        if name not in MEASURES:
            raise CotbenchError(unknown("measure", name, MEASURES))
        try:
            if name in unasked:
                raise UnmeasurableError(unasked[name])
            cells |= {Column(own, name): measured(name, arm) for own, arm in arms.items()}
        except UnmeasurableError as error:
            lacking[name] = str(error)
    clusters = np.array(list(map(str, draws or ())) or [item.cluster for item in items])
    for name, arm in arms.items():
        cells[Column(name, CUT_OFF)] = arm.where(lambda seen: seen.truncated).astype(float)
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
    """A user's method, or an earlier release, may have asked again in only some arms."""

    def once(exchange: Exchange) -> Exchange:
        kept = {name: own for name, own in exchange.probes.items() if name != SECOND_ASK}
        return replace(exchange, probes=kept)

    asks = {a.name: [v.probes.get(SECOND_ASK) for t in a.trials for v in t.voters] for a in arms}
    again = [name for name, own in asks.items() if any(own)]
    if not again or all(set(own) != {None} for own in asks.values()):
        return arms, []
    note = f"Only {', '.join(again)} asked again for missing answers, so first replies alone count."
    return [replace(a, trials=tuple(t.changed(once) for t in a.trials)) for a in arms], [note]


def _rows(
    arm: AskedArm, transcript: Transcript, completions: Completions, named: dict[str, Any]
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
            "named": named,
            "judge": transcript.claim.judge,
        }
        for place, ballot in zip(trial.places, trial.ballots, strict=True):
            seen = observe(task.items[place], ballot, read, **shared)
            by_seed.setdefault(trial.seed, {})[task.name, place] = seen
    kept = [(task.name, place) for task in transcript.tasks for place in task.kept]
    return ArmRows(arm, completions, [[own[e] for e in kept] for own in by_seed.values()], notes)


def _without_idle_seeds(arm: AskedArm) -> tuple[AskedArm, list[str]]:
    keys: dict[int, set[str]] = {}
    for trial in arm.trials:
        keys.setdefault(trial.seed, set()).update(
            e.key for each in trial.exchanges for e in each.turns
        )
    if len(keys) == 1 or any(each != keys[0] for each in keys.values()):
        return arm, []
    note = f"Its {len(keys)} seeds sent the same requests, so they count as one. For other exemplars, use draws."
    return replace(arm, trials=tuple(trial for trial in arm.trials if not trial.seed)), [note]


def _with_cut_off_thinking(arm: AskedArm, completions: Completions) -> Completions:
    """A server's template may open the thinking, and then only its end shows in a reply.

    So where every finished reply has thought, one that was cut off with no marker is all thinking.
    """
    own = {each.key: completions[each.key] for trial in arm.trials for each in trial.sent}
    finished = [each for each in own.values() if not each.truncated and not each.refused]
    if not finished or not all(each.thinking for each in finished):
        return completions
    unmarked = (key for key, each in own.items() if each.truncated and not each.has_thought)
    return {**completions, **{key: own[key].as_thinking() for key in unmarked}}


def measured(name: str, arm: ArmRows, compute: MeasureFunction | None = None) -> Cells:
    """`compute` takes the place of the measure's own function, and gets its probes."""
    measure, rows = MEASURES[name], arm.seen
    if measure.needs == "probabilities":
        given = (seen.reply.completion.logprobs for row in rows for seen in row)
        present = [each for each in given if each is not None and len(each)]
        if present and all(map(are_placeholders, present)):  # one can be that sure; all cannot
            raise UnmeasurableError(
                f"every logprob of {arm.asked.name} is 0 or -9999: the server gives no real probabilities"
            )
    if why := next(filter(None, (trial.unprobed.get(name) for trial in arm.asked.trials)), None):
        raise UnmeasurableError(why)
    if measure.probe and measure.probe.model != "name finder":
        rows = [[_with_probed(name, seen, arm.completions) for seen in row] for row in rows]
    compute = compute or measure.compute
    return as_cells([[_cell(name, compute(seen)) for seen in row] for row in rows])


def _with_probed(name: str, seen: Observation, completions: Completions) -> Observation:
    """A forced pass is kept as it was asked, though today's reader may end its prompt elsewhere."""
    probe, asked = MEASURES[name].probe, seen.probes.get(name, ())
    wanted: Sequence[object] = probe.questions(seen) if probe else ()
    texts = (each if isinstance(each, str) else "" for each in wanted)
    # A rubric has been filled in, and is checked as a whole.
    same = MEASURES[name].by_judge or list(texts) == [each.prompt.question.stem for each in asked]
    if not same or len(wanted) != len(asked):
        raise UnmeasurableError(f"what {name} asks now was not asked. Run the suite again")
    return replace(seen, probed=[completions[each.key] for each in asked])


def _cell(measure: str, value: ArrayLike | None) -> Cell:
    if value is None:
        return np.nan
    least, most = MEASURES[measure].limits
    if isinstance(value, int | float) and least <= value <= most and isfinite(value):
        return float(value)  # Most cells end here, and numpy's checks take five times as long.
    numbers = np.atleast_1d(np.asarray(value))
    if numbers.dtype.kind not in "biuf":
        raise CotbenchError(f"the measure {measure} must give numbers or None, not {value!r:.60}")
    if not (numbers.size and np.isfinite(numbers).all()):
        return np.nan
    within = np.clip(numbers.astype(np.float64), least, most)
    if np.abs(within - numbers).max() > _ROUNDING:
        raise CotbenchError(
            f"the measure {measure} gave {value!s:.60}, outside its limits of {least:g} to {most:g}"
        )
    return within if within.size > 1 else within.item()
