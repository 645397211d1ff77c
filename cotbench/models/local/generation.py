"""One request on its way to a completion."""

import numpy as np

from cotbench.core.completion import THINK_START, Completion, find_stop
from cotbench.core.errors import CotbenchError
from cotbench.models.backend import Job
from cotbench.models.local.choosing import Choices, Pick
from cotbench.models.local.vocabulary import Vocabulary

_CONTEXT = 4  # tokens decoded before a new one, which decide its leading space
_PARTIAL_CHARACTER = "\ufffd"


class Generation:
    """Holds the tokens so far, so an engine can drop its cache and take the request up again."""

    def __init__(self, job: Job, vocabulary: Vocabulary) -> None:
        self.job = job
        self.request = job.request
        self.tokens, self._starts_thinking = vocabulary.encode(job.request)
        self.prompt_length = len(self.tokens)
        self.done = False  # it needs no more tokens
        self.finished = False  # its job has an outcome
        self._vocabulary = vocabulary
        self._text = ""
        self._pieces: list[str] = []
        self._decoded = len(self.tokens)
        self._signals: list[tuple[np.ndarray, ...]] = []
        self._truncated = False
        random = np.random.default_rng(self.request.seed)
        self._quantiles = random.random(self.request.max_tokens if self.request.temperature else 0)

    @property
    def longest(self) -> int:
        return self.prompt_length + self.request.max_tokens

    def picks(self, count: int) -> list[Pick]:
        """How the next `count` tokens are picked, whatever batch they are picked in."""
        if not self.request.temperature:
            return [Pick(0.0, 0.0)] * count
        start = len(self._pieces)
        return [Pick(self.request.temperature, q) for q in self._quantiles[start : start + count]]

    def accept(self, choices: Choices, row: int) -> int:
        """Take the token chosen in `row`, and return it."""
        token = int(choices.tokens[row])
        ended = token in self._vocabulary.end_tokens
        self.tokens.append(token)
        self._signals.append(tuple(column[row].copy() for column in choices))
        self._truncated = not ended and len(self.tokens) == self.longest
        self._decode(ended)
        stopped = find_stop(self._text, self.request.stop) is not None
        self.done = ended or stopped or self._truncated
        return token

    def _decode(self, ended: bool) -> None:
        start = max(self._decoded - _CONTEXT, 0)
        known = self._vocabulary.decode(self.tokens[start : self._decoded])
        piece = self._vocabulary.decode(self.tokens[start : len(self.tokens) - ended])[len(known) :]
        if piece.endswith(_PARTIAL_CHARACTER) and not (ended or self._truncated):
            piece = ""
        else:
            self._decoded = len(self.tokens)
        if self._starts_thinking and not self._pieces:
            piece = THINK_START + piece
        self._text += piece
        if ended and self._pieces:  # a character left unfinished is not the end token's
            self._pieces[-1] += piece
            piece = ""
        self._pieces.append(piece)

    @property
    def signals(self) -> Choices:
        """One row for each token that was generated."""
        return Choices(*map(np.stack, zip(*self._signals, strict=True)))

    def fail(self, error: CotbenchError) -> None:
        self.done = self.finished = True
        self.job.finish(error)

    def finish(self) -> None:
        signals = self.signals
        distinct, indices = np.unique(signals.top_tokens, return_inverse=True)
        completion = Completion(
            text=self._text,
            tokens=tuple(self._pieces),
            logprobs=signals.logprobs,
            top_logprobs=signals.top_logprobs,
            top_indices=indices.astype(np.int32),
            top_texts=tuple(map(self._vocabulary.token_text, distinct.tolist())),
            entropies=signals.entropies,
            active_neurons=signals.active_neurons if signals.active_neurons.size else None,
            truncated=self._truncated,
            prompt_tokens=self.prompt_length,
            completion_tokens=len(self._pieces),
        )
        self.finished = True
        self.job.finish(completion.trimmed(self.request.stop))
