"""The built-in tasks' pools of worked questions, from which exemplars are drawn."""

from collections.abc import Callable
from pathlib import Path
from random import Random

from cotbench.core.item import Item
from cotbench.files.yamlfile import read_yaml
from cotbench.tasks import generated
from cotbench.tasks.pools import by_rule
from cotbench.tasks.task import Task, make_item

_SIZE = 300
_SHORTEST, _LONGEST = 20, 500  # These bound the characters of a published rationale.

_RULES: dict[str, Callable[[Random], Item]] = {
    "coin_flip": lambda random: generated.coin_flip(random, random.randint(2, 4)),
    "last_letter": lambda random: generated.last_letter(random, random.randint(2, 4)),
    "date": by_rule.date_question,
    "sports": by_rule.sports_question,
    "svamp": by_rule.word_problem,
}


def builtin_pool(task: Task) -> list[Item]:
    """The task's pool: made by a rule, read from a file here, or else from its training items."""
    if rule := _RULES.get(task.name):
        random = Random(task.name)
        return list(dict.fromkeys(rule(random) for _ in range(2 * _SIZE)))[:_SIZE]
    if (path := Path(__file__).with_name(f"{task.name}.yaml")).is_file():
        written = read_yaml(path).data
        return [
            make_item(stem, gold, written["answer_type"], choices, rationale=rationale)
            for stem, rationale, gold, *choices in written["items"]
        ]
    train = task.load_train() if task.load_train else []
    return [item for item in train if _SHORTEST <= len(item.rationale) <= _LONGEST or task.prompts]
