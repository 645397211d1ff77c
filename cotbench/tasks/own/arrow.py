"""The values of a Parquet file or a Hugging Face dataset, as their author wrote them."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from cotbench.core.item import column_key

_NARROW_FLOATS = {"float": np.float32, "halffloat": np.float16}
_EXACT_INTEGERS = 2**24


def table_values(table: Any, schema: Any, indices: Sequence[str]) -> list[dict[str, Any]]:
    """The rows of a table that has some of the columns of `schema`.

    The first row names the unread columns too, as it does in other formats.
    """
    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = described.get("info", {}).get("features") or {}
    as_indices = set(map(column_key, indices))
    named = {name: kind for name, kind in features.items() if column_key(name) not in as_indices}
    first, *rest = (_as_written(row, table.schema, named) for row in table.to_pylist())
    return [dict.fromkeys(schema.names) | first, *rest]


def _as_written(value: Any, arrow_type: Any, feature: Any) -> Any:
    """Give a class label its name, and a narrow float the digits that it was made from."""
    feature = feature or {}
    if isinstance(value, dict):
        fields = ((key, inner, arrow_type.field(key).type) for key, inner in value.items())
        return {key: _as_written(inner, kind, feature.get(key)) for key, inner, kind in fields}
    if isinstance(value, list):
        element = feature[0] if isinstance(feature, list) else feature.get("feature")
        return [
            _as_written(each, getattr(arrow_type, "value_type", None), element) for each in value
        ]
    if isinstance(value, int) and feature.get("_type") == "ClassLabel":
        return dict(enumerate(feature["names"])).get(value)  # -1 is a label that is withheld.
    if isinstance(value, float | np.floating) and (narrow := _NARROW_FLOATS.get(str(arrow_type))):
        is_exact = float(value).is_integer() and abs(float(value)) <= _EXACT_INTEGERS
        return float(value if is_exact else str(narrow(value)))
    return value
