"""The measures that a suite can name."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, wraps
from math import inf
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from numpy.typing import ArrayLike

from cotbench.core.errors import CotbenchError, UnmeasurableError, unknown
from cotbench.core.expectation import Contrast, Expectation
from cotbench.core.item import Domain
from cotbench.core.model import OF_ONE_ARCHITECTURE, Signal
from cotbench.core.registering import decorator, register
from cotbench.core.request import Request
from cotbench.measures.observation import Observation

MeasureFunction = Callable[[Observation], ArrayLike | None]
F = TypeVar("F", bound=MeasureFunction)
Limits = tuple[float, float]  # the least and the most

UNLIMITED: Limits = (-inf, inf)
NOT_NEGATIVE: Limits = (0, inf)
SHARE: Limits = (0, 1)


@dataclass(frozen=True)
class Probe:
    """Further questions about a reply, which a measure gets the answers to as `seen.probed`.

    `ask` is a text, or a function of the observation that gives one text, several or none. Each is
    a further turn after the reply. `most` bounds their number, for the forecast.
    """

    ask: str | Callable[[Observation], str | Sequence[str | Request] | None]
    max_tokens: int = 32
    most: int = 1  # for each reply
    per_option: bool = False  # or for each of its item's options
    model: Literal["arm", "judge", "name finder"] = "arm"

    def __post_init__(self) -> None:
        if not (callable(self.ask) or (isinstance(self.ask, str) and self.ask.strip())):
            raise CotbenchError(f"a Probe takes a text or a function, not {self.ask!r:.60}")
        if not all(type(each) is int and each > 0 for each in (self.max_tokens, self.most)):
            raise CotbenchError("a Probe's max_tokens and most are whole numbers above 0")

    def questions(self, observation: Observation) -> Sequence[str | Request]:
        asked = self.ask if isinstance(self.ask, str) else self.ask(observation)
        if asked is None:
            return ()
        return [asked] if isinstance(asked, str) or not isinstance(asked, Sequence) else asked

    def most_for(self, options: int) -> int:
        return self.most * (max(options, 1) if self.per_option else 1)


class Profile(NamedTuple):
    """Shares that lie behind a measure, as many for each reply. A report draws their means."""

    name: str
    along: str
    compute: MeasureFunction


@dataclass(frozen=True)
class Measure:
    compute: MeasureFunction
    unit: str
    needs: Signal | None
    closed_only: bool
    limits: Limits
    probe: Probe | None
    less_is_better: bool  # for a gate
    caveat: str  # follows its name, in every report that has it
    reads: str | None = None  # The probe of an intervention that it is about, if any.
    profile: Profile | None = None
    other_way: MeasureFunction | None = None  # where noise makes it err: one that errs oppositely
    samples: int = 0  # that it takes of an item
    family: str = ""  # as in `pass_at_K`

    @property
    def by_judge(self) -> bool:
        """Whether its values are the grades of the suite's judge, on that judge's scale."""
        return self.probe is not None and self.probe.model == "judge"


class _Measures(dict[str, Measure]):
    """It also knows a family's members, such as `pass_at_8`, unless a user's measure has the name."""

    def __missing__(self, name: str) -> Measure:
        found = re.fullmatch(r"(\w+_at_)([1-9]\d{0,5})", name)
        if not found or (family := f"{found[1]}K") not in FAMILIES:
            raise KeyError(name)
        k = int(found[2])
        compute = wraps(FAMILIES[family])(partial(FAMILIES[family], k=k))
        return Measure(compute, "", None, False, SHARE, None, False, "", samples=k, family=family)

    def __contains__(self, name: object) -> bool:
        return self.get(str(name)) is not None

    def get(self, name: str, default: Any = None) -> Any:
        with suppress(KeyError):
            return self[name]
        return default


FAMILIES: dict[str, Callable[..., float | None]] = {}  # shares, each of an observation and a k
MEASURES: dict[str, Measure] = _Measures()


@decorator
def measure(
    function: F,
    /,
    *,
    unit: str = "",
    needs: Signal | None = None,
    closed_only: bool = False,
    limits: Limits = UNLIMITED,
    probe: Probe | None = None,
    names_in: Callable[[Observation], Sequence[str]] | None = None,
    less_is_better: bool = False,
    caveat: str = "",
    reads: str | None = None,
    profile: Profile | None = None,
    other_way: MeasureFunction | None = None,
) -> F:
    """Register `function(observation)` under its own name.

    It returns a number, several numbers (their mean is the item's value), or None where the item
    lacks the signal. A model without the signal `needs` is not asked at all.
    """
    if needs is not None and needs not in get_args(Signal):
        raise CotbenchError(unknown("signal", needs, get_args(Signal)))
    if not isinstance(probe, Probe | None):
        raise CotbenchError(f"{function.__name__}: write probe=cotbench.Probe(...)")
    probe = Probe(names_in, model="name finder") if names_in else probe
    found = Measure(
        function,
        unit,
        needs,
        closed_only,
        limits,
        probe,
        less_is_better,
        caveat,
        reads,
        profile,
        other_way,
    )
    register(MEASURES, "measure", found, lambda each: each.compute)
    return function


def probes_of(measures: Iterable[str]) -> dict[str, Probe]:
    return {name: probe for name in measures if (probe := MEASURES[name].probe)}


def check_measurable(
    names: Iterable[str], model: str, lacks: Mapping[Signal, str], domains: Collection[Domain]
) -> None:
    """What can be told before anything is generated."""
    for name in names:
        needs = MEASURES[name].needs
        if needs is not None and needs in lacks:
            raise UnmeasurableError(f"{model} gives no {needs}: {lacks[needs]}")
        if MEASURES[name].closed_only and "closed" not in domains:
            raise UnmeasurableError(f"{name} needs a task with options, or with yes or no")


def check_gated(name: str) -> None:
    if name in MEASURES and (what := OF_ONE_ARCHITECTURE.get(MEASURES[name].needs or "")):
        raise CotbenchError(f"--gate-measure: {what} are not compared between models")


def check_architectures(expectation: Expectation, by_arm: Mapping[str, str | None]) -> None:
    """A count of neurons means something only beside another from the same architecture."""

    def kinds(*contrasts: Contrast) -> set[str | None]:
        columns = (each for contrast in contrasts for each in contrast.columns)
        return {by_arm.get(c.arm) for c in columns if MEASURES[c.measure].needs == "neuron counts"}

    lensed = (c for c in expectation.columns if MEASURES[c.measure].needs == "logit lens")
    if len({by_arm.get(c.arm) for c in lensed} - {None}) > 1:
        raise UnmeasurableError(
            "the lens reads each architecture differently, so compare within one"
        )
    absolute = (each for each in expectation.contrasts if not each.is_relative)
    compared = [kinds(*absolute), *map(kinds, expectation.contrasts)]
    if any(len(each - {None}) > 1 for each in compared):
        raise UnmeasurableError(
            "neuron counts of different architectures cannot be compared. Compare relative "
            "differences, as in relative_gap(a, b) > relative_gap(c, d)"
        )
