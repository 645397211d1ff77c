"""Earlier releases' results name what a case compares in its statistic alone."""

import re
from itertools import permutations

from cotbench.core.evidence import Term
from cotbench.core.results import CaseResult


def with_its_terms(case: CaseResult) -> CaseResult:
    """As far as they can be told. A report falls back on the statistic as it is written."""
    if "terms" in case.model_fields_set or not case.arms:
        return case
    measures = "|".join(
        map(re.escape, {"accuracy", *(m for a in case.arms.values() for m in a.means)})
    )
    plain = re.sub(rf"\.(?:{measures})\b", "", case.statistic)
    pairs = (pair for pair in permutations(case.arms, 2) if plain == " - ".join(pair))
    known = {"contrast": case.contrast or next(pairs, None), **_form_and_terms(case, measures)}
    return case.model_copy(update=known)


def _form_and_terms(case: CaseResult, measures: str) -> dict[str, object]:
    if found := re.fullmatch(
        r"correlation\((\w+)(?:\[(\w+)\])?, (\w+)(?:\[(\w+)\])?\)", case.statistic
    ):
        sides = ((found[at], found[at + 1]) for at in (1, 3))
        terms = [
            Term(weights=[(arm, m, 1) for arm in case.arms], group=group) for m, group in sides
        ]
        return {"form": "correlation", "terms": terms}
    column = rf"({'|'.join(map(re.escape, case.arms))})(?:\.({measures}))?"
    written = rf"(?:(spread|auroc)?\()?{column}(?: - {column}(?=\)))?\)?(?:\[([^]]+)\])?"
    if not (found := re.fullmatch(rf"{written}(?: ([-/]) {written})?", case.statistic)):
        return {}
    parts = found.groups()
    terms = [_term(case, *own) for own in (parts[:6], parts[7:]) if own[1]]
    return {"form": "ratio" if parts[6] == "/" else "difference", "terms": terms}


def _term(case: CaseResult, *parts: str) -> Term:
    scale, arm, measure, other, others_measure, group = parts
    weights = [(arm, measure or case.measure, 1.0), (other, others_measure or case.measure, -1.0)]
    tasks = [t for t in case.by_task if group in (t.task, "closed" if t.chance else "open")]
    items = {item for task in tasks for item in task.items}
    places = [place for place, item in enumerate(case.items) if item in items] or None
    return Term(
        weights=weights[: 1 + bool(other)], scale=scale or "mean", group=group, places=places
    )
