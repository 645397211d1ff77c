"""What a request changes or records inside a model."""

from dataclasses import astuple, dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Each entry is a layer, a neuron's index and a factor. They are sorted.
Scalings = tuple[tuple[int, int, float], ...]
IN_THINKING = -1


def as_vector(given: Any) -> NDArray[np.float32]:
    """Convert a list, an array or a tensor of any type. Raise ValueError if it is no vector."""
    vector = np.array(given.tolist() if hasattr(given, "tolist") else given, np.float32)
    if vector.size != max(vector.shape, default=0) or not np.isfinite(vector).all():
        raise ValueError("it is not one row of finite numbers")
    return vector.ravel()


@dataclass(frozen=True)
class Steering:
    """A vector that is added to a layer's output."""

    layer: int
    digest: str
    # A transcript leaves the numbers out, as each of its requests would repeat them.
    numbers: bytes = field(default=b"", compare=False, repr=False, metadata={"stored": False})

    @classmethod
    def of(cls, layer: int, vector: ArrayLike) -> Self:
        numbers = np.asarray(vector, "<f4").tobytes()
        return cls(layer, sha256(numbers).hexdigest(), numbers)

    @property
    def vector(self) -> NDArray[np.float32]:
        return np.frombuffer(self.numbers, "<f4")


class Place(NamedTuple):
    """A place between two characters of a request."""

    # Raw text is turn 0, with its prefill. Otherwise a prefill is the turn after the last.
    turn: int
    offset: int


@dataclass(frozen=True)
class Hiding:
    """A stretch of a request to which later tokens cannot attend."""

    start: Place
    end: Place
    # This counts the turns, or the characters of raw text, of the prompt from whose last token on
    # the stretch is hidden. With None, it is hidden from all that follows it.
    prompt_size: int | None
    layers: tuple[int, int]  # These are the first and the last in which it is hidden.


@dataclass(frozen=True)
class Inside:
    """Other code passes it on, and only the engine looks into it."""

    scalings: Scalings = ()
    totals: bool = False  # Whether to count each neuron's active tokens.
    lens: bool = False  # Whether to read each token off every layer.
    steering: tuple[Steering, ...] = ()
    hiding: Hiding | None = None
    states: bool = False  # Whether to give each layer's output for every token.
    mean_states: bool = False  # Whether to give their mean over the tokens.

    @property
    def key(self) -> dict[str, object]:
        """All that differs from a plain request, under the names that the store's keys have."""
        by_name = {
            "scale_neurons": self.scalings,
            "neuron_totals": self.totals,
            "lens": self.lens,
            "steer": self.prefix_key[1],
            "hide": self.hiding and astuple(self.hiding),
            "states": self.states,
            "mean_states": self.mean_states,
        }
        return {name: value for name, value in by_name.items() if value}

    @property
    def prefix_key(self) -> tuple[Scalings, tuple[tuple[int, str], ...]]:
        """The part of the key that changes every token. Other requests share their prefixes."""
        return self.scalings, tuple((added.layer, added.digest) for added in self.steering)

    @property
    def reads_layers(self) -> bool:
        return self.lens or self.states or self.mean_states

    def __bool__(self) -> bool:
        return bool(self.key)
