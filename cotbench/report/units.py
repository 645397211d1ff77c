"""The unit in which people read an estimate. Results keep a share between 0 and 1."""

import re
from typing import NamedTuple

from cotbench.core.results import CaseResult
from cotbench.measures.limits import measures_a_share

_RELATIVE = re.compile(r" / |\b(?:auroc|correlation|relative_gap)\(")
_OF_SHARES = re.compile(r" - |\b(?:spread|gap|trend)\(")


class Scale(NamedTuple):
    factor: int
    unit: str


def scale(case: CaseResult) -> Scale:
    if _is_share(case):
        unit = "points" if _OF_SHARES.search(case.statistic) else "%"
        return Scale(100, f"{unit} {case.unit}".rstrip())
    return Scale(1, case.unit or _name_of_number(case.statistic))


def _name_of_number(statistic: str) -> str:
    if statistic.startswith("correlation("):
        return "r"
    if statistic.startswith("auroc("):
        return "AUROC"
    return "times" if " / " in statistic and " - " not in statistic else ""


def _is_share(case: CaseResult) -> bool:
    """Earlier releases' results tell it through the statistic alone."""
    if case.share is not None:
        return case.share
    measures = re.findall(r"\.([a-z_]\w*)", case.statistic) or [case.measure]
    return not _RELATIVE.search(case.statistic) and all(map(measures_a_share, measures))
