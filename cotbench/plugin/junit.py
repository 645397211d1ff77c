"""Showing in the JUnit XML a failure that belongs to the run, and to none of its cases."""

import pytest

from cotbench.core.text import printable


def add_failure(config: pytest.Config, name: str, message: str) -> None:
    """Report a failed test to the XML writer alone, so that no other plugin counts or reruns it."""
    plugins = config.pluginmanager.get_plugins()
    others = [plugin for plugin in plugins if type(plugin).__name__ != "LogXML"]
    log = config.pluginmanager.subset_hook_caller("pytest_runtest_logreport", others)
    node_id, location = f"cotbench::{name}", ("cotbench", None, name)
    log(report=pytest.TestReport(node_id, location, {}, "failed", printable(message), "call"))
    log(report=pytest.TestReport(node_id, location, {}, "passed", None, "teardown"))
