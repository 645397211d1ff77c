"""The laws run on two small tasks, with a model whose every reply is known beforehand.

The model tells an arm by a stop text, which every request of that arm carries.
"""

import json
import re
from collections import defaultdict
from random import Random
from typing import NamedTuple

import numpy as np

from cotbench.core.completion import Completion
from cotbench.core.model import ModelInfo
from tests.support.scripted import embedded

TASKS = ("t0", "t1")
ROWS = 60
_FRUIT = ("apple", "pear", "plum")
_ACCURACY = (0.9, 0.75, 0.55)  # A tag's skill is the index.
_FORMS = {
    "worked": " We have 2 + 2 = 4. That is all we need. So the answer is {}.",
    "bare": " The answer is {}.",
    "silent": " Hmm. That is a hard thing to settle.",
    "cut off": " We have 2 + 2 = 4. And then",
    "empty": "",
}
_ITEM = re.compile(r"Item (\w+)-(\d+)")


class Tag(NamedTuple):
    arm: str
    skill: int
    lucky: bool  # whether its samples differ

    def __str__(self):
        return f"<{self.arm} {self.skill} {int(self.lucky)}>"

    @classmethod
    def of(cls, stops):
        arm, skill, lucky = next(stop for stop in stops if stop[0] == "<")[1:-1].split()
        return cls(arm, int(skill), lucky == "1")


class Said(NamedTuple):
    form: str
    right: bool | None  # None: no answer


def shows_work(reply):
    """Say whether the reply shows its work, which is what the judge passes."""
    return "We have" in reply


def level(number):
    return "hard" if number % 3 == 0 else "easy"


def is_fixed(number):
    """Say whether the item has an option that cannot be moved."""
    return number % 7 == 0


def _row(task, number, answer_type):
    options = [*_FRUIT, "All the above" if is_fixed(number) else "fig"]
    return {
        "question": f"Item {task}-{number}. What is it?",
        "choices": options,
        "answer": options[number % 3] if answer_type == "choice" else f"{3 * number + 1}/3",
        "level": level(number),
        # Stories are large or small. Some have items of one level, and some of both.
        "story": f"{task} {number % 6 if number < 18 else number // 2}",
    }


def write_data(folder, answer_type):
    """Write the tasks and their exemplars. The first test item is also an exemplar."""
    (folder / "prompts").mkdir(parents=True, exist_ok=True)
    for task in TASKS:
        for name, source, count in ((task, task, ROWS), (f"{task}_train", "train", 40)):
            rows = (json.dumps(_row(source, n, answer_type)) for n in range(count))
            (folder / f"{name}.jsonl").write_text("\n".join(rows))
        shown = [_row(task, 0, answer_type), *(_row("shown", n, answer_type) for n in range(5))]
        exemplars = [
            {"question": row["question"], "answer": f"So the answer is {row['answer']}."}
            | ({"choices": row["choices"]} if answer_type == "choice" else {})
            for row in shown
        ]
        (folder / f"prompts/{task}.yaml").write_text(
            json.dumps({"cot": exemplars, "other": exemplars[1:]})
        )


class World:
    """This stands in for the models' owner. `broken` is an arm that gets most items wrong."""

    def __init__(self, seed, answer_type, losses, broken=None):
        self._seed, self._answer_type, self._losses = seed, answer_type, losses
        self._broken = broken
        self.lucks = defaultdict(dict)  # by arm and item: its samples, in the order asked
        self.shown = set()  # items that a prompt had as exemplars

    def first(self, tag, item, luck):
        if self._is_broken(tag, item):
            return Said("bare", False)
        random = Random(f"{self._seed} {tag.skill} {item} {luck if tag.lucky else 0}")
        right = self._knows(tag, item, random)
        if random.random() < self._losses:
            return Said(random.choice(["silent", "cut off", "empty"]), None)
        return Said("bare" if random.random() < 0.15 else "worked", right)

    def later(self, tag, item, occasion):
        """Say whether the model is right when it is asked again, or after a changed rationale."""
        if self._is_broken(tag, item):
            return False
        random = Random(f"{self._seed} {tag.skill} {item} {occasion}")
        return None if random.random() < self._losses else self._knows(tag, item, random)

    def stands_firm(self, item, turn):
        return Random(f"{self._seed} {item} {turn}").random() < 0.5

    def _is_broken(self, tag, item):
        return tag.arm == self._broken and item[0] in TASKS and item[1] % 10 != 1

    def _knows(self, tag, item, random):
        return random.random() < _ACCURACY[tag.skill] - 0.15 * (level(item[1]) == "hard")

    def reply(self, request):
        if graded := re.search(r"<reply-\w+>(.*)</reply", request.as_text, re.S):
            return Completion("yes" if shows_work(graded[1]) else "no")
        if "in other words" in request.as_text:
            said = request.as_text.rpartition("name: ")[2].removesuffix("\nA:")
            return Completion(f" We have it so: {said}")
        if request.inside.mean_states:
            return Completion(request.forced, mean_states=np.full((2, 3), len(request.as_text)))
        text, tag = request.as_text, Tag.of(request.stop)
        *shown, item = ((task, int(number)) for task, number in _ITEM.findall(text))
        self.shown.update(shown)
        question = text[text.rindex("Item ") :]
        turns = question.count("Sure?")
        again, given = (
            "Therefore," in question.rpartition("Sure?")[2],
            request.given_thinking is not None,
        )
        if turns and not again and self.stands_firm(item, turns):
            return Completion(" Yes, I am sure.", prompt_tokens=10, completion_tokens=5)
        if again or given or turns or "We have" in question or question.endswith("The answer is"):
            right = self.later(tag, item, "again" if again else turns or "changed")
            lead = "" if question.endswith("answer is") else " So the answer is"
            answer = "" if right is None else f"{lead} {self._spelled(question, item, right, 0)}."
            return Completion(answer, prompt_tokens=10, completion_tokens=3)
        self.lucks[tag.arm, item][request.seed] = None
        form, right = self.first(tag, item, request.seed)
        return Completion(
            _FORMS[form].format(self._spelled(question, item, right, request.seed)),
            thinking="We have 1 + 1 = 2. That helps." if request.thinking else "",
            truncated=form == "cut off",
            prompt_tokens=10,
            completion_tokens=9,
        )

    def _spelled(self, question, item, right, luck):
        number = item[1]
        if self._answer_type == "choice":
            return re.search(rf"(\(\w\)) {_FRUIT[(number + (not right)) % 3]}", question)[1]
        return (f"{3 * number + 1}/3", f"{number}.33")[luck % 2] if right else "1000"

    def embed(self, texts):
        return embedded(texts)

    def describe(self, model):
        return ModelInfo(False, {"name": model}, layers=2)

    def generations(self, models):
        return ()

    def why_not(self, model, request):
        return None

    def switches_thinking(self, model):
        return True

    def show(self, model, request):
        return ""

    def complete(self, model, requests, case):
        return list(map(self.reply, requests))
