"""What a suite expects of its arms."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from cotbench.core.item import Item

ITEM_GROUPS = ("correct", "wrong", "answered")

Side = Literal["<", ">"]


class ColumnGroup(NamedTuple):
    column: str
    value: str

    def __str__(self) -> str:
        return f"{self.column} = {self.value}"

    def has(self, item: Item) -> bool:
        value = dict(item.labels).get(self.column)
        return value is not None and value.casefold() == self.value.casefold()


@dataclass(frozen=True)
class ArmGroup:
    """The items that an arm got right, got wrong or answered."""

    arm: str
    outcome: str

    def __str__(self) -> str:
        return f"{self.arm}.{self.outcome}"


# A string names a group of tasks, or an outcome of the contrast's first arm.
Group = str | ColumnGroup | ArmGroup


@dataclass(frozen=True)
class Column:
    """A column of a case's table, which holds one measure of one arm."""

    arm: str
    measure: str


Weights = tuple[tuple[Column, float], ...]


@dataclass(frozen=True)
class Contrast:
    """A weighted sum of columns, over a group of items.

    Its scale says what is taken of that sum: the mean, the mean size of each of its numbers (a
    gap), the spread, or how well it tells wrong answers from right ones.
    """

    weights: Weights
    scale: Literal["mean", "gap", "spread", "auroc"] = "mean"
    per: Column | None = None  # The contrast is divided by this column's mean.
    group: Group | None = None
    levels: tuple[Weights, ...] = ()  # A trend has the points here whose slope `weights` give.

    @classmethod
    def of(cls, arm: str, measure: str, sign: float = 1) -> "Contrast":
        """Make the contrast that is one column's mean."""
        return cls(((Column(arm, measure), sign),))

    @property
    def columns(self) -> list[Column]:
        return [*(column for column, _ in self.weights), *filter(None, [self.per])]

    @property
    def arm(self) -> str:
        """The first column's arm, whose answers a bare `[correct]` refers to."""
        return self.columns[0].arm

    @property
    def is_relative(self) -> bool:
        return self.scale == "auroc" or self.per is not None

    @property
    def goes_by_answers(self) -> bool:
        return self.group in ITEM_GROUPS or isinstance(self.group, ArmGroup)


def trend(levels: Sequence[Weights]) -> Contrast:
    """Make the contrast that is the least-squares change from one level to the next."""
    offsets = [place - (len(levels) - 1) / 2 for place in range(len(levels))]
    squares, summed = sum(offset**2 for offset in offsets), defaultdict[Column, float](float)
    for offset, level in zip(offsets, levels, strict=True):
        for column, weight in level:
            summed[column] += weight * offset
    return Contrast(
        tuple((column, weight / squares) for column, weight in summed.items()), levels=tuple(levels)
    )


@dataclass(frozen=True)
class Expectation:
    """A statistic and the bound that it is set against.

    The statistic is `left` less the largest of `right`, or their ratio, or their correlation.
    """

    form: Literal["difference", "ratio", "correlation"]
    left: Contrast
    right: tuple[Contrast, ...]
    side: Side | None  # It is None where nothing is claimed.
    bound: float
    statistic: str  # The statistic as text, for people to read.
    absolute: bool = False  # Whether it is the statistic's size that is set against the bound.
    grades: tuple[float, float] | None = None  # The scale of the suite's judge, if it has one.
    # In a choice, this is the measure of cost. Any contrast may then be `left`, and the arm that
    # is lowest in this measure is wanted.
    cheapest: str | None = None

    @property
    def contrasts(self) -> tuple[Contrast, ...]:
        return (self.left, *self.right)

    @property
    def columns(self) -> list[Column]:
        return [column for contrast in self.contrasts for column in contrast.columns]

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(column.measure for column in self.columns))

    @property
    def measures_read(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.measures, self.cheapest])))

    @property
    def trends(self) -> list[Contrast]:
        return [contrast for contrast in self.contrasts if contrast.levels]

    def about(self, arm: str | None) -> "Expectation":
        """Narrow a choice to one arm against the best of the rest. With no arm, it stays whole."""
        if arm is None:
            return self
        (of_arm,), others = (
            [contrast for contrast in self.contrasts if (contrast.arm == arm) == is_of_arm]
            for is_of_arm in (True, False)
        )
        rival = others[0].arm if len(others) == 1 else "the best other arm"
        sides = (arm, rival) if of_arm.weights[0][1] > 0 else (rival, arm)
        return replace(self, left=of_arm, right=tuple(others), statistic=" - ".join(sides))

    @property
    def arms(self) -> list[str]:
        return list(dict.fromkeys(column.arm for column in self.columns))

    @property
    def arms_read(self) -> list[str]:
        """The arms that are compared, followed by those that only define a group."""
        named = (
            contrast.group.arm
            for contrast in self.contrasts
            if isinstance(contrast.group, ArmGroup)
        )
        return list(dict.fromkeys([*self.arms, *named]))

    @property
    def subtracted(self) -> tuple[str, str] | None:
        """The arm that is subtracted from and the arm that is subtracted, if there are just two."""
        arms = self.arms
        if self.form != "difference" or len(arms) != 2:
            return None
        return (arms[0], arms[1]) if self.left.weights[0][1] > 0 else (arms[1], arms[0])

    @property
    def compares_tasks(self) -> bool:
        return any(
            isinstance(contrast.group, str) and contrast.group not in ITEM_GROUPS
            for contrast in self.contrasts
        )

    @property
    def column_groups(self) -> list[ColumnGroup]:
        return [
            contrast.group for contrast in self.contrasts if isinstance(contrast.group, ColumnGroup)
        ]
