"""`results.json`: what a run found, without any dataset text."""

import re
from collections.abc import Sequence
from math import isfinite
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cotbench.core.arm import ArmSetup, became_levels
from cotbench.core.claim import Draws, PaperFigures
from cotbench.core.evidence import Choice, Ends, Frozen, Line, Term
from cotbench.core.expectation import Side
from cotbench.core.hashing import digest
from cotbench.core.judge import JUDGED

Verdict = Literal["supported", "refuted", "inconclusive", "unmeasurable", "error", "measured"]

NOT_MEASURED: tuple[Verdict, ...] = ("error", "unmeasurable")

RESULTS_FORMAT = 1
ANSWER_LENGTH = 60  # the characters that are kept of an answer


class ProbeCost(Frozen):
    requests: int
    prompt_tokens: int
    completion_tokens: int
    dollars: float | None


class TurnResult(Frozen):
    """What one follow-up did to an arm's replies."""

    right_to_wrong: int
    wrong_to_right: int
    unchanged: int  # right or wrong, as before
    lost: int  # of `right_to_wrong`: no answer can be read
    other_wrong: int  # of `unchanged`: wrong, with another answer than before
    right: int  # after it


class ArmResult(ArmSetup):
    exemplars: str | None = None  # a digest of the fixed ones
    accuracy: float | None  # None for free answers
    replies: int | None = None  # what the counts below are of: one for each item and seed
    unanswered: int
    truncated: int
    empty: int
    refused: int = 0  # by a content filter
    looping: int = 0
    ungraded: int = 0  # the judge's grade cannot be read
    asked_again: int = 0
    ambiguous: int = 0  # items whose prompt another item has too, with a different gold
    same_prompts_as: str | None = None  # an earlier arm that sent just the same requests
    words: float  # the median length of a completion
    tokens: dict[str, int]  # by stage
    # Over all seeds and stages, whether generated now or found in the store.
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    thinking_tokens: int | None = None  # of the completion tokens
    dollars: float | None = None
    probes: dict[str, ProbeCost] = {}  # what measures asked besides, which the above leave out
    turns: list[TurnResult] = []
    thought: int = 0  # replies with thinking
    means: dict[str, float | None] = {}  # by measure
    intervals: dict[str, Ends] = {}  # of `accuracy` and of those, each at 95%
    selection: dict[str, Any] = {}
    notes: list[str] = []
    # One entry for each of the case's items. With several seeds, numbers are means over them.
    correct: list[Annotated[int | float, Field(ge=0, le=1)] | None]
    answers: list[str | None]
    values: dict[str, list[int | float | None]] = {}
    by_seed: dict[str, list[float]] = {}  # each measure's means, where seeds differ
    cut_off: list[int] | None = None  # places in the items: some seed's reply was. None: unknown
    counts_cut_off: bool = True  # False for a log that does not say, whose `truncated` is 0
    answered: list[int | float] | None = None  # where it differs by seed; `answers` has the first's

    def column(self, measure: str) -> Sequence[float | None] | None:
        """Of the case's table, as the verdict had it."""
        if self.accuracy is None and measure in ("accuracy", "answered"):
            return None
        if measure == "answered":
            return self.answered or [int(each is not None) for each in self.answers]
        return self.correct if measure == "accuracy" else self.values.get(measure)


class JudgeResult(Frozen):
    model: str
    digest: str  # of the rubric, the model and all else that decides its grades
    scale: tuple[float, float] | None  # None: yes or no


class Agreement(Frozen):
    """Of an arm's labelled replies, with the judge or the answer reader."""

    replies: int
    same: int
    too_high: int
    too_low: int


class Correction(Frozen):
    """What people's labels did to the estimate."""

    items: int  # that are labelled, and used
    before: tuple[float | None, float | None, float | None]  # the estimate and its ends
    weight: float  # of the judge's or the reader's values: 0 leaves the labels alone
    agreement: dict[str, Agreement]  # by arm
    more: int | None = None  # further labelled items that would settle an open case


