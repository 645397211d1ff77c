"""What a suite expects of its arms."""

from dataclasses import dataclass
from typing import Literal

ITEM_GROUPS = ("correct", "wrong", "answered")

Side = Literal["<", ">"]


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
    group: str | None = None

    @property
    def is_relative(self) -> bool:
        return self.kind in ("auroc", "ratio", "relative_gap")


@dataclass(frozen=True)
class Expectation:
    """`left` less the largest of `right`, or their ratio or correlation, against `bound`."""

    form: Literal["difference", "ratio", "correlation"]
    left: Quantity
    right: tuple[Quantity, ...]
    side: Side | None  # None where nothing is claimed
    bound: float
    statistic: str  # for people to read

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
    def contrast(self) -> tuple[str, str] | None:
        """The arm that is subtracted from and the arm that is subtracted, if there are just two."""
        arms = self.arms
        return (arms[0], arms[1]) if self.form == "difference" and len(arms) == 2 else None

    @property
    def compares_tasks(self) -> bool:
        return any(q.group not in (None, *ITEM_GROUPS) for q in (self.left, *self.right))
