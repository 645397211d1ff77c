"""The parts of a result that show what its verdict rests on."""

from itertools import takewhile
from typing import Literal

from pydantic import BaseModel, ConfigDict, FiniteFloat


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


Number = int | FiniteFloat  # as `rounded` gives it


Ends = tuple[Number | None, Number | None]  # None: the data set no bound


class Term(Frozen):
    """One side of a statistic: its contrast, and the items that it is over."""

    weights: list[tuple[str, str, float]]  # arm, measure and weight
    scale: str = "mean"  # as a contrast's, or "trend"
    per: tuple[str, str] | None = None
    group: str | None = None
    places: list[int] | None = None  # in `items`, where it has a group and they are known


class Standing(Frozen):
    """An arm against the best of the others. The lower ends hold for all arms at once."""

    estimate: float
    low: float | None
    high: float | None
    cost: float
    state: Literal["within", "outside", "open"]  # of the margin
    needed: int | None = None  # to show that an open one is within


class Choice(Frozen):
    cheapest: str  # the measure of cost
    unit: str
    arms: dict[str, Standing]  # the cheapest first
    against: str | None = None  # the arm that the chosen one saves against
    saving: tuple[Number | None, Number | None, Number | None] | None = None  # with its ends

    @property
    def chosen(self) -> str | None:
        return next((name for name, arm in self.arms.items() if arm.state == "within"), None)

    @property
    def open_and_cheaper(self) -> list[str]:
        before = takewhile(lambda name: name != self.chosen, self.arms)
        return [name for name in before if self.arms[name].state == "open"]


class Point(Frozen):
    label: str  # the level, or k
    estimate: float
    low: float | None
    high: float | None
    n: int
    tokens: Number | None = None  # an item
    dollars: Number | None = None


class Line(Frozen):
    """A sweep, an arm's samples, or a plain arm as one point."""

    name: str
    measure: str
    along: str  # the setting that is swept, "k", or nothing
    points: list[Point]
    share: bool  # whether it reads best in per cent
