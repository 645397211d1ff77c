"""A suite's claim, which is all that judging needs of the suite."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from cotbench.core.check import Check
from cotbench.core.expectation import Expectation
from cotbench.core.judge import Judge, Label
from cotbench.core.thinking import ReplyPart

Draws = Literal["each"] | int
CURVE = "curve"  # This is the one exhibit whose numbers judging works out.
# This stands for the model of a case that sweeps models and has no arm on `--model`.
SWEPT = "swept"


class Look(NamedTuple):
    """How far a case that may stop early has come."""

    items: float  # The share of all items that have been asked.
    alpha: float  # The share of the case's alpha that this look spends.


ONLY_LOOK = Look(1, 1)
LOOKS = (Look(0.25, 0.02), Look(0.5, 0.08), Look(1, 0.9))


class PaperFigures(TypedDict, total=False):
    reports: str | None
    accuracy: dict[str, dict[str, float]]  # The paper's accuracies in per cent, by model and arm.


@dataclass(frozen=True)
class CaseName:
    suite: str
    task: str
    model: str

    @property
    def id(self) -> str:
        return f"{self.suite}[{self.task}-{self.model}]"


@dataclass(frozen=True)
class Claim:
    text: str
    measure: str  # An arm's name stands for this measure in the expectation.
    expectation: Expectation
    alpha: float  # This case's share of the suite's alpha.
    also: tuple[str, ...] = ()
    source: str | None = None
    controls: str | None = None
    paper: PaperFigures = field(default_factory=PaperFigures)
    show: tuple[str, ...] = ()
    look_at: ReplyPart = "answer"  # The part of a reply that the measures see.
    suite_digest: str = ""
    judge: Judge | None = None
    labels: tuple[Label, ...] | None = None  # People's labels, which correct `measure`.
    no_answer_is_wrong: bool = False  # Whether failing to answer in time is part of the claim.
    shares_labels: bool = False  # Whether cases on other tasks use the same labels.
    checks: tuple[Check, ...] = ()
    smallest_effect: float | None = None  # It serves only the advice on the number of items.

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys([self.measure, *self.expectation.measures_read, *self.also]))
