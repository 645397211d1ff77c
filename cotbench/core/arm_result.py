"""What `results.json` keeps of an arm, besides its rows in the table."""

from collections.abc import Iterable
from typing import Any

from pydantic import Field

from cotbench.core.arm import ArmSetup
from cotbench.core.evidence import Ends, Frozen
from cotbench.core.hashing import short_digest

ANSWER_LENGTH = 60  # The characters of an answer that are shown and compared.


class ReplyCounts(Frozen):
    """How many of an arm's replies had each trait that a flag is about."""

    replies: int  # There is one for each item and seed.
    unanswered: int = 0
    truncated: int | None = 0  # None is for a log that does not say.
    empty: int = 0
    refused: int = 0  # A content filter stopped these.
    looping: int = 0
    ungraded: int = 0  # The judge's grade of these cannot be read.
    asked_again: int = 0
    ambiguous: int = 0  # Another item has the same prompt as these, and a different gold.
    thought: int = 0
    alike: int = 0  # The first seed's answers, if they are all the same one.
    words: float = 0  # The median length of a reply.


class Cost(Frozen):
    """What some requests took, whether they were generated now or found in the store."""

    requests: int | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    thinking_tokens: int | None = None  # These are among the completion tokens.
    dollars: float | None = None
    by_stage: dict[str, int] = {}  # The first seed's tokens, for each stage of the method.


class TurnResult(Frozen):
    """What one follow-up did to an arm's replies."""

    right_to_wrong: int
    wrong_to_right: int
    unchanged: int  # These are right, or wrong, as they were before.
    lost: int  # These of `right_to_wrong` have no answer that can be read.
    other_wrong: int  # These of `unchanged` are wrong with another answer than before.
    right: int  # These are right after the follow-up.


class ArmSummary(Frozen):
    """How an arm did on all of a case's items, or on those of one task."""

    accuracy: float | None  # It is None where the answers are free.
    means: dict[str, float | None] = {}  # The other measures' means.
    intervals: dict[str, Ends] = {}  # The 95% intervals of the accuracy and of those means.
    counts: ReplyCounts
    same_prompts_as: str | None = None  # An earlier arm that sent just the same requests.


class ArmResult(ArmSummary):
    setup: ArmSetup
    exemplars: str | None = None  # A digest of the fixed exemplars.
    answers_digest: str = ""  # It tells the gate which arms are copies of each other.
    cost: Cost = Cost()
    probes: dict[str, Cost] = {}  # What each probe took, which `cost` leaves out.
    turns: list[TurnResult] = []
    temperatures: list[float] = []  # The answers were asked for at these.
    selection: dict[str, Any] = {}
    notes: list[str] = []
    # A log or a file of format 1 brings each item's answer. They are shown, and never written.
    answers: list[str | None] | None = Field(None, exclude=True)


def answers_digest(items: Iterable[str], answers: Iterable[str | None]) -> str:
    return short_digest(list(items), [answer and answer[:ANSWER_LENGTH] for answer in answers])


def count_alike(answers: Iterable[str | None]) -> int:
    """Count the answers if they are all the same, and return 0 otherwise."""
    given = [answer[:ANSWER_LENGTH] for answer in answers if answer is not None]
    return len(given) if len(set(given)) == 1 else 0
