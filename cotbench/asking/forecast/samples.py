"""Stored replies, which stand in for those that a run has yet to ask for."""

from collections.abc import Iterator
from math import log
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotbench.core.completion import Completion
from cotbench.core.decoding import TURN_TOKENS
from cotbench.core.hashing import digest
from cotbench.core.model import ModelInfo
from cotbench.store.database import Store

Outcome = Literal["right", "wrong", "unread"]
Role = Literal["first", "second", "scores", "totals", "means"]
# These roles are forced passes that look inside the model, so no other reply can stand in for them.
LOOKING = ("totals", "means")

ENOUGH = 48  # This many replies of one kind are enough.
_PRIOR = 2  # Together, the replies of other kinds weigh as much as this many of a kind's own.


class Shape(NamedTuple):
    """What most decides the length of a reply, whatever its task and arm."""

    most_tokens: int
    exemplars: Literal["none", "answers", "rationales"]
    continues: bool  # Whether the model continues a reply that was begun for it.
    thinks: bool
    role: Role

    @property
    def guess(self) -> float:
        """The length to expect before any reply is known."""
        return self.most_tokens / (2 if self.most_tokens < TURN_TOKENS else 10)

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
    characters: int  # This is the length of its prompt.


class Lengths(NamedTuple):
    """The distribution of the reply lengths that a kind of request can expect, in tokens."""

    values: NDArray[np.float64]  # rising
    shares: NDArray[np.float64]

    @property
    def mean(self) -> float:
        return float(self.values @ self.shares)

    @property
    def variance(self) -> float:
        return float((self.values - self.mean) ** 2 @ self.shares)

    def longest_of(self, count: int) -> float:
        """The expected length of the longest of `count` replies."""
        return float(self.values @ np.diff(self.shares.cumsum() ** count, prepend=0))


class Samples:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Each kind's replies are held by their keys.
        self._by_kind: dict[Kind, dict[str, Sampled]] = {}
        self._alike: dict[tuple[str, Shape], list[Sampled]] = {}
        self._memos: dict[str, str] = {}  # by model

    def __bool__(self) -> bool:
        return bool(self._by_kind)

    def recall(self, model: str, info: ModelInfo) -> None:
        """Load the replies that an earlier `--sample` asked this model for.

        A rehearsal may never come upon their prompts again.
        """
        if model in self._memos:
            return
        self._memos[model] = memo = digest("sampled replies", info.identity)
        for source, stage, shape, key, outcome, characters in self._store.get_memo(memo) or ():
            if completion := self._store.newest(key):
                kind = Kind(model, source, stage, Shape(*shape))
                self.add(kind, key, Sampled(completion, outcome, characters))

    def keep(self, model: str) -> None:
        """Note the model's sampled replies in the store, for `recall` to find."""
        rows = [
            [kind.source, kind.stage, kind.shape, key, sampled.outcome, sampled.characters]
            for kind, replies in self._by_kind.items()
            if kind.model == model
            for key, sampled in replies.items()
        ]
        self._store.put_memo(self._memos[model], rows)

    def wants(self, kind: Kind, key: str) -> bool:
        return key not in (replies := self._by_kind.get(kind, {})) and len(replies) < ENOUGH

    def add(self, kind: Kind, key: str, sampled: Sampled) -> None:
        if self.wants(kind, key):
            self._by_kind.setdefault(kind, {})[key] = sampled
            self._alike.clear()

    def of_kind(self, kind: Kind) -> list[Sampled]:
        return list(self._by_kind.get(kind, {}).values())

    def knows_shape(self, kind: Kind) -> bool:
        return any(
            (other.model, other.shape) == (kind.model, kind.shape) for other in self._by_kind
        )

    def alike(self, kind: Kind) -> list[Sampled]:
        """The model's replies of the nearest shape that has any, each once."""
        if (place := (kind.model, kind.shape)) not in self._alike:
            others = list(self._comparable(kind))
            nearest = min((other.shape for other in others), key=kind.shape.distance, default=None)
            groups = (self._by_kind[other] for other in others if other.shape == nearest)
            self._alike[place] = list(
                {key: sampled for replies in groups for key, sampled in replies.items()}.values()
            )
        return self._alike[place]

    def _comparable(self, kind: Kind) -> Iterator[Kind]:
        role = kind.shape.role
        return (
            other
            for other in self._by_kind
            if other.model == kind.model
            and (other.shape.role == role or {role, other.shape.role}.isdisjoint(LOOKING))
        )

    def kindred(self, kind: Kind) -> list[Sampled]:
        """The replies of the arm's other stages. A model that loops on a task does so in each."""
        return [
            sampled
            for other, replies in self._by_kind.items()
            if (other.model, other.source) == (kind.model, kind.source) and other != kind
            if (other.shape.most_tokens, other.shape.role)
            == (kind.shape.most_tokens, kind.shape.role)
            for sampled in replies.values()
        ]

    def lengths(self, kind: Kind) -> Lengths | None:
        of_kind, alike, kindred = self.of_kind(kind), self.alike(kind), self.kindred(kind)
        if not alike:
            return None
        known = self.knows_shape(kind)
        others = list(filter(None, [kindred, alike if known or not kindred else []]))
        weighed = [(sampled, 1.0) for sampled in of_kind]
        weighed += [
            (sampled, _PRIOR / len(others) / len(group)) for group in others for sampled in group
        ]
        values = np.array([sampled.completion.completion_tokens for sampled, _ in weighed], float)
        values = values if known else values.clip(max=kind.shape.most_tokens)
        order, weights = values.argsort(), np.array([weight for _, weight in weighed])
        return Lengths(values[order], weights[order] / weights.sum())

    def stand_ins(self, kind: Kind, keys: list[str]) -> list[Sampled]:
        """Pick a sampled reply for each key, or return nothing if there is no sample.

        A request gets the same stand-in in every arm and draw that asks it.
        """
        if not (replies := self.of_kind(kind) or self.alike(kind)):
            return []
        right = [sampled for sampled in replies if sampled.outcome == "right"]
        others = [sampled for sampled in replies if sampled.outcome != "right"]
        # Never 0 or 1: a few replies that all agree would make a method give up, and cost nothing.
        chance = (len(right) + 0.5) / (len(replies) + 1)
        right = right or [sampled._replace(outcome="right") for sampled in others]
        others = others or [sampled._replace(outcome="wrong") for sampled in right]
        drawn = (right if int(key[:8], 16) < chance * 16**8 else others for key in keys)
        return [
            group[int(key[8:16], 16) % len(group)] for group, key in zip(drawn, keys, strict=True)
        ]
