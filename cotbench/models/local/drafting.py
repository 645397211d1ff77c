"""Guessing a row's next tokens from its own earlier text (prompt lookup decoding).

The model checks a guess in the same pass that extends the row, so a wrong guess costs time and
never changes the output.
"""

MAX_DRAFT = 48
_CANDIDATES = 8  # the latest occurrences of the last two tokens
_LONGEST_MATCH = 64


class Drafter:
    def __init__(self, tokens: list[int]) -> None:
        self._tokens = tokens  # the row's own list, which grows
        self._ends: dict[tuple[int, int], list[int]] = {}
        self._indexed = 2

    def draft(self, min_chance: float, limit: int) -> list[int]:
        """Tokens that all follow with a chance of about `min_chance` or more."""
        tokens = self._tokens
        for end in range(self._indexed, len(tokens)):
            self._ends.setdefault((tokens[end - 2], tokens[end - 1]), []).append(end)
        self._indexed = max(self._indexed, len(tokens))
        ends = self._ends.get((tokens[-2], tokens[-1])) if len(tokens) > 2 else None
        if not ends:
            return []
        matched, end = max((self._match_length(end), end) for end in ends[-_CANDIDATES:])
        period = len(tokens) - end
        draft: list[int] = []
        chance = 1.0
        while len(draft) < min(limit, MAX_DRAFT):
            chance *= _chance_of_going_on(matched + len(draft))
            if chance < min_chance:
                break
            draft.append(tokens[end + len(draft) % period])
        return draft

    def _match_length(self, end: int) -> int:
        tokens, length = self._tokens, 2
        while length < min(end, _LONGEST_MATCH) and tokens[end - length - 1] == tokens[-length - 1]:
            length += 1
        return length


def _chance_of_going_on(matched: int) -> float:
    """The longer a copy has run, the likelier it is to run one token more."""
    return 1 - 1 / (1 + 0.3 * matched + 0.015 * matched**2)
