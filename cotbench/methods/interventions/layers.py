"""Naming a model's layer in a suite, which may run on models of any depth."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from cotbench.core.errors import CotbenchError


def _read_layer(written: Any) -> Any:
    if (text := str(written)) == "last" or re.fullmatch(r"\d{1,4}|0?\.\d+", text):
        return text if text == "last" else int(text) if text.isdecimal() else float(text)
    raise ValueError(
        f'a layer is its number from 0, a share of the depth such as 0.5, or last, not "{text:.40}"'
    )


Layer = Annotated[int | float | Literal["last"], BeforeValidator(_read_layer)]


def layer_number(layer: Layer, layers: int) -> int:
    if isinstance(layer, str):
        return layers - 1
    if isinstance(layer, float):
        return int(layer * layers)
    if layer >= layers:
        raise CotbenchError(
            f"the model has no layer {layer}, but layers 0 to {layers - 1}. A share such as 0.5, "
            "or last, fits any model"
        )
    return layer
