"""Which of a task's items a case gets."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from random import Random

from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.hashing import digest
from cotbench.core.item import ColumnValue, Item, Question
from cotbench.tasks.task import Task, comparable

TRAIN_SHARE = 0.4
_SAME_STORY = 0.95  # leaves room for a misspelt word


@lru_cache(64)
def split(task: Task, seed: int, needs_train: bool) -> tuple[Sequence[Item], Sequence[Item]]:
    """The test and train items, each in seeded order. A limit takes the first test items."""
    test = _shuffled(task.load_test(), seed)
    if not needs_train:
        return test, []
    if task.load_train:
        return test, _shuffled(task.load_train(), seed)
    clusters = sorted({item.cluster for item in test}, key=lambda each: digest(seed, "train", each))
    taken = set(clusters[: round(TRAIN_SHARE * len(clusters))])
    if not taken:
        raise CotbenchError(f"{task.name} has too few items to spare any for training.")
    return [i for i in test if i.cluster not in taken], [i for i in test if i.cluster in taken]


@lru_cache(64)
def items_for_a_run(task: Task, pilot: bool, pilot_share: float | None) -> Task:
    """The task with what a pilot asks as its test side, or with what is left for the run itself."""
    if pilot_share and not task.load_train:
        return _by_share(task, pilot_share, pilot)
    return _on_training_items(task) if pilot else task


def _by_share(task: Task, share: float, pilot: bool) -> Task:
    def is_set_aside(item: Item) -> bool:
        # By its own text alone, so that no seed and no further row can move it into the run.
        return Random(digest("pilot", item.cluster)).random() < share

    def load() -> list[Item]:
        if own := [item for item in task.load_test() if is_set_aside(item) == pilot]:
            return own
        raise UnmeasurableError(
            f"pilot_share: {share:g} leaves no item of {task.name} for the {'pilot' if pilot else 'run'}"
        )

    size = task.size and round(task.size * (share if pilot else 1 - share))
    return replace(task, load_test=load, size=size)


def _on_training_items(task: Task) -> Task:
    """Half of the training side takes the test side's place. Methods select from the other half."""

    def half(wanted: int) -> list[Item]:
        if task.load_train is None:
            raise UnmeasurableError(
                f"{task.name} has no training side, and a pilot asks no test item. "
                "Add pilot_share: 0.2 to the suite, to keep a fifth of its items for pilots alone"
            )
        train = task.load_train()
        clusters = sorted({item.cluster for item in train}, key=lambda each: digest("pilot", each))
        own = set(clusters[wanted::2])
        return [item for item in train if item.cluster in own]

    return replace(task, load_test=lambda: half(0), load_train=lambda: half(1), is_halved=True)


def _shuffled(items: Sequence[Item], seed: int) -> list[Item]:
    questions = {(item.question.stem, item.question.particulars) for item in items}
    questions_by_stem = Counter(stem for stem, _ in questions)
    seen: Counter[Item] = Counter()
    distinct = []
    for item in items:
        variant = item.question.particulars if questions_by_stem[item.question.stem] > 1 else ""
        distinct.append(replace(item, repeat=seen[item], variant=variant))
        seen[item] += 1
    # By the stem, so that the open and closed forms of a task pick the same questions.
    return sorted(
        distinct, key=lambda i: (digest(seed, i.question.stem + i.variant, i.repeat), i.id)
    )


def given_away(items: Sequence[Item], demonstrations: Iterable[Question]) -> set[str]:
    """The ids of the items that are among the demonstrations, or share a story with one."""
    shown: dict[str, list[dict[str, ColumnValue]]] = {}
    for question in set(demonstrations):
        for form in {question.text, replace(question, passage="").text}:
            shown.setdefault(comparable(form), []).append(dict(question.columns))

    def is_shown(question: Question) -> bool:
        alike = shown.get(comparable(question.text), [])
        return any(all(own.get(name) == cell for name, cell in question.columns) for own in alike)

    stories = {item.story for item in items if item.story and item.story in item.question.stem}
    told = {story for story in stories if any(_opens(comparable(story), each) for each in shown)}
    return {item.id for item in items if is_shown(item.question) or item.story in told}


def _opens(story: str, question: str) -> bool:
    opening = question[: len(story)]
    same_numbers = re.findall(r"\d+", opening) == re.findall(r"\d+", story)
    return (
        len(story) > 20
        and same_numbers
        and SequenceMatcher(None, story, opening).ratio() >= _SAME_STORY
    )
