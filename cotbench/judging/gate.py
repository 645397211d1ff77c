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
    tolerance: float = 0  # in points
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
    unchecked: list[str] = field(default_factory=list)  # of the baseline's case
    reversed: bool = False  # supported then, refuted now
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
    overall: dict[str, list[ArmChange]]  # by model: each measure, over all its arms and tasks
    counterparts: dict[str, str]  # for each model, the baseline's that it was compared with
    not_run: list[str]  # the baseline's cases that this run lacks
    unchecked: list[str]  # every part of the baseline that says nothing about this run
    differences: list[str]
    level: float
    tolerance: float
    failures: list[str]  # none where the gate is passed


class Baseline:
    def __init__(
        self, results: Results, models: Sequence[str], gate: Gate, seed: int | None = None
    ) -> None:
        """`models` and `seed` are the new run's. Without a seed, it takes the baseline's."""
        self._run = results.run
        self.seed = results.run.seed if seed is None else seed
        self._tolerance = gate.tolerance / 100
        self._gate = gate
        named = dict.fromkeys(case.model for case in results.cases)
        self._models = [each for each in named if each != SWEPT]
        if not named:
            raise CotbenchError("the baseline has no cases.")
        tested = [each for each in models if each != SWEPT] if self._models else []
        self._counterparts = {m: _counterpart(m, self._models, gate.baseline_model) for m in tested}
        self._counterparts |= {SWEPT: SWEPT} if SWEPT in named else {}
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
                *(tuple(case.table.values(name, m)) for m in case.table.scores),
            )
            for (model, *_), case in self._cases.items()
            for name, arm in case.arms.items()
        }
        # Only a drop fails, which takes half of each level. So the two together stay within 5%.
        self._asked_for = list(gate.gate_measure or ())
        had = {name for case in self._cases.values() for name in _scores(case)}
        self._measures = list(dict.fromkeys([*sorted(had), *self._asked_for])) or ["accuracy"]
        self._alpha = ALPHA / max(len(tests), 1) / len(self._measures)
        self._overall_alpha = ALPHA / max(len(models), 1) / len(self._measures)
        self._kinds = {m: c for case in self._cases.values() for m, c in case.table.columns.items()}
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
        found = CaseChange(new, stored, dict(zip(old.arms, stored.arms, strict=True)))
        if new.verdict == "error":
            return found
        found.other_judge = matching.have_other_judges(old, new)
        found.differences = list(matching.differences(old, new))
        found.arms = [
            arm_change(pairs, self._alpha, self._tolerance)
            for pairs in paired_arms(old, new, self._measures, self.seed == self._run.seed)
            if not (pairs.kind.graded and found.other_judge)
        ]
        # A verdict by people's labels and one on a judge's word are not of the same thing.
        alike = not found.other_judge and bool(old.correction) == bool(new.correction)
        same_claim = matching.claim_in_words(old) == matching.claim_in_words(new)
        was_supported = old.verdict == "supported" and same_claim and alike
        found.reversed = was_supported and new.verdict == "refuted"
        lost = old.estimate is not None and new.verdict == "unmeasurable"
        found.weakened = lost or (was_supported and new.verdict == "inconclusive")
        compared = {arm.measure for arm in found.arms}
        had_grades = old.measure in _scores(old) and old.table.type_of(old.measure).graded
        found.lost_its_grades = had_grades and not (old.measure in compared or found.other_judge)
        # A suite without a judge has no grades to compare, whatever the option asks for.
        asked_for = (m for m in self._asked_for if not (m in self._kinds and self._kinds[m].graded))
        wanted = dict.fromkeys([*_scores(old), *asked_for])
        found.unchecked = [
            *([_OTHER_JUDGE] if found.other_judge else []),
            *matching.unchecked_parts(old, new, found.arms),
            *(
                f"no {measure} to compare"
                for measure in wanted
                if compared and measure not in compared
            ),
        ]
        return found

    def fails(self, found: CaseChange) -> bool:
        weakened = found.weakened and self._gate.fail_weakened
        return found.regressed or weakened or found.case.verdict == "error"

    def compare(self, new: Results) -> Comparison:
        cases = list(map(self.compare_case, new.cases))
        present = {(case.model, case.suite, case.task) for case in new.cases}
        not_run = [old.id for key, old in self._cases.items() if key not in present]
        counts = {
            "regressed": sum(each.regressed for each in cases),
            "ended in an error": sum(case.verdict == "error" for case in new.cases),
            "are not comparable with a baseline that had another judge or rubric": sum(
                each.other_judge for each in cases
            ),
            "lost the judge's grades": sum(case.lost_its_grades for case in cases),
            "weakened": sum(each.weakened and self._gate.fail_weakened for each in cases),
        }
        failures = [f"{n} of {len(cases)} cases {what}" for what, n in counts.items() if n]
        models = dict.fromkeys(case.model for case in new.cases)
        overall = {model: self._overall(model, cases) for model in models}
        for model, together in overall.items():
            arms = together + [a for each in cases if each.case.model == model for a in each.arms]
            failures += [
                f"{each.measure} of {model} regressed over all arms together"
                for each in together
                if each.change == "regressed"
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
            *(f"{each.case.id}: {part}" for each in cases for part in each.unchecked),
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
        """Matched by name, a model of a baseline that has several meets only its own old results."""
        if len(self._models) > 1 and not self._gate.baseline_model:
            others = [each for each in self._models if each not in self._counterparts.values()]
            if others:
                yield (
                    f"the baseline's other models ({', '.join(others)}), as each model was compared "
                    "with itself; choose one with --baseline-model"
                )

    def _overall(self, model: str, cases: Sequence[CaseChange]) -> list[ArmChange]:
        """Compare all of a model's arms together. An arm on another model says nothing about it."""
        by_measure: dict[str, list[Pairs]] = {}
        for case, arm in ((found.case, arm) for found in cases for arm in found.arms):
            if case.model == model and case.arms[arm.name].setup.model in (None, model):
                by_measure.setdefault(arm.measure, []).append(arm.pairs)
        return [
            arm_change(all_together(arms), self._overall_alpha, self._tolerance)
            for arms in by_measure.values()
        ]

    def items_of(self, name: CaseName) -> dict[str, int | None]:
        """The ids of the baseline's items for a case, with any numbered draw."""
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