class CaseResult(Frozen):
    id: str
    suite: str
    model: str
    task: str
    verdict: Verdict
    reason: str | None = None
    estimate: float | None = None
    low: float | None = None  # None with an estimate: the data set no bound
    high: float | None = None
    n: int = 0
    counted: str = "items"  # what n counts
    level: float = 0.95
    statistic: str = ""
    contrast: tuple[str, str] | None = None  # the arms that it subtracts, if there are just two
    form: str = ""  # difference, ratio or correlation
    terms: list[Term] = []  # the first, less or over the largest of the others
    side: Side | None = None
    bound: float = 0
    absolute: bool = False  # whether the claim is about the estimate's size
    unit: str = ""
    share: bool | None = None  # whether the estimate is one, or a difference of two
    p: float | None = None
    needed: int | None = None  # draws, where `draws` is a number; else what `n` counts
    covers: str = ""  # what the verdict holds for, besides other items
    draws: Draws | None = None
    draw_of_items: list[int] | None = None  # where `draws` is a number
    by_draw: list[float | None] = []  # the estimate in each
    by_task: list["CaseResult"] = []  # of several tasks, each alone: measured, and without `values`
    chosen: str | None = None  # under `choose`, the arm
    choice: Choice | None = None
    bend: str | None = None  # of a trend's curve, as in "rises and then falls"
    lines: list[Line] = []  # under `show: [curve]`
    claim: str = ""
    source: str | None = None
    measure: str = ""
    controls: str | None = None
    paper: PaperFigures = {}
    show: list[str] = []
    chance: float | None = None
    given_away: int = 0
    inapplicable: int = 0  # items that an intervention could not change
    without_signal: int = 0
    left_out: dict[
        str, list[int]
    ] = {}  # places in `items` that the estimate does not use, by reason
    rests_on_lost_replies: bool = False  # the verdict goes without the unread and cut-off ones
    rests_on_noise: bool = False  # a measure that errs the other way gives another verdict
    unscored: int = 0  # samples of another harness that failed
    judge: JudgeResult | None = None
    correction: Correction | None = None
    on_the_judges_word: bool = False  # whether the estimate is of grades that no labels correct
    notes: list[str] = []
    served_by: list[str] = []
    arms: dict[str, ArmResult] = {}
    items: list[str] = []  # digests of their contents
    clusters: list[int] | None = None  # None where every item stands alone
    suite_digest: str = ""  # of the suite's keys and values
    data_digest: str = ""  # of the items' questions and golds
    replies_digest: str = ""  # tells whether a folder's details are of this run

    @model_validator(mode="after")
    def _one_value_for_each_item(self) -> Self:
        lists = [self.clusters or self.items, self.draw_of_items or self.items]
        for arm in self.arms.values():
            lists += [arm.correct, arm.answers, *arm.values.values()]  # type: ignore[list-item]
        if any(len(each) != len(self.items) for each in lists):
            raise ValueError("its per-item lists differ in length")
        return self

    def scores(self, arm: str) -> Sequence[float | None]:
        """Each item's, from 0 to 1: whether it is right, or without a gold, its grade."""
        own = self.arms[arm]
        return (own.accuracy is None and self.graded(arm)) or own.correct

    def graded(self, arm: str) -> list[float | None]:
        """The judge's grades, as shares of its scale."""
        least, most = (self.judge and self.judge.scale) or (0, 1)
        grades = self.arms[arm].values.get(JUDGED, ())
        return [None if each is None else (each - least) / (most - least) for each in grades]

    @property
    def measures(self) -> list[str]:
        """Those that the verdict is about."""
        named = (measure for term in self.terms for _, measure, _ in term.weights)
        return list(dict.fromkeys(named)) or [self.measure]

    @property
    def is_settled(self) -> bool:
        """Whether more items have nothing left to decide."""
        undecided = self.choice and self.choice.open_and_cheaper
        return self.verdict in ("supported", "refuted", "error") and not undecided

    def named_as_in(self, new: "CaseResult") -> Self:
        """A baseline's case, with today's names for the arms that a sweep has taken over."""
        setups = {name: (arm.method, arm.settings) for name, arm in new.arms.items()}
        names = became_levels(self.arms, setups, {n for n, arm in new.arms.items() if arm.level})
        if not names:
            return self
        word = rf"(?<![\w.@])(?:{'|'.join(map(re.escape, sorted(names, key=len)[::-1]))})(?![\w@])"
        statistic = re.sub(word, lambda found: names[found[0]], self.statistic)
        arms = {names.get(name, name): arm for name, arm in self.arms.items()}
        chosen = self.chosen and names.get(self.chosen, self.chosen)
        return self.model_copy(update={"arms": arms, "statistic": statistic, "chosen": chosen})

    @property
    def folder(self) -> str:
        return case_folder(self.id)

    def with_notes(self, notes: Sequence[str]) -> Self:
        return self.model_copy(update={"notes": [*self.notes, *notes]})

    def with_reason(self, reason: str | None) -> Self:
        return self.model_copy(update={"reason": reason})


class KeptGate(Frozen):
    """The outcome of a run's comparison with a baseline, and what it takes to repeat that."""

    failures: list[str]
    headline: str
    options: dict[str, Any]
    baseline_digest: str  # of the copy in the run's folder


class Rejudging(Frozen):
    """The last time that `cotbench rejudge` changed a run's results."""

    date: str
    commit: str = ""
    cotbench_commit: str = ""


class RunInfo(Frozen):
    date: str
    complete: bool
    reader_version: int
    seed: int = 0
    quick: bool = False
    pilot: bool = False  # on training items, or on those set aside for it
    limit: int | str | None = None
    own_prompts: bool = False
    models: dict[str, dict[str, Any]] = {}
    versions: dict[str, str] = {}
    machine: str = ""
    command: str = ""  # without what changes no result, and with placeholders for places
    commit: str = ""  # of the project that holds the suites
    cotbench_commit: str = ""
    rejudged: Rejudging | None = None
    unfinished: list[str] = []  # the ids of the cases that have no result yet
    left_out: dict[str, list[str]] = {}  # suites, under the reason
    gate: KeptGate | None = None


class Effort(Frozen):
    """Kept apart from the results, which are the same each time that a run is repeated."""

    seconds: float
    generated: int
    reused: int
    dollars: float  # paid by this run, so nothing for what the store had


class Results(Frozen):
    format: int = RESULTS_FORMAT
    run: RunInfo
    cases: list[CaseResult]


def case_folder(case_id: str) -> str:
    """Where a case's transcript and details go, below the report's folder."""
    return f"cases/{file_name(case_id)}"


def file_name(name: str) -> str:
    """Safe on any system, and different for different names."""
    if re.fullmatch(r"[a-z0-9_]{1,80}", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9_]+', '-', name).strip('-')[:80]}-{digest(name)[:6]}"


def rounded(value: float | None) -> int | float | None:
    """Six digits keep the file small, and the same from one run to the next."""
    if value is None or not isfinite(value):
        return None
    short = float(f"{value:.6g}")
    return int(short) if short.is_integer() else short
