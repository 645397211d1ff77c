"""Taking out of a run's results what must not be shared. The terminal has it all."""

import re

from cotbench.core.results import CaseResult, Results

_FOLDERS = re.compile(
    r"(?<![\w:/.~])(?:[A-Za-z]:\\|/)(?:[^\s/\\:'\"]+[/\\])+|(?<=hf:)/(?:[^\s/]+/)+"
)
# A quotation may have been cut short, and so lack its closing mark.
_QUOTATION = re.compile(r"""(?<!\w)(["']).*?(?:\1(?!\w)|$)""")
# What a server says stands in brackets, and what a user's code raises stands after its type.
_FOREIGN = re.compile(r"(?<= \().*(?=\))|(?<=Error: ).*|(?<=Exception: ).*", re.S)


def to_be_shared(results: Results) -> Results:
    cases = [case.with_reason(_shareable_reason(case)) for case in results.cases]
    return Results(run=results.run, cases=cases)


def _shareable_reason(case: CaseResult) -> str | None:
    """Drop folders, and all of an error that is not our own words, as it may hold a gold."""
    reason = case.reason and _FOLDERS.sub("", case.reason)
    if not (reason and case.verdict == "error"):
        return reason
    return _QUOTATION.sub('"…"', _FOREIGN.sub("…", reason))
