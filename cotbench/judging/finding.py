"""Finding the verdict on a claim from its table."""

from dataclasses import dataclass, replace

from cotbench.core.claim import Claim
from cotbench.core.evidence import Advice, Choice
from cotbench.core.expectation import Expectation
from cotbench.core.results import WITHHELD, Verdict
from cotbench.judging.advice import advise
from cotbench.judging.choosing import choose
from cotbench.judging.estimation import estimate
from cotbench.judging.pairing import Estimate
from cotbench.judging.table import Table
from cotbench.measures import MEASURES
from cotbench.measures.limits import statistic_limits
from cotbench.stats.verdict import decide_claim

_AT_ZERO = "Every arm scores zero, which says more about the task or its golds than about the claim"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str | None = None  # Why there is no estimate, or why the verdict is withheld.
    estimate: Estimate | None = None
    needed: int | None = None  # How many items, or draws, would settle the claim.
    flags: tuple[str, ...] = ()
    choice: Choice | None = None
    arm: str | None = None  # In a choice, this is the arm that `estimate` is about.
    advice: Advice | None = None

    @property
    def is_decided(self) -> bool:
        return self.verdict in ("supported", "refuted")

    def withheld(self, why: str) -> "Finding":
        """Keep the numbers, and take the verdict away. `why` says what would settle it."""
        reason = f"The verdict is withheld: {why}"
        return Finding("inconclusive", reason, self.estimate, flags=(WITHHELD,), arm=self.arm)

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
        choice, arm, effect = choose(expectation, table, claim.alpha)
        verdict: Verdict = "supported" if choice.chosen else "inconclusive"
        return Finding(verdict, None, effect, choice.arms[arm].needed, choice=choice, arm=arm)
    effect = estimate(expectation, table, claim.alpha)
    effect = replace(effect, interval=effect.interval.within(*statistic_limits(expectation)))
    if expectation.side is None:
        return Finding("measured", estimate=effect)
    if at_zero:
        return Finding(
            "inconclusive", estimate=replace(effect, notes=(f"{_AT_ZERO}.", *effect.notes))
        )
    verdict = decide_claim(
        effect.interval, expectation.side, expectation.bound, expectation.absolute
    )
    if verdict != "inconclusive":
        return Finding(verdict, estimate=effect)
    units = len(set(table.clusters[effect.used])) if table.draws else effect.n
    needed, advice = advise(claim, effect, units)
    return Finding(verdict, estimate=effect, needed=needed, advice=advice)


def _every_arm_scores_zero(expectation: Expectation, table: Table) -> bool:
    scores = all(name == "accuracy" or MEASURES[name].samples for name in expectation.measures)
    return scores and not any((table.values(column) > 0).any() for column in expectation.columns)
