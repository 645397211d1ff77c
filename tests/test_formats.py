"""What was stored in each released format still opens whole."""

import json
import sqlite3
from pathlib import Path

import numpy as np
import pytest

from cotbench.core.request import Request
from cotbench.files.results import read_results
from cotbench.store.database import FILE_NAME
from tests.models.test_store import owner_of

SAMPLES = Path(__file__).with_name("formats")


def test_a_store_of_format_1_serves_its_completion(tmp_path):
    database = sqlite3.connect(tmp_path / FILE_NAME)
    database.executescript((SAMPLES / "store-1.sql").read_text())
    database.close()
    owner, backend = owner_of(tmp_path)
    (done,) = owner.complete("m", [Request("Q: Is it?\nA:", 8, ("\nQ:",))])
    assert (backend.requests, done.text) == ([], "The answer is yes.")
    assert done.top(3)[1] == (" no", pytest.approx(np.log(0.25)))
    assert done.active_neurons.shape == (5, 6)


def test_results_of_format_1_open_whole(project):
    path = SAMPLES / "results-1.json"
    read = read_results(path)
    derived = {"model", "thinks", "intervention", "intervention_setting"}
    added = {"contrast": True, "form": True, "terms": True, "arms": {"__all__": derived}}
    kept = read.model_dump(exclude_unset=True, exclude={"cases": {"__all__": added}})
    assert kept | {"format": read.format} == json.loads(path.read_text())
    assert read.cases[0].contrast == ("cot", "standard")
    assert project.cotbench("report", path).status == 0
    assert "it could detect no drop in any arm" in project.cotbench("compare", path, path).output
