"""`results.json`: what a run found, with no question, gold, answer or reply in it."""

import re
from collections.abc import Sequence, Sized
from typing import Any, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from cotbench.core.arm_result import ArmResult, ArmSummary
from cotbench.core.claim import Draws, PaperFigures
from cotbench.core.evidence import Advice, Choice, Frozen, Line, Term
from cotbench.core.expectation import Side
from cotbench.core.hashing import digest
from cotbench.core.table import StoredTable

Verdict = Literal["supported", "refuted", "inconclusive", "unmeasurable", "error", "measured"]

NOT_MEASURED: tuple[Verdict, ...] = ("error", "unmeasurable")

RESULTS_FORMAT = 2

# These flags are found in judging. The report works out the others from the arms' counts.
WITHHELD, JUDGES_WORD, CHANGED = "withheld", "judge's word", "claim changed"

# These are the reasons for which the estimate leaves an item out.
INAPPLICABLE = "an intervention cannot apply"
WITHOUT_SIGNAL = "no signal"
UNGRADED = "the judge's grade cannot be read"
OUTSIDE = "outside the groups compared"


class Display(Frozen):
    """How people read a case's estimate. The estimate itself keeps a share between 0 and 1."""

    factor: int = 1
    unit: str = ""
    signed: bool = False  # Whether it is a difference or a slope, and so is written with its sign.


class JudgeResult(Frozen):
    model: str
    digest: str  # A digest of the rubric, the model and all else that decides the grades.
    scale: tuple[float, float] | None  # With no scale, the judge says yes or no.
    served_as: str = ""  # The name that the judge's server gave for its model.
    rubrics: list[str] = []  # A digest of each item's rubric, if the rubric quotes anything.


class Agreement(Frozen):
    """How often the labels of an arm's replies agree with the judge or the answer reader."""

    replies: int
    same: int
    too_high: int
    too_low: int


class Correction(Frozen):
    """What people's labels did to the estimate."""

    items: int  # How many labelled items were used.
    # The estimate and its two ends before the correction.
    before: tuple[float | None, float | None, float | None]
    weight: float  # The weight of the judge's or the reader's values. At 0, only the labels count.
    agreement: dict[str, Agreement]  # Each arm has its own agreement.
    more: int | None = None  # How many more labelled items would settle an open case.


class Effect(Frozen):
    """An estimate and its interval, on one task or on several that are pooled."""

    task: str
    estimate: FiniteFloat | None = None
    low: FiniteFloat | None = None  # None beside an estimate means that the data set no bound.
    high: FiniteFloat | None = None
    n: int = 0
    reason: str | None = None  # Why there is no estimate, or why the verdict is withheld.
    chance: float | None = None  # The accuracy of guessing, where every item has options.

    @property
    def ends(self) -> tuple[float | None, float | None, float | None]:
        return self.estimate, self.low, self.high


class TaskResult(Effect):
    """One task of a pool, alone. Its items follow those of the task before it in the table."""

    size: int
    arms: dict[str, ArmSummary] = {}


