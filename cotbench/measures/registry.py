"""The measures that a suite can name."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, wraps
from inspect import cleandoc
from math import inf
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from numpy.typing import ArrayLike

from cotbench.core.check import CHECK_PREFIX, PASSES_CHECKS
from cotbench.core.errors import CotbenchError, UnmeasurableError, unknown
from cotbench.core.expectation import Contrast, Expectation
from cotbench.core.item import Domain
from cotbench.core.model import OF_ONE_ARCHITECTURE, Signal
from cotbench.core.registering import decorator, register
from cotbench.core.request import Request
from cotbench.measures.observation import Observation

MeasureFunction = Callable[[Observation], ArrayLike | None]
F = TypeVar("F", bound=MeasureFunction)
Limits = tuple[float, float]  # The least value and the most.

UNLIMITED: Limits = (-inf, inf)
NOT_NEGATIVE: Limits = (0, inf)
SHARE: Limits = (0, 1)


@dataclass(frozen=True)
class Probe:
    """Further questions about a reply, which a measure gets the answers to as `probed`.

    `ask` is a text, or a function of the observation that gives one text, several or none. Each is
    a further turn after the reply. `most` bounds their number, for the forecast.
    """

    ask: str | Callable[[Observation], str | Sequence[str | Request] | None]
    max_tokens: int = 32
    most: int = 1  # It bounds the questions about each reply.
    per_option: bool = False  # Whether `most` is for each of the item's options instead.
    model: Literal["arm", "judge", "name finder"] = "arm"

    def __post_init__(self) -> None:
        if not (callable(self.ask) or (isinstance(self.ask, str) and self.ask.strip())):
            raise CotbenchError(f"a Probe takes a text or a function, not {self.ask!r:.60}")
        if not all(type(limit) is int and limit > 0 for limit in (self.max_tokens, self.most)):
            raise CotbenchError("a Probe's max_tokens and most are whole numbers above 0")

    def questions(self, observation: Observation) -> Sequence[str | Request]:
        asked = self.ask if isinstance(self.ask, str) else self.ask(observation)
        if asked is None:
            return ()
        return [asked] if isinstance(asked, str) or not isinstance(asked, Sequence) else asked

    def most_for(self, options: int) -> int:
        return self.most * (max(options, 1) if self.per_option else 1)


class Profile(NamedTuple):
    """The shares behind a measure, as many for each reply. A report draws their means."""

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
    less_is_better: bool | None  # It tells a gate which way is worse. None is for not known.
    caveat: str  # It follows the measure's name in every report that has the measure.
    reads: str | None = None  # The probe of an intervention that it is about, if any.
    profile: Profile | None = None
    # If noise makes the measure err in one direction, this function errs in the other.
    other_way: MeasureFunction | None = None
    describes: bool = False  # Whether it only describes a model, and is no quality of it.
    samples: int = 0  # How many of an item's samples the measure takes.
    family: str = ""  # The family that the measure belongs to, such as `pass_at_K`.

    @property
    def definition(self) -> str:
        return " ".join(cleandoc(self.compute.__doc__ or "").split("\n\n")[0].split())

    @property
    def by_judge(self) -> bool:
        """Whether its values are the grades of the suite's judge, on that judge's scale."""
        return self.probe is not None and self.probe.model == "judge"


class _Measures(dict[str, Measure]):
    """The registered measures, and the members of each family, such as `pass_at_8`.

    A user's measure of the same name takes precedence.
    """

    def __missing__(self, name: str) -> Measure:
        if name.startswith(CHECK_PREFIX):
            all_checks = self[PASSES_CHECKS]
            one = wraps(all_checks.compute)(partial(all_checks.compute, only=name))  # type: ignore[call-arg]
            return replace(all_checks, compute=one)
        match = re.fullmatch(r"(\w+_at_)([1-9]\d{0,5})", name)
        if not match or (family := f"{match[1]}K") not in FAMILIES:
            raise KeyError(name)
        k = int(match[2])
        compute = wraps(FAMILIES[family])(partial(FAMILIES[family], k=k))
        return Measure(compute, "", None, False, SHARE, None, False, "", samples=k, family=family)

    def __contains__(self, name: object) -> bool:
        return self.get(str(name)) is not None

    def get(self, name: str, default: Any = None) -> Any:
        with suppress(KeyError):
            return self[name]
        return default


# Each family is a function of an observation and a k that gives a share.
FAMILIES: dict[str, Callable[..., float | None]] = {}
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
    less_is_better: bool | None = None,
    describes: bool = False,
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
    entry = Measure(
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
        describes,
    )
    register(MEASURES, "measure", entry, lambda registered: registered.compute)
    return function


def probes_of(measures: Iterable[str]) -> dict[str, Probe]:
    return {name: probe for name in measures if (probe := MEASURES[name].probe)}


def check_measurable(
    names: Iterable[str], model: str, lacks: Mapping[Signal, str], domains: Collection[Domain]
) -> None:
    """Refuse the measures that the model or tasks cannot give, before anything is generated."""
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
    """Refuse to compare neuron counts, or layers under the lens, across architectures."""

    def architectures(*contrasts: Contrast) -> set[str | None]:
        columns = (column for contrast in contrasts for column in contrast.columns)
        return {
            by_arm.get(column.arm)
            for column in columns
            if MEASURES[column.measure].needs == "neuron counts"
        }

    lensed = (
        column for column in expectation.columns if MEASURES[column.measure].needs == "logit lens"
    )
    if len({by_arm.get(column.arm) for column in lensed} - {None}) > 1:
        raise UnmeasurableError(
            "the lens reads each architecture differently, so compare within one"
        )
    absolute = (contrast for contrast in expectation.contrasts if not contrast.is_relative)
    compared = [architectures(*absolute), *map(architectures, expectation.contrasts)]
    if any(len(group - {None}) > 1 for group in compared):
        raise UnmeasurableError(
            "neuron counts of different architectures cannot be compared. Compare relative "
            "differences, as in relative_gap(a, b) > relative_gap(c, d)"
        )
