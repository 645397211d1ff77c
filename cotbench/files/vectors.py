"""Steering vectors in safetensors files. Each of ours is named after its layer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from cotbench.core.errors import CotbenchError
from cotbench.core.inside import as_vector
from cotbench.files.text import MEBIBYTE, check_size, writing

_LARGEST = 64 * MEBIBYTE
_TYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8"}


@dataclass(frozen=True)
class VectorFile:
    name: str
    digest: str
    tensors: Mapping[str, NDArray[np.floating]]

    def __str__(self) -> str:
        return f"{self.name}, {self.digest}"

    def vector(self, layer: int) -> NDArray[np.float32]:
        """The tensor that is named after the layer, or the only one, or else its row of that."""
        (name, tensor), *others = self.tensors.items()
        if str(layer) in self.tensors:
            tensor = self.tensors[str(layer)]
        elif others or name.isdecimal():
            raise CotbenchError(
                f'{self.name} has no tensor called "{layer}", but {", ".join(self.tensors):.200}. '
                "A tensor that is named after a layer serves that layer alone."
            )
        elif tensor.ndim == 2 and 1 < len(tensor) > layer:
            tensor = tensor[layer]
        try:
            return as_vector(tensor)
        except ValueError as error:
            raise CotbenchError(f"{self.name} has no vector for layer {layer}: {error}") from None


def read_vectors(path: Path) -> VectorFile:
    check_size(path, _LARGEST)
    tensors = {}
    try:
        stored = safetensors.deserialize(content := path.read_bytes())
    except (OSError, safetensors.SafetensorError) as error:
        raise CotbenchError(f"{path.name} is no safetensors file: {error}") from None
    for name, tensor in sorted(stored):
        if tensor["dtype"] == "BF16":  # numpy lacks this type, which is the top half of a float32.
            numbers = (np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4")
        elif tensor["dtype"] in _TYPES:
            numbers = np.frombuffer(tensor["data"], _TYPES[tensor["dtype"]])
        else:
            raise CotbenchError(f"{path.name} holds {tensor['dtype']}. Save it as float32.")
        tensors[name] = numbers.reshape(tensor["shape"])
    if not tensors:
        raise CotbenchError(f"{path.name} holds no tensor")
    return VectorFile(path.name, sha256(content).hexdigest()[:12], tensors)


def write_vectors(path: Path, vectors: Mapping[str, Sequence[float]]) -> None:
    with writing(path) as target:
        target.write_bytes(
            safetensors.numpy.save({name: as_vector(v) for name, v in vectors.items()})
        )
