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

# A ballot has the exchanges that vote on an item's answer. Measures probe the first of them.
Ballot = tuple[Exchange, ...]


@dataclass
class Choices:
    """What a method and an intervention chose in a trial, and say about it."""

    fixed_exemplars: list[Exemplar] = field(default_factory=list)
    chosen_sets: list[Sequence[Exemplar]] = field(default_factory=list)
    # It goes into the results, so it holds no dataset text.
    selection: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    pool_size: int = 0  # How many exemplars there were to draw from.
    whole_pool: bool = False  # Each draw showed all of them, so only their order varied.
    random_sets: str = ""  # What the trial drew random sets of, such as "neurons", if it drew any.
    vectors: dict[str, list[float]] = field(default_factory=dict)  # Each is under its layer.


@dataclass(frozen=True)
class Trial:
    """One arm on one task, with one seed, and on the items of one draw or of several."""

    task: str
    seed: int  # The number of the arm's seed, counted from 0.
    places: tuple[int, ...]  # The places of the trial's items among the task's.
    ballots: tuple[Ballot, ...]
    selecting: tuple[Exchange, ...]  # All that the method asked besides the ballots.
    choices: Choices
    # Why a probe was not asked, by its name.
    unprobed: dict[str, str] = field(default_factory=dict)

    @property
    def voters(self) -> list[Exchange]:
        return [voter for ballot in self.ballots for voter in ballot]

    @property
    def exchanges(self) -> list[Exchange]:
        """Every exchange that the arm's answers took.

        Each is read with its second ask and its later turns.
        """
        intervened = [voter.probes.get(INTERVENTION, ()) for voter in self.voters]
        # A dialogue that an intervention went on with has the voter as its first turn.
        separate_voters = (
            voter
            for voter, exchanges in zip(self.voters, intervened, strict=True)
            if not any(exchange.turns[1:] for exchange in exchanges)
        )
        return [
            *self.selecting,
            *separate_voters,
            *(exchange for exchanges in intervened for exchange in exchanges),
        ]

    @property
    def sent(self) -> list[Exchange]:
        """Every turn of every exchange, followed by the rollouts."""
        rollouts = (rollout for voter in self.voters for rollout in voter.probes.get(ROLLOUTS, ()))
        return [*(turn for exchange in self.exchanges for turn in exchange.turns), *rollouts]

    @property
    def everything(self) -> list[Exchange]:
        return [
            part
            for exchange in (*self.selecting, *self.voters)
            for part in exchange.with_its_probes()
        ]

    def changed(self, change: Callable[[Exchange], Exchange]) -> "Trial":
        """Apply `change` to every exchange, including those of probes."""

        def change_all(exchanges: Sequence[Exchange]) -> tuple[Exchange, ...]:
            probed = (
                replace(
                    exchange,
                    probes={name: change_all(probes) for name, probes in exchange.probes.items()},
                )
                for exchange in exchanges
            )
            return tuple(map(change, probed))

        return replace(
            self, selecting=change_all(self.selecting), ballots=tuple(map(change_all, self.ballots))
        )


@dataclass(frozen=True)
class AskedArm:
    name: str
    setup: ArmSetup
    trials: tuple[Trial, ...]  # They are ordered by task, and then by seed.
    unmeasurable: str | None = None  # Why the arm has no trials, if it has none.
    too_good: bool = False  # Whether that is because the model makes too few mistakes.
    prices: Prices | None = None
    architecture: str | None = None
    first_prompt: str = ""  # The first prompt, as the model got it.
    wordings: int = 1  # How many wordings the arm drew from.
    selects: bool = False


@dataclass(frozen=True)
class AskedTask:
    name: str
    groups: tuple[str, ...]
    domain: Domain
    entities: Entities
    items: tuple[Item, ...]
    given_away: tuple[str, ...] = ()  # The ids of the items that a demonstration shows.
    draws: tuple[str, ...] = ()  # The draw that each item belongs to.
    source: str = ""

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
    pilot: bool = False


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
    # The signals that some arm's model cannot give, each with the reason.
    lacks: dict[Signal, str] = field(default_factory=dict)
    tasks: tuple[AskedTask, ...] = ()
    arms: tuple[AskedArm, ...] = ()
    judge: AskedJudge | None = None
    # The store's generations that hold its completions, besides generation 0. The newest is first.
    generations: tuple[int, ...] = ()
    seed: int | None = None  # The first releases kept neither this nor the limit.
    limit: int | None = None
    skip: int = 0

    @property
    def everything(self) -> list[Exchange]:
        return [
            exchange for arm in self.arms for trial in arm.trials for exchange in trial.everything
        ]


Completions = Mapping[str, Completion]  # The keys are those of the store.
