"""`cotbench list`: every name that a suite or `--model` can use."""

from collections.abc import Callable
from pathlib import Path

from tabulate import tabulate

from cotbench.measures import MEASURES
from cotbench.measures.registry import FAMILIES
from cotbench.methods import METHODS
from cotbench.methods.interventions import INTERVENTIONS
from cotbench.models.registry import read_registry
from cotbench.report.exhibits import EXHIBITS
from cotbench.tasks.catalogue import TASK_NAMES, builtin_task


def _summary(function: Callable[..., object]) -> str:
    return (function.__doc__ or "").strip().split("\n")[0]


def listing(models_file: Path | None) -> str:
    tasks = map(builtin_task, TASK_NAMES)
    tables = {
        ("model", "source"): [(name, s.model) for name, s in read_registry(models_file).items()],
        ("task", "kind", "domain", "items"): [(t.name, t.kind, t.domain, t.size) for t in tasks],
        ("method", "settings", "what it does"): [
            (name, ", ".join(each.settings.model_fields), _summary(each.run))
            for name, each in METHODS.items()
        ],
        ("intervention", "what it changes"): [
            (n, _summary(i.run)) for n, i in INTERVENTIONS.items()
        ],
        ("measure", "what it gives"): [(n, _summary(m.compute)) for n, m in MEASURES.items()]
        + [(n, _summary(f)) for n, f in FAMILIES.items()],
        ("show", "what it adds to the report"): [(n, _summary(e)) for n, e in EXHIBITS.items()],
    }
    return "\n\n".join(tabulate(rows, headers) for headers, rows in tables.items())  # type: ignore[arg-type]
