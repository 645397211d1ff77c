"""The pytest plugin. `pytest_plugins = ["cotbench.plugin"]` or `-p cotbench.plugin` loads it."""

import pytest

from cotbench.plugin.collection import SuiteCollection
from cotbench.plugin.controller import Controller
from cotbench.plugin.dry_run import DryRun
from cotbench.plugin.options import add_options, read_options
from cotbench.plugin.worker import Worker

__all__ = ["pytest_addoption", "pytest_configure"]


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    options = read_options(config)
    config.addinivalue_line("markers", "extended: a costly suite, which runs only on request")
    config.addinivalue_line("filterwarnings", "ignore::DeprecationWarning:openai.*")
    if hasattr(config, "workerinput"):
        config.pluginmanager.register(
            SuiteCollection(options, Worker(config)), "cotbench-collection"
        )
    else:
        controller = Controller(config, options)
        if options.dry_run:
            config.pluginmanager.register(DryRun(config, options, controller), "cotbench-dry-run")
        config.pluginmanager.register(controller, "cotbench-controller")
        config.pluginmanager.register(SuiteCollection(options, controller), "cotbench-collection")
