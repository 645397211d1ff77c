"""All that judging needs of a suite."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from cotbench.core.expectation import Expectation
from cotbench.core.judge import Judge, Label
from cotbench.core.thinking import ReplyPart

Draws = Literal["each"] | int
CURVE = "curve"  # the one exhibit whose numbers judging works out
SWEPT = "swept"  # the model of a case that sweeps models, and has no arm on `--model`


class Look(NamedTuple):
    """How far a case that may stop early has come."""

    items: float  # as a share of all
    alpha: float  # as a share of the case's


ONLY_LOOK = Look(1, 1)
LOOKS = (Look(0.25, 0.02), Look(0.5, 0.08), Look(1, 0.9))


class PaperFigures(TypedDict, total=False):
    reports: str | None
    accuracy: dict[str, dict[str, float]]  # by model and arm, in per cent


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
    measure: str  # what an arm's name stands for in the expectation
    expectation: Expectation
    alpha: float  # this case's share of the suite's
    also: tuple[str, ...] = ()
    source: str | None = None
    controls: str | None = None
    paper: PaperFigures = field(default_factory=PaperFigures)
    show: tuple[str, ...] = ()
    look_at: ReplyPart = "answer"  # what of a reply the measures see
    suite_digest: str = ""
    judge: Judge | None = None
    labels: tuple[Label, ...] | None = None  # of `measure`
    shares_labels: bool = False  # with cases on other tasks

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys([self.measure, *self.expectation.measures_read, *self.also]))
