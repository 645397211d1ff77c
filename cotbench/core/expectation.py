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


Group = str | ColumnGroup | ArmGroup  # a text is a task's group, or an outcome of the first arm


@dataclass(frozen=True)
class Column:
    """Of a case's table: one measure of one arm."""

    arm: str
    measure: str


Weights = tuple[tuple[Column, float], ...]


@dataclass(frozen=True)
class Contrast:
    """A weighted sum of columns, over a group of items.

    Its scale says what is taken of that sum: the mean, the mean size of each of its numbers (a gap),
    the spread, or how well it tells wrong answers from right ones.
    """

    weights: Weights
    scale: Literal["mean", "gap", "spread", "auroc"] = "mean"
    per: Column | None = None  # whose mean it is divided by
    group: Group | None = None
    levels: tuple[Weights, ...] = ()  # of a trend: the points whose slope `weights` give

    @classmethod
    def of(cls, arm: str, measure: str, sign: float = 1) -> "Contrast":
        """Make the contrast that is one column's mean."""
        return cls(((Column(arm, measure), sign),))

    @property
    def columns(self) -> list[Column]:
        return [*(column for column, _ in self.weights), *filter(None, [self.per])]

    @property
    def arm(self) -> str:
        """The one that a bare `[correct]` goes by."""
        return self.columns[0].arm

    @property
    def is_relative(self) -> bool:
        return self.scale == "auroc" or self.per is not None

    @property
    def goes_by_answers(self) -> bool:
        return self.group in ITEM_GROUPS or isinstance(self.group, ArmGroup)


def trend(levels: Sequence[Weights]) -> Contrast:
    """The least-squares change from one level to the next."""
    offsets = [place - (len(levels) - 1) / 2 for place in range(len(levels))]
    squares, summed = sum(each**2 for each in offsets), defaultdict[Column, float](float)
    for offset, level in zip(offsets, levels, strict=True):
        for column, weight in level:
            summed[column] += weight * offset
    return Contrast(tuple((c, w / squares) for c, w in summed.items()), levels=tuple(levels))


@dataclass(frozen=True)
class Expectation:
    """`left` less the largest of `right`, or their ratio or correlation, against `bound`."""

    form: Literal["difference", "ratio", "correlation"]
    left: Contrast
    right: tuple[Contrast, ...]
    side: Side | None  # None where nothing is claimed
    bound: float
    statistic: str  # for people to read
    absolute: bool = False  # whether it is the statistic's size that is set against the bound
    grades: tuple[float, float] | None = None  # the scale of the suite's judge, if it has one
    cheapest: str | None = (
        None  # a measure: any contrast may be `left`, and the lowest in it is wanted
    )

    @property
    def contrasts(self) -> tuple[Contrast, ...]:
        return (self.left, *self.right)

    @property
    def columns(self) -> list[Column]:
        return [each for contrast in self.contrasts for each in contrast.columns]

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(each.measure for each in self.columns))

    @property
    def measures_read(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.measures, self.cheapest])))

    @property
    def trends(self) -> list[Contrast]:
        return [each for each in self.contrasts if each.levels]

    def about(self, arm: str | None) -> "Expectation":
        """Narrow a choice to one arm against the best of the others. With no arm, it stays whole."""
        if arm is None:
            return self
        (own,), rest = ([c for c in self.contrasts if (c.arm == arm) == w] for w in (True, False))
        rival = rest[0].arm if len(rest) == 1 else "the best other arm"
        sides = (arm, rival) if own.weights[0][1] > 0 else (rival, arm)
        return replace(self, left=own, right=tuple(rest), statistic=" - ".join(sides))

    @property
    def arms(self) -> list[str]:
        return list(dict.fromkeys(each.arm for each in self.columns))

    @property
    def arms_read(self) -> list[str]:
        """With those that only define a group."""
        named = (each.group.arm for each in self.contrasts if isinstance(each.group, ArmGroup))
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
            isinstance(each.group, str) and each.group not in ITEM_GROUPS for each in self.contrasts
        )

    @property
    def column_groups(self) -> list[ColumnGroup]:
        return [each.group for each in self.contrasts if isinstance(each.group, ColumnGroup)]
