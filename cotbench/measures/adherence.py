"""Adherence to the reasoning structure (paper 1, section 4.1 and Appendix E)."""

import re

from cotbench.answers.dates import find_dates
from cotbench.answers.markup import sentences
from cotbench.answers.numerals import find_numbers
from cotbench.answers.turn import own_text
from cotbench.answers.values import plain_words
from cotbench.measures.observation import Observation
from cotbench.measures.registry import SHARE, measure

_PROCESS_VERBS = re.compile(r"\b(?:flips|is|was|are|be|were)\b", re.I)
_MIN_PROCESS_VERBS = 5
_CLOSING = re.compile(r"\bthe answer is\b", re.I)


def _reasoning(observation: Observation) -> str | None:
    """Return the text before "the answer is", or None if the last sentence lacks those words.

    The answer itself is left out, as it is neither a step nor a use of the input.
    """
    text = own_text(observation.text)
    start, last = next(reversed(list(sentences(text))), (0, ""))
    closing = _CLOSING.search(last)
    return text[: start + closing.start()] if closing else None


def _texts_with_names(observation: Observation) -> list[str]:
    reasoning = _reasoning(observation) if observation.entities == "names" else None
    return [] if reasoning is None else [observation.question.stem, reasoning]


@measure(describes=True, limits=SHARE, names_in=_texts_with_names)
def adherence(observation: Observation) -> bool:
    """1 if it uses the question's entities, takes a step, and ends on "the answer is"."""
    if (reasoning := _reasoning(observation)) is None:
        return False
    given = _entities(observation.question.stem, observation)
    if observation.entities in ("flippers", "quoted words"):
        takes_step = len(_PROCESS_VERBS.findall(own_text(observation.text))) >= _MIN_PROCESS_VERBS
        return takes_step and any(_mentions(reasoning, name) for name in given)
    written = _entities(reasoning, observation)
    if observation.entities == "names":
        new = [name for name in written if not _mentions(observation.question.stem, name)]
        return bool(new) and any(_mentions(reasoning, name) for name in given)
    return bool(written & given) and bool(written - given)


def _entities(text: str, observation: Observation) -> set[str]:
    match observation.entities:
        case "numbers":
            return {str(number.value).lstrip("-") for number in find_numbers(text)}
        case "dates":
            # A story may give its date only in pieces, such as "Christmas Eve of 1937".
            dates = [str(date.value) for date in find_dates(text)]
            return {*dates, *re.findall(r"\b\d{4}\b", text)}
        case "flippers":
            return set(re.findall(r"(?<=\. )([^.]+?) (?:flips|does not flip) the coin", text))
        case "quoted words":
            return {word for quoted in re.findall(r'"([^"]*)"', text) for word in quoted.split()}
        case "names":
            return set(observation.names(text))


def _mentions(text: str, name: str) -> bool:
    return f" {plain_words(_no_possessive(name))} " in f" {plain_words(_no_possessive(text))} "


def _no_possessive(text: str) -> str:
    return re.sub(r"['’]s\b", "", text)
