"""All that was asked for a case. With the completions behind its keys, it can be judged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from cotbench.core.arm import ArmSetup
from cotbench.core.claim import ONLY_LOOK, CaseName, Claim, Draws, Look
from cotbench.core.completion import Completion
from cotbench.core.item import Domain, Entities, Item
from cotbench.core.judge import AskedJudge
from cotbench.core.model import Prices, Signal
from cotbench.core.reply import INTERVENTION, ROLLOUTS, Exchange, Exemplar

TRANSCRIPT_FORMAT = 2

Ballot = tuple[Exchange, ...]  # those that vote on an item's answer. Measures probe the first


@dataclass
class Choices:
    """What a method and an intervention chose in a trial, and say about it."""

    fixed_exemplars: list[Exemplar] = field(default_factory=list)
    chosen_sets: list[Sequence[Exemplar]] = field(default_factory=list)
    selection: dict[str, Any] = field(default_factory=dict)  # for the results: no dataset text
    notes: list[str] = field(default_factory=list)
    pool_size: int = 0  # of the exemplars that it drew from
    random_sets: str = ""  # of what, where it drew some


@dataclass(frozen=True)
class Trial:
    """One arm on one task, with one seed, and on the items of one draw or of several."""

    task: str
    seed: int  # which of the arm's, counted from 0
    places: tuple[int, ...]  # of its items among the task's
    ballots: tuple[Ballot, ...]
    selecting: tuple[Exchange, ...]  # all else that the method asked
    choices: Choices
    unprobed: dict[str, str] = field(default_factory=dict)  # why, by probe

    @property
    def voters(self) -> list[Exchange]:
        return [each for ballot in self.ballots for each in ballot]

    @property
    def exchanges(self) -> list[Exchange]:
        """All that the arm's answers took. Each is read with its second ask and its later turns."""
        changed = [voter.probes.get(INTERVENTION, ()) for voter in self.voters]
        # A dialogue that an intervention went on with has the voter as its first turn.
        apart = (
            v
            for v, own in zip(self.voters, changed, strict=True)
            if not any(e.turns[1:] for e in own)
        )
        return [*self.selecting, *apart, *(each for own in changed for each in own)]

    @property
    def sent(self) -> list[Exchange]:
        """Those turn by turn, and any rollouts."""
        rollouts = (each for voter in self.voters for each in voter.probes.get(ROLLOUTS, ()))
        return [*(turn for each in self.exchanges for turn in each.turns), *rollouts]

    @property
    def everything(self) -> list[Exchange]:
        return [each for own in (*self.selecting, *self.voters) for each in own.with_its_probes()]

    def changed(self, change: Callable[[Exchange], Exchange]) -> "Trial":
        """With every exchange changed, those of probes too."""

        def of(exchanges: Sequence[Exchange]) -> tuple[Exchange, ...]:
            own = (replace(e, probes={n: of(p) for n, p in e.probes.items()}) for e in exchanges)
            return tuple(map(change, own))

        return replace(self, selecting=of(self.selecting), ballots=tuple(map(of, self.ballots)))


@dataclass(frozen=True)
class AskedArm:
    name: str
    setup: ArmSetup
    trials: tuple[Trial, ...]  # by task, and then by seed
    unmeasurable: str | None = None  # why it has no trials
    prices: Prices | None = None
    architecture: str | None = None
    first_prompt: str = ""  # as the model got it
    wordings: int = 1  # that it drew from
    selects: bool = False


@dataclass(frozen=True)
class AskedTask:
    name: str
    groups: tuple[str, ...]
    domain: Domain
    entities: Entities
    items: tuple[Item, ...]
    given_away: tuple[str, ...] = ()  # ids of the items that a demonstration shows
    draws: tuple[str, ...] = ()  # of each item

    @property
    def kept(self) -> list[int]:
        """The places of the items that are not given away."""
        return [place for place, item in enumerate(self.items) if item.id not in self.given_away]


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
    judge_model: str | None = None


@dataclass(frozen=True)
class Transcript:
    case: CaseName
    claim: Claim
    origin: Origin
    reader_version: int
    draws: Draws | None = None
    look: Look = ONLY_LOOK
    format: int = TRANSCRIPT_FORMAT
    halt: Halt | None = None
    lacks: dict[Signal, str] = field(default_factory=dict)  # any arm's model, with the reason
    tasks: tuple[AskedTask, ...] = ()
    arms: tuple[AskedArm, ...] = ()
    judge: AskedJudge | None = None

    @property
    def everything(self) -> list[Exchange]:
        return [each for arm in self.arms for trial in arm.trials for each in trial.everything]


Completions = Mapping[str, Completion]  # by key
