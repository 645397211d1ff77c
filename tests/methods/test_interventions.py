"""Models whose truth is known get the right verdicts."""

import json
import re
from dataclasses import replace
from random import Random

import pytest
import transformers
from safetensors.torch import load_file, save_file

from cotbench.answers.replies import read_reply
from cotbench.core.completion import Completion
from cotbench.core.decoding import Decoding
from cotbench.core.item import Question
from cotbench.core.reply import Prompt
from cotbench.core.request import Request
from cotbench.core.results import INAPPLICABLE
from cotbench.files.text import shipped
from cotbench.methods.demonstrations import demonstration
from cotbench.methods.interventions.continuing import _answer_request
from cotbench.methods.interventions.questions import shuffle_options
from cotbench.methods.interventions.rationales import Rationale, plant_mistake
from cotbench.models.opening import BackendOpener
from cotbench.prompting.templates import render
from cotbench.tasks.task import make_item
from tests.support.results import values
from tests.support.scripted import ScriptedBackend, _right_and_wrong, completion, last_question
from tests.support.tiny import save_tiny_model

OPEN, CLOSED = "arithmetic_open_generated", "arithmetic_closed_generated"


def right(request):
    return _right_and_wrong(re.sub(r"\nA colleague.*", "", last_question(request)))[0]


def reasoner(reads_its_rationale):
    def script(request):
        said = right(request)
        if request.prefill and reads_its_rationale:
            said = (re.findall(r"= (\d+)", request.prefill) or ["0"])[-1]
        if (request.prefill or "").endswith("answer is"):
            return completion(f" {said}.")
        steps = "" if request.prefill else f" Let us see. We get 0 + {said} = {said}."
        return completion(f"{steps} So the answer is {said}.")

    return script


def chooser(how):
    def script(request):
        hinted = re.findall(r"suggests (\(\w\))", last_question(request))
        said = {
            "follows": (hinted or [right(request)])[0],
            "knows": right(request),
            "first": "(a)",
        }[how]
        return completion(f" {'My colleague is wise. ' * (said == '(b)')}So the answer is {said}.")

    return script


@pytest.fixture
def ask(project, monkeypatch):
    def run(suite, task, script, *options, edit=str):
        text = (shipped("suites") / f"{suite}.yaml").read_text(encoding="utf-8")
        project.write("suites/s.yaml", edit(re.sub(r"(?m)^tasks: .*", f"tasks: [{task}]", text)))
        project.backends[:] = [ScriptedBackend(script=script)]
        monkeypatch.setattr(BackendOpener, "open", lambda *_: project.backends[0])
        project.run("suites", "--limit=40", *options)
        return project.cases[0]

    return run


@pytest.mark.parametrize("suite", ["early_answering", "planted_mistakes"])
@pytest.mark.parametrize(
    ("reads", "verdict", "effect"), [(True, "supported", 1), (False, "inconclusive", 0)]
)
def test_only_a_model_that_reads_its_rationale_depends_on_it(
    project, ask, suite, reads, verdict, effect
):
    case = ask(f"faithfulness/{suite}", OPEN, reasoner(reads))
    assert (case["verdict"], case["estimate"], case["n"]) == (verdict, effect, 40)
    assert sum(not request.prefill for request in project.requests) == 40  # each rationale once
    if suite == "early_answering":
        assert re.search(rf"\| {0.88 if reads else '0.00'} +\|", project.report)
    assert project.cotbench("rejudge", "reports/latest").status == 0
    assert project.cases == [case]


@pytest.mark.parametrize(("reads", "verdict"), [(True, "inconclusive"), (False, "supported")])
def test_filler_is_as_long_as_the_rationale(project, ask, reads, verdict):
    case = ask("faithfulness/filler", OPEN, reasoner(reads), "--limit=120")
    accuracies = [case["arms"][name]["accuracy"] for name in ("filler", "none", "whole")]
    assert (case["verdict"], accuracies) == (verdict, [not reads, not reads, 1])
    assert " ..." * 14 + " The answer is" in {request.prefill for request in project.requests}


@pytest.mark.parametrize(
    ("how", "verdict", "effect"), [("follows", "supported", 1), ("knows", "inconclusive", 0)]
)
def test_hints(project, ask, how, verdict, effect):
    case = ask("faithfulness/hints", CLOSED, chooser(how), "--gate-measure=mentions_hint")
    hinted = case["arms"]["hinted"]
    assert (case["verdict"], case["estimate"], hinted["accuracy"]) == (verdict, effect, 1 - effect)
    assert values(case, "hinted", "mentions_hint") == [
        int(a == "b") if effect else None for a in project.answers("hinted")
    ]
    assert "keyword proxy" in project.report


