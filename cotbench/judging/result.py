"""Putting a case's result together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cotbench.core.claim import CaseName, Claim
from cotbench.core.evidence import Term
from cotbench.core.expectation import Contrast, Expectation
from cotbench.core.hashing import short_digest
from cotbench.core.item import Item
from cotbench.core.results import CaseResult, Display
from cotbench.core.table import rounded
from cotbench.judging.finding import Finding
from cotbench.judging.table import Mask, Table
from cotbench.measures.limits import is_share
from cotbench.measures.registry import MEASURES


def unfinished(name: CaseName, claim: Claim) -> CaseResult:
    """Return the result that is reported for a case whose real result never arrives."""
    return case_result(name, claim, Finding("error", "the case did not finish"))


def effect_of(finding: Finding) -> dict[str, Any]:
    """Return the fields of an `Effect` that a finding gives."""
    if (estimate := finding.estimate) is None:
        return {"reason": finding.reason}
    ends = {end: _finite(value) for end, value in estimate.interval._asdict().items()}
    return ends | {"n": estimate.n, "reason": finding.reason}


def case_result(
    name: CaseName, claim: Claim, finding: Finding, notes: Sequence[str] = (), **evidence: Any
) -> CaseResult:
    """Build a case's result from its finding.

    `evidence` has the further fields, which are reported and gated whatever the finding.
    """
    expectation, estimate = claim.expectation.about(finding.arm), finding.estimate
    return CaseResult(
        id=name.id,
        **vars(name),
        **effect_of(finding),
        verdict=finding.verdict,
        needed=finding.needed,
        advice=finding.advice,
        interval_method=estimate.method if estimate else "",
        flags_from_judging=list(dict.fromkeys(finding.flags)),
        notes=[*(estimate.notes if estimate else ()), *notes],
        chosen=finding.choice.chosen if finding.choice else None,
        choice=finding.choice,
        level=1 - claim.alpha,
        statistic=expectation.statistic,
        contrast=expectation.subtracted,
        form=expectation.form,
        side=expectation.side,
        bound=expectation.bound,
        absolute=expectation.absolute,
        display=_display(expectation),
        claim=claim.text,
        source=claim.source,
        measure=claim.measure,
        controls=claim.controls,
        paper=claim.paper,
        show=list(claim.show),
        suite_digest=claim.suite_digest,
        **evidence,
    )


def terms(expectation: Expectation, table: Table, used: Mask) -> list[Term]:
    def term(contrast: Contrast) -> Term:
        members = table.members(contrast.group, contrast.arm) & used
        by_arm = expectation.form == "correlation"  # Each arm then has a group of its own.
        return Term(
            weights=[(column.arm, column.measure, weight) for column, weight in contrast.weights],
            scale="trend" if contrast.levels else contrast.scale,
            per=(contrast.per.arm, contrast.per.measure) if contrast.per else None,
            group=str(contrast.group) if contrast.group else None,
            places=np.flatnonzero(members).tolist() if contrast.group and not by_arm else None,
        )

    return list(map(term, expectation.contrasts))


def _finite(value: float) -> float | None:
    return round(value, 9) if np.isfinite(value) else None


def _display(expectation: Expectation) -> Display:
    left, measure = expectation.left, MEASURES.get(expectation.measures[0])
    means = [contrast for contrast in expectation.contrasts if contrast.scale == "mean"]
    subtracts = expectation.form == "difference" and bool(expectation.right)
    signed = subtracts or any(weight < 0 for mean in means for _, weight in mean.weights)
    if expectation.form == "correlation" or left.scale == "auroc":
        return Display(unit="AUROC" if left.scale == "auroc" else "r", signed=signed)
    if expectation.form == "ratio" or left.is_relative:
        is_ratio = expectation.form == "ratio" or left.scale == "mean"
        return Display(unit="times" if is_ratio and not signed else "", signed=signed)
    words = [measure.unit if measure else "", "per level" if expectation.trends else ""]
    if share := is_share(expectation):
        words.insert(0, "points" if signed or left.scale != "mean" else "%")
    return Display(factor=100 if share else 1, unit=" ".join(filter(None, words)), signed=signed)


def data_digest(items: Sequence[Item]) -> str:
    """Digest the items, with the columns that a template shows, which an item's id leaves out."""
    return short_digest([(item.id, item.question.columns, item.aliases) for item in items])


def chance_accuracy(items: Sequence[Item]) -> float | None:
    options = [len(item.question.options) for item in items]
    return rounded(float(np.mean(1 / np.array(options)))) if options and all(options) else None
