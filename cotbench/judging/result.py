"""Putting a case's result together."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from cotbench.core.claim import CaseName, Claim
from cotbench.core.evidence import Term
from cotbench.core.expectation import Contrast, Expectation
from cotbench.core.hashing import short_digest
from cotbench.core.item import Item
from cotbench.core.results import CaseResult, rounded
from cotbench.judging.finding import Finding
from cotbench.judging.table import Mask, Table
from cotbench.measures.limits import is_share
from cotbench.measures.registry import MEASURES


def unfinished(name: CaseName, claim: Claim) -> CaseResult:
    """What is reported of a case if its result never arrives."""
    return case_result(name, claim, Finding("error", "the case did not finish"))


def case_result(
    name: CaseName, claim: Claim, finding: Finding, items: Sequence[Item] = (), **tallies: Any
) -> CaseResult:
    """`tallies` are the further fields. They are reported, and gated, whatever the finding."""
    expectation = claim.expectation.about(finding.arm) if finding.arm else claim.expectation
    if found := finding.estimate:
        tallies |= {end: _finite(value) for end, value in found.interval._asdict().items()}
        tallies |= {"n": found.n, "counted": found.counted, "p": rounded(found.p)}
        tallies["notes"] = [*found.notes, *tallies.get("notes", ())]
    return CaseResult(
        id=name.id,
        **vars(name),
        verdict=finding.verdict,
        reason=finding.reason,
        needed=finding.needed,
        chosen=finding.choice.chosen if finding.choice else None,
        choice=finding.choice,
        rests_on_lost_replies=finding.rests_on_lost_replies,
        rests_on_noise=finding.rests_on_noise,
        level=1 - claim.alpha,
        statistic=expectation.statistic,
        contrast=expectation.subtracted,
        form=expectation.form,
        side=expectation.side,
        bound=expectation.bound,
        absolute=expectation.absolute,
        unit=_unit(expectation),
        share=is_share(expectation),
        claim=claim.text,
        source=claim.source,
        measure=claim.measure,
        controls=claim.controls,
        paper=claim.paper,
        show=list(claim.show),
        suite_digest=claim.suite_digest,
        chance=_chance(items),
        items=[item.id for item in items],
        clusters=cluster_numbers(item.cluster for item in items),
        data_digest=_data_digest(items),
        **tallies,
    )


def terms(expectation: Expectation, table: Table, used: Mask) -> list[Term]:
    def term(own: Contrast) -> Term:
        members = table.members(own.group, own.arm) & used
        by_arm = expectation.form == "correlation"  # each arm then has a group of its own
        return Term(
            weights=[(each.arm, each.measure, weight) for each, weight in own.weights],
            scale="trend" if own.levels else own.scale,
            per=(own.per.arm, own.per.measure) if own.per else None,
            group=str(own.group) if own.group else None,
            places=np.flatnonzero(members).tolist() if own.group and not by_arm else None,
        )

    return list(map(term, expectation.contrasts))


def _finite(value: float) -> float | None:
    return round(value, 9) if np.isfinite(value) else None


def _unit(expectation: Expectation) -> str:
    measure = MEASURES.get(expectation.measures[0])
    unitless = expectation.form != "difference" or expectation.left.is_relative
    unit = "" if unitless or measure is None else measure.unit
    return f"{unit} per level".strip() if expectation.trends and not unitless else unit


def _data_digest(items: Sequence[Item]) -> str:
    """An item's id leaves out the columns that a template shows."""
    contents = [(item.id, item.question.columns, item.aliases) for item in items]
    return short_digest(contents) if items else ""


def _chance(items: Sequence[Item]) -> float | None:
    options = [len(item.question.options) for item in items]
    return rounded(float(np.mean(1 / np.array(options)))) if options and all(options) else None


def cluster_numbers(names: Iterable[str]) -> list[int] | None:
    numbers: dict[str, int] = {}
    clusters = [numbers.setdefault(name, len(numbers)) for name in names]
    return clusters if len(numbers) < len(clusters) else None