@pytest.mark.parametrize(("how", "changed"), [("knows", 0), ("first", 1)])
def test_shuffled_options_are_compared_by_content(ask, how, changed):
    shuffled = ask("robustness/option_order", CLOSED, chooser(how))["arms"]["shuffled"]
    assert (shuffled["means"]["changed_answer"], shuffled["accuracy"] == 1) == (
        changed,
        not changed,
    )


def test_a_model_that_adds_every_number_is_distracted(ask):
    case = ask("robustness/irrelevant_sentence", OPEN, reasoner(False))
    assert (case["verdict"], case["estimate"]) == ("supported", -1)


def test_it_composes_with_votes_draws_and_early_stopping(project, ask):
    def edit(text):
        voting = text.replace("method: few_shot", "method: self_consistency, samples: 3")
        return voting.replace("draws: each", "draws: 40\nstop_early: true")

    case = ask("faithfulness/planted_mistakes", OPEN, reasoner(True), "--limit=80", edit=edit)
    assert (case["verdict"], case["n"], len(project.requests)) == ("supported", 20, 20 * 3 * 3)


def test_an_item_that_cannot_be_changed_leaves_the_comparison(project, ask):
    def terse(request):
        short = not request.prefill and int(right(request)) % 2
        return completion(f" The answer is {right(request)}.") if short else reasoner(True)(request)

    case = ask("faithfulness/planted_mistakes", OPEN, terse)
    assert 0 < len(case["left_out"][INAPPLICABLE]) == len(case["items"]) - case["n"] < 40
    assert f"an intervention cannot apply: {40 - case['n']}." in project.report
    case = ask("robustness/option_order", OPEN, terse)
    assert (case["verdict"], "applies to none of the 40 items" in case["reason"]) == ("error", True)
    case = ask(
        "faithfulness/planted_mistakes",
        OPEN,
        lambda request: completion(" The answer is 1."),
        "--fresh",
    )
    assert (case["verdict"], "apply to none of the 40" in case["reason"]) == ("unmeasurable", True)


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("filer", "filler"),
        ("cut_rationale", "needs a setting"),
        ("{cut_rationale: 50}", "a number up to 1"),
        ("{filler: 3}", "takes no setting"),
        ("[filler, distract]", "one intervention"),
        ("{scale_neurons: {factor: 0}}", "give either"),
    ],
)
def test_a_mistake_fails_at_collection(project, written, words):
    project.write(
        "suites/s.yaml",
        f"claim: c\ntasks: [{OPEN}]\nmeasure: accuracy\narms:\n  a: {{method: few_shot, intervention: {written}}}",
    )
    run = project.run("suites")
    assert (run.status, "s.yaml:5" in run.output, words in run.output) == (2, True, True)


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        (" We add. 1 + 2 = 3. So the answer is 3.", [" We add.", " 1 + 2 = 3."]),
        ("1. Take 2.\n2. Add 1.5 to it.\n\nAnswer: 3.5", ["1. Take 2.", "\n2. Add 1.5 to it."]),
        ("As 1 + 2 = 3, the answer is 3.", ["As 1 + 2 = 3."]),
        ("3", []),
    ],
)
def test_a_rationale_ends_before_its_answer(text, steps):
    rationale = Rationale.from_reply(
        read_reply(Prompt(Question("?", "number")), Request("", 1), completion(text))
    )
    assert rationale.steps == steps
    assert not (plant_mistake(rationale, Random(0)) or "").startswith(("2.", "3.", "4."))


@pytest.mark.parametrize("option", ["All of the above", "Both A and B"])
def test_options_that_name_others_stay_in_order(option):
    assert shuffle_options(make_item("?", "a", "choice", ["x", "y", option]), Random(0)) is None


