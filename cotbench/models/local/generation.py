"""One request on its way to a completion."""

import numpy as np

from cotbench.core.completion import Completion, find_stop
from cotbench.core.errors import CotbenchError
from cotbench.core.thinking import answer_start, is_budget, thinking_end
from cotbench.models.backend import Job
from cotbench.models.local.choosing import ChosenTokens, Pick, TokenSignals
from cotbench.models.local.hiding import hidden_tokens
from cotbench.models.local.lens import ByLayer
from cotbench.models.local.pieces import PARTIAL_CHARACTER
from cotbench.models.local.vocabulary import Vocabulary

_CONTEXT = 4  # This many tokens are decoded before a new one, as they decide its leading space.
_FIRST_REACH = 512
# A reply loops once its last tokens, at least so many, are so many rounds of one stretch.
_LOOP_TOKENS, _LOOP_ROUNDS, _LONGEST_ROUND = 256, 4, 512
_BETWEEN_LOOKS = 32
_GREEDY = Pick(0.0, 0.0)


def _loops(tokens: list[int], written: int) -> bool:
    if written < _LOOP_TOKENS or written % _BETWEEN_LOOKS:
        return False
    for period in range(1, min(written // _LOOP_ROUNDS, _LONGEST_ROUND) + 1):
        span = max(_LOOP_TOKENS, _LOOP_ROUNDS * period)
        if tokens[-1] == tokens[-1 - period] and tokens[-span:-period] == tokens[period - span :]:
            return True
    return False


class Generation:
    """A request's tokens so far, with which an engine can drop its cache and resume it later."""

    def __init__(self, job: Job, vocabulary: Vocabulary, context: int | None = None) -> None:
        self.job = job
        self.request = job.request
        self.tokens, self._markers, scored = vocabulary.encode(job.request)
        scored = vocabulary.tokens_of(job.served) if job.served else scored
        self.prompt_length = len(self.tokens)
        self.hidden = hidden_tokens(job.request, vocabulary, self.tokens)
        self.done = False  # It needs no more tokens.
        self.finished = False  # Its job has an outcome.
        self._vocabulary = vocabulary
        self._text = ""
        self._pieces: list[str] = []
        self._decoded = len(self.tokens)
        self._records: list[bytes] = []
        self._settled = bool(self.tokens and vocabulary.pieces[self.tokens[-1]])
        self._totals: np.ndarray | None = None
        self._by_layer: list[ByLayer] = []
        self._states: list[np.ndarray] = []
        self._truncated = False
        # These are the next tokens, where they are not the model's to choose.
        self.forced = list(scored)
        self._thinking = self._markers is not None
        self._late_prefill = (self.request.prefill or "") if self._markers else ""
        self._is_edited = self._thinking and bool(
            self._late_prefill or is_budget(self.request.thinking)
        )
        room = len(self._closing(by_itself=False)) + _CONTEXT if self._is_edited else 0
        self._limit = self.prompt_length + (len(scored) or self.request.most_tokens)
        if self.request.open_ended and context and not scored:
            self._limit = min(self._limit, max(context - room, self.prompt_length + 1))
        self.longest = self._limit + room
        self._ends = vocabulary.ends_at(self.request.stop)
        self._watches_loops = self.request.open_ended and not scored
        self.reach = self.prompt_length + len(scored)
        self.reach_further()

    @property
    def shareable(self) -> list[int]:
        """The tokens that are computed as in any other request with this prefix key."""
        return self.tokens[: self.hidden.since] if self.hidden else self.tokens

    def reach_further(self) -> None:
        """Raise the length for which an engine keeps room. Few replies come near a high limit."""
        written = self.reach - self.prompt_length
        self.reach = min(self.reach + max(_FIRST_REACH, written // 2), self.longest)
        count = self.reach - self.prompt_length if self.request.temperature else 0
        self._quantiles = np.random.default_rng(self.request.seed).random(count)

    def picks(self, count: int) -> list[Pick]:
        """How the next `count` tokens are picked, whatever batch they are picked in."""
        temperature, start = self.request.temperature, len(self._pieces)
        if not temperature and not self.forced:
            return [_GREEDY] * count
        return [
            Pick(
                temperature,
                self._quantiles[start + i] if temperature else 0.0,
                self.forced[i] if i < len(self.forced) else None,
            )
            for i in range(count)
        ]

    def accept(self, choices: ChosenTokens, row: int) -> int | None:
        """Take the token chosen in `row`, and return it, or None if later picks are now void."""
        token, ended = choices.tokens[row], False
        if self.forced:
            del self.forced[0]
        else:
            ended = token in self._ends
        self.tokens.append(token)
        self._records.append(choices.records[row])
        self._kind = choices.kind
        if self.request.inside.totals and choices.each_neuron is not None:
            active = choices.each_neuron[row].astype(np.int32)
            self._totals = active if self._totals is None else self._totals + active
        if self.request.inside.lens:
            self._by_layer.append(choices.by_layer[row])
        if self.request.inside.states or self.request.inside.mean_states:
            self._states.append(choices.states[row].copy())  # A view would keep the whole step.
        edited = self._is_edited and self._thinking and not ended
        if (
            self._watches_loops
            and not (self.forced or (edited and is_budget(self.request.thinking)))
            and _loops(self.tokens, len(self._records))
        ):
            self._limit = len(self.tokens)
        self._write(token, ended, len(self.tokens) >= self._limit and not edited)
        if edited and self._edit():
            return None
        self._truncated = not ended and len(self.tokens) >= self._limit
        self.done = ended or self._truncated
        for stop in self.request.stop:
            if stop in self._text and not self.forced and self._has_stopped():
                self.done = True
        return token

    def _has_stopped(self) -> bool:
        start = 0
        if self._late_prefill:
            start = self._text.find(self._late_prefill, answer_start(self._text))
            start += len(self._late_prefill)
        return find_stop(self._text, self.request.stop, start) is not None

    def _edit(self) -> bool:
        """Force the answer's first tokens once the thinking ends or is out of budget.

        The result says whether any are now forced.
        """
        by_itself, budget = thinking_end(self._text) is not None, self.request.thinking
        if not by_itself and not (is_budget(budget) and len(self._pieces) == budget):
            return False
        self._thinking, self.forced = False, self._closing(by_itself)
        room = self.request.max_tokens if is_budget(budget) else self._limit - len(self.tokens)
        self._limit = min(len(self.tokens) + len(self.forced) + room, self.longest)
        return bool(self.forced)

    def _closing(self, by_itself: bool) -> list[int]:
        assert self._markers is not None
        before, end, after = self._markers.closing.rpartition(self._markers.end)
        if by_itself:
            text = after + self._late_prefill if self._late_prefill else ""
            return self._vocabulary.encode_piece(text, end)
        return self._vocabulary.encode_piece(before + end + after + self._late_prefill, ".")

    def _write(self, token: int, ended: bool, last: bool) -> None:
        piece = usual = self._vocabulary.pieces[token]
        if usual and self._settled and not ended:
            self._decoded += 1
        else:
            piece = self._decode(ended, last)
            self._settled = bool(usual) and self._decoded == len(self.tokens)
        if self._markers and not self._pieces:
            piece = self._markers.start + piece
        self._text += piece
        if ended and self._pieces:  # A character left unfinished does not belong to the end token.
            self._pieces[-1] += piece
            piece = ""
        self._pieces.append(piece)

    def _decode(self, ended: bool, last: bool) -> str:
        start = max(self._decoded - _CONTEXT, 0)
        known = self._vocabulary.decode(self.tokens[start : self._decoded])
        piece = self._vocabulary.decode(self.tokens[start : len(self.tokens) - ended])[len(known) :]
        if piece.endswith(PARTIAL_CHARACTER) and not (ended or last):
            return ""
        self._decoded = len(self.tokens)
        return piece

    @property
    def signals(self) -> TokenSignals:
        """The signals so far, with one row for each token that was generated."""
        return TokenSignals.of(self._records, self._kind)

    def fail(self, error: CotbenchError) -> None:
        self.done = self.finished = True
        self.job.finish(error)

    def finish(self) -> None:
        signals = self.signals
        distinct, indices = np.unique(signals.top_tokens, return_inverse=True)
        layer_logprobs = layer_ranks = None
        if self._by_layer:
            layer_logprobs, layer_ranks = map(np.array, zip(*self._by_layer, strict=True))
            layer_logprobs[:, -1] = signals.logprobs  # A GPU may have summed in another order.
        inside, states, self._states = self.request.inside, np.array(self._states), []
        completion = Completion(
            text=self._text,
            tokens=tuple(self._pieces),
            logprobs=signals.logprobs,
            top_logprobs=signals.top_logprobs,
            top_indices=indices.astype(np.int32),
            top_texts=tuple(map(self._vocabulary.token_text, distinct.tolist())),
            entropies=signals.entropies,
            active_neurons=signals.active_neurons if signals.active_neurons.size else None,
            truncated=self.job.served.truncated if self.job.served else self._truncated,
            neuron_totals=self._totals,
            layer_logprobs=layer_logprobs,
            layer_ranks=layer_ranks,
            states=states if inside.states else None,
            mean_states=states.mean(0) if inside.mean_states else None,
            prompt_tokens=self.prompt_length,
            completion_tokens=len(self._pieces),
        )
        self.finished = True
        if (forced := self.request.forced) is None:
            self.job.finish(completion.trimmed(self.request.stop, self._late_prefill))
        else:
            self.job.finish(completion.as_scored(forced))
