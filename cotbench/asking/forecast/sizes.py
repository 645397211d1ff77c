"""Estimating a prompt's tokens from its length, and how many a prefix cache would hold."""

from bisect import bisect_left
from collections.abc import Sequence

from cotbench.asking.forecast.rehearsal import Round
from cotbench.asking.forecast.samples import Kind, Samples
from cotbench.core.request import Request
from cotbench.models.owner import Owner

_COUNTED = 3  # Only this many prompts of each kind are tokenised, as all of them take minutes.


class Sizes:
    def __init__(self, owner: Owner, samples: Samples) -> None:
        self._owner, self._samples = owner, samples
        self._rates: dict[Kind, float] = {}

    def rate(self, round_: Round) -> float:
        """The tokens per character of a round's prompts.

        A server's own count is used where there is one, as it is better than our estimate.
        """
        if (kind := round_.kind) not in self._rates:
            replies = self._samples.of_kind(kind)
            counts = [(sampled.completion.prompt_tokens, sampled.characters) for sampled in replies]
            if not counts:
                requests = [wanted.request for wanted in round_.wanted[:_COUNTED]]
                tokens = self._owner.count_tokens(kind.model, requests)
                counts = list(
                    zip(tokens, (len(request.as_text) for request in requests), strict=True)
                )
            self._rates[kind] = sum(n for n, _ in counts) / max(sum(n for _, n in counts), 1)
        return self._rates[kind]


class Prefixes:
    """A model of the engine's prefix cache, which counts characters in place of tokens."""

    def __init__(self) -> None:
        # The prompts are kept sorted, and grouped by how their requests change the model.
        self._prompts: dict[object, list[str]] = {}

    def unshared(self, request: Request, text: str) -> int:
        """Add a prompt to the cache, and return how many of its characters are new."""
        prompts = self._prompts.setdefault(request.inside.prefix_key, [])
        position = bisect_left(prompts, text)
        shared = _longest_shared_prefix(text, prompts[max(position - 1, 0) : position + 1])
        prompts.insert(position, text)
        return len(text) - shared

    def forget(self) -> None:
        self._prompts.clear()


def _longest_shared_prefix(text: str, others: Sequence[str]) -> int:
    def is_new(length: int) -> bool:
        start = text[: length + 1]
        return not any(other.startswith(start) for other in others)

    return bisect_left(range(len(text)), True, key=is_new)
