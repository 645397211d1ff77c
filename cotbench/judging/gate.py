"""Comparing a run with a baseline. Cases match by suite and task, and items by content."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from cotbench.core.claim import SWEPT, CaseName
from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.results import CaseResult, Results
from cotbench.judging import matching
from cotbench.judging.changes import ArmChange, Pairs, all_together, arm_change, paired_arms
from cotbench.measures.registry import check_gated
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
    unchecked: list[str] = field(default_factory=list)
    reversed: bool = False  # Whether the claim was supported then, and is refuted now.
    weakened: bool = False
    other_judge: bool = False
    lost_its_grades: bool = False  # Accuracy alone must not pass for a judged claim's comparison.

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
        # Counted in the baseline, so that -k and -n change no outcome. Suites share arms, and
        # the same answers to the same items are one test.
        tests = {
            (
                model,
                arm.answers_digest,
                *(tuple(case.table.values(name, score)) for score in case.table.scores),
            )
            for (model, *_), case in self._cases.items()
            for name, arm in case.arms.items()
        }
        # Only a drop fails, which takes half of each level. So the two together stay within 5%.
        self._asked_for = list(gate.gate_measure or ())
        old_scores = {name for case in self._cases.values() for name in _scores(case)}
        self._measures = list(dict.fromkeys([*sorted(old_scores), *self._asked_for])) or [
            "accuracy"
        ]
        self._alpha = ALPHA / max(len(tests), 1) / len(self._measures)
        self._overall_alpha = ALPHA / max(len(models), 1) / len(self._measures)
        self._kinds = {
            name: column
            for case in self._cases.values()
            for name, column in case.table.columns.items()
        }
        for measure in self._asked_for:
            check_gated(measure)
            if measure != "accuracy" and measure not in self._kinds:
                raise CotbenchError(
                    f"the baseline has no {measure}. Make it again with --gate-measure={measure}."
                )

    def compare_case(self, new: CaseResult) -> CaseChange:
        if (stored := self._cases.get((new.model, new.suite, new.task))) is None:
            return CaseChange(new)
        old = matching.under_todays_names(stored, new)
        change = CaseChange(new, stored, dict(zip(old.arms, stored.arms, strict=True)))
        if new.verdict == "error":
            return change
        change.other_judge = matching.have_other_judges(old, new)
        change.differences = list(matching.differences(old, new))
        change.arms = [
            arm_change(pairs, self._alpha, self._tolerance)
            for pairs in paired_arms(old, new, self._measures, self.seed == self._run.seed)
            if not (pairs.kind.graded and change.other_judge)
        ]
        # A verdict by people's labels and one on a judge's word are not of the same thing.
        comparable = not change.other_judge and bool(old.correction) == bool(new.correction)
        same_claim = matching.claim_in_words(old) == matching.claim_in_words(new)
        was_supported = old.verdict == "supported" and same_claim and comparable
        change.reversed = was_supported and new.verdict == "refuted"
        lost = old.estimate is not None and new.verdict == "unmeasurable"
        change.weakened = lost or (was_supported and new.verdict == "inconclusive")
        compared = {arm.measure for arm in change.arms}
        had_grades = old.measure in _scores(old) and old.table.type_of(old.measure).graded
        change.lost_its_grades = had_grades and not (old.measure in compared or change.other_judge)
        # A suite without a judge has no grades to compare, whatever the option asks for.
        asked_for = (
            name
            for name in self._asked_for
            if not (name in self._kinds and self._kinds[name].graded)
        )
        wanted = dict.fromkeys([*_scores(old), *asked_for])
        change.unchecked = [
            *([_OTHER_JUDGE] if change.other_judge else []),
            *matching.unchecked_parts(old, new, change.arms),
            *(
                f"no {measure} to compare"
                for measure in wanted
                if compared and measure not in compared
            ),
        ]
        return change

    def fails(self, change: CaseChange) -> bool:
        weakened = change.weakened and self._gate.fail_weakened
        return change.regressed or weakened or change.case.verdict == "error"

    def compare(self, new: Results) -> Comparison:
        cases = list(map(self.compare_case, new.cases))
        present = {(case.model, case.suite, case.task) for case in new.cases}
        not_run = [old.id for key, old in self._cases.items() if key not in present]
        counts = {
            "regressed": sum(change.regressed for change in cases),
            "ended in an error": sum(case.verdict == "error" for case in new.cases),
            "are not comparable with a baseline that had another judge or rubric": sum(
                change.other_judge for change in cases
            ),
            "lost the judge's grades": sum(case.lost_its_grades for case in cases),
            "weakened": sum(change.weakened and self._gate.fail_weakened for change in cases),
        }
        failures = [
            f"{count} of {len(cases)} cases {what}" for what, count in counts.items() if count
        ]
        models = dict.fromkeys(case.model for case in new.cases)
        overall = {model: self._overall(model, cases) for model in models}
        for model, together in overall.items():
            arms = together + [
                arm for change in cases if change.case.model == model for arm in change.arms
            ]
            failures += [
                f"{arm.measure} of {model} regressed over all arms together"
                for arm in together
                if arm.change == "regressed"
            ]
            if arms and (lost := set(self._asked_for) - {arm.measure for arm in arms}):
                failures.append(f"{model} has no {', '.join(sorted(lost))} to compare")
            scored = any(arm.pairs.is_score for arm in arms)
            if model == SWEPT and SWEPT not in self._counterparts and len(models) > 1:
                continue  # a new suite, like any other that the baseline lacks
            if not arms:
                failures.append(f"nothing of {model} could be paired with the baseline")
            elif scored and not any(arm.detectable or arm.change == "regressed" for arm in arms):
                failures.append(
                    f"it could detect no drop in any arm of {model}, not even to zero, "
                    "as too few items were paired or right"
                )
        if not new.run.complete or not cases:
            failures.append("the run did not finish")
        differences = [
            f"{name.replace('_', ' ')}: {before} in the baseline, {now} now"
            for name in ("reader_version", "seed", "quick", "complete")
            if (before := getattr(self._run, name)) != (now := getattr(new.run, name))
        ]
        unchecked = [
            *self._other_models(),
            *(f"the baseline's run did not finish {name}" for name in self._run.unfinished),
            *(f"{name} is in the baseline, but was not run" for name in not_run),
            *(f"{change.case.id}: {part}" for change in cases for part in change.unchecked),
        ]
        if failures and self._run.reader_version < new.run.reader_version:
            failures.append(
                f"the baseline's answers were read by an older reader ({self._run.reader_version}), "
                "which may explain that. Judge it again with `cotbench rejudge REPORT_DIR`, or "
                "without transcripts, run its suites again on the old model's store"
            )
        if unchecked and self._gate.strict_gate:
            failures.append("part of the baseline went unchecked (--strict-gate)")
        return Comparison(
            cases=cases,
            overall=overall,
            counterparts=self._counterparts,
            not_run=not_run,
            unchecked=unchecked,
            differences=differences,
            level=1 - self._alpha,
            tolerance=self._tolerance,
            failures=failures,
        )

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
        by_measure: dict[str, list[Pairs]] = {}
        for case, arm in ((change.case, arm) for change in cases for arm in change.arms):
            if case.model == model and case.arms[arm.name].setup.model in (None, model):
                by_measure.setdefault(arm.measure, []).append(arm.pairs)
        return [
            arm_change(all_together(arms), self._overall_alpha, self._tolerance)
            for arms in by_measure.values()
        ]

    def items_of(self, name: CaseName) -> dict[str, int | None]:
        """Return the ids of the baseline's items for a case, each with any numbered draw."""
        if (old := self._cases.get((name.model, name.suite, name.task))) is None:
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


def _scores(case: CaseResult) -> list[str]:
    """Return the scores that some arm has a value of. They are gated without being asked for."""
    return [
        score
        for score in case.table.scores
        if any(case.table.count(arm, score) for arm in case.arms)
    ]
