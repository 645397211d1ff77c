"""Comparing a run with a baseline. Cases match by suite and task, and items by content."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cotbench.core.errors import CotbenchError, unknown
from cotbench.core.results import CaseResult, Results
from cotbench.stats.interval import Interval
from cotbench.stats.regression import Change, accuracy_change
from cotbench.stats.verdict import ALPHA


class Gate(NamedTuple):
    baseline_model: str | None = None
    tolerance: float = 0  # in points
    fail_weakened: bool = False
    strict_gate: bool = False


class Flip(NamedTuple):
    item: str
    old: str | None
    new: str | None
    now_right: bool


@dataclass(frozen=True)
class ArmChange:
    name: str
    change: Change
    old: float
    new: float
    interval: Interval
    detectable: float | None
    items: int
    flips: list[Flip]


@dataclass
class CaseChange:
    case: CaseResult
    old_verdict: str | None = None  # None for a case that the baseline lacks
    arms: list[ArmChange] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # of the baseline's case
    reversed: bool = False  # supported then, refuted now
    weakened: bool = False

    @property
    def regressed(self) -> bool:
        return self.reversed or any(arm.change == "regressed" for arm in self.arms)


@dataclass(frozen=True)
class Comparison:
    cases: list[CaseChange]
    counterparts: dict[str, str]  # for each model, the baseline's that it was compared with
    not_run: list[str]  # the baseline's cases that this run lacks
    unchecked: list[str]  # every part of the baseline that says nothing about this run
    differences: list[str]
    level: float
    tolerance: float
    failures: list[str]  # none where the gate is passed


class Baseline:
    def __init__(self, results: Results, models: Sequence[str], gate: Gate) -> None:
        """`models` are the new run's."""
        self._run = results.run
        self._tolerance = gate.tolerance / 100
        self._gate = gate
        self._counterparts = {m: _counterpart(m, results, gate.baseline_model) for m in models}
        self._models = list(dict.fromkeys(case.model for case in results.cases))
        self._cases = {
            (model, case.suite, case.task): case
            for model, old in self._counterparts.items()
            for case in results.cases
            if case.model == old
        }
        # Counted in the baseline, so that -k and -n change no outcome. Suites share arms, and
        # the same answers to the same items are one test.
        tests = {
            (model, *case.items, *arm.correct, *arm.answers)
            for (model, *_), case in self._cases.items()
            for arm in case.arms.values()
        }
        self._alpha = ALPHA / max(len(tests), 1)

    def compare_case(self, new: CaseResult) -> CaseChange:
        if (old := self._cases.get((new.model, new.suite, new.task))) is None:
            return CaseChange(new)
        found = CaseChange(new, old.verdict)
        if new.verdict == "error":
            return found
        found.differences = list(_differences(old, new))
        if set(old.items) & set(new.items):
            found.arms = [self._compare_arm(a, old, new) for a in new.arms if a in old.arms]
        was_supported = old.verdict == "supported" and _claim(old) == _claim(new)
        found.reversed = was_supported and new.verdict == "refuted"
        lost = old.estimate is not None and new.verdict == "unmeasurable"
        found.unchecked = list(_unchecked(old, found))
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
            "weakened": sum(each.weakened for each in cases) * self._gate.fail_weakened,
        }
        failures = [f"{n} of {len(cases)} cases {what}" for what, n in counts.items() if n]
        for model in dict.fromkeys(case.model for case in new.cases):
            arms = [arm for each in cases if each.case.model == model for arm in each.arms]
            if not arms:
                failures.append(f"nothing of {model} could be paired with the baseline")
            elif not any(arm.detectable or arm.change == "regressed" for arm in arms):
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
            *(f"{name} is in the baseline, but was not run" for name in not_run),
            *(f"{each.case.id}: {part}" for each in cases for part in each.unchecked),
        ]
        if unchecked and self._gate.strict_gate:
            failures.append("part of the baseline went unchecked (--strict-gate)")
        return Comparison(
            cases=cases,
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

    def _compare_arm(self, name: str, old: CaseResult, new: CaseResult) -> ArmChange:
        places = {item: place for place, item in enumerate(old.items)}
        pairs = [(places[item], place) for place, item in enumerate(new.items) if item in places]
        then, now = old.arms[name], new.arms[name]
        before, after = np.array([(then.correct[i], now.correct[j]) for i, j in pairs], float).T
        clusters = np.array([str(new.clusters[j]) for _, j in pairs]) if new.clusters else None
        found = accuracy_change(before, after, self._alpha, self._tolerance, clusters)
        flips = [
            Flip(new.items[j], then.answers[i], now.answers[j], now.correct[j] > then.correct[i])
            for i, j in pairs
            if then.correct[i] != now.correct[j]
        ]
        accuracies = float(before.mean()), float(after.mean())
        return ArmChange(
            name, found.change, *accuracies, found.interval, found.detectable, len(pairs), flips
        )


def _counterpart(model: str, results: Results, chosen: str | None) -> str:
    known = list(dict.fromkeys(case.model for case in results.cases))
    if chosen is not None and chosen not in known:
        raise CotbenchError(f"--baseline-model: {unknown('model', chosen, known)}")
    if not known:
        raise CotbenchError("the baseline has no cases.")
    if chosen is None and len(known) > 1 and model not in known:
        raise CotbenchError(
            f"the baseline has several models, and none is called {model}. "
            f"Choose one with --baseline-model: {', '.join(known)}."
        )
    return chosen or (model if model in known else known[0])


def _claim(case: CaseResult) -> str:
    return f"{case.statistic} {case.side or 'against'} {case.bound:g} on {case.measure}"


def _unchecked(old: CaseResult, found: CaseChange) -> Iterator[str]:
    new, compared = found.case, [arm.name for arm in found.arms]
    if old.verdict == "error":
        yield "the baseline's case ended in an error"
    elif old.arms and not compared:
        yield "nothing could be paired"
    elif compared:
        if lost := [name for name in old.arms if name not in compared]:
            yield f"the baseline's {', '.join(lost)} has no arm of that name now"
        if (paired := found.arms[0].items) < len(old.items):
            yield f"only {paired} of the baseline's {len(old.items)} items were paired"
    if old.verdict == "supported" and _claim(old) != _claim(new):
        yield "the claim that the baseline supports has changed"


def _differences(old: CaseResult, new: CaseResult) -> Iterator[str]:
    if old.items and new.items and set(old.items) != set(new.items):
        common = len(set(old.items) & set(new.items))
        yield f"items: {len(old.items)} in the baseline, {len(new.items)} now, {common} in both"
    if _claim(old) != _claim(new):
        yield f"expectation: {_claim(old)} in the baseline, {_claim(new)} now"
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
