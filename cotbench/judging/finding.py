"""A claim and its table make a verdict."""

from dataclasses import dataclass, replace

from cotbench.core.claim import Claim
from cotbench.core.expectation import Column, Expectation
from cotbench.core.results import Verdict
from cotbench.judging.estimation import estimate
from cotbench.judging.pairing import Estimate
from cotbench.judging.table import Table
from cotbench.measures.limits import statistic_limits
from cotbench.stats.verdict import decide_claim, items_for_margin, items_to_settle

_AT_ZERO = "Every arm scores zero, which says more about the task or its golds than about the claim"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str | None = None  # where there is no estimate
    estimate: Estimate | None = None
    needed: int | None = None  # items, or draws, that would settle it
    rests_on_lost_replies: bool = False


def find(claim: Claim, table: Table) -> Finding:
    expectation = claim.expectation
    at_zero = expectation.side and not table.mistake and _every_arm_scores_zero(expectation, table)
    if at_zero and expectation.form != "difference":
        return Finding("inconclusive", _AT_ZERO)
    found = estimate(expectation, table, claim.alpha)
    found = replace(found, interval=found.interval.within(*statistic_limits(expectation)))
    if expectation.side is None:
        return Finding("measured", estimate=found)
    if at_zero:
        return Finding(
            "inconclusive", estimate=replace(found, notes=(f"{_AT_ZERO}.", *found.notes))
        )
    verdict = decide_claim(
        found.interval, expectation.side, expectation.bound, expectation.absolute
    )
    needed = None
    if verdict == "inconclusive" and found.more_would_settle:
        in_draws = table.draws and found.counted == "items"
        units = len(set(table.clusters[found.used])) if in_draws else found.n
        settling = items_for_margin if expectation.absolute else items_to_settle
        needed = settling(found.interval, expectation.bound, units, claim.alpha)
    return Finding(verdict, estimate=found, needed=needed)


def _every_arm_scores_zero(expectation: Expectation, table: Table) -> bool:
    return expectation.measures == ["accuracy"] and not any(
        (table.values(Column(arm, "accuracy")) > 0).any() for arm in expectation.arms
    )
