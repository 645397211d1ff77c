"""Whether the local weights could have written what the server wrote."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from cotbench.core.completion import Completion

# In nats. Half precision costs a few thousandths for each token.
_FOR_EACH_TOKEN = 0.03
_FOR_EACH_GUESSED_TOKEN = 0.06  # Without the server's ids, some text is split otherwise.
_FOR_ALL = 4
_MOST_FOR_ONE = 2  # The cap keeps any single token from deciding.
_SAMPLING_NOISE = 7  # This is five standard deviations of one token's surprise.


@dataclass
class WeightsAgreement:
    tokens: int = 0
    surprise: float = 0
    _allowed: float = _FOR_ALL
    _sampled: int = 0

    def add(self, replayed: Completion, temperature: float, has_server_ids: bool) -> None:
        """Add the surprise of a replayed reply's tokens.

        A greedy token should be the likeliest, and a sampled one as likely as the entropy says.
        """
        whole = replayed.part("both")
        if whole.logprobs is None or whole.top_logprobs is None or whole.entropies is None:
            return
        if temperature > 1:  # Such a temperature asks for improbable tokens.
            return
        if temperature:
            surprises = -whole.logprobs - whole.entropies
        else:
            surprises = np.minimum(whole.top_logprobs[:, 0] - whole.logprobs, _MOST_FOR_ONE)
        surprises = surprises[:-1]  # A stop text may have cut the last token.
        self.tokens += len(surprises)
        self.surprise += float(surprises.sum())
        self._allowed += len(surprises) * (
            _FOR_EACH_TOKEN if has_server_ids else _FOR_EACH_GUESSED_TOKEN
        )
        self._sampled += len(surprises) * bool(temperature)

    @property
    def holds(self) -> bool:
        return self.surprise <= self._allowed + _SAMPLING_NOISE * sqrt(self._sampled)
