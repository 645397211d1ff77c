"""The pytest plugin. `pytest_plugins = ["cotbench.plugin"]` or `-p cotbench.plugin` loads it."""

import pytest

from cotbench.models.api.library import NOISY_MODULES
from cotbench.plugin.collection import SuiteCollection
from cotbench.plugin.controller import Controller
from cotbench.plugin.dry_run import DryRun
from cotbench.plugin.host import TICKET, Host, Worker
from cotbench.plugin.options import pytest_addoption, read_options

__all__ = ["pytest_addoption", "pytest_configure"]


def pytest_configure(config: pytest.Config) -> None:
    options = read_options(config)
    config.addinivalue_line("markers", "extended: a costly suite, which runs only on request")
    config.addinivalue_line("filterwarnings", f"ignore:::{NOISY_MODULES}")
    host: Host
    if hasattr(config, "workerinput"):
        host = Worker(config.workerinput[TICKET])
    else:
        host = Controller(config, options)
        if options.dry_run:
            config.pluginmanager.register(DryRun(config, options, host), "cotbench-dry-run")
        config.pluginmanager.register(host, "cotbench-controller")
    collection = SuiteCollection(options.measuring(host.gate_measures), host)
    config.pluginmanager.register(collection, "cotbench-collection")
