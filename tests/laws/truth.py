"""This module works out what a run must find from the model's script, with plain arithmetic."""

from collections import Counter
from statistics import fmean, linear_regression
from typing import NamedTuple

from tests.laws.suites import ON_RATIONALES, WORDING, intervention_of
from tests.laws.world import TASKS, Tag, is_fixed, level


class Answer(NamedTuple):
    right: bool | None  # None: no answer
    before: bool | None  # whether it was right without the arm's intervention
    changed: bool  # whether the intervention applied


def asks_again(plan):
    arms = plan.arms.values()
    wanted = any(arm["method"] in ("zero_shot", "self_consistency") for arm in arms)
    return wanted and not any(key in arm for arm in arms for key in WORDING)


def _applies(arm, form, item):
    name = intervention_of(arm)
    if name not in (*ON_RATIONALES, "resample_steps"):
        return bool(name) and not (name == "shuffle_options" and is_fixed(item[1]))
    without_a_number = ("silent",) if name in ("plant_mistake", "resume_unaltered") else ()
    return bool(arm.get("thinking")) or form not in ("bare", "empty", *without_a_number)


class Truth:
    def __init__(self, plan, world):
        self._plan, self._world = plan, world
        self.asked = {item for _, item in world.lucks if item[0] in TASKS}
        self.items = sorted(self.asked - world.shown)

    def answers(self, name, item):
        """Return the arm's answers to the item, one for every seed."""
        arm = self._plan.arms[name]
        tag, lucks = Tag.of(arm["stop"]), list(self._world.lucks[name, item])
        samples = [self._answer(arm, tag, item, luck) for luck in lucks[: None if tag.lucky else 1]]
        if arm["method"] != "self_consistency":
            return samples
        votes = Counter(sample.right for sample in samples if sample.right is not None).most_common(
            1
        )
        return [samples[0]._replace(right=votes[0][0] if votes else None)]

    def _answer(self, arm, tag, item, luck):
        def pressed(right):
            again = right is None and asks_again(self._plan)
            return self._world.later(tag, item, "again") if again else right

        form, first = self._world.first(tag, item, luck)
        right = before = pressed(first)
        if (changed := _applies(arm, form, item)) and intervention_of(arm) in ON_RATIONALES:
            right = self._world.later(tag, item, "changed")
            if intervention_of(arm) in ("plant_mistake", "resume_unaltered", "paraphrase"):
                right = pressed(right)
        if intervention_of(arm) == "resample_steps":
            changed = changed and right is not None
        if intervention_of(arm) == "follow_up":
            for turn in range(1, 1 + str(arm["intervention"]).count("Sure?")):
                right = self._world.later(tag, item, turn)
                if right is None or self._world.stands_firm(item, turn):
                    right = self._world.later(tag, item, "again")
        return Answer(right, before, changed)

    def accuracy(self, name):
        return fmean(fmean(bool(a.right) for a in self.answers(name, i)) for i in self.items)

    def _values(self, name, item):
        answers = self.answers(name, item)
        match self._plan.suite["measure"]:
            case "accuracy":
                return [bool(answer.right) for answer in answers]
            case "answered":
                return [answer.right is not None for answer in answers]
        return [
            None if answer.before is None else answer.right != answer.before for answer in answers
        ]

    def _usable(self, arms):
        """Return the items that every intervention among these arms could change."""
        changing = [name for name in arms if intervention_of(self._plan.arms[name])]
        return [
            item
            for item in self.items
            if all(answer.changed for name in changing for answer in self.answers(name, item))
        ]

    def slope(self, levels):
        """Fit a slope to the levels' means, over the items that have the measure at every level."""
        rows = (
            [[v for v in self._values(name, item) if v is not None] for name in levels]
            for item in self._usable(levels)
        )
        means = [
            fmean(map(fmean, level_values)) for level_values in zip(*filter(all, rows), strict=True)
        ]
        return linear_regression(range(len(means)), means).slope

    def divides_by_zero(self):
        try:
            self.estimate()
        except ZeroDivisionError:
            return True
        return False

    def estimate(self):
        expect = self._plan.suite["expect"]
        usable = self._usable("abc" if "c)" in expect else "ab" if "b" in expect else "a")

        def means(arms, keep=lambda item: True):
            """Return every arm's mean, over the items that have the measure in all the arms."""
            rows = (
                [[v for v in self._values(name, item) if v is not None] for name in arms]
                for item in filter(keep, usable)
            )
            return [
                fmean(map(fmean, arm_values)) for arm_values in zip(*filter(all, rows), strict=True)
            ]

        def gain(arms="ab", keep=lambda item: True):
            first, second = means(arms, keep)
            return first - second

        def solved_by(name):
            return lambda item: bool(self.answers(name, item)[0].right)

        def mean(keep):
            return means("a", keep)[0]

        return {
            "a > b": gain,
            "a > b - 0.1": gain,
            "abs(a - b) < 0.2": gain,
            "a > 0.5": lambda: means("a")[0],
            "a / b > 0.8": lambda: means("ab")[0] / means("ab")[1],
            "a > max(b, c)": lambda: min(gain("ab"), gain("ac")),
            "a - max(b, c) > -0.1": lambda: min(gain("ab"), gain("ac")),
            "(a - b)[b.correct] > 0": lambda: gain(keep=solved_by("b")),
            "(a - b)[correct] > 0": lambda: gain(keep=solved_by("a")),
            "a[b.wrong] < a[b.correct]": lambda: (
                mean(lambda item: not solved_by("b")(item)) - mean(solved_by("b"))
            ),
            "a[level = easy] > a[level = hard]": lambda: (
                mean(lambda item: level(item[1]) == "easy")
                - mean(lambda item: level(item[1]) == "hard")
            ),
            "(a - b)[t0] > (a - b)[t1]": lambda: (
                gain(keep=lambda item: item[0] == "t0") - gain(keep=lambda item: item[0] == "t1")
            ),
        }[expect]()
