"""Stored replies, which stand in for those that a run has yet to ask for."""

from collections.abc import Iterator
from math import log
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotbench.core.completion import Completion
from cotbench.core.hashing import digest
from cotbench.core.model import ModelInfo
from cotbench.store.database import Store

Outcome = Literal["right", "wrong", "unread"]
Role = Literal["first", "second", "scores", "totals"]  # the last two are forced passes

ENOUGH = 48  # replies of one kind
_PRIOR = 2  # how many of its own replies those of other kinds count for


class Shape(NamedTuple):
    """What most decides the length of a reply, whatever its task and arm."""

    most_tokens: int
    exemplars: Literal["none", "answers", "rationales"]
    continues: bool  # a reply that has been begun for it
    thinks: bool
    role: Role

    def distance(self, other: "Shape") -> float:
        differing = sum(a != b for a, b in zip(self[1:], other[1:], strict=True))
        return differing + abs(log(self.most_tokens / other.most_tokens)) / 2


class Kind(NamedTuple):
    """Requests whose replies are taken to be alike."""

    model: str
    source: str  # a digest of the task and the arm's settings
    stage: str
    shape: Shape


class Sampled(NamedTuple):
    completion: Completion
    outcome: Outcome
    characters: int  # of its prompt


class Lengths(NamedTuple):
    """Of the replies that a kind can expect, in tokens."""

    values: NDArray[np.float64]  # rising
    shares: NDArray[np.float64]

    @property
    def mean(self) -> float:
        return float(self.values @ self.shares)

    @property
    def variance(self) -> float:
        return float((self.values - self.mean) ** 2 @ self.shares)

    def longest_of(self, count: int) -> float:
        return float(self.values @ np.diff(self.shares.cumsum() ** count, prepend=0))


class Samples:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._own: dict[Kind, dict[str, Sampled]] = {}  # by key
        self._alike: dict[tuple[str, Shape], list[Sampled]] = {}
        self._memos: dict[str, str] = {}  # by model

    def __bool__(self) -> bool:
        return bool(self._own)

    def recall(self, model: str, info: ModelInfo) -> None:
        """Those that `--sample` asked for. A rehearsal may never come upon their prompts again."""
        if model in self._memos:
            return
        self._memos[model] = memo = digest("sampled replies", info.identity)
        for source, stage, shape, key, outcome, characters in self._store.get_memo(memo) or ():
            if done := self._store.get(key):
                kind = Kind(model, source, stage, Shape(*shape))
                self.add(kind, key, Sampled(done, outcome, characters))

    def keep(self, model: str) -> None:
        rows = [
            [kind.source, kind.stage, kind.shape, key, each.outcome, each.characters]
            for kind, own in self._own.items()
            if kind.model == model
            for key, each in own.items()
        ]
        self._store.put_memo(self._memos[model], rows)

    def wants(self, kind: Kind, key: str) -> bool:
        return key not in (own := self._own.get(kind, {})) and len(own) < ENOUGH

    def add(self, kind: Kind, key: str, sampled: Sampled) -> None:
        if self.wants(kind, key):
            self._own.setdefault(kind, {})[key] = sampled
            self._alike.clear()

    def own(self, kind: Kind) -> list[Sampled]:
        return list(self._own.get(kind, {}).values())

    def knows_shape(self, kind: Kind) -> bool:
        return any((each.model, each.shape) == (kind.model, kind.shape) for each in self._own)

    def alike(self, kind: Kind) -> list[Sampled]:
        """The model's replies of the nearest shape that has any, each once."""
        if (place := (kind.model, kind.shape)) not in self._alike:
            others = list(self._comparable(kind))
            nearest = min((each.shape for each in others), key=kind.shape.distance, default=None)
            own = (self._own[each] for each in others if each.shape == nearest)
            self._alike[place] = list({k: s for each in own for k, s in each.items()}.values())
        return self._alike[place]

    def _comparable(self, kind: Kind) -> Iterator[Kind]:
        totals = kind.shape.role == "totals"  # only these replies have the neurons' totals
        return (k for k in self._own if (k.model, k.shape.role == "totals") == (kind.model, totals))

    def kindred(self, kind: Kind) -> list[Sampled]:
        """The replies of the arm's other stages. A model that loops on a task does so in each."""
        return [
            each
            for other, own in self._own.items()
            if (other.model, other.source) == (kind.model, kind.source) and other != kind
            if (other.shape.most_tokens, other.shape.role)
            == (kind.shape.most_tokens, kind.shape.role)
            for each in own.values()
        ]

    def lengths(self, kind: Kind) -> Lengths | None:
        own, alike, kindred = self.own(kind), self.alike(kind), self.kindred(kind)
        if not alike:
            return None
        known = self.knows_shape(kind)
        others = list(filter(None, [kindred, alike if known or not kindred else []]))
        weighed = [(each, 1.0) for each in own]
        weighed += [(each, _PRIOR / len(others) / len(group)) for group in others for each in group]
        values = np.array([each.completion.completion_tokens for each, _ in weighed], float)
        values = values if known else values.clip(max=kind.shape.most_tokens)
        order, weights = values.argsort(), np.array([weight for _, weight in weighed])
        return Lengths(values[order], weights[order] / weights.sum())

    def stand_ins(self, kind: Kind, keys: list[str]) -> list[Sampled]:
        """None without a sample. A request has the same one in every arm and draw that asks it."""
        if not (found := self.own(kind) or self.alike(kind)):
            return []
        right = [each for each in found if each.outcome == "right"]
        others = [each for each in found if each.outcome != "right"]
        # Never 0 or 1: a few replies that all agree would make a method give up, and cost nothing.
        chance = (len(right) + 0.5) / (len(found) + 1)
        right = right or [each._replace(outcome="right") for each in others]
        others = others or [each._replace(outcome="wrong") for each in right]
        drawn = (right if int(key[:8], 16) < chance * 16**8 else others for key in keys)
        return [own[int(key[8:16], 16) % len(own)] for own, key in zip(drawn, keys, strict=True)]
