"""Mistakes in an arm's own prompt, and what a stranger's suite must not reach."""

import re
from contextlib import nullcontext

import pytest

import cotbench
from cotbench import CotbenchError
from cotbench.core.item import Question
from cotbench.methods.registry import RESERVED_KEYS
from cotbench.models.registry import arm_models
from cotbench.prompting.templates import render
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion
from cotbench.suite.schema import ArmSpec

HEAD = """\
claim: c
tasks: [{name: t, file: t.csv, answer_type: text, columns: {answer: label}}]
measure: accuracy
arms:
  a:
    method: zero_shot
"""


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("template: |\n      {{ question }}\n      {{ contxt }}", r':9: .*unknown column "contxt". Did you mean "context"'),
        ("template: |\n      a\n\n      {{ question }", ":10: the template is wrong"),
        ("template: '{{ Label }}'", ":7: .* is the gold"),
        ("template: '{% if rationale %}x{% endif %}'", ":7: .* is the gold"),
        ("template: Hello", ":7: .*shows nothing"),
        ("template: '{{ question.__class__ }}'", ":7: .*not allowed"),
        ("template: '{{ question[\"upper\"] }}'", ":7: .*cannot be an index"),
        ("template: '{{ self }}'", ":7: .*not allowed"),
        ("template: '{{ lipsum() }}'", ":7: .*calls a function"),
        ("template: '{{ question * 10 ** 10 }}'", ":7: .*not allowed"),
        ("template: '{{ question | attr(\"x\") }}'", ":7: .*unknown filter"),
        ("template: '{% include \"t.csv\" %}'", ":7: .*not allowed"),
        ("template: '{% for c in question" + " | replace(\"\", \"xxxxxxxxx\")" * 4 + " %}{% endfor %}{{ question }}'", ":7: .*more work than the limit"),
        ("template: '{{ question" + " | indent(99, true) | list | join(\"\\n\")" * 4 + " }}'", ":7: .*limit"),
        ("template: '{{ question + 1 }}'", ":7: the template fails"),
        ("system: {file: ../../outside.txt}", ":7: .*outside the project"),
        ("system: {file: link.txt}", ":7: .*outside the project"),
        ("system: {file: ../.env}", ":7: .*is hidden"),
        ("system: {file: gone.txt}", ":7: .*No such file"),
        ("thinking: lots", ":7: thinking is false, true, low"),
        ("thinking: -5", ":7: thinking is false, true, low"),
        ("model: smollm3", ':7: unknown model "smollm3". Did you mean'),
        ("model: hf:/some/folder", ":7: unknown model"),
        ("model: gpt-5.4-mini", ":7: unknown model"),
        ("api_base: http://localhost:1", ':7: unknown key "api_base"'),
    ],
)  # fmt: skip
def test_it_fails_at_collection_with_the_line(tmp_path, key, message):
    suites = tmp_path / "project/suites"
    suites.mkdir(parents=True)
    (tmp_path / "outside.txt").write_text("secret")
    (suites / "link.txt").symlink_to(tmp_path / "outside.txt")
    (suites / "t.csv").write_text("question,context,rationale,label\nWho?,Ann did.,So.,Ann\n")
    (suites / "a.yaml").write_text(f"{HEAD}    {key}\n")
    options = Expansion(["m"], project=suites.parent, arm_models=arm_models(None))
    with pytest.raises(CotbenchError, match=f"a.yaml{message}"):
        expand(suites / "a.yaml", options)


def test_a_template_sees_the_options():
    source = (
        "{{ options }}{% for each in choices %}|{{ loop.index }}={{ each | upper }}{% endfor %}"
    )
    assert render(source, Question("?", "choice", ("x", "y"))) == "(a) x (b) y|1=X|2=Y"


def test_a_users_method_cannot_take_an_arm_key_as_its_setting():
    assert {*RESERVED_KEYS, "shots"} == ArmSpec.model_fields.keys()
    with pytest.raises(CotbenchError, match='has the key "template"'):

        @cotbench.method
        def mine(context, questions, template: int = 0):
            return []


@pytest.mark.parametrize(
    ("task", "key", "said"),
    [
        ("own", "template: '{{ story }} {{ question }} {{ context }}'", ["Add {{ choices }}"]),
        ("own", "template: '{{ story }} {{ question }} {{ choices }}'", ["Add {{ context }}"]),
        ("own", "template: '{{ context }} {{ choices }}'", ["Add {{ question }}"]),
        ("own", "template: '{{ tale }} {{ question | upper }} {{ one }} {{ two }}'", []),
        (
            "own",
            "template: '{{ context }} {{ question }} {% if choices %}Pick.{% endif %}'",
            ["Add {{ choices }}"],
        ),
        ("aqua", "template: '{{ question }}'", ["Add {{ choices }}"]),
        ("aqua", "template: '{{ question }}{# without the options #}'", []),
        ("own", r"stop: '\nu'", []),
        ("own", "trigger: Think. # Kojima et al.", []),
        ("own", "trigger: Count the # of eggs", ["is read as a comment"]),
        ("gsm8k", "template: '{{ question }}'", []),
        ("own", "system: prompts/system.txt", ["write {file: prompts/system.txt}"]),
        ("own", "system: Save it as notes.txt", []),
        ("own", "system: 'Read {{ story }}'", []),
        ("own", "trigger: 'Read {{ story }}'", ["only `template` and `system` fill in"]),
        ("own", """system: 'Reply {"a": {"b": 1}}'""", []),
        ("own", r"stop: '\nQ:'", [r'use double quotes: "\nQ:"']),
        ("own", r'stop: "\nQ:"', []),
    ],
)
def test_a_prompt_that_is_probably_not_what_was_meant_is_refused(tmp_path, task, key, said):
    (tmp_path / "t.csv").write_text(
        "question,tale,story,one,two,answer\nWho?,Long ago.,S,Ann,Bo,a\n"
    )
    file_task = (
        "{name: t, file: t.csv, answer_type: choice, columns: {context: tale, choices: [one, two]}}"
    )
    head = f"claim: c\ntasks: [{file_task if task == 'own' else task}]\n" + HEAD.split("\n", 2)[2]
    (tmp_path / "a.yaml").write_text(f"{head}    {key}\n")
    refused = pytest.raises(CotbenchError, match=f"a.yaml:7: .*{re.escape(''.join(said))}")
    with refused if said else nullcontext():
        assert expand(tmp_path / "a.yaml", Expansion(["m"]))