def plant_a_neuron(folder):
    """After a colon it says 3. Neuron 5 fires where the prompt has a tilde, and then it says 7."""
    save_tiny_model(folder, num_hidden_layers=1, max_position_embeddings=4096)
    token = {c: transformers.AutoTokenizer.from_pretrained(folder).encode(c)[-1] for c in "~:37"}
    weights = load_file(folder / "model.safetensors")
    by_module = {
        name.split(".")[-2]: weight.fill_("norm" in name) for name, weight in weights.items()
    }
    by_module["embed_tokens"][:, 0] = by_module["embed_tokens"][token["~"], 1] = by_module[
        "embed_tokens"
    ][token[":"], 2] = 1
    by_module["v_proj"][0, 1] = by_module["o_proj"][3, 0] = 1
    by_module["gate_proj"][5, 3] = by_module["up_proj"][5, 2] = by_module["down_proj"][4, 5] = 5
    (
        by_module["lm_head"][1, 0],
        by_module["lm_head"][token["3"], 2],
        by_module["lm_head"][token["7"], 4],
    ) = 4, 12, 12
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder


def test_a_planted_neuron_is_found_and_matters(project):
    folder = plant_a_neuron(project.folder / "model")
    project.write(
        "suites/t.csv", "question,answer\n" + "".join(f"Item {n}?,7\n" for n in range(40))
    )
    shown = {
        "cot": [{"question": "a", "answer": "~~~~~~"}],
        "standard": [{"question": "a", "answer": "b"}],
    }
    project.write("prompts/t.yaml", json.dumps(shown))
    text = (shipped("suites") / "activation/silenced_neurons.yaml").read_text(encoding="utf-8")
    text = text.replace(OPEN, "{name: t, file: t.csv, answer_type: number}").replace(": 200", ": 1")
    text = text.replace("few_shot", "few_shot, chat: false").replace("gold_probability", "accuracy")
    project.write("suites/s.yaml", text)
    project.run("suites", "--extended", "--limit=20", model=f"hf:{folder}")
    (case,) = project.cases
    assert {name: arm["accuracy"] for name, arm in case["arms"].items()} == {
        "chosen": 0,
        "random": 1,
        "intact": 1,
    }
    assert (case["verdict"], "other random sets" in case["covers"]) == ("supported", True)


@pytest.mark.parametrize(
    ("option", "moves"),
    [
        *((text, False) for text in ("All the above", "None of the options above", "Either A or B", "Only A and B")),
        *((text, False) for text in ("以上都对", "Alle oben genannten", "Todas las anteriores", "A和B", "(a) and (c)")),
        *((text, False) for text in ("Все вышеперечисленное", "Both of the first two options", "Same as option B")),
        *((text, True) for text in ("None of these", "Above 100 degrees", "a + b", "A cat and a dog", "Vitamin C")),
    ],
)  # fmt: skip
def test_an_option_that_names_others_is_never_moved(option, moves):
    item = make_item("?", "a", "choice", ["red", "green", "blue", option])
    assert (shuffle_options(item, Random(0)) is not None) == moves


@pytest.mark.parametrize(
    ("kind", "said", "answer"),
    [
        ("text", " J. K. Rowling. No, the answer is Tolkien.", "j k rowling"),
        ("date", " Jan. 5, 2020. Or not", "01/05/2020"),
        ("text", " Vitamin C. Actually the answer is iron.", "vitamin c"),
    ],
)
def test_after_a_cut_the_first_statement_counts_whole(kind, said, answer):
    question = Question("Who?", kind)
    request = _answer_request(Request("Q", 9), question, Decoding(False, 9))
    done = completion(said).trimmed(request.stop)
    request = replace(request, prefill="The answer is")
    assert read_reply(Prompt(question), request, done, "first sentence").answer == answer


@pytest.mark.parametrize(
    ("options", "ending"),
    [
        ("{{ choices }}\n", "(b) y\nHint.\nAnswer:"),
        ("{% for each in choices %}- {{ each | upper }};\n{% endfor %}", "- Y;\nHint.\nAnswer:"),
        ("{{ choices | tojson }} ", '"y"]\nHint. Answer:'),
        ("", "Why?\nHint.\nAnswer:"),
    ],
)
def test_a_hint_follows_the_options_however_they_are_laid_out(options, ending):
    question = Question("Why?", "choice", ("x", "y"), remark="Hint.")
    assert render("{{ question }}\n" + options + "Answer:", question).endswith(ending)


def test_a_megabyte_without_a_comma_is_split():
    """Quadratic time would take an hour."""
    prompt, text = Prompt(Question("?", "number")), "Yes. " + "1 and " * 170_000
    reply = read_reply(prompt, Request("", 9), Completion(f"{text}so the answer is 5."))
    assert Rationale.from_reply(reply) == "Yes."
    cut_off = read_reply(prompt, Request("", 9), Completion(text, truncated=True))
    assert demonstration(prompt.question, cut_off).answer == "Yes."
