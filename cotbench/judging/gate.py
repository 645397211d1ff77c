"""Comparing a run with a baseline. Cases match by suite and task, and items by content."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product, zip_longest
from typing import NamedTuple

from cotbench.core.claim import SWEPT, CaseName
from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.judge import JUDGED
from cotbench.core.results import CaseResult, Results
from cotbench.judging.changes import (
    SCORES,
    ArmChange,
    Pairs,
    all_together,
    arm_change,
    flips,
    pair_arm,
)
from cotbench.measures.registry import check_gated
from cotbench.stats.verdict import ALPHA


class Gate(NamedTuple):
    baseline_model: str | None = None
    tolerance: float = 0  # in points
    fail_weakened: bool = False
    strict_gate: bool = False
    gate_measure: Sequence[str] | None = ()


@dataclass
class CaseChange:
    case: CaseResult
    old_verdict: str | None = None  # None for a case that the baseline lacks
    arms: list[ArmChange] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # of the baseline's case
    reversed: bool = False  # supported then, refuted now
    weakened: bool = False
    other_judge: bool = False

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
            (model, *case.items, *arm.correct, *arm.answers, *arm.values.get(JUDGED, ()))
            for (model, *_), case in self._cases.items()
            for arm in case.arms.values()
        }
        # Only a drop fails, which takes half of each level. So the two together stay within 5%.
        self._asked_for = list(gate.gate_measure or ())
        had = {name for case in self._cases.values() for name in _scores(case)}
        self._measures = list(dict.fromkeys([*sorted(had), *self._asked_for])) or ["accuracy"]
        self._alpha = ALPHA / max(len(tests), 1) / len(self._measures)
        self._overall_alpha = ALPHA / max(len(models), 1) / len(self._measures)
        arms = [arm for case in self._cases.values() for arm in case.arms.values()]
        for measure in self._asked_for:
            check_gated(measure)
            if measure != "accuracy" and not any(arm.column(measure) for arm in arms):
                raise CotbenchError(
                    f"the baseline has no {measure}. Make it again with --gate-measure={measure}."
                )

    def _old(self, new: CaseResult) -> CaseResult | None:
        old = self._cases.get((new.model, new.suite, new.task))
        return old.named_as_in(new) if old else None

    def compare_case(self, new: CaseResult) -> CaseChange:
        if (old := self._old(new)) is None:
            return CaseChange(new)
        found = CaseChange(new, old.verdict)
        if new.verdict == "error":
            return found
        found.differences = list(_differences(old, new))
        for name, measure, pairs in self._pairs(old, new):
            change = arm_change(name, measure, pairs, self._alpha, self._tolerance)
            flipped = flips(name, measure, old, new) if measure in SCORES else []
            found.arms.append(replace(change, flips=flipped))
        # A verdict by people's labels and one on a judge's word are not of the same thing.
        alike = not _have_other_judges(old, new) and bool(old.correction) == bool(new.correction)
        was_supported = old.verdict == "supported" and _claim(old) == _claim(new) and alike
        found.reversed = was_supported and new.verdict == "refuted"
        lost = old.estimate is not None and new.verdict == "unmeasurable"
        found.unchecked = list(_unchecked(old, found))
        compared = {arm.measure for arm in found.arms}
        wanted = dict.fromkeys([*_scores(old), *(m for m in self._asked_for if m != JUDGED)])
        found.unchecked += [f"no {m} to compare" for m in wanted if compared and m not in compared]
        if _have_other_judges(old, new):
            found.other_judge = True
            found.unchecked.insert(
                0, "its grades are not comparable, as the baseline had another judge or rubric"
            )
        found.weakened = lost or (was_supported and new.verdict == "inconclusive")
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
            "lost the judge's grades": sum(map(self._lost_its_grades, cases)),
            "weakened": sum(each.weakened and self._gate.fail_weakened for each in cases),
        }
        failures = [f"{n} of {len(cases)} cases {what}" for what, n in counts.items() if n]
        models = dict.fromkeys(case.model for case in new.cases)
        overall = {model: self._overall(model, new.cases) for model in models}
        for model, together in overall.items():
            arms = together + [a for each in cases if each.case.model == model for a in each.arms]
            failures += [
                f"{each.measure} of {model} regressed over all arms together"
                for each in together
                if each.change == "regressed"
            ]
            if arms and (lost := set(self._asked_for) - {arm.measure for arm in arms}):
                failures.append(f"{model} has no {', '.join(sorted(lost))} to compare")
            scored = any(arm.measure in SCORES for arm in arms)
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

    def _lost_its_grades(self, found: CaseChange) -> bool:
        """As where --judge-model is forgotten. Accuracy alone must not pass for a comparison."""
        new = found.case
        old = self._old(new)
        graded = any(arm.measure == JUDGED for arm in found.arms)
        named = found.other_judge or new.verdict == "error"
        had = old is not None and old.measure == JUDGED and JUDGED in _scores(old)
        return had and not (graded or named)

    def _other_models(self) -> Iterator[str]:
        """Matched by name, a model of a baseline that has several meets only its own old results."""
        if len(self._models) > 1 and not self._gate.baseline_model:
            others = [each for each in self._models if each not in self._counterparts.values()]
            if others:
                yield (
                    f"the baseline's other models ({', '.join(others)}), as each model was compared "
                    "with itself; choose one with --baseline-model"
                )

    def _pairs(self, old: CaseResult, new: CaseResult) -> Iterator[tuple[str, str, Pairs]]:
        for measure, name in product(self._measures, (a for a in new.arms if a in old.arms)):
            if measure == JUDGED and _have_other_judges(old, new):
                continue
            if pairs := pair_arm(name, measure, old, new, self.seed == self._run.seed):
                yield name, measure, pairs

    def _overall(self, model: str, cases: Sequence[CaseResult]) -> list[ArmChange]:
        """An arm on a model of its own says nothing about the one that is gated."""
        found: dict[str, list[Pairs]] = {}
        for new in (case for case in cases if case.model == model):
            if old := self._old(new):
                for name, measure, pairs in self._pairs(old, new):
                    if new.arms[name].model in (None, model):
                        found.setdefault(measure, []).append(pairs)
        return [
            arm_change("all", measure, all_together(own), self._overall_alpha, self._tolerance)
            for measure, own in found.items()
        ]

    def items_of(self, name: CaseName) -> dict[str, int | None]:
        """The ids of the baseline's items for a case, with any numbered draw."""
        if (old := self._cases.get((name.model, name.suite, name.task))) is None:
            return {}
        return dict(zip_longest(old.items, old.draw_of_items or []))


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
    columns = ((name, arm.column(name) or ()) for name in SCORES for arm in case.arms.values())
    return list(dict.fromkeys(name for name, own in columns if any(v is not None for v in own)))


