"""From logits to a token and its signals, on the device."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cotbench.core.completion import TOP_TOKENS
from cotbench.core.errors import CotbenchError
from cotbench.models.local.cpu import elementwise_for
from cotbench.models.local.lens import ByLayer
from cotbench.models.local.neurons import Activity
from cotbench.models.local.normaliser import normaliser_and_entropy

_CHUNK = 64


class Pick(NamedTuple):
    """How one position picks its token. The quantile is fixed by the request's seed."""

    temperature: float
    quantile: float
    forced: int | None = None  # This token is taken whatever its probability.


class TokenSignals(NamedTuple):
    """The signals of each position, a row apiece. Probabilities are before any temperature."""

    tokens: NDArray[np.int64]
    logprobs: NDArray[np.float32]
    top_tokens: NDArray[np.int64]
    top_logprobs: NDArray[np.float32]
    entropies: NDArray[np.float32]
    active_neurons: NDArray[np.int32]  # It has no columns where neurons cannot be counted.

    @classmethod
    def of(cls, records: Sequence[bytes], kind: np.dtype[np.void]) -> "TokenSignals":
        table = np.frombuffer(b"".join(records), kind)
        return cls(*(table[name].copy() for name in cls._fields))


class ChosenTokens:
    """A step's signals, with a record of bytes for each position: a row keeps those cheaply."""

    def __init__(self, signals: TokenSignals, each_neuron: NDArray[np.int8] | None = None) -> None:
        columns = signals._asdict()
        self.kind = np.dtype(
            [(name, array.dtype, array.shape[1:]) for name, array in columns.items()]
        )
        table = np.empty(len(signals.tokens), self.kind)
        for name, column in columns.items():
            table[name] = column
        self.records: list[bytes] = table.view(f"V{self.kind.itemsize}").tolist()
        self.tokens: list[int] = signals.tokens.tolist()
        self.each_neuron = each_neuron
        self.by_layer: dict[int, ByLayer] = {}  # Only the positions that have the lens are in it.
        self.states: dict[int, NDArray[np.float32]] = {}  # Each is layers x width.


def choose(logits: Tensor, picks: Sequence[Pick], activity: Activity | None) -> ChosenTokens:
    logits = logits.float()
    top_logits, top_tokens = _top(logits)
    # A tie goes to the lowest id, as with argmax.
    tokens = top_tokens.masked_fill(top_logits < top_logits[:, :1], logits.shape[1]).amin(1)
    if rows := [row for row, pick in enumerate(picks) if pick.temperature and pick.forced is None]:
        tokens[rows] = _sampled(logits[rows], [picks[row] for row in rows])
    if forced := {row: pick.forced for row, pick in enumerate(picks) if pick.forced is not None}:
        tokens[list(forced)] = tokens.new_tensor(list(forced.values()))
    normaliser, entropies = normaliser_and_entropy(logits, top_logits[:, :1]).unbind(1)
    counts, each_neuron = activity or (torch.zeros(len(logits), 0, dtype=torch.int32), None)
    logprobs = logits.gather(1, tokens[:, None])[:, 0] - normaliser
    top_logprobs = top_logits - normaliser[:, None]
    columns = (tokens, logprobs, top_tokens, top_logprobs, entropies, counts)
    signals = TokenSignals(*(column.cpu().numpy() for column in columns))
    if not np.isfinite([signals.logprobs, signals.entropies]).all():
        raise CotbenchError(
            "the model's logits are NaN or infinite. Its weights may be damaged, or 16 bits may "
            "overflow: try --dtype float32, or bfloat16 in place of float16."
        )
    return ChosenTokens(signals, None if each_neuron is None else each_neuron.cpu().numpy())


def _sampled(logits: Tensor, picks: Sequence[Pick]) -> Tensor:
    temperatures, quantiles = logits.new_tensor([pick[:2] for pick in picks]).T.contiguous()
    if kernels := elementwise_for(logits.device):
        return kernels.sample(logits, temperatures, quantiles)
    cumulative = torch.softmax(logits / temperatures[:, None], 1).cumsum(1)
    places = torch.searchsorted(cumulative, cumulative[:, -1:] * quantiles[:, None])
    return places[:, 0].clamp(max=logits.shape[1] - 1)


def _top(logits: Tensor) -> tuple[Tensor, Tensor]:
    """A faster topk. It searches only the chunks with the highest maxima, which hold the top k."""
    rows, vocabulary = logits.shape
    if vocabulary % _CHUNK or vocabulary < _CHUNK * TOP_TOKENS:
        return logits.topk(min(TOP_TOKENS, vocabulary))
    chunks = logits.reshape(rows, -1, _CHUNK).amax(2).topk(TOP_TOKENS).indices
    candidates = (chunks[..., None] * _CHUNK + torch.arange(_CHUNK, device=logits.device)).flatten(
        1
    )
    values, places = logits.gather(1, candidates).topk(TOP_TOKENS)
    return values, candidates.gather(1, places)
