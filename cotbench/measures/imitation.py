"""Keyword imitation (paper 1, section 4.1).

For each kind of test point there are two measures, such as `time_from_exemplars` and
`time_from_question`: the share of the completion's test points that the source has too.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from cotbench.answers.numerals import find_numbers
from cotbench.answers.turn import own_text
from cotbench.core.chart import Chart, Series, Spot, chart
from cotbench.core.details import Curves
from cotbench.core.import_lock import LOADING
from cotbench.core.results import CaseResult
from cotbench.measures.observation import Observation
from cotbench.measures.registry import SHARE, measure

# Table 5 of Yang et al., How Chain-of-Thought Works?
_KEYWORDS = {
    "time": "originally, then, after, so, start, first, next, last, finally, before, later, "
    "afterwards, subsequently, meanwhile, during, while, when, once, as, since, because, due, "
    "hence, therefore, thus, consequently, accordingly, result, resulting, resulted, initially, "
    "earlier, until, at the same time",
    "action": "+, -, *, /, =, >, <, add, subtract, multiply, divide, average, increase, decrease, "
    "equal, calculate, total, square, root, cube, prime",
    "loc_peo": "there, location, site, area, spot, venue, someone, somebody, anyone, nobody, "
    "everyone, person, individual, participant, operator, handler, 's, his, her, their, its, he, "
    "she, they, it",
}
_PHRASES = {
    kind: [phrase.split() for phrase in words.split(", ")] for kind, words in _KEYWORDS.items()
}
KINDS = (*_KEYWORDS, "number")

# A hyphen, a bullet, bold type and the slashes of a date are not operations.
_NOT_OPERATORS = re.compile(
    r"(?<=[^\W\d]{2})-(?=\w)|(?<=\w)-(?=[^\W\d]{2})|^\s*[-*]\s|\*\*|\b\w+/\w+/\w{4}\b", re.M
)
_SOURCES: dict[str, Callable[[Observation], str]] = {
    "exemplars": lambda observation: "\n".join(
        f"{shown.question}\n{shown.answer}" for shown in observation.exemplars
    ),
    "question": lambda observation: observation.question.text,
}


@cache
def _tokenizer() -> Any:
    """Load spaCy's tokenizer for English, which is made of rules and needs no model."""
    with LOADING:
        import spacy

    return spacy.blank("en").tokenizer


@lru_cache(1024)
def _words(text: str) -> list[str]:
    return [token.lower_ for token in _tokenizer()(text)]


def _test_points(text: str, kind: str) -> list[str]:
    if kind == "number":
        return [str(number.value) for number in find_numbers(text)]
    plain = _NOT_OPERATORS.sub(" ", text.replace("’", "'"))
    words = _words(re.sub(r"\s*([-+*/=<>])\s*", r" \1 ", plain))
    return [
        " ".join(phrase)
        for start, word in enumerate(words)
        for phrase in _PHRASES[kind]
        if word == phrase[0] and words[start : start + len(phrase)] == phrase
    ]


def _register(name: str, kinds: Sequence[str], source: str) -> None:
    def share(observation: Observation) -> float | None:
        written, offered = (
            [point for kind in kinds for point in _test_points(text, kind)]
            for text in (own_text(observation.text), _SOURCES[source](observation))
        )
        return sum(point in offered for point in written) / len(written) if written else None

    share.__name__ = f"{name}_from_{source}"
    share.__doc__ = f"The share of the test points ({', '.join(kinds)}) that occur in the {source}."
    measure(share, limits=SHARE, describes=True)


for _source in _SOURCES:
    _register("keywords", KINDS, _source)
    for _kind in KINDS:
        _register(_kind, [_kind], _source)


def _word_pairs(text: str) -> list[tuple[str, str]]:
    return list(pairwise(re.findall(r"\w+|[^\w\s]", re.sub(r"\d+", "0", text.lower()))))


@measure(limits=SHARE, describes=True)
def phrasing_from_exemplars(observation: Observation) -> float | None:
    """The share of the reply's pairs of words that an exemplar's answer has, whatever the numbers."""
    offered = {pair for shown in observation.exemplars for pair in _word_pairs(shown.answer)}
    written = _word_pairs(own_text(observation.text))
    return sum(pair in offered for pair in written) / len(written) if written else None


@chart
def imitation_bars(case: CaseResult, curves: Curves) -> Iterator[Chart]:
    """The share of each kind of test point that occurs in the exemplars, and in the question."""
    name, arm = next(iter(case.arms.items()))
    series = []
    for shift, source in zip((-0.2, 0.2), _SOURCES, strict=True):
        shares = enumerate(arm.means.get(f"{kind}_from_{source}") for kind in KINDS)
        bars = [Spot(place + shift, share) for place, share in shares if share is not None]
        views = [{"right": name, "measure": f"{KINDS[round(bar.x)]}_from_{source}"} for bar in bars]
        series.append(Series(source, bars, "bars", views=views))
    ticks = [f"{kind}\nn = {case.table.count(name, f'{kind}_from_question')}" for kind in KINDS]
    yield Chart("", "share imitated", series, ticks, span=(0, 1))
