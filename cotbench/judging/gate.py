"""Comparing a run with a baseline. Cases match by suite and task, and items by content."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from cotbench.core.claim import SWEPT, CaseName
from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.results import CaseResult, Results
from cotbench.core.table import ColumnType
from cotbench.judging import matching
from cotbench.judging import unchecked as gaps
from cotbench.judging.changes import (
    ArmChange,
    Pairs,
    all_together,
    arm_change,
    paired_arms,
    tests_of,
)
from cotbench.judging.unchecked import Gap
from cotbench.measures.limits import without_direction
from cotbench.measures.registry import MEASURES, check_gated
from cotbench.stats.verdict import ALPHA

_OTHER_JUDGE = "its grades are not comparable, as the baseline had another judge or rubric"


class Gate(NamedTuple):
    baseline_model: str | None = None
    tolerance: float = 0  # The tolerance is in points.
    fail_weakened: bool = False
    strict_gate: bool = False
    gate_measure: Sequence[str] | None = ()


@dataclass
class CaseChange:
    case: CaseResult
    old: CaseResult | None = None  # The baseline's case as it was stored, if it has one.
    old_names: dict[str, str] = field(default_factory=dict)  # Its arms' names, under today's.
    arms: list[ArmChange] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    # The parts of the baseline's case that were not checked.
    unchecked: list[Gap] = field(default_factory=list)
    reversed: bool = False  # Whether the claim was supported then, and is refuted now.
    weakened: bool = False

    @property
    def old_verdict(self) -> str | None:
        return self.old.verdict if self.old else None

    @property
    def regressed(self) -> bool:
        return self.reversed or any(arm.change == "regressed" for arm in self.arms)


@dataclass(frozen=True)
class Comparison:
    cases: list[CaseChange]
    # Each model's change in each measure, over all its arms and tasks.
    overall: dict[str, list[ArmChange]]
    counterparts: dict[str, str]  # For each model, the baseline's model that it was compared with.
    not_run: list[str]  # The baseline's cases that this run lacks.
    unchecked: list[str]  # Every part of the baseline that says nothing about this run.
    differences: list[str]
    level: float
    tolerance: float
    failures: list[str]  # It is empty if the gate is passed.


class Baseline:
    def __init__(
        self, results: Results, models: Sequence[str], gate: Gate, seed: int | None = None
    ) -> None:
        """Prepare to gate a new run, which has these `models` and this `seed`.

        Without a seed, the new run takes the baseline's.
        """
        self._run = results.run
        self.seed = results.run.seed if seed is None else seed
        self._tolerance = gate.tolerance / 100
        self._gate = gate
        baseline_models = dict.fromkeys(case.model for case in results.cases)
        self._models = [model for model in baseline_models if model != SWEPT]
        if not baseline_models:
            raise CotbenchError("the baseline has no cases.")
        tested = [model for model in models if model != SWEPT] if self._models else []
        self._counterparts = {
            model: _counterpart(model, self._models, gate.baseline_model) for model in tested
        }
        self._counterparts |= {SWEPT: SWEPT} if SWEPT in baseline_models else {}
        self._cases = {
            (model, case.suite, case.task): case
            for model, old in self._counterparts.items()
            for case in results.cases
            if case.model == old
        }
        stored = list(
            dict.fromkeys(m for case in self._cases.values() for m in case.table.measures)
        )
        for measure in gate.gate_measure or ():
            check_gated(measure)
            _check_stored(measure, stored)
        inherited = (measure for measure in results.run.gate_measures if measure in stored)
        self.asked_for = list(dict.fromkeys([*inherited, *(gate.gate_measure or ())]))
        # Tests are counted in the baseline, so that -k and -n change no outcome. Suites share
        # arms, and the same answers to the same items are one test.
        tests, overall = set(), set()
        for (model, *_), case in self._cases.items():
            for arm, measure, task, presence in tests_of(case, self._measures(case)):
                family = model, measure, case.table.type_of(measure).better, presence
                values = tuple(case.table.values(arm, measure))
                tests.add((*family, task, case.arms[arm].answers_digest, values))
                overall.add(family)
        # Only a drop fails, which takes half of each level. So the two together stay within 5%.
        self._alpha = ALPHA / max(len(tests), 1)
        self._overall_alpha = ALPHA / max(len(overall), 1)

    def _measures(self, old: CaseResult) -> list[str]:
        columns = old.table.columns.items()
        return [name for name, column in columns if column.watched or name in self.asked_for]

    def _kinds(self, old: CaseResult, new: CaseResult) -> Iterator[tuple[str, ColumnType]]:
        """Yield the measures to compare, with their types. The new run knows today's best."""
        for name in self._measures(old):
            before = old.table.type_of(name)
            now, is_asked_for = new.table.columns.get(name, before), name in self.asked_for
            if now.describes and not is_asked_for:
                continue
            if not (better := now.better or before.better) and not is_asked_for:
                raise CotbenchError(f"{new.id}: {without_direction(name)}")
            fields = now.model_dump(include={"unit", "range", "graded"})
            yield name, ColumnType(**fields, better=better or "higher", watched=before.watched)

    def compare_case(self, new: CaseResult) -> CaseChange:
        if (stored := self._cases.get((new.model, new.suite, new.task))) is None:
            return CaseChange(new)
        old = matching.under_todays_names(stored, new)
        change = CaseChange(new, stored, dict(zip(old.arms, stored.arms, strict=True)))
        if new.verdict == "error":
            return change
        other_judge = matching.have_other_judges(old, new)
        kinds = {
            name: kind for name, kind in self._kinds(old, new) if not (kind.graded and other_judge)
        }
        change.differences = list(matching.differences(old, new))
        change.arms = [
            arm_change(pairs, self._alpha, self._tolerance)
            for pairs in paired_arms(old, new, kinds, self.seed == self._run.seed)
            if not (pairs.presence and min(pairs.old.min(), pairs.new.min()) == 1)
        ]
        # A verdict by people's labels and one on a judge's word are not of the same thing.
        comparable = not other_judge and bool(old.correction) == bool(new.correction)
        same_claim = matching.claim_in_words(old) == matching.claim_in_words(new)
        was_supported = old.verdict == "supported" and same_claim and comparable
        is_finding = any(
            case.table.type_of(measure).describes and measure not in self.asked_for
            for case in (old, new)
            for measure in old.measures
        )
        change.reversed = was_supported and new.verdict == "refuted" and not is_finding
        lost = old.estimate is not None and new.verdict == "unmeasurable"
        turned = was_supported and new.verdict in ("inconclusive", "refuted")
        change.weakened = lost or (turned and not change.reversed)
        change.unchecked = list(gaps.of_case(old, new, list(kinds), change.arms))
        if other_judge:
            change.unchecked.append(Gap(_OTHER_JUDGE))
        if old.verdict == "supported" and not same_claim:
            text = "the claim that the baseline supports has changed"
            change.unchecked.append(Gap(text, excused=is_finding, may_be_dropped=True))
        return change

    def fails(self, change: CaseChange) -> bool:
        weakened = change.weakened and self._gate.fail_weakened
        return change.regressed or weakened or change.case.verdict == "error"

    def compare(self, new: Results) -> Comparison:
        cases = list(map(self.compare_case, new.cases))
        present = {(case.model, case.suite, case.task) for case in new.cases}
        not_run = [old for key, old in self._cases.items() if key not in present]
        counts = {
            "regressed": sum(change.regressed for change in cases),
            "ended in an error": sum(case.verdict == "error" for case in new.cases),
            "weakened": sum(change.weakened and self._gate.fail_weakened for change in cases),
        }
        failures = [
            f"{count} of {len(cases)} cases {what}" for what, count in counts.items() if count
        ]
        models = dict.fromkeys(case.model for case in new.cases)
        overall = {model: self._overall(model, cases) for model in models}
        for model, together in overall.items():
            # A new suite that sweeps models is like any other that the baseline lacks.
            if model != SWEPT or SWEPT in self._counterparts or len(models) == 1:
                of_model = [change for change in cases if change.case.model == model]
                failures += self._failures_of_model(model, of_model, together)
        if not new.run.complete or not cases:
            failures.append("the run did not finish")
        if failures and self._run.reader_version < new.run.reader_version:
            failures.append(
                f"the baseline's answers were read by an older reader ({self._run.reader_version}), "
                "which may explain that. Judge it again with `cotbench rejudge REPORT_DIR`, or "
                "without transcripts, run its suites again on the old model's store"
            )
        unchecked = sorted(self._gaps(new, cases, not_run), key=lambda gap: gap.excused)
        if not all(gap.excused for gap in unchecked):
            advice = gaps.new_baseline_advice(self._run, new)
            failures.append(f"part of the baseline went unchecked. {advice}")
        elif unchecked and self._gate.strict_gate:
            failures.append("part of the baseline went unchecked (--strict-gate)")
        differences = [
            f"{name.replace('_', ' ')}: {before} in the baseline, {now} now"
            for name in ("reader_version", "seed", "quick", "complete")
            if (before := getattr(self._run, name)) != (now := getattr(new.run, name))
        ]
        return Comparison(
            cases=cases,
            overall=overall,
            counterparts=self._counterparts,
            not_run=[old.id for old in not_run],
            unchecked=[gap.text for gap in unchecked],
            differences=differences,
            level=1 - self._alpha,
            tolerance=self._tolerance,
            failures=failures,
        )

    def _failures_of_model(
        self, model: str, cases: Sequence[CaseChange], together: Sequence[ArmChange]
    ) -> Iterator[str]:
        for arm in (arm for arm in together if arm.change == "regressed"):
            yield f"{arm.pairs.subject} of {model} regressed over all arms together"
        arms = [*together, *(arm for change in cases for arm in change.arms)]
        if not arms:
            yield f"nothing of {model} could be paired with the baseline"
        elif not any(arm.is_sighted for arm in arms):
            yield (
                f"it could detect no drop in any arm of {model}, not even to zero, "
                "as too few items were paired or right"
            )
        elif not together and self._counterparts.get(model, model) != model:
            yield f"{model} was never asked, as every arm names a model of its own"

    def _gaps(
        self, new: Results, cases: Sequence[CaseChange], not_run: Sequence[CaseResult]
    ) -> Iterator[Gap]:
        yield from (Gap(text, excused=True) for text in self._other_models())
        yield from (
            Gap(f"the baseline's run did not finish {name}") for name in self._run.unfinished
        )
        for old in not_run:
            gap = gaps.of_missing_case(old, self._run, new)
            yield gap._replace(excused=gap.excused or not new.run.complete)
        quicker = gaps.is_quicker(self._run, new.run)
        for change in cases:
            of_items = (
                gaps.of_items(change.old, change.case, self._run, new.run) if change.old else ()
            )
            for gap in (*change.unchecked, *of_items):
                is_excused = gap.excused or (quicker and gap.may_be_dropped)
                yield Gap(f"{change.case.id}: {gap.text}", is_excused)

    def _other_models(self) -> Iterator[str]:
        """Name the baseline's models that nothing was compared with.

        Models are matched by name, so in a baseline of several, each meets only its own old
        results.
        """
        if len(self._models) > 1 and not self._gate.baseline_model:
            others = [model for model in self._models if model not in self._counterparts.values()]
            if others:
                yield (
                    f"the baseline's other models ({', '.join(others)}), as each model was compared "
                    "with itself; choose one with --baseline-model"
                )

    def _overall(self, model: str, cases: Sequence[CaseChange]) -> list[ArmChange]:
        """Compare all of a model's arms together. An arm on another model says nothing about it."""
        families: dict[tuple[str, str | None], list[Pairs]] = {}
        for case, arm in ((change.case, arm) for change in cases for arm in change.arms):
            is_asked = case.model == model and case.arms[arm.name].setup.model in (None, model)
            if is_asked and arm.pairs.task is None:
                families.setdefault((arm.pairs.subject, arm.pairs.kind.better), []).append(
                    arm.pairs
                )
        return [
            arm_change(all_together(arms), self._overall_alpha, self._tolerance)
            for arms in families.values()
        ]

    def items_of(self, name: CaseName, skip: int) -> dict[str, int | None]:
        """Return the ids of the baseline's items for a case, each with any numbered draw.

        There are none if the suite now says to skip other items than the baseline did.
        """
        old = self._cases.get((name.model, name.suite, name.task))
        if old is None or old.skipped != skip:
            return {}
        return dict(zip_longest(old.items, old.table.draws or []))


def _counterpart(model: str, known: Sequence[str], chosen: str | None) -> str:
    if chosen is not None and chosen not in known:
        raise CotbenchError(f"--baseline-model: {unknown('model', chosen, known)}")
    if chosen is None and len(known) > 1 and model not in known:
        raise CotbenchError(
            f"the baseline has several models, and none is called {model}. "
            f"Choose one with --baseline-model: {', '.join(known)}."
        )
    return chosen or (model if model in known else known[0])


def _check_stored(measure: str, stored: Sequence[str]) -> None:
    if measure == "accuracy" or measure in stored:
        return
    if measure in MEASURES:
        raise CotbenchError(
            f"the baseline has no {measure}. Make it again with --gate-measure={measure}."
        )
    raise CotbenchError(
        f"--gate-measure: {unknown('measure', measure, {*stored, *MEASURES})} "
        f"The baseline has {', '.join(stored) or 'none'}."
    )
