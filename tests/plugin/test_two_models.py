import json

from cotbench.models.local.backend import LocalBackend
from tests.support.tiny import save_tiny_model

GAINS = """
    claim: The large model gains more.
    tasks: [coin_flip_generated, arithmetic_open_generated]
    arms:
      cot: {method: few_shot}
      standard: {method: few_shot, prompt: standard}
      small_cot: {method: few_shot, model: small}
      small_standard: {method: few_shot, prompt: standard, model: small}
"""


def test_a_difference_of_gains_is_paired_across_models(project):
    project.write("models.yaml", "small: {model: scripted/cot40-luck1}")
    expect = "    measure: accuracy\n    expect: cot - standard > small_cot - small_standard"
    project.write("suites/a.yaml", GAINS + expect)
    assert project.run("suites", "--models-file=models.yaml", "--limit=150").status == 0
    assert [(case["verdict"], case["n"]) for case in project.cases] == [("supported", 150)] * 2
    assert [len(backend.requests) for backend in project.backends] == [600, 600]


def test_neurons_compare_only_by_share_and_each_model_loads_once(project, tiny_llama, monkeypatch):
    small = save_tiny_model(project.folder / "small", num_hidden_layers=2)
    project.write("models.yaml", json.dumps({"small": {"model": f"hf:{small}"}}))
    expectations = {
        "raw": "cot - standard > small_cot - small_standard",
        "relative": "relative_gap(cot, standard) > relative_gap(small_cot, small_standard)",
        "shares": "cot / standard > small_cot / small_standard",
    }
    for name, expect in expectations.items():
        project.write(
            f"suites/{name}.yaml", f"{GAINS}    measure: layer_neurons\n    expect: {expect}"
        )
    loads, load = [], LocalBackend.load
    monkeypatch.setattr(LocalBackend, "load", lambda self: loads.append(self) or load(self))
    options = ["--models-file=models.yaml", "--limit=3", "--max-tokens=3"]
    project.run("suites", *options, model=f"hf:{tiny_llama}")
    assert [case["n"] for case in project.cases[1::2]] == [0, 3, 3]
    assert "different architectures" in project.cases[0]["reason"]
    assert len(loads) == 2
