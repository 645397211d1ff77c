"""What a suite expects of its arms."""

from dataclasses import dataclass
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
class Series:
    """One measure of one arm."""

    arm: str
    measure: str


@dataclass(frozen=True)
class Quantity:
    """One value for each item of a group. Its mean is what gets compared."""

    kind: Literal["mean", "spread", "auroc", "difference", "ratio", "gap", "relative_gap"]
    series: tuple[Series, ...]
    group: Group | None = None

    @property
    def is_relative(self) -> bool:
        return self.kind in ("auroc", "ratio", "relative_gap")

    @property
    def goes_by_answers(self) -> bool:
        return self.group in ITEM_GROUPS or isinstance(self.group, ArmGroup)


@dataclass(frozen=True)
class Expectation:
    """`left` less the largest of `right`, or their ratio or correlation, against `bound`."""

    form: Literal["difference", "ratio", "correlation"]
    left: Quantity
    right: tuple[Quantity, ...]
    side: Side | None  # None where nothing is claimed
    bound: float
    statistic: str  # for people to read
    absolute: bool = False  # whether it is the statistic's size that is set against the bound

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        return (self.left, *self.right)

    @property
    def measures(self) -> list[str]:
        series = [each for quantity in (self.left, *self.right) for each in quantity.series]
        return list(dict.fromkeys(each.measure for each in series))

    @property
    def arms(self) -> list[str]:
        return list(dict.fromkeys(s.arm for q in (self.left, *self.right) for s in q.series))

    @property
    def arms_read(self) -> list[str]:
        """With those that only define a group."""
        named = (q.group.arm for q in self.quantities if isinstance(q.group, ArmGroup))
        return list(dict.fromkeys([*self.arms, *named]))

    @property
    def contrast(self) -> tuple[str, str] | None:
        """The arm that is subtracted from and the arm that is subtracted, if there are just two."""
        arms = self.arms
        return (arms[0], arms[1]) if self.form == "difference" and len(arms) == 2 else None

    @property
    def compares_tasks(self) -> bool:
        return any(isinstance(q.group, str) and q.group not in ITEM_GROUPS for q in self.quantities)

    @property
    def column_groups(self) -> list[ColumnGroup]:
        return [q.group for q in self.quantities if isinstance(q.group, ColumnGroup)]
