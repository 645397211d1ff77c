"""The built-in tasks, by name."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cotbench.core.item import Domain, Entities, Item, Kind
from cotbench.tasks import generated, published
from cotbench.tasks.download import dataset_text, sources
from cotbench.tasks.own.spec import OwnTaskSpec
from cotbench.tasks.own.task import own_task
from cotbench.tasks.task import Task


class _Published(NamedTuple):
    read: Callable[[str], list[Item]]
    domain: Domain
    kind: Kind
    entities: Entities
    test: str
    train: str | None = None
    first: int | None = None  # This is set where a paper uses only the first rows.


class _Generated(NamedTuple):
    generator: generated.Generator
    domain: Domain
    kind: Kind
    entities: Entities
    prompts: str


_PUBLISHED = {
    "gsm8k": _Published(
        published.gsm8k, "open", "arithmetic", "numbers", "test.jsonl", "train.jsonl"
    ),
    "svamp": _Published(published.svamp, "open", "arithmetic", "numbers", "SVAMP.json"),
    "aqua": _Published(published.aqua, "closed", "arithmetic", "numbers", "test.json", "dev.json"),
    "mathqa": _Published(
        published.mathqa, "closed", "arithmetic", "numbers", "test.json", "dev.json", 400
    ),
    "numglue": _Published(
        published.numglue,
        "open",
        "arithmetic",
        "numbers",
        "type1_test.json",
        "type1_dev_train.json",
    ),
    "bamboogle": _Published(published.bamboogle, "open", "commonsense", "names", "bamboogle.jsonl"),
    "strategyqa": _Published(published.strategyqa, "closed", "commonsense", "names", "task.json"),
    "csqa": _Published(
        published.csqa,
        "closed",
        "commonsense",
        "names",
        "dev_rand_split.jsonl",
        "train_rand_split.jsonl",
    ),
    "date": _Published(published.date, "open", "commonsense", "dates", "task.json"),
    "sports": _Published(published.sports, "closed", "commonsense", "names", "task.json"),
    "coin_flip": _Published(
        published.coin_flip, "closed", "symbolic", "flippers", "coin_flip.json"
    ),
    "last_letter": _Published(
        published.last_letter, "open", "symbolic", "quoted words", "last_letters.json"
    ),
}
GENERATED = {
    "coin_flip_generated": _Generated(
        generated.coin_flip, "closed", "symbolic", "flippers", "coin_flip"
    ),
    "last_letter_generated": _Generated(
        generated.last_letter, "open", "symbolic", "quoted words", "last_letter"
    ),
    "arithmetic_open_generated": _Generated(
        generated.arithmetic, "open", "arithmetic", "numbers", "arithmetic_open_generated"
    ),
    "arithmetic_closed_generated": _Generated(
        generated.arithmetic_with_options,
        "closed",
        "arithmetic",
        "numbers",
        "arithmetic_closed_generated",
    ),
    "lookup_generated": _Generated(
        generated.lookup, "open", "symbolic", "numbers", "lookup_generated"
    ),
    "running_total_generated": _Generated(
        generated.running_total, "open", "arithmetic", "numbers", "running_total_generated"
    ),
    "passes_generated": _Generated(
        generated.passes, "open", "symbolic", "names", "passes_generated"
    ),
}
_WITH_CHOICES = ("aqua", "mathqa", "csqa", "arithmetic_closed_generated")
_BBH = """
    boolean_expressions causal_judgement date_understanding disambiguation_qa dyck_languages
    formal_fallacies geometric_shapes hyperbaton logical_deduction_five_objects
    logical_deduction_seven_objects logical_deduction_three_objects movie_recommendation
    multistep_arithmetic_two navigate object_counting penguins_in_a_table
    reasoning_about_colored_objects ruin_names salient_translation_error_detection snarks
    sports_understanding temporal_sequences tracking_shuffled_objects_five_objects
    tracking_shuffled_objects_seven_objects tracking_shuffled_objects_three_objects web_of_lies
    word_sorting
"""
_AIME = {"columns": {"question": "problem"}, "answer_type": "number", "kind": "arithmetic"}
# These are written as a suite would declare them.
ON_THE_HUB: dict[str, dict[str, Any]] = {
    "mmlu": {
        "dataset": "cais/mmlu",
        "config": "all",
        "train_split": "validation",
        "layout": "mmlu",
    },
    "mmlu_pro": {"dataset": "TIGER-Lab/MMLU-Pro", "layout": "mmlu_pro"},
    "math_500": {"dataset": "HuggingFaceH4/MATH-500", "layout": "math", "kind": "arithmetic"},
    "aime_2024": {"dataset": "Maxwell-Jia/AIME_2024", "split": "train", **_AIME},
    "aime_2025": {"dataset": "math-ai/aime25", **_AIME},
    "gpqa_diamond": {
        "dataset": "Idavidrein/gpqa",
        "config": "gpqa_diamond",
        "split": "train",
        "layout": "gpqa",
    },
    "arc": {
        "dataset": "allenai/ai2_arc",
        "config": "ARC-Challenge",
        "train_split": "train",
        "layout": "arc",
    },
    "bbh": {"dataset": "lukaemon/bbh", "config": _BBH.split(), "layout": "bbh"},
}
TASK_NAMES = (*_PUBLISHED, *GENERATED, *ON_THE_HUB)


def builtin_task(name: str, data_dir: Path | None = None, difficulty: int | None = None) -> Task:
    """The built-in task of that name.

    Every suite gets the same object, so that a dataset is read and split once.
    """
    return _task(name, None if name in GENERATED else data_dir, difficulty)


@cache
def _task(name: str, data_dir: Path | None, difficulty: int | None) -> Task:
    if name in GENERATED:
        return _generated_task(name, difficulty or generated.DEFAULT_DIFFICULTY)
    if name in ON_THE_HUB:
        return own_task(OwnTaskSpec(name=name, **ON_THE_HUB[name]), Path())
    entry = _PUBLISHED[name]
    source = sources()[f"{name}/{entry.test}"]

    @cache
    def load(file: str | None) -> list[Item]:
        return entry.read(dataset_text(f"{name}/{file}", data_dir))

    return Task(
        name,
        entry.domain,
        entry.kind,
        entry.entities,
        load_test=lambda: load(entry.test)[: entry.first],
        load_train=(lambda: load(entry.train)[:]) if entry.train else None,
        size=entry.first or source.rows,
        source=f"{source.url}, sha256 {source.sha256}",
        has_choices=name in _WITH_CHOICES,
    )


def _generated_task(name: str, difficulty: int) -> Task:
    entry = GENERATED[name]
    sides = cache(lambda: generated.generate(entry.generator, difficulty))
    return Task(
        name if difficulty == generated.DEFAULT_DIFFICULTY else f"{name}_{difficulty}",
        entry.domain,
        entry.kind,
        entry.entities,
        load_test=lambda: sides()[0][:],
        load_train=lambda: sides()[1][:],
        size=generated.TEST_SIZE,
        prompts=entry.prompts,
        source=f"made by cotbench's rule {name}, at difficulty {difficulty}",
        has_choices=name in _WITH_CHOICES,
    )
