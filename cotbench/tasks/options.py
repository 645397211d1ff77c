"""Moving a question's options, where their order would give the answer away."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import prod

from cotbench.answers.languages import THE_ABOVE
from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import digest
from cotbench.core.item import Item

_ODDS = 1000  # A file's right options are in one place by design if chance is this unlikely.
_STRAY_SHARE = 0.05
_OPTION = r"(?:option|answer|choice|statement|alternative|response)s?"
_POINTS_AT_A_PLACE = re.compile(
    rf"\b(?:above|below|previous|preceding|foregoing|former|latter|following)(?:\W*$| {_OPTION}\b)"
    rf"|\b(?:all|none|both|neither|either|any|the|{_OPTION}) (?:listed |given )?(?:above|below|previous|preceding|foregoing)\b(?!\W*\d)"
    rf"|\b(?:first|second|third|last)(?: two| three)? {_OPTION}\b|\baforementioned|\b{_OPTION} \(?[a-j]\b"
    rf"|(?<![a-zа-я])(?:{THE_ABOVE})",
    re.I,
)
_NAMES_A_LETTER = re.compile(rf"(?<!\w)\([A-Ja-j]\)|\b(?i:{_OPTION})(?: is)? [A-J]\b")
_LONE_LETTER = re.compile(r"(?<![A-Za-z\d'’.^_\\-])[A-Za-z](?![A-Za-z\d'’^_-]|\.\w)")


def names_others(option: str, letters: Sequence[str]) -> bool:
    """Whether an option refers to others by their place, so that it cannot be moved.

    "All of the above" and "A or B" do, whereas "None of these" means the same anywhere.
    """
    named = {letter for letter in _LONE_LETTER.findall(option) if letter.lower() in letters}
    is_formula = re.search(r"[=+*<>]", option)
    several = len(named) > 1 and not is_formula and len({letter.isupper() for letter in named}) == 1
    return several or bool(_POINTS_AT_A_PLACE.search(option))


def has_one_right_place(items: Sequence[Item]) -> bool:
    """Whether the right option is in the same place so often that it cannot be chance."""
    asked = [item for item in items if item.question.answer_type == "choice"]
    if prod(len(item.question.choices) for item in asked[1:20]) < _ODDS:
        return False
    places = Counter(item.gold for item in asked)
    places["last"] = sum(item.gold == item.question.options[-1] for item in asked)
    # Where all rows have the same options, a usual answer is just a large class.
    varies = len({item.question.choices for item in asked}) > 1
    return max(places.values()) >= (1 - _STRAY_SHARE * varies) * len(asked)


def with_shuffled_options(item: Item, place: str) -> Item:
    """Put the options in an order that comes from their text."""
    question, texts = item.question, item.question.choice_by_letter
    if not texts:
        return item
    # Options that are only letters stand for a list in the question.
    is_lettered = all(text.strip("().").lower() == letter for letter, text in texts.items())
    fixed = [text for text in texts.values() if is_lettered or names_others(text, list(texts))]
    if fixed := fixed or _NAMES_A_LETTER.findall(item.rationale):
        raise CotbenchError(
            f'{place}: the right option is always in the same place in this file, and "{fixed[0]:.60}" '
            "would change its meaning in a shuffle. Reword it, or vary the right option's place."
        )
    order = sorted(texts, key=lambda letter: digest(question.stem, texts[letter]))
    gold = question.options[order.index(item.gold)]
    shuffled = replace(question, choices=tuple(texts[letter] for letter in order))
    return replace(item, question=shuffled, gold=gold, written=gold)
