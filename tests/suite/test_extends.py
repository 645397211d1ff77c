import json

import jsonschema
import pytest
import yaml

from cotbench.core.errors import CotbenchError
from cotbench.report.exhibits import EXHIBITS
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion
from tests.support.project import SUITE

HEIR = """\
extends: base.yaml
arms:
  standard:
  cot: {method: zero_shot, prompt: null}
  short: {method: few_shot, max_tokens: 9}
expect: cot > short
limit:
"""


def cases(path, **options):
    return expand(path, Expansion(["m"], exhibits=EXHIBITS, **options))


def test_keys_replace_arms_change_key_by_key_and_a_blank_takes_away(project):
    project.write("suites/base.yaml", SUITE + "also: tokens")
    (case,) = cases(project.write("suites/heir.yaml", HEIR + "also:"))
    assert [(a.name, a.spec.method, a.max_tokens()) for a in case.arms] == [
        ("cot", "zero_shot", None),
        ("short", "few_shot", 9),
    ]
    assert (case.name.suite, case.claim.text) == ("heir", "Reasoning helps.")
    assert (case.limit, case.claim.also) == (None, ())
    schema = json.loads(project.cotbench("schema").output)
    jsonschema.validate(yaml.safe_load(HEIR.replace(", prompt: null", "")), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"limit": 3}, schema)


def test_an_heir_gives_what_its_written_out_form_gives_and_can_be_judged_again(project):
    project.write("suites/whole.yaml", SUITE.replace("60", "40") + "draws: each")
    project.write("bases/first.yaml", SUITE)
    project.write("bases/second.yaml", "extends: first\ndraws: each")
    project.write("suites/heir.yaml", "extends: ../bases/second.yaml\nlimit: 40")
    project.run("suites")
    heir, whole = project.cases
    assert {key for key in whole if heir[key] != whole[key]} == {"id", "suite", "suite_digest"}
    project.write("bases/first.yaml", SUITE.replace("cot > standard", "cot < standard"))
    project.cotbench("rejudge", "reports/latest")
    assert [case["verdict"] for case in project.cases] == ["refuted", "supported"]


def test_a_bases_files_are_found_beside_the_base(project):
    for folder in ("base", "suites"):
        project.write(f"{folder}/q.csv", f"question,answer\nIn {folder}?,1\nAnd?,2\n")
        project.write(f"{folder}/system.txt", f"From {folder}.")
    project.write("base/prompts/q.yaml", "cot: [{question: Shown, answer: The answer is 1.}]")
    arm = "{method: few_shot, system: {file: system.txt}}"
    task = "[{name: q, file: q.csv, answer_type: number}]"
    project.write("base/b.yaml", f"claim: c\ntasks: {task}\nmeasure: tokens\narms:\n  a: {arm}")
    project.write("suites/a.yaml", f"extends: ../base/b.yaml\narms:\n  a: {{shots: 1}}\n  b: {arm}")
    project.run("suites")
    assert {request.prompt for request in project.requests if "And?" not in request.prompt} == {
        f"From {folder}.\n\nQ: Shown\nA: The answer is 1.\n\nQ: In base?\nA:"
        for folder in ("base", "suites")
    }


@pytest.mark.parametrize("name", ["activation/later_layers", "activation/later_layers.yaml"])
def test_a_shipped_suite_is_found_also_by_one_of_its_own_name(project, name):
    path = project.write("suites/activation/later_layers.yaml", f"extends: {name}\ntasks: aqua")
    (case,) = cases(path)
    assert (case.claim.measure, case.claim.expectation.side) == ("later_layer_neurons", ">")


def test_an_inherited_quick_block_shrinks_the_heir_and_leaves_its_claim(project):
    quick = "quick: {limit: 7, expect: cot < standard, arms: {standard: {max_tokens: 5}}}"
    project.write("suites/base.yaml", SUITE + quick)
    (case,) = cases(project.write("suites/heir.yaml", HEIR), quick=True)
    assert (case.limit, case.claim.expectation.statistic) == (7, "cot - short")
    assert cases(project.write("suites/heir.yaml", HEIR + "quick:"), quick=True) == []


def test_an_inherited_quick_block_leaves_the_heirs_own_prompt(project):
    quick = "quick: {tasks: [aqua], arms: {cot: {prompt: standard, max_tokens: 5}}}"
    project.write("suites/base.yaml", SUITE + quick)
    heir = "extends: base\ntasks: [svamp]\narms: {cot: {prompt: draft}}"
    (case,) = cases(project.write("suites/heir.yaml", heir), quick=True)
    cot = case.arms[1]
    assert (case.name.task, cot.settings.prompt, cot.max_tokens()) == ("svamp", "draft", 5)
    heir = "extends: base\narms: {cot: {method: zero_shot, prompt: null}}"
    assert cases(project.write("suites/heir.yaml", heir), quick=True)


@pytest.mark.parametrize(
    ("base", "heir", "message"),
    [
        (SUITE, "extends: missing", r'heir.yaml:1: .*"missing"'),
        (SUITE, "extends: bsae", 'Did you mean "base"'),
        (SUITE, "extends: base\nexpcet:", 'heir.yaml:2: .*"expect"'),
        (SUITE, "extends: base\narms: {cot: {promt: null}}", 'heir.yaml:2: .*"prompt"'),
        (SUITE, "extends: base\narms: {cott: {shots: 1}}", 'heir.yaml:2: .*"cot"'),
        (SUITE, "extends: heir.yaml", "unknown suite"),
        (SUITE, "extends: [a, b]", "heir.yaml:1: extends"),
        (SUITE, "extends:", "heir.yaml:1: extends"),
        ("extends: heir", "extends: base", "heir.yaml extends base.yaml extends heir.yaml"),
        ("- a list", "extends: base", "base.yaml:1: "),
        (SUITE.replace("accuracy", "acuracy"), "extends: base", "base.yaml:6: .*acuracy"),
        (SUITE, "extends: base\n\nlimt: 3", "heir.yaml:3: .*limt"),
        (SUITE, "extends: base\narms:\n  cot: {method: zero_shot}", "heir.yaml:3: .*prompt: null"),
        (SUITE, "extends: base\narms:\n  standart:", 'heir.yaml:3: .*"standart"'),
    ],
)
def test_an_error_names_the_file_and_line_that_it_is_in(project, base, heir, message):
    project.write("suites/base.yaml", base)
    with pytest.raises(CotbenchError, match=message):
        cases(project.write("suites/heir.yaml", heir))


def test_an_heir_is_collected_outside_suites_and_another_tools_file_is_not(project):
    project.write("evals/base.yaml", SUITE)
    project.write("evals/heir.yaml", "extends: base\nlimit: 5")
    project.write("evals/lint.yaml", "extends: default\nrules: {}")
    project.run("evals")
    assert [case["n"] for case in project.cases] == [60, 5]
