"""A claim and its table make a verdict."""

from dataclasses import dataclass, replace

from cotbench.core.claim import Claim
from cotbench.core.evidence import Choice
from cotbench.core.expectation import Expectation
from cotbench.core.results import Verdict
from cotbench.judging.choosing import choose
from cotbench.judging.estimation import estimate
from cotbench.judging.pairing import Estimate
from cotbench.judging.table import Table
from cotbench.measures import MEASURES
from cotbench.measures.limits import statistic_limits
from cotbench.stats.verdict import decide_claim, items_for_margin, items_to_settle

_AT_ZERO = "Every arm scores zero, which says more about the task or its golds than about the claim"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str | None = None  # where there is no estimate
    estimate: Estimate | None = None
    needed: int | None = None  # items, or draws, that would settle it
    flags: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # The sentences that explain those flags.
    choice: Choice | None = None
    arm: str | None = None  # of a choice: the one that `estimate` is of

    @property
    def is_decided(self) -> bool:
        return self.verdict in ("supported", "refuted")

    def flagged(self, flag: str, doubt: str) -> "Finding":
        return replace(self, flags=(*self.flags, flag), doubts=(doubt, *self.doubts))

    @property
    def conclusion(self) -> str:
        chosen = self.choice and self.choice.chosen
        return f"a choice of {chosen}" if chosen else self.verdict


def find(claim: Claim, table: Table) -> Finding:
    expectation = claim.expectation
    at_zero = expectation.side and not table.mistake and _every_arm_scores_zero(expectation, table)
    if at_zero and (expectation.form != "difference" or expectation.cheapest):
        return Finding("inconclusive", _AT_ZERO)
    if expectation.cheapest:
        choice, arm, found = choose(expectation, table, claim.alpha)
        verdict: Verdict = "supported" if choice.chosen else "inconclusive"
        return Finding(verdict, None, found, choice.arms[arm].needed, choice=choice, arm=arm)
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
    scores = all(name == "accuracy" or MEASURES[name].samples for name in expectation.measures)
    return scores and not any((table.values(each) > 0).any() for each in expectation.columns)
