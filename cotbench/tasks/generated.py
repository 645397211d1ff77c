"""Tasks that need no download and that no model was trained on.

The questions depend on the difficulty alone. A run's seed decides which of them a limit takes.
"""

from collections.abc import Callable
from random import Random

from cotbench.core.item import Item
from cotbench.tasks.task import make_item

TEST_SIZE = 500
TRAIN_SIZE = 300
DEFAULT_DIFFICULTY = 2
MAX_DIFFICULTY = 40

_NAMES = (  # noqa: SIM905
    "Alice Amir Anna Ben Carlos Chloe Daniel Diana Elena Eric Fatima Frank Grace Hassan Helen "
    "Isaac Ivy Jack Julia Kevin Kim Laura Leo Maria Mark Nadia Noah Olga Oscar Paul Priya Quinn "
    "Rachel Robert Sam Sofia Tom Uma Victor Wendy Xavier Yusuf Zoe Felix Hugo Philip Ruth Irene"
).split()
_THINGS = ["apples", "books", "cards", "coins", "cookies", "marbles", "pencils", "shells", "stamps"]
_GAINS = ["buys {} more", "finds {} more", "gets {} more from a friend", "wins {} more"]
_LOSSES = ["gives away {}", "loses {}", "sells {}", "gives {} to a friend"]
_DOING = {"buys": "buying", "finds": "finding", "gets": "getting", "wins": "winning"}
_DOING |= {"gives": "giving", "loses": "losing", "sells": "selling"}
_LARGEST = 20

Generator = Callable[[Random, int], Item]


def coin_flip(random: Random, difficulty: int) -> Item:
    """Make an item in which `difficulty` people each flip the coin or leave it."""
    flips = {name: random.random() < 0.5 for name in random.sample(_NAMES, difficulty)}
    moves = [
        f"{name} {'flips' if flip else 'does not flip'} the coin." for name, flip in flips.items()
    ]
    question = f"A coin is heads up. {' '.join(moves)} Is the coin still heads up?"
    steps, heads = ["At first the coin is heads up."], True
    for name, flip in flips.items():
        heads ^= flip
        move = "flips it, so it is now" if flip else "does not flip it, so it is still"
        steps.append(f"{name} {move} {'heads' if heads else 'tails'} up.")
    return make_item(question, "yes" if heads else "no", "yes_no", rationale=" ".join(steps))


def last_letter(random: Random, difficulty: int) -> Item:
    """Make an item that asks for the last letters of `difficulty` words."""
    names = random.sample(_NAMES, difficulty)
    question = f'Take the last letters of each words in "{" ".join(names)}" and concatenate them.'
    gold = "".join(name[-1] for name in names)
    steps = "".join(f'"{name}" is a word whose last letter is "{name[-1]}". ' for name in names)
    return make_item(
        question, gold, "letters", rationale=f'{steps}Joined in order, they are "{gold}".'
    )


def arithmetic(random: Random, difficulty: int) -> Item:
    """Make a word problem of 1 to `difficulty` steps, with every number between 1 and 20."""
    name, things = random.choice(_NAMES), random.choice(_THINGS)
    count = random.randint(3, _LARGEST - 2)
    sentences = [f"{name} has {count} {things}."]
    steps = [f"{name} starts with {count} {things}."]
    for step in range(random.randint(1, difficulty)):
        after = random.choice([n for n in range(1, _LARGEST + 1) if abs(n - count) >= 2])
        event = random.choice(_GAINS if after > count else _LOSSES).format(abs(after - count))
        sentences.append(f"{'Then ' if step else ''}{name} {event}.")
        verb, rest = event.split(" ", 1)
        total = f"{count} {'+' if after > count else '-'} {abs(after - count)} = {after}"
        steps.append(f"After {_DOING[verb]} {rest}, {name} has {total}.")
        count = after
    sentences.append(f"How many {things} does {name} have now?")
    return make_item(" ".join(sentences), count, "number", rationale=" ".join(steps))


def arithmetic_with_options(random: Random, difficulty: int) -> Item:
    """Make the same question as `arithmetic`, with five options."""
    item = arithmetic(random, difficulty)
    # A separate generator leaves `random` in step with the open form.
    option_random = Random(item.question.stem)
    options = option_random.sample(
        [str(n) for n in range(1, _LARGEST + 1) if str(n) != item.gold], 4
    )
    options.insert(option_random.randrange(5), item.gold)
    return make_item(item.question.stem, item.gold, "choice", options, rationale=item.rationale)


def lookup(random: Random, difficulty: int) -> Item:
    """Make an item that asks for one of `difficulty` stated facts, which takes no reasoning."""
    name, things = random.choice(_NAMES), random.sample(_THINGS, min(difficulty, len(_THINGS)))
    counts = dict(zip(things, random.sample(range(2, _LARGEST + 1), len(things)), strict=True))
    facts = (f"{name} has {count} {thing}." for thing, count in counts.items())
    asked = random.choice(things)
    question = f"{' '.join(facts)} How many {asked} does {name} have?"
    return make_item(
        question,
        counts[asked],
        "number",
        rationale=f"It says that {name} has {counts[asked]} {asked}.",
    )


def running_total(random: Random, difficulty: int) -> Item:
    """Make a sum of `difficulty` steps, whose total stays between 1 and 20."""
    total = random.randint(1, _LARGEST)
    orders, steps = [f"Start with {total}."], []
    for _ in range(difficulty):
        after = random.choice([n for n in range(1, _LARGEST + 1) if 0 < abs(n - total) < 10])
        verb, sign = ("Add", "+") if after > total else ("Subtract", "-")
        orders.append(f"{verb} {abs(after - total)}.")
        steps.append(f"{total} {sign} {abs(after - total)} = {after}.")
        total = after
    question = f"{' '.join(orders)} What is the result?"
    return make_item(question, total, "number", rationale=" ".join(steps))


def passes(random: Random, difficulty: int) -> Item:
    """Make an item that follows `difficulty` passes around a ring, which is told out of order."""
    # The ring is longer than the way, so that no pass can be skipped.
    ring = random.sample(_NAMES, difficulty + 3)
    rules = [f"{a} passes to {b}." for a, b in zip(ring, [*ring[1:], ring[0]], strict=True)]
    random.shuffle(rules)
    count = f"{difficulty} pass{'es' * (difficulty > 1)}"
    question = f"{' '.join(rules)} {ring[0]} has the ball. Who has it after {count}?"
    steps = (f"{n}: {ring[n - 1]} passes to {ring[n]}." for n in range(1, difficulty + 1))
    return make_item(question, ring[difficulty], "text", rationale=" ".join(steps))


def generate(generator: Generator, difficulty: int) -> tuple[list[Item], list[Item]]:
    """Make the test and train items, which share no question. The easiest tasks have fewer."""
    random = Random(difficulty)
    total = TEST_SIZE + TRAIN_SIZE
    items: dict[str, Item] = {}
    for _ in range(5 * total):
        item = generator(random, difficulty)
        items.setdefault(item.question.stem, item)
        if len(items) == total:
            break
    distinct = list(items.values())
    boundary = len(distinct) * TEST_SIZE // total
    return distinct[:boundary], distinct[boundary:]
