"""Read a case of `results.json`, or write one as the releases did."""

from cotbench.core.results import CaseResult
from cotbench.files.migrations.results import results_from_format_1

PROMISED = (
    *("id", "suite", "task", "model", "verdict", "reason", "estimate", "low", "high", "n"),
    *("notes", "terms", "items", "left_out", "given_away"),
)


def values(case, arm, measure="accuracy"):
    """Return every item's mean over the seeds."""
    return CaseResult.model_validate(case).table.values(arm, measure)


def case_of_format_1(**fields):
    written = {"id": "", "suite": "s", "task": "t", "model": "m", "items": []} | fields
    return CaseResult.model_validate(results_from_format_1({"cases": [written]})["cases"][0])
