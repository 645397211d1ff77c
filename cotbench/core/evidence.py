"""The parts of a result that show what its verdict rests on."""

from itertools import takewhile
from typing import Literal

from pydantic import BaseModel, ConfigDict, FiniteFloat


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


Number = int | FiniteFloat  # This is what `rounded` returns.


Ends = tuple[Number | None, Number | None]  # An end is None where the data set no bound.


class Term(Frozen):
    """One side of a statistic: its contrast, and the items that it is over."""

    weights: list[tuple[str, str, float]]  # Each entry is an arm, a measure and its weight.
    scale: str = "mean"  # It is one of a contrast's scales, or "trend".
    per: tuple[str, str] | None = None
    group: str | None = None
    # The group's places in the case's `items`, if the term has a group and they are known.
    places: list[int] | None = None


class Advice(Frozen):
    """What an inconclusive case's `needed` takes the true effect to be."""

    # It is the suite's `smallest_effect`, the default one, none at all, or about the one seen.
    assumes: Literal["given", "default", "equal", "seen"]
    effect: float = 0  # Its distance from the bound.
    most: int | None = None  # With "seen", `needed` starts a range, which ends here or nowhere.


class Standing(Frozen):
    """How an arm compares with the best of the others. Lower ends hold for all arms at once."""

    estimate: float
    low: float | None
    high: float | None
    cost: float
    # Where the arm is shown to lie, relative to the margin.
    state: Literal["within", "outside", "open"]
    needed: int | None = None  # How many items or draws would show that an open arm is within.


class Choice(Frozen):
    cheapest: str  # The name of the measure of cost.
    unit: str
    arms: dict[str, Standing]  # The cheapest comes first.
    against: str | None = None  # The arm against which the chosen one's saving is measured.
    # The saving, and the two ends of its interval.
    saving: tuple[Number | None, Number | None, Number | None] | None = None

    @property
    def chosen(self) -> str | None:
        return next((name for name, arm in self.arms.items() if arm.state == "within"), None)

    @property
    def open_and_cheaper(self) -> list[str]:
        before = takewhile(lambda name: name != self.chosen, self.arms)
        return [name for name in before if self.arms[name].state == "open"]


class Point(Frozen):
    label: str  # It is the sweep's level, or k.
    estimate: float
    low: float | None
    high: float | None
    n: int
    tokens: Number | None = None  # The tokens and dollars are for one item.
    dollars: Number | None = None


class Line(Frozen):
    """A sweep, an arm's samples, or a plain arm as one point."""

    name: str
    measure: str
    along: str  # It is the setting that is swept, "k", or empty.
    points: list[Point]
    share: bool  # Whether the values read best in per cent.
    is_difference: bool = False
