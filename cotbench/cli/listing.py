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
        ("model", "source"): [
            (name, spec.model) for name, spec in read_registry(models_file).items()
        ],
        ("task", "kind", "domain", "items"): [
            (task.name, task.kind, task.domain, task.size) for task in tasks
        ],
        ("method", "settings", "what it does"): [
            (name, ", ".join(method.settings.model_fields), _summary(method.run))
            for name, method in METHODS.items()
        ],
        ("intervention", "what it changes"): [
            (name, _summary(intervention.run)) for name, intervention in INTERVENTIONS.items()
        ],
        ("measure", "what it gives"): [
            *((name, _summary(measure.compute)) for name, measure in MEASURES.items()),
            *((name, _summary(family)) for name, family in FAMILIES.items()),
        ],
        ("show", "what it adds to the report"): [
            (name, _summary(exhibit)) for name, exhibit in EXHIBITS.items()
        ],
    }
    return "\n\n".join(tabulate(rows, headers) for headers, rows in tables.items())  # type: ignore[arg-type]
