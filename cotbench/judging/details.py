"""Each item's text and curves, for people and for figures."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from cotbench.answers.grading import is_right
from cotbench.core.check import PASSES_CHECKS
from cotbench.core.completion import Completion, are_placeholders
from cotbench.core.details import (
    Curves,
    Details,
    EarlierTurn,
    ItemColumns,
    ItemCurves,
    ItemRow,
    Signals,
    Steps,
    Tokens,
    Unchanged,
)
from cotbench.core.expectation import Column
from cotbench.core.table import rounded
from cotbench.judging.table import Cells, Table
from cotbench.judging.tabulating import measured
from cotbench.measures.activation import counts_neurons, layer_neurons
from cotbench.measures.checks import failed_checks
from cotbench.measures.observation import Observation
from cotbench.measures.outcome import accuracy
from cotbench.measures.steps import agreements


def details(table: Table, labels: Mapping[str, Cells]) -> Details:
    rows = [
        _row(table, name, seed, place, labels[name][seed, place] if name in labels else None)
        for name, arm in table.arms.items()
        for seed in range(len(arm.by_seed))
        for place in range(len(table.items))
    ]
    prompts = {name: arm.asked.first_prompt for name, arm in table.arms.items()}
    cells = [dict(item.other_cells) for item in table.items]
    names = dict.fromkeys(name for row in cells for name in row)
    lengths = [len(item.question.in_full) for item in table.items]
    columns = {name: [row.get(name, "") for row in cells] for name in names}
    return Details(rows, _curves(table), prompts, ItemColumns(list(table.ids), lengths, columns))


def _curves(table: Table) -> Curves:
    """Collect the measures that give several numbers for an item.

    Neuron counts are means over the seeds, as in the verdict. Other curves are the first seed's.
    """
    cells = {column: rows for column, rows in table.cells.items() if rows.dtype == object}
    layers = {}
    for arm in dict.fromkeys(
        column.arm for column in table.cells if counts_neurons(column.measure)
    ):
        cells[Column(arm, "layer_neurons")] = counts = measured("layer_neurons", table.arms[arm])
        layers[arm] = max(int(np.isfinite(cell).sum()) for cell in counts.flat)
    curves: dict[str, dict[str, ItemCurves]] = {}
    for column, rows in cells.items():
        by_item = (rows if counts_neurons(column.measure) else rows[:1]).T
        present = (
            [np.atleast_1d(cell) for cell in seeds if np.isfinite(cell).all()] for seeds in by_item
        )
        listed = [np.mean(seeds, axis=0).round(4).tolist() if seeds else None for seeds in present]
        curves.setdefault(column.measure, {})[column.arm] = listed
    return Curves(list(table.ids), curves, layers)


def _row(table: Table, arm: str, seed: int, place: int, label: float | None) -> ItemRow:
    observation = table.arms[arm].by_seed[seed][place]
    probes = {
        name: [(exchange.prompt.question.stem, exchange.text) for exchange in asked]
        for name, asked in observation.probes.items()
        if Column(arm, name) in table.cells
        and asked
        and asked[0].key
        and asked[0].request.forced is None
    }
    reply, before = observation.reply, observation.unchanged
    return ItemRow(
        item=(observation.unchanged or observation).item.id,
        arm=arm,
        question=observation.question.in_full,
        gold=observation.gold,
        answer=observation.answer,
        correct=accuracy(observation),
        prompt=reply.sent,
        completion=reply.text,
        truncated=observation.truncated,
        thinking=reply.completion.thinking or None,
        asked_again=reply.second.text if reply.second else None,
        votes=reply.votes or None,
        unchanged=_unchanged(before) if before else None,
        # Tokens take most of the room, so only the first seed has them.
        signals=_signals(observation, with_tokens=not seed),
        seed=seed,
        probes=probes or None,
        looked_at=None
        if observation.look_at == "answer" and not reply.earlier
        else observation.whole_text,
        earlier=[
            EarlierTurn(
                turn.text,
                turn.second.text if turn.second else None,
                turn.answer,
                next_turn.follow_up,
                accuracy(replace(observation, reply=turn)),
            )
            for turn, next_turn in pairwise(reply.turns)
        ]
        or None,
        label=rounded(label),
        right_by_turn=[is_right(turn.answer, observation.item) for turn in observation.by_turn]
        if reply.earlier and not observation.question.is_free
        else None,
        steps=_steps(observation),
        options=(_option(observation, observation.answer), _option(observation, observation.gold)),
        supplied=(len(reply.request.given_thinking or ""), len(reply.prefill)),
        failed_checks=failed_checks(observation) or None
        if Column(arm, PASSES_CHECKS) in table.cells
        else None,
    )


def _option(observation: Observation, letter: str | None) -> str | None:
    return observation.question.choice_by_letter.get(letter or "")


def _unchanged(observation: Observation) -> Unchanged:
    outcome = (
        observation.question.in_full,
        observation.reply.text,
        observation.answer,
        accuracy(observation),
    )
    return Unchanged(
        *outcome, observation.thinking or None, _option(observation, observation.answer)
    )


def _steps(observation: Observation) -> Steps | None:
    if (agreed := agreements(observation)) is None:
        return None
    texts = [
        rollout.prompt.trigger for rollout in observation.rollouts if not rollout.prompt.sample
    ]
    return Steps(texts[1:], agreed.mean(1).round(4).tolist())


def _signals(observation: Observation, with_tokens: bool) -> Signals:
    reply, reading, layers = observation.reply, observation.reading, layer_neurons(observation)
    shift = 0 if reply.second else len(reply.prefill)
    has_answer = reading.answer is not None and reading.start < reading.end
    answer_at = (shift + reading.start, shift + reading.end) if has_answer else None
    if not with_tokens:
        return Signals(answer_at)
    given = reply.request.given_thinking  # A blank joins it to the model's own thinking.
    return Signals(
        answer_at=answer_at,
        completion=_tokens(reply.completion, len(reply.prefill)),
        thinking=_tokens(reply.completion.thought, len(given) + 1 if given else 0),
        asked_again=_tokens(reply.second),
        layers=None if layers is None else np.round(layers, 1).tolist(),
    )


def _tokens(completion: Completion | None, start: int = 0) -> Tokens | None:
    if completion is None or completion.logprobs is None or are_placeholders(completion.logprobs):
        return None

    def as_integers(values: np.ndarray, scale: int) -> list[int] | None:
        return np.rint(scale * values).astype(int).tolist() if np.isfinite(values).all() else None

    return Tokens(
        start,
        list(map(len, completion.tokens)),
        as_integers(np.exp(completion.logprobs), 1000),
        None if completion.entropies is None else as_integers(completion.entropies, 100),
    )
