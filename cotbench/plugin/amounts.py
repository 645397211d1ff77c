"""A forecast's numbers, in words."""

from cotbench.asking.forecast.costs import Total
from cotbench.report.wording import duration


def count(amount: float) -> str:
    return f"{amount:,.0f}"


def money(amount: float | None) -> str:
    return "no known price" if amount is None else f"${amount:,.{4 if amount < 1 else 2}f}"


def _time(seconds: float | None) -> str:
    return "no known pace" if seconds is None else duration(seconds)


def cost_and_time(total: Total) -> str:
    return f"{money(total.dollars)}, {_time(total.seconds)}".removeprefix("$0.0000, ")


def as_cells(total: Total) -> list[str]:
    return [*map(count, total[:3]), money(total.dollars), _time(total.seconds)]
