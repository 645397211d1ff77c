import json

import pytest

from cotbench import load_model
from cotbench.models.api import caller
from tests.support.project import SUITE
from tests.support.server import Server


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(caller, "FIRST_WAIT", 0.001)
    with Server() as running:
        yield running
        running.shutdown()


@pytest.fixture
def entry(project, server):
    """Writes a suite and the registry entry `api`, and gives the options that use them."""

    def write(**keys):
        spec = {"model": "openai/tiny", "api_base": server.url, **keys}
        project.write("models.yaml", json.dumps({"api": spec}))
        return ["suites", "--models-file=models.yaml", "--model=api"]

    project.write("suites/helps.yaml", SUITE.replace("60", "10"))
    return write


@pytest.fixture
def model(project, entry):
    def load(**keys):
        entry(**keys)
        return load_model("api", models_file=project.folder / "models.yaml")

    return load
