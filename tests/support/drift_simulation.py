"""Simulated models behind one name, checked by the real test for a changed model."""

from functools import partial
from random import Random
from typing import NamedTuple

from cotbench.core.completion import Completion
from cotbench.core.request import Request
from cotbench.models.drift import WITNESSES, Witness, how_it_changed

_WORDS = 30


class Simulated(NamedTuple):
    accuracy: float
    noise: float = 0  # The share of replies that are drawn anew each time, with their answers.
    weights: int = 0  # Models with other weights word their replies differently.
    bare: bool = False  # Whether it gives only the answer.

    def reply(self, item, luck):
        is_noisy = luck.random() < self.noise
        wording = luck if is_noisy else Random(f"{self.weights} {item}")
        # The items are of differing difficulty, which every model shares.
        is_right = (luck if is_noisy else Random(item)).random() < self.accuracy
        answer = item if is_right else item + wording.randint(1, 3)
        habit = Random(f"habit {self.weights} {item}")
        words = (f"w{(wording if n % 3 else habit).randrange(500)}" for n in range(_WORDS))
        return Completion(f"{'' if self.bare else ' '.join(words)} The answer is {answer}.")


def _repeat(model, luck, counts, requests):
    counts.append(len(requests))
    return [model.reply(int(request.prompt), luck) for request in requests]


def simulate(old, new, runs):
    """Return the share of runs that call the model changed, and the most requests that one took."""
    luck, changed, most = Random(0), 0, 0
    for _ in range(runs):
        items, counts = luck.sample(range(10**6), WITNESSES), []
        witnesses = [Witness(Request(str(item), 1), old.reply(item, luck)) for item in items]
        changed += bool(how_it_changed(witnesses, partial(_repeat, new, luck, counts)))
        most = max(most, sum(counts))
    return changed / runs, most
