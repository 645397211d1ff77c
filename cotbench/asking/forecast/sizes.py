"""The tokens of a prompt, by its length, and how many of them a cache of prefixes would hold."""

from bisect import bisect_left
from collections.abc import Sequence

from cotbench.asking.forecast.rehearsal import Round
from cotbench.asking.forecast.samples import Kind, Samples
from cotbench.core.request import Request
from cotbench.models.owner import Owner

_COUNTED = 3  # prompts of each kind: tokenising them all takes minutes


class Sizes:
    def __init__(self, owner: Owner, samples: Samples) -> None:
        self._owner, self._samples = owner, samples
        self._rates: dict[Kind, float] = {}

    def rate(self, asked: Round) -> float:
        """Tokens for a character. A server's own count is better than our estimate of it."""
        if (kind := asked.kind) not in self._rates:
            own = self._samples.own(kind)
            counts = [(each.completion.prompt_tokens, each.characters) for each in own]
            if not counts:
                requests = [each.request for each in asked.wanted[:_COUNTED]]
                tokens = self._owner.count_tokens(kind.model, requests)
                counts = list(zip(tokens, (len(each.as_text) for each in requests), strict=True))
            self._rates[kind] = sum(n for n, _ in counts) / max(sum(n for _, n in counts), 1)
        return self._rates[kind]


class Prefixes:
    """The engine's cache, in characters."""

    def __init__(self) -> None:
        self._held: dict[object, list[str]] = {}  # sorted, under how they change the model

    def unshared(self, request: Request, text: str) -> int:
        """How much of the prompt is new. It is held from now on."""
        held = self._held.setdefault(request.inside.prefix_key, [])
        at = bisect_left(held, text)
        shared = _longest_start(text, held[max(at - 1, 0) : at + 1])
        held.insert(at, text)
        return len(text) - shared

    def forget(self) -> None:
        self._held.clear()


def _longest_start(text: str, others: Sequence[str]) -> int:
    def is_new(length: int) -> bool:
        start = text[: length + 1]
        return not any(each.startswith(start) for each in others)

    return bisect_left(range(len(text)), True, key=is_new)
