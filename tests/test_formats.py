"""What was stored in each released format still opens whole."""

import json
import sqlite3
from pathlib import Path

import numpy as np
import pytest

from cotbench.core.errors import CotbenchError
from cotbench.core.registering import is_built_in
from cotbench.core.request import Request
from cotbench.core.table import ColumnType
from cotbench.files.migrations.results import _column_type, _role
from cotbench.files.results import read_results, write_results
from cotbench.measures import MEASURES
from cotbench.measures.limits import column_type
from cotbench.store.database import FILE_NAME
from tests.models.test_store import owner_of
from tests.support.results import PROMISED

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
    (case,), (written,) = read_results(path).cases, json.loads(path.read_text())["cases"]
    assert all(getattr(case, name) == written[name] for name in PROMISED if name in written)
    for name, old in written["arms"].items():
        arm = case.arms[name]
        assert (arm.accuracy, arm.answers, arm.means) == (
            old["accuracy"],
            old["answers"],
            old["means"],
        )
        assert (arm.setup.settings, arm.cost.by_stage) == (old["settings"], old["tokens"])
        assert case.table.rows(name, "accuracy") == [old["correct"]]
        assert case.table.rows(name, "answer_entropy") == [old["values"]["answer_entropy"]]
    assert (case.contrast, case.display.unit) == (("cot", "standard"), "points")
    assert project.cotbench("report", path).status == 0
    assert "it could detect no drop in any arm" in project.cotbench("compare", path, path).output


def test_a_copy_of_results_of_format_1_holds_no_answer(tmp_path):
    write_results(read_results(SAMPLES / "results-1.json"), copy := tmp_path / "results.json")
    assert '"yes"' not in copy.read_text()
    assert (
        read_results(copy).cases[0].table == read_results(SAMPLES / "results-1.json").cases[0].table
    )


def test_the_migration_gives_each_built_in_measure_its_type():
    built_in = [name for name, measure in MEASURES.items() if is_built_in(measure.compute)]
    for newer in ("passes_checks", "phrasing_from_exemplars", "reply_tokens"):
        built_in.remove(newer)  # No file of format 1 has it.
    for name in [*built_in, "pass_at_4"]:
        migrated = ColumnType(**_column_type(name, {"judge": {"scale": None}}) | _role(name, {}))
        assert migrated == column_type(name, None).model_copy(update={"definition": ""}), name


@pytest.mark.parametrize(
    "damage", [{"correct": [1]}, {"answers": []}, {"settings": 3}, {"correct": [7] * 8}]
)
def test_damaged_results_of_format_1_are_named_as_such(tmp_path, damage):
    results = json.loads((SAMPLES / "results-1.json").read_text())
    results["cases"][0]["arms"]["cot"] |= damage
    (path := tmp_path / "results.json").write_text(json.dumps(results))
    with pytest.raises(CotbenchError, match="is damaged"):
        read_results(path)
