"""Plant a fall in one category of eight, or in none, and see which slices are named."""

import numpy as np

from cotbench.core.details import ItemColumns
from cotbench.core.results import CaseResult
from cotbench.judging.slices import Effects, slices_of


def named_slices(random, items, fall=0.0, churn=0.1, story=1):
    """Items come in stories of that size, whose members change together."""
    category = (np.arange(items) // story) % 8
    luck = random.random(items)[np.arange(items) // story]
    lost = churn + fall * (category == 3)
    old, new = (luck < lost) | (luck > 0.7), ((luck >= lost) & (luck < lost + churn)) | (luck > 0.7)
    columns = {"category": category, "region": random.integers(20, size=items)}
    known = ItemColumns(
        [],
        random.integers(20, 200, items).tolist(),
        {k: list(map(str, v)) for k, v in columns.items()},
    )
    effects = Effects(
        "", "accuracy", None, new * 1.0, old * 1.0, (np.arange(items) // story).astype(str)
    )
    (found,) = slices_of([(CaseResult.model_construct(), known, [effects])])
    return {(one.column, one.value) for one in found if one.differs}
