import gc
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from cotbench.answers.kinds import KINDS
from cotbench.files.text import write_text
from cotbench.measures.registry import MEASURES
from cotbench.methods.interventions import INTERVENTIONS
from cotbench.methods.registry import METHODS
from cotbench.models.language import LanguageTools
from cotbench.report import drawing
from cotbench.store.database import Store
from tests.support.project import Project
from tests.support.scripted import embedded, script_the_models

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A GPU would change every model's default device and dtype. models/test_cuda.py says how to use one.
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")
if not os.environ["CUDA_VISIBLE_DEVICES"]:
    os.environ["TRITON_INTERPRET"] = "1"  # read as Triton is imported


def pytest_collection_modifyitems(items):
    """Start the longest files first, so that no worker is left alone with one at the end."""
    longest = ("test_released.py", "test_laws.py", "test_cluster.py")
    items.sort(key=lambda item: item.path.name not in longest)


@pytest.fixture(scope="module", autouse=True)
def _settled_imports():
    """Freeze the imported objects, so that the garbage collector skips them.

    Otherwise every collection, as when a model is dropped, goes through all of torch and litellm.
    """
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _own_registries():
    """What a test registers is gone before the next one."""
    registries = [
        (registry, set(registry)) for registry in (KINDS, MEASURES, METHODS, INTERVENTIONS)
    ]
    yield
    for registry, before in registries:
        for name in set(registry) - before:
            del registry[name]


@pytest.fixture(scope="session")
def data_dir():
    if not (folder := os.environ.get("COTBENCH_DATA_DIR")):
        pytest.skip("needs the datasets: set COTBENCH_DATA_DIR")
    return Path(folder).resolve()


@pytest.fixture
def spacy_pipeline(monkeypatch):
    """Only a test that asks for it can see it, so the others run as on a plain install."""
    if folder := os.environ.get("COTBENCH_TEST_SPACY"):
        monkeypatch.syspath_prepend(folder)
    pytest.importorskip("en_core_web_sm")
    yield
    if folder:
        del sys.modules["en_core_web_sm"]


@pytest.fixture
def project(tmp_path, monkeypatch, request):
    made, prepare = Project(tmp_path), Store._prepare

    def without_syncing(store):
        prepare(store)
        store._database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")

    script_the_models(monkeypatch, made.backends)
    if "figures" not in request.fixturenames:  # A picture takes longer than most runs.
        monkeypatch.setattr(drawing, "save", lambda files, *_: [write_text(f, "") for f in files])
    monkeypatch.setattr(Store, "_prepare", without_syncing)
    if not request.node.get_closest_marker("real_model"):
        monkeypatch.setattr(LanguageTools, "embed", lambda tools, texts: embedded(texts))
        monkeypatch.setattr(LanguageTools, "has_embedded", lambda tools, texts: True)
    return made


@pytest.fixture(scope="session")
def snapshots():
    return {}


@pytest.fixture
def once(project, snapshots, tmp_path_factory):
    """`once(build)` gives the project the files that `build()` left the first time."""

    def restore(build):
        if (kept := snapshots.get(build.__code__)) is None:
            build()
            snapshots[build.__code__] = kept = tmp_path_factory.mktemp("snapshot")
            shutil.copytree(project.folder, kept, dirs_exist_ok=True)
        shutil.copytree(kept, project.folder, dirs_exist_ok=True)
        project.backends.clear()

    return restore


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory):
    from tests.support.tiny import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("tiny"), max_position_embeddings=4096)


@pytest.fixture
def brief_benchmarks(monkeypatch):
    from cotbench.models.local.bench import limits, timing

    monkeypatch.setattr(limits, "_SECONDS_A_ROUND", 0)
    monkeypatch.setattr(limits, "_READ_BYTES", 1 << 20)
    monkeypatch.setattr(timing, "_SECONDS", 0)


@pytest.fixture
def figures(monkeypatch):
    """Have the figures drawn, and collect them by file name."""
    from matplotlib.figure import Figure

    def keep(figure, path, save=Figure.savefig, **options):
        kept[path.name.lstrip(".").split(".")[0]] = figure
        save(figure, path, **options)

    kept = {}
    monkeypatch.setattr(Figure, "savefig", keep)
    return kept
