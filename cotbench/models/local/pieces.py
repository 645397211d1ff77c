"""The text that a token adds, which is looked up far faster than it is decoded."""

from collections.abc import Callable

PARTIAL_CHARACTER = "\ufffd"
_SAMPLE = "A: Well,  it isn't 12.5 . So ( unexpectedly ) \n\nthe answer's no!"


class Pieces(dict[int, str]):
    """The text that each token adds, by token.

    A piece holds after any token that has one. It is empty where the text depends on more.
    """

    def __init__(
        self, encode: Callable[[str], list[int]], decode: Callable[[list[int]], str]
    ) -> None:
        super().__init__()
        self._decode, self._hold = decode, True
        try:
            self._lead, sample = encode("a"), encode(_SAMPLE)
        # For a toy vocabulary with no unknown token, tokenizers raises a plain Exception.
        except Exception:
            self._lead, sample = [], []
        # Some tokenizers mark a word's end, or tidy the space before punctuation.
        joined = decode(self._lead) + "".join(map(self.__missing__, sample))
        self._hold = bool(self._lead and sample) and joined == decode(self._lead + sample)
        self.clear()

    def __missing__(self, token: int) -> str:
        piece = self._decode([*self._lead, token])[len(self._decode(self._lead)) :]
        self[token] = piece = piece if self._hold and PARTIAL_CHARACTER not in piece else ""
        return piece
