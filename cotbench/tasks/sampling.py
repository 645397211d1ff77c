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
from cotbench.core.item import ColumnValue, Item, Question, cell_text
from cotbench.core.reply import Exemplar
from cotbench.tasks.task import Task, comparable

TRAIN_SHARE = 0.4
CHOSEN_BY = "chosen by"  # This is a key of an exemplar in a file.
_SAME_STORY = 0.95  # This leaves room for a misspelt word.


@lru_cache(64)
def split(task: Task, seed: int, needs_train: bool) -> tuple[Sequence[Item], Sequence[Item]]:
    """The test and train items, each in seeded order. A limit takes the first test items."""
    test = _shuffled(task.load_test(), seed)
    if not needs_train:
        return test, []
    if task.load_train:
        return test, _shuffled(task.load_train(), seed)
    groups = _groups(test)
    ordered = sorted(set(groups.values()), key=lambda group: digest(seed, "train", group))
    taken = set(ordered[: round(TRAIN_SHARE * len(ordered))])
    if not taken:
        raise CotbenchError(f"{task.name} has too few items to spare any for training.")
    train = [item for item in test if groups[item.cluster] in taken]
    return [item for item in test if groups[item.cluster] not in taken], train


def after_the_first(skip: int, items: Sequence[Item], limit: int | None, task: str) -> list[Item]:
    """The next `limit` items, less those that are copies of a skipped one or share its cluster.

    No later item takes their place, or a further run could not tell how many to skip.
    """
    if not skip:
        return list(items[:limit])
    groups = _groups(items)
    seen = {groups[item.cluster] for item in items[:skip]}
    if fresh := [item for item in items[skip:][:limit] if groups[item.cluster] not in seen]:
        return fresh
    why = (
        "the next ones share a cluster with a skipped one" if items[skip:] else "there are no more"
    )
    raise CotbenchError(
        f"skip: {skip} leaves none of the {len(items):,} items that this suite can ask of {task}, "
        f"as {why}."
    )


def _groups(items: Sequence[Item]) -> dict[str, str]:
    """For each cluster, the cluster whose side of a split it takes, so that copies stay together."""
    from scipy.cluster.hierarchy import DisjointSet

    joined, first_with = DisjointSet(item.cluster for item in items), dict[str, str]()
    for item in items:
        first = first_with.setdefault(_wording(item.question.in_full), item.cluster)
        joined.merge(first, item.cluster)
    return {cluster: joined[cluster] for cluster in joined}


def _wording(text: str) -> str:
    """What the copies of a question share, in whatever order they list its options."""
    stem, _, listed = text.partition("\nAnswer Choices: (a) ")
    options = sorted(map(comparable, re.split(r" \([b-z]\) ", listed)))
    return " ".join([comparable(stem), *options])


@lru_cache(64)
def items_for_a_run(task: Task, pilot: bool, pilot_share: float | None) -> Task:
    """The task with only the pilot's items as its test side, or only those left for the run."""
    if pilot_share and not task.load_train:
        return _by_share(task, pilot_share, pilot)
    return _on_training_items(task) if pilot else task


def _by_share(task: Task, share: float, pilot: bool) -> Task:
    def is_set_aside(group: str) -> bool:
        # Only its own text decides, so that no seed and no further row can move it into the run.
        return Random(digest("pilot", group)).random() < share

    def load() -> list[Item]:
        groups = _groups(every := task.load_test())
        if items := [item for item in every if is_set_aside(groups[item.cluster]) == pilot]:
            return items
        raise UnmeasurableError(
            f"pilot_share: {share:g} leaves no item of {task.name} for the {'pilot' if pilot else 'run'}"
        )

    size = task.size and round(task.size * (share if pilot else 1 - share))
    return replace(task, load_test=load, size=size)


def _on_training_items(task: Task) -> Task:
    """The task with half of its training side as its test side. Methods select from the rest."""

    def half(parity: int) -> list[Item]:
        if task.load_train is None:
            raise UnmeasurableError(
                f"{task.name} has no training side, and a pilot asks no test item. "
                "Add pilot_share: 0.2 to the suite, to keep a fifth of its items for pilots alone"
            )
        groups = _groups(train := task.load_train())
        ordered = sorted(set(groups.values()), key=lambda group: digest("pilot", group))
        chosen = set(ordered[parity::2])
        return [item for item in train if groups[item.cluster] in chosen]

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
    # Sorting by the stem makes the open and closed forms of a task pick the same questions.
    return sorted(
        distinct,
        key=lambda item: (digest(seed, item.question.stem + item.variant, item.repeat), item.id),
    )


def with_choosers(
    sets: Iterable[Sequence[Exemplar]], choosers: Iterable[Question]
) -> list[Sequence[Exemplar]]:
    """Note on each exemplar the questions whose golds chose it, so that no later run tests on them."""
    cell = CHOSEN_BY, " ".join(sorted({_mark(question.in_full) for question in choosers}))

    def noted(exemplar: Exemplar) -> Exemplar:
        columns = (*exemplar.asked.columns, cell) if cell[1] else exemplar.asked.columns
        return replace(exemplar, source=replace(exemplar.asked, columns=columns))

    return [list(map(noted, exemplars)) for exemplars in sets]


def _mark(text: str) -> str:
    return digest(_wording(text))[:10]


def given_away(items: Sequence[Item], demonstrations: Iterable[Question]) -> set[str]:
    """The ids of the items that are demonstrations, chose them, or share a story with one."""
    shown: dict[str, list[dict[str, ColumnValue]]] = {}
    choosers: set[str] = set()
    for question in set(demonstrations):
        choosers.update(cell_text(dict(question.columns).get(CHOSEN_BY, "")).split())
        for form in {question.text, replace(question, passage="").text}:
            shown.setdefault(_wording(form), []).append(dict(question.columns))

    def is_shown(question: Question) -> bool:
        forms = question.in_full, question.text, replace(question, passage="").text
        return bool(choosers and choosers.intersection(map(_mark, forms))) or any(
            all(row.get(name) == cell for name, cell in question.columns)
            for row in shown.get(_wording(question.text), [])
        )

    stories = {item.story for item in items if item.story and item.story in item.question.stem}
    told_stories = {
        story
        for story in stories
        if any(_story_opens_question(comparable(story), text) for text in shown)
    }
    return {item.id for item in items if is_shown(item.question) or item.story in told_stories}


def _story_opens_question(story: str, question: str) -> bool:
    opening = question[: len(story)]
    same_numbers = re.findall(r"\d+", opening) == re.findall(r"\d+", story)
    return (
        len(story) > 20
        and same_numbers
        and SequenceMatcher(None, story, opening).ratio() >= _SAME_STORY
    )
