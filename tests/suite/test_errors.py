"""A mistake in a suite fails at collection, with the file, the line and a way out."""

import pytest

from cotbench.core.errors import CotbenchError
from cotbench.files.yamlfile import read_yaml
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion
from tests.support.project import SUITE


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("accuracy", "acuracy", ':6: unknown measure "acuracy". Did you mean "accuracy"?'),
        ("claim: ", "claim:\xa0", "Replace its no-break space"),
        ("limit", "limt", ':8: unknown key "limt". Did you mean "limit"?'),
        ("limit: 60", "limit: 60\nlimit: 5", ':9: the key "limit" is repeated (first on line 8)'),
        ("limit: 60", "limit: many", ':8: limit: expected a whole number, not "many"'),
        (
            "coin_flip_generated",
            "coinflip",
            ':2: unknown task "coinflip". Did you mean "coin_flip"',
        ),
        (
            "few_shot, prompt: cot",
            "fewshot",
            ':5: unknown method "fewshot". Did you mean "few_shot"',
        ),
        ("prompt: cot", "promt: cot", ':5: unknown key "promt". Did you mean "prompt"?'),
        ("prompt: cot", "prompt: cott", 'unknown prompt "cott". Did you mean "cot"?'),
        ("cot > standard", "cot > standrd", 'unknown arm "standrd". Did you mean "standard"?'),
        ("cot > standard", "cot >= standard", ":7: cannot read the expectation"),
        ("cot > standard", "cot - standard > -3", 'write "cot - standard > -0.03"'),
        ("cot > standard", "cot - standard > -1", 'write "cot - standard > -0.01"'),
        ("cot > standard", "cot > 80", ":7: cot runs from 0 to 1, so the bound 80 decides"),
        ("cot > standard", "cot.tokens < -5", "runs from 0 up"),
        ("cot > standard", "auroc(cot.tokens) > 75", "> 0.75"),
        (
            "{method: few_shot, prompt: cot}",
            "\n    method: zero_shot\n    trigger: End on #### N",
            "comment",
        ),
        ("few_shot, prompt: cot", "self_consistency, samples: 1000000", "a number up to 10000"),
        ("few_shot, prompt: cot", "self_consistency, samples: 10000, seeds: 100", "past the limit"),
        ("cot > standard", "cot > cot", "compares something with itself"),
        ("cot > standard", "open('x', 'w') > 0", 'unknown function "open"'),
        ("measure: accuracy\n", "", 'the key "measure" is missing'),
        ("Reasoning helps.", "a: b: c", ":1: not valid YAML"),
        ("Reasoning helps.", "!!python/name:print", "YAML tags are not allowed"),
        ("limit: 60", "quick: {limit: 0}", ":8: limit: expected a number above 0"),
        ("Reasoning helps.", "[" * 5000, "nested deeper than the limit of 32"),
        ("Reasoning helps.", "x" * 2**20, "larger than the limit of 1 MiB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named(project, old, new, message):
    path = project.write("suites/mine.yaml", SUITE.replace(old, new))
    with pytest.raises(CotbenchError) as caught:
        expand(path, Expansion(["m"]))
    assert str(caught.value).startswith(str(path))
    assert message in str(caught.value)


def test_pytest_shows_it_without_a_traceback(project):
    project.write("suites/mine.yaml", SUITE.replace("accuracy", "acuracy"))
    run = project.run("suites")
    assert (run.status, "Traceback" in run.output) == (2, False)
    assert '\nsuites/mine.yaml:6: unknown measure "acuracy"' in run.output


def test_aliases_cannot_expand_past_the_limit(project):
    lines = ["a0: &a0 [x, x]", *(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]" for i in range(1, 30))]
    with pytest.raises(CotbenchError, match="limit of 100,000 values"):
        read_yaml(project.write("big.yaml", "\n".join(lines)))


def test_scalars_stay_as_typed(project):
    path = project.write(
        "a.yaml", "\ufeffno: [yes, No, 007, 01/05/2015, 2015-01-05, 1:30, None]\r\n"
    )
    typed = ["yes", "No", "007", "01/05/2015", "2015-01-05", "1:30", "None"]
    assert read_yaml(path).data == {"no": typed}


def test_aliases_cannot_repeat_a_long_text_past_the_limit(project):
    text = f"a: &a {'x' * 200_000}\nb: [{'*a, ' * 20_000}]"
    with pytest.raises(CotbenchError, match="limit of 100,000 values"):
        read_yaml(project.write("big.yaml", text))
