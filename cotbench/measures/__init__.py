"""Measures turn a reply into a number. Importing this package registers all of ours."""

from importlib import import_module
from pkgutil import iter_modules

from cotbench.measures.observation import Observation
from cotbench.measures.registry import MEASURES, Measure, Probe, measure

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["MEASURES", "Measure", "Observation", "Probe", "measure"]
