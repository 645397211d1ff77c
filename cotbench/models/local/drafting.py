"""Guessing a row's next tokens from its own earlier text (prompt lookup decoding).

The model checks a guess in the same pass that extends the row, so a wrong guess costs time and
never changes the output.
"""

from functools import lru_cache

MAX_DRAFT = 48
_MATCHES = (1, 2, 3, 4, 5, 6, 8, 11, 16, 24, 36, 64)  # Matches of these lengths are looked for.


class Drafter:
    def __init__(self, tokens: list[int]) -> None:
        self._tokens = tokens  # This is the row's own list, which grows.
        self._text = ""  # It has a character for each token, as text is searched quickly.

    def draft(self, min_chance: float, limit: int) -> list[int]:
        """Guess the next tokens, as many as are all right with a chance of about `min_chance`."""
        tokens, text = self._tokens, self._text
        for token in tokens[len(text) :]:
            text += chr(token)
        self._text = text
        end, count = len(text) - 1, 0
        for matched, worth in _draft_lengths(min_chance):
            if (start := text.rfind(text[-matched:], 0, end)) < 0:
                break
            end, count = start + matched, worth
        if not count:
            return []
        count = min(count, limit)
        following = tokens[end : end + count]
        return (following * -(-count // len(following)))[:count]


@lru_cache(1024)
def _draft_lengths(min_chance: float) -> list[tuple[int, int]]:
    """Lengths of a match, each with how many tokens may be guessed after it."""
    lengths = []
    for matched in _MATCHES:
        count, chance = 0, _chance_of_going_on(matched)
        while chance >= min_chance and count < MAX_DRAFT:
            count += 1
            chance *= _chance_of_going_on(matched + count)
        if count:
            lengths.append((matched, count))
    return lengths


def _chance_of_going_on(matched: int) -> float:
    """The chance that a copy runs one token more, which grows with the length matched so far."""
    return 1 - 1 / (1 + 0.3 * matched + 0.015 * matched**2)
