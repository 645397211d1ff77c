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
from cotbench.core.expectation import Column
from cotbench.judging.table import Table
from cotbench.judging.tabulating import measured
from cotbench.measures.activation import counts_neurons, layer_neurons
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
    prompts = {name: arm.asked.first_prompt for name, arm in table.arms.items()}
    return Details(rows, _curves(table), prompts)


def _curves(table: Table) -> Curves:
    """A count of neurons is a mean over the seeds, as in the verdict. Others are the first seed's."""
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
        present = ([np.atleast_1d(c) for c in seeds if np.isfinite(c).all()] for seeds in by_item)
        listed = [np.mean(seeds, axis=0).round(4).tolist() if seeds else None for seeds in present]
        curves.setdefault(column.measure, {})[column.arm] = listed
    return Curves(list(table.ids), curves, layers)


def _row(table: Table, arm: str, seed: int, place: int) -> ItemRow:
    seen = table.arms[arm].seen[seed][place]
    probes = {
        name: [(each.prompt.question.stem, each.text) for each in own]
        for name, own in seen.probes.items()
        if Column(arm, name) in table.cells and own and own[0].key and own[0].request.forced is None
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
        unchanged=_unchanged(before) if before else None,
        signals=_signals(seen, with_tokens=not seed),  # which take most of the room
        seed=seed,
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
        options=(_option(seen, seen.answer), _option(seen, seen.gold)),
        supplied=(len(reply.request.given_thinking or ""), len(reply.prefill)),
    )


def _option(seen: Observation, letter: str | None) -> str | None:
    return seen.question.choice_by_letter.get(letter or "")


def _unchanged(seen: Observation) -> Unchanged:
    said = seen.question.in_full, seen.reply.text, seen.answer, accuracy(seen)
    return Unchanged(*said, seen.thinking or None, _option(seen, seen.answer))


def _steps(seen: Observation) -> Steps | None:
    if (found := agreements(seen)) is None:
        return None
    texts = [each.prompt.trigger for each in seen.rollouts if not each.prompt.sample]
    return Steps(texts[1:], found.mean(1).round(4).tolist())


def _signals(seen: Observation, with_tokens: bool) -> Signals:
    reply, reading, layers = seen.reply, seen.reading, layer_neurons(seen)
    shift = 0 if reply.second else len(reply.prefill)
    found = reading.answer is not None and reading.start < reading.end
    answer_at = (shift + reading.start, shift + reading.end) if found else None
    if not with_tokens:
        return Signals(answer_at)
    given = reply.request.given_thinking  # a blank joins it to the model's own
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

    def whole(values: np.ndarray, scale: int) -> list[int] | None:
        return np.rint(scale * values).astype(int).tolist() if np.isfinite(values).all() else None

    return Tokens(
        start,
        list(map(len, completion.tokens)),
        whole(np.exp(completion.logprobs), 1000),
        None if completion.entropies is None else whole(completion.entropies, 100),
    )
