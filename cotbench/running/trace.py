"""Whether a claim was changed after its replies were first judged. The store keeps each form."""

from collections.abc import Callable

from cotbench.core.hashing import digest
from cotbench.core.results import CHANGED, CaseResult
from cotbench.core.transcript import Transcript

Form = dict[str, str]
# It adds a value to the store's list under a key, unless it is there, and gives the whole list.
Remember = Callable[[str, Form], list[Form]]


def _form(transcript: Transcript) -> Form:
    claim, expectation = transcript.claim, transcript.claim.expectation
    statistic = f"abs({expectation.statistic})" if expectation.absolute else expectation.statistic
    expected = f"{statistic} {expectation.side} {expectation.bound:g}"
    if expectation.cheapest:
        expected = f"the fewest {expectation.cheapest} within {-expectation.bound:g} of the best"
    form = {
        "expectation": expected if expectation.side else "none",
        "measure": claim.measure,
        "level": f"{100 * (1 - claim.alpha):.4g}%",
        "no_answer": "wrong" if claim.no_answer_is_wrong else "not set",
    }
    asked = {"seed": str(transcript.seed), "limit": str(transcript.limit or "all")}
    asked["skip"] = str(transcript.skip)
    return form if transcript.seed is None else form | asked


def remember_form(transcript: Transcript, remember: Remember) -> list[Form]:
    key = digest("forms of a claim", transcript.case.id, transcript.origin.quick)
    return remember(key, _form(transcript))


def with_trace(result: CaseResult, transcript: Transcript, remember: Remember) -> CaseResult:
    """Remember the claim as it is now, and note how it differs from its first form.

    A pilot is there to change the claim, and a case without an estimate has shown nothing.
    """
    if transcript.origin.pilot or result.estimate is None:
        return result
    (first, *later), now = remember_form(transcript, remember), _form(transcript)
    changes = [
        f"its {name} from {before} to {now[name]}"
        for name, before in first.items()
        if now.get(name, before) != before
    ]
    if not changes or first["expectation"] == now["expectation"] == "none":
        return result
    note = f"The claim was changed after its replies were first judged: {', and '.join(changes)}."
    note += f" It has been judged in {1 + len(later)} forms." if later[1:] else ""
    flags = [*result.flags_from_judging, CHANGED]
    return result.model_copy(update={"flags_from_judging": flags, "notes": [note, *result.notes]})
