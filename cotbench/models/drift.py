"""Whether the model behind an API's name is still the one that gave some stored replies.

Each stored reply is set beside two new ones. If the model is the same, the three are alike in
kind, however noisy it is. The stored one is then the odd one out at most one time in three.
"""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from math import comb
from typing import NamedTuple

from cotbench.core.completion import Completion
from cotbench.core.request import Request

WITNESSES = 8  # Each is repeated once or twice.
MOST_REPEATS = 2 * WITNESSES
_ALPHA = 0.04
_ENDING = 80  # An answer is looked for in this many characters at a reply's end.

Repeat = Callable[[Sequence[Request]], list[Completion]]


class Witness(NamedTuple):
    request: Request
    stored: Completion


def most_telling(witnesses: Sequence[Witness], count: int = WITNESSES) -> list[Witness]:
    """Choose greedy replies before sampled ones, and those before texts that were only scored."""

    def vagueness(witness: Witness) -> tuple[bool, bool]:
        request = witness.request
        return request.forced is not None or bool(request.inside), request.temperature > 0

    distinct = {witness.request: witness for witness in witnesses}
    return sorted(distinct.values(), key=vagueness)[:count]


def how_it_changed(witnesses: Sequence[Witness], repeat: Repeat) -> str | None:
    """Say how the model has changed, or return None if it has not plainly done so."""
    if not witnesses:
        return None
    requests, stored = zip(*witnesses, strict=True)
    first = repeat(requests)
    for old, new in zip(stored, first, strict=True):
        if old.server_name and new.server_name and old.server_name != new.server_name:
            return f"the server now calls itself {new.server_name}, and not {old.server_name}"
    if list(map(_text, stored)) == list(map(_text, first)):
        return None
    trios = zip(stored, first, repeat(requests), strict=True)
    odd_ones = [odd for trio in trios if (odd := _odd_one(list(map(_text, trio)))) is not None]
    times = odd_ones.count(0)
    # So few replies cannot prove a change, and cost little to ask again.
    if times and (len(witnesses) < WITNESSES or _chance_of(times, len(odd_ones)) <= _ALPHA):
        return f"its replies to {times} of {len(witnesses)} repeated requests have changed"
    return None


def _text(completion: Completion) -> str:
    return f"{completion.thinking} {completion.text}".strip()


def _odd_one(texts: Sequence[str]) -> int | None:
    """Return the place of the text whose two others are strictly the most alike of any pair."""
    likeness = [_likeness(*texts[:place], *texts[place + 1 :]) for place in range(3)]
    return likeness.index(max(likeness)) if likeness.count(max(likeness)) == 1 else None


def _likeness(one: str, other: str) -> tuple[bool, float]:
    """Return whether two texts end on the same answer, and the share of word pairs in both."""
    first, second = (set(pairwise(["", *text.split(), ""])) for text in (one, other))
    return _ending(one) == _ending(other), len(first & second) / len(first | second)


def _ending(text: str) -> str:
    """Return the last word, which is most often the answer."""
    words = re.findall(r"\w+", text[-_ENDING:].casefold())
    return words[-1] if words else ""


def _chance_of(times: int, trials: int) -> float:
    """Return the chance of being the odd one of three at least so many times."""
    return sum(comb(trials, k) * 2 ** (trials - k) for k in range(times, trials + 1)) / 3**trials
