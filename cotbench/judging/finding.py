"""A claim and its measurements make a verdict."""

from dataclasses import dataclass

from cotbench.core.claim import Claim
from cotbench.core.results import Verdict
from cotbench.judging.estimate import Estimate
from cotbench.judging.estimation import estimate
from cotbench.judging.measurements import Measurements
from cotbench.stats.verdict import decide, items_to_settle


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str | None = None  # where there is no estimate
    estimate: Estimate | None = None
    needed: int | None = None  # items that would settle it


def find(claim: Claim, measurements: Measurements) -> Finding:
    expectation = claim.expectation
    found = estimate(expectation, measurements, claim.alpha)
    if expectation.side is None:
        return Finding("measured", estimate=found)
    verdict = decide(found.interval, expectation.side, expectation.bound)
    needed = None
    if verdict == "inconclusive" and found.more_would_settle:
        needed = items_to_settle(found.interval, expectation.bound, found.n, claim.alpha)
    return Finding(verdict, estimate=found, needed=needed)