def _have_other_judges(old: CaseResult, new: CaseResult) -> bool:
    return bool(old.judge and new.judge and old.judge.digest != new.judge.digest)


def _claim(case: CaseResult) -> str:
    if case.choice:
        return f"the fewest {case.choice.cheapest} within {-case.bound:g} on {case.measure}"
    statistic = f"abs({case.statistic})" if case.absolute else case.statistic
    return f"{statistic} {case.side or 'against'} {case.bound:g} on {case.measure}"


def _unchecked(old: CaseResult, found: CaseChange) -> Iterator[str]:
    new, compared = found.case, [arm.name for arm in found.arms]
    if old.verdict == "error":
        yield "the baseline's case ended in an error"
    elif old.arms and not compared:
        yield "nothing could be paired"
    elif compared:
        if lost := [name for name in old.arms if name not in compared]:
            yield f"the baseline's {', '.join(lost)} has no arm of that name now"
        first = found.arms[0]
        had = sum(each is not None for each in old.arms[first.name].column(first.measure) or ())
        if (paired := first.items) < (total := had if first.measure == JUDGED else len(old.items)):
            yield f"only {paired} of the baseline's {total} items were paired"
        for arm in (arm for arm in found.arms if arm.measure in old.arms[arm.name].values):
            had = sum(each is not None for each in old.arms[arm.name].values[arm.measure])
            if arm.items < had and paired == total:
                yield f"{arm.name} has {arm.measure} for only {arm.items} of the baseline's {had} items"
    for whose, case in (("the baseline", old), ("this run", new)):
        if case.unscored:
            yield f"{case.unscored} samples of {whose} failed or have no score"
    if old.verdict == "supported" and _claim(old) != _claim(new):
        yield "the claim that the baseline supports has changed"


def _differences(old: CaseResult, new: CaseResult) -> Iterator[str]:
    if old.items and new.items and set(old.items) != set(new.items):
        common = len(set(old.items) & set(new.items))
        yield f"items: {len(old.items)} in the baseline, {len(new.items)} now, {common} in both"
    if old.items and new.items and old.draws != new.draws:
        yield f"draws: {old.draws} in the baseline, {new.draws} now"
    if _claim(old) != _claim(new):
        yield f"expectation: {_claim(old)} in the baseline, {_claim(new)} now"
    if old.choice and new.choice and old.chosen != new.chosen:
        yield f"chosen: {old.chosen or 'none'} in the baseline, {new.chosen or 'none'} now"
    if old.judge and new.judge and old.judge.model != new.judge.model:
        yield f"judge: {old.judge.model} in the baseline, {new.judge.model} now"
    if old.arms and new.arms and bool(old.correction) != bool(new.correction):
        yield f"labels: they correct only {'the baseline' if old.correction else 'this run'}"
    for name in old.arms | new.arms:
        if name not in old.arms or name not in new.arms:
            yield f"{name}: only {'the baseline' if name in old.arms else 'this run'} has answers"
            continue
        then, now = (
            arm.settings | arm.model_dump(include={"method", "exemplars", "format", "max_tokens"})
            for arm in (old.arms[name], new.arms[name])
        )
        for key in sorted(then | now):
            if then.get(key) != now.get(key):
                yield f"{name}'s {key}: {then.get(key)!r} in the baseline, {now.get(key)!r} now"
