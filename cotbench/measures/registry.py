"""The measures that a suite can name."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, get_args

from numpy.typing import ArrayLike

from cotbench.core.errors import CotbenchError, UnmeasurableError, unknown
from cotbench.core.expectation import Expectation, Quantity
from cotbench.core.item import Domain
from cotbench.core.model import Signal
from cotbench.measures.observation import Observation

MeasureFunction = Callable[[Observation], ArrayLike | None]
TextsFunction = Callable[[Observation], Sequence[str]]
Limits = tuple[float, float]  # the least and the most

UNLIMITED: Limits = (-inf, inf)
NOT_NEGATIVE: Limits = (0, inf)
SHARE: Limits = (0, 1)


@dataclass(frozen=True)
class Measure:
    compute: MeasureFunction
    unit: str
    needs: Signal | None
    closed_only: bool
    limits: Limits
    names_in: TextsFunction | None  # texts whose named entities asking must find
    less_is_better: bool  # for a gate
    caveat: str  # follows its name, in every report that has it


MEASURES: dict[str, Measure] = {}


def measure(
    function: MeasureFunction | None = None,
    /,
    *,
    unit: str = "",
    needs: Signal | None = None,
    closed_only: bool = False,
    limits: Limits = UNLIMITED,
    names_in: TextsFunction | None = None,
    less_is_better: bool = False,
    caveat: str = "",
) -> Any:
    """Register `function(observation)` under its own name.

    It returns a number, several numbers (their mean is the item's value), or None where the item
    lacks the signal. A model without the signal `needs` is not asked at all.
    """
    if needs is not None and needs not in get_args(Signal):
        raise CotbenchError(unknown("signal", needs, get_args(Signal)))

    def register(compute: MeasureFunction) -> MeasureFunction:
        name = compute.__name__
        if (known := MEASURES.get(name)) and known.compute.__module__.startswith("cotbench."):
            raise CotbenchError(f'the measure "{name}" is built in. Choose another name.')
        MEASURES[name] = Measure(
            compute, unit, needs, closed_only, limits, names_in, less_is_better, caveat
        )
        return compute

    return register(function) if function else register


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


def check_architectures(expectation: Expectation, by_arm: Mapping[str, str | None]) -> None:
    """A count of neurons means something only beside another from the same architecture."""

    def kinds(*quantities: Quantity) -> set[str | None]:
        series = (each for quantity in quantities for each in quantity.series)
        return {by_arm.get(s.arm) for s in series if MEASURES[s.measure].needs == "neuron counts"}

    quantities = expectation.quantities
    compared = [
        kinds(*(each for each in quantities if not each.is_relative)),
        *map(kinds, quantities),
    ]
    if any(len(each - {None}) > 1 for each in compared):
        raise UnmeasurableError(
            "neuron counts of different architectures cannot be compared. Compare relative "
            "differences, as in relative_gap(a, b) > relative_gap(c, d)"
        )


def wants_scores(measures: Iterable[str]) -> bool:
    return any(MEASURES[name].needs == "forced probabilities" for name in measures)
