import os
from pathlib import Path

import pytest
from hypothesis import settings

from cotbench.models.opening import BackendOpener
from tests.support.project import Project
from tests.support.scripted import ScriptedBackend

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A GPU would change every model's default device and dtype. models/test_cuda.py says how to use one.
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture(scope="session")
def data_dir():
    if not (folder := os.environ.get("COTBENCH_DATA_DIR")):
        pytest.skip("needs the datasets: set COTBENCH_DATA_DIR")
    return Path(folder).resolve()


@pytest.fixture
def project(tmp_path, monkeypatch):
    made, really_open = Project(tmp_path), BackendOpener.open

    def open_backend(backends, spec):
        if not spec.model.startswith("scripted/"):
            return really_open(backends, spec)
        made.backends.append(ScriptedBackend(spec.model))
        return made.backends[-1]

    monkeypatch.setattr(BackendOpener, "open", open_backend)
    return made


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory):
    from tests.support.tiny import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("tiny"), max_position_embeddings=4096)
