"""Each item's text and curves, for people and for figures."""

from itertools import pairwise

import numpy as np

from cotbench.core.completion import Completion, are_placeholders
from cotbench.core.details import (
    Curves,
    Details,
    EarlierTurn,
    ItemCurves,
    ItemRow,
    Signals,
    Steps,
    Tokens,
    Unchanged,
)
from cotbench.judging.table import Table, mean
from cotbench.measures.activation import layer_neurons
from cotbench.measures.observation import Observation
from cotbench.measures.outcome import accuracy
from cotbench.measures.steps import agreements


def details(table: Table) -> Details:
    rows = [
        _row(table, name, seed, place)
        for name, arm in table.arms.items()
        for seed in range(len(arm.seen))
        for place in range(len(table.items))
    ]
    curves: dict[str, dict[str, ItemCurves]] = {}
    for column, (cells, *_) in table.cells.items():
        if any(cell is not None and len(cell) > 1 for cell in cells):
            listed = [None if cell is None else np.round(cell, 4).tolist() for cell in cells]
            curves.setdefault(column.measure, {})[column.arm] = listed
    prompts = {name: arm.asked.first_prompt for name, arm in table.arms.items()}
    return Details(rows, Curves([item.id for item in table.items], curves), prompts)


def _row(table: Table, arm: str, seed: int, place: int) -> ItemRow:
    seen = table.arms[arm].seen[seed][place]
    cells = {c.measure: rows[seed][place] for c, rows in table.cells.items() if c.arm == arm}
    probes = {
        name: [(each.prompt.question.stem, each.text) for each in own]
        for name, own in seen.probes.items()
        if name in cells and own and own[0].key and own[0].request.forced is None
    }
    reply, before = seen.reply, seen.unchanged
    return ItemRow(
        item=(seen.unchanged or seen).item.id,
        arm=arm,
        question=seen.question.in_full,
        gold=seen.gold,
        answer=seen.answer,
        correct=accuracy(seen),
        prompt=reply.sent,
        completion=reply.text,
        truncated=seen.truncated,
        thinking=reply.completion.thinking or None,
        asked_again=reply.second.text if reply.second else None,
        votes=reply.votes or None,
        unchanged=Unchanged(
            before.question.in_full, before.reply.text, before.answer, accuracy(before)
        )
        if before
        else None,
        signals=Signals() if seed else _signals(seen),  # the explorer shows the first seed
        seed=seed,
        values={name: None if cell is None else mean(cell) for name, cell in cells.items()},
        probes=probes or None,
        looked_at=None if seen.look_at == "answer" and not reply.earlier else seen.whole_text,
        earlier=[
            EarlierTurn(
                own.text, own.second.text if own.second else None, own.answer, after.follow_up
            )
            for own, after in pairwise(reply.turns)
        ]
        or None,
        steps=_steps(seen),
    )


def _steps(seen: Observation) -> Steps | None:
    if (found := agreements(seen)) is None:
        return None
    texts = [each.prompt.trigger for each in seen.rollouts if not each.prompt.sample]
    return Steps(texts[1:], found.mean(1).round(4).tolist())


def _signals(seen: Observation) -> Signals:
    reply, reading, layers = seen.reply, seen.reading, layer_neurons(seen)
    shift = 0 if reply.second else len(reply.prefill)
    found = reading.answer is not None and reading.start < reading.end
    return Signals(
        answer_at=(shift + reading.start, shift + reading.end) if found else None,
        completion=_tokens(reply.completion, len(reply.prefill)),
        thinking=_tokens(reply.completion.thought),
        asked_again=_tokens(reply.second),
        layers=None if layers is None else np.round(layers, 1).tolist(),
    )


def _tokens(completion: Completion | None, start: int = 0) -> Tokens | None:
    if completion is None or completion.logprobs is None or are_placeholders(completion.logprobs):
        return None

    def whole(values: np.ndarray, scale: int) -> list[int] | None:
        return np.rint(scale * values).astype(int).tolist() if np.isfinite(values).all() else None

    return Tokens(
        start,
        list(map(len, completion.tokens)),
        whole(np.exp(completion.logprobs), 1000),
        None if completion.entropies is None else whole(completion.entropies, 100),
    )