class CaseResult(Effect):
    id: str
    suite: str
    model: str
    verdict: Verdict
    # What `n` counts. A stored correlation may count its arms, and have a `p`.
    counted: str = "items"
    level: float = 0.95
    p: float | None = None
    needed: int | None = None  # How many of what `n` counts, or of numbered draws, would settle it.
    advice: Advice | None = None
    interval_method: str = ""
    covers: str = ""  # What the verdict holds for, besides other items.
    flags_from_judging: list[str] = []
    notes: list[str] = []

    # What the suite claims.
    claim: str = ""
    source: str | None = None
    controls: str | None = None
    paper: PaperFigures = {}
    show: list[str] = []
    measure: str = ""
    statistic: str = ""
    contrast: tuple[str, str] | None = None  # The arms that it subtracts, if there are just two.
    form: str = ""  # It is a difference, a ratio or a correlation.
    terms: list[Term] = []  # The statistic sets the first against the largest of the others.
    side: Side | None = None
    bound: float = 0
    absolute: bool = False  # Whether the claim is about the estimate's size.
    display: Display = Display()
    draws: Draws | None = None

    # What only some kinds of claim have.
    by_draw: list[float | None] = []  # The estimate in each draw.
    by_task: list[TaskResult] = []
    chosen: str | None = None  # The arm that `choose` picked.
    choice: Choice | None = None
    lines: list[Line] = []
    judge: JudgeResult | None = None
    correction: Correction | None = None

    # What it all rests on.
    arms: dict[str, ArmResult] = {}
    items: list[str] = []  # Digests of the items' contents.
    table: StoredTable = StoredTable()
    left_out: dict[str, list[int]] = {}  # By reason, the places in `items` that `n` leaves out.
    given_away: int = 0
    skipped: int = 0  # The suite passed over this many of each task's first items.
    too_good_for: list[str] = []  # These arms need mistakes that the model did not make.
    unscored: int = 0  # The samples of another harness that failed.
    served_by: list[str] = []
    datasets: dict[str, str] = {}  # Each task has the source of its items.
    suite_digest: str = ""
    data_digest: str = ""
    replies_digest: str = ""  # It tells whether a folder's details are of this run.

    # A report fills this in from the model's description.
    layer_width: int | None = Field(None, exclude=True)

    @model_validator(mode="after")
    def _check_table(self) -> Self:
        if self.verdict == "error":
            return self
        columns = self.table.columns.values()
        rows: list[Sized] = [
            row for column in columns for by_seed in column.arms.values() for row in by_seed
        ]
        if any(
            len(row) != len(self.items)
            for row in [*rows, self.table.clusters or self.items, self.table.draws or self.items]
        ):
            raise ValueError("its per-item lists differ in length")
        in_terms = {arm for term in self.terms for arm, _, _ in term.weights}
        in_table = {arm for column in columns for arm in column.arms}
        scored = {name for name, arm in self.arms.items() if arm.accuracy is not None}
        without_rows = {name for name in scored if not self.table.rows(name, "accuracy")}
        if lost := ((in_terms | in_table) - self.arms.keys()) | without_rows:
            raise ValueError(f"it lacks the arm {min(lost)}")
        accuracies = (row for arm in self.arms for row in self.table.rows(arm, "accuracy"))
        if any(not 0 <= (value or 0) <= 1 for row in accuracies for value in row):
            raise ValueError("an accuracy is not between 0 and 1")
        return self

    @property
    def measures(self) -> list[str]:
        """The measures that the verdict is about."""
        in_terms = (measure for term in self.terms for _, measure, _ in term.weights)
        return list(dict.fromkeys(in_terms)) or [self.measure]

    @property
    def used(self) -> list[int]:
        """The places of the items that the verdict rests on."""
        left_out = {place for places in self.left_out.values() for place in places}
        return [place for place in range(len(self.items)) if place not in left_out]

    @property
    def is_settled(self) -> bool:
        """Whether more items have nothing left to decide."""
        undecided = self.choice and self.choice.open_and_cheaper
        return self.verdict in ("supported", "refuted", "error") and not undecided

    @property
    def is_withheld(self) -> bool:
        """Whether it is inconclusive for a cause that the user must mend."""
        return WITHHELD in self.flags_from_judging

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
    baseline_digest: str  # A digest of the baseline's copy in the run's folder.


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
    pilot: bool = False  # A pilot runs on training items, or on those set aside for it.
    no_text: bool = False  # Whether its report was to leave dataset text out.
    limit: int | str | None = None
    own_prompts: bool = False
    models: dict[str, dict[str, Any]] = {}
    versions: dict[str, str] = {}
    machine: str = ""
    # The command, without options that change no result, and with placeholders for places.
    command: str = ""
    commit: str = ""  # The commit of the project that holds the suites.
    cotbench_commit: str = ""
    rejudged: Rejudging | None = None
    unfinished: list[str] = []  # The ids of the cases that have no result yet.
    left_out: dict[str, list[str]] = {}  # The suites that were left out, by reason.
    # The suites that exist and were not asked, each with its tasks unless it was left out whole.
    not_asked: dict[str, list[str]] = {}
    controls_not_run: dict[str, str] = {}  # Each has the suite that it would have checked.
    gate_measures: list[str] = []  # A run that has this one as its baseline gates these too.
    gate: KeptGate | None = None

    @property
    def form(self) -> str:
        """It says so if the run was quick or a pilot, and is otherwise empty."""
        return ", ".join(["quick run"] * self.quick + ["pilot"] * self.pilot)


class Effort(Frozen):
    """The time and money that a run took.

    It is kept apart from the results, which are the same each time that a run is repeated.
    """

    seconds: float
    generated: int
    reused: int
    dollars: float  # What this run paid. Completions that the store had cost nothing.


class Results(Frozen):
    format: int = RESULTS_FORMAT
    run: RunInfo
    cases: list[CaseResult]


def case_folder(case_id: str) -> str:
    """Where a case's transcript and details go, below the report's folder."""
    return f"cases/{file_name(case_id)}"


def file_name(name: str) -> str:
    """Make a file name that is safe on any system, and differs for different names."""
    if re.fullmatch(r"[a-z0-9_]{1,80}", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9_]+', '-', name).strip('-')[:80]}-{digest(name)[:6]}"
