"""All that was asked for a case. With the completions behind its keys, it can be judged."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

from cotbench.core.claim import ONLY_LOOK, CaseName, Claim, Draws, Look
from cotbench.core.completion import Completion
from cotbench.core.item import Domain, Entities, Item
from cotbench.core.model import Prices, Signal
from cotbench.core.reply import Exemplar, Prompt
from cotbench.core.request import Request

TRANSCRIPT_FORMAT = 1
ANSWERING = "answers"  # the stage of an exchange that names none


@dataclass(frozen=True)
class Call:
    """One request, and where its completion is."""

    request: Request
    key: str  # in the store
    text: str  # shows whether the store still has the same completion


@dataclass(frozen=True)
class Exchange:
    """One prompt that a method asked."""

    stage: str
    prompt: Prompt
    first: Call
    answer: str | None  # as the method saw it
    twice: bool = False  # whether a reply without an answer gets asked for one
    second: Call | None = None
    at_once: bool = False  # whether only its first sentence counts, though no stop ended it


@dataclass(frozen=True)
class Change:
    """What an intervention did to one item."""

    before: tuple[int, ...]  # the exchanges that voted on its answer without it
    applied: bool = True
    shown: Item | None = None  # where the question was changed


@dataclass(frozen=True)
class Trial:
    """One arm on one task, with one seed, and on the items of one draw or of several."""

    task: str
    repeat: int  # which of the arm's seeds
    exchanges: tuple[Exchange, ...]
    ballots: tuple[tuple[int, ...], ...]  # for each item, the exchanges that vote on its answer
    fixed_exemplars: tuple[Exemplar, ...] = ()
    chosen_sets: tuple[tuple[Exemplar, ...], ...] = ()
    selection: dict[str, JsonValue] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    places: tuple[int, ...] | None = None  # of its items among the task's; None for all
    pool: int = 0  # the size of the pool that it drew exemplars from
    scores: tuple[tuple[Call, ...], ...] = ()  # for each item, its options or its gold, forced
    changes: tuple[Change, ...] = ()  # for each item, where the arm has an intervention
    random_sets: bool = False  # whether it drew neurons at random

    @property
    def every_ballot(self) -> list[tuple[int, ...]]:
        """With those before an intervention. Any other exchange served a selection."""
        return [*self.ballots, *(each.before for each in self.changes)]


@dataclass(frozen=True)
class AskedArm:
    name: str
    method: str
    settings: dict[str, JsonValue]  # the method's, and the decoding that the suite asked for
    chat: bool
    max_tokens: int
    trials: tuple[Trial, ...]  # by task, and then by seed
    unmeasurable: str | None = None  # why it has no trials

    prices: Prices | None = None
    architecture: str | None = None
    first_prompt: str = ""  # as the model got it
    wordings: int = 1  # that it drew from
    selects: bool = False
    why_no_scores: str | None = None
    by_item: bool = False  # whether chance acts on each item alone, and on no selection
    own_temperature: bool = False  # whether its provider took none of ours


@dataclass(frozen=True)
class AskedTask:
    name: str
    groups: tuple[str, ...]
    domain: Domain
    entities: Entities
    items: tuple[Item, ...]
    given_away: tuple[str, ...] = ()  # ids of the items that a demonstration shows
    draws: tuple[str, ...] = ()  # of each item


@dataclass(frozen=True)
class Stages:
    """What the measures wanted from a model, once the arms had replied."""

    names: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by the text that has them
    why_no_names: str | None = None


@dataclass(frozen=True)
class Halt:
    """Why a case has no replies."""

    verdict: Literal["unmeasurable", "error"]
    reason: str


@dataclass(frozen=True)
class Origin:
    """What it takes to read the case's suite again. Paths are relative to the project."""

    suite: str
    store: str
    quick: bool = False
    prompts: str | None = None
    max_tokens: int | None = None
    also: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Transcript:
    format: int = TRANSCRIPT_FORMAT
    case: CaseName
    claim: Claim
    origin: Origin
    reader_version: int
    halt: Halt | None = None
    draws: Draws | None = None
    look: Look = ONLY_LOOK
    lacks: dict[Signal, str] = field(default_factory=dict)  # any arm's model, with the reason
    tasks: tuple[AskedTask, ...] = ()
    arms: tuple[AskedArm, ...] = ()
    stages: Stages = field(default_factory=Stages)

    def calls(self) -> Iterator[Call]:
        for trial in (trial for arm in self.arms for trial in arm.trials):
            for exchange in trial.exchanges:
                yield from filter(None, [exchange.first, exchange.second])
            yield from (call for calls in trial.scores for call in calls)


Completions = Mapping[str, Completion]  # by key
