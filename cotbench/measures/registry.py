"""The measures that a suite can name, and what each is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, get_args

from numpy.typing import ArrayLike

from cotbench.answers import Reading, is_correct
from cotbench.errors import CotbenchError, unknown
from cotbench.methods.exemplars import Exemplar
from cotbench.models.backend import Signal
from cotbench.models.completion import Completion
from cotbench.tasks.item import Entities, Question


class Language(Protocol):
    def words(self, text: str) -> list[str]: ...

    def names(self, text: str) -> list[str]: ...


@dataclass(frozen=True)
class Observation:
    """One arm's answer to one item."""

    question: Question
    gold: str
    completion: Completion
    answering: Completion  # `completion`, unless the answer had to be asked for again
    reading: Reading  # of `answering`
    exemplars: Sequence[Exemplar]
    tokens: float  # its own, and its share of the arm's selection
    entities: Entities
    language: Language

    @property
    def text(self) -> str:
        return self.completion.text

    @property
    def answer(self) -> str | None:
        return self.reading.answer

    @property
    def correct(self) -> bool:
        return is_correct(self.answer, self.gold, self.question.answer_type, self.question.choices)


MeasureFunction = Callable[[Observation], ArrayLike | None]


@dataclass(frozen=True)
class Measure:
    compute: MeasureFunction
    unit: str
    needs: Signal | None
    closed_only: bool


MEASURES: dict[str, Measure] = {}


def measure(
    function: MeasureFunction | None = None,
    /,
    *,
    unit: str = "",
    needs: Signal | None = None,
    closed_only: bool = False,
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
        MEASURES[name] = Measure(compute, unit, needs, closed_only)
        return compute

    return register(function) if function else register
