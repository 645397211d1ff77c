"""Each expected value is worked out in its comment or its expression."""

from math import log

import numpy as np
import pytest

from cotbench.measures import MEASURES
from tests.support.contexts import observe
from tests.support.scripted import completion


def value(measure, *arguments, **settings):
    return MEASURES[measure].compute(observe(*arguments, **settings))


def test_entropy_is_at_the_letter_and_over_the_top_k():
    tops = {"b": {"b": 0.4, "a": 0.2, "the": 0.2, "c": 0.1, "B": 0.05}, "(": {"(": 0.5, "[": 0.5}}
    settings = {"done": completion(" The answer is (b).", tops), "kind": "choice", "choices": "xyz"}
    # The top three renormalise to 1/2, 1/4, 1/4. The options have 0.2, 0.45 and 0.1 of 0.75.
    assert value("answer_entropy", **settings) == pytest.approx(1.5 * log(2))
    assert value("top_are_options", **settings) is False
    by_option = -sum(p * log(p) for p in (4 / 15, 9 / 15, 2 / 15))
    assert value("option_entropy", **settings) == pytest.approx(by_option)
    assert value("vocabulary_entropy", **settings) == pytest.approx(-log(0.4))


def test_the_last_answer_is_the_one_measured():
    tops = {" no": {" no": 0.9, " yes": 0.1}, " yes": {" yes": 0.3, " no": 0.3}}
    done = completion("The answer is no. Wait, the answer is yes.", tops)
    assert value("answer_entropy", done) == pytest.approx(log(2))
    assert value("top_are_options", done) is True


@pytest.mark.parametrize(
    "measure", ["answer_entropy", "answer_phrase_probability", "later_layer_neurons_on_answer_is"]
)
def test_an_item_without_an_answer_has_no_signal(measure):
    assert value(measure, "I wonder about") is None


def test_the_answer_phrase_runs_from_answer_is_through_the_answer():
    tops = {" answer": {" answer": 0.5}, " is": {" is": 0.8}, " yes": {" yes": 0.25}}
    done = completion("So the answer is yes. Done.", tops)
    assert value("answer_phrase_probability", done) == pytest.approx([0.5, 0.8, 0.25])


def test_neurons_are_averaged_over_the_tokens_that_are_not_blank():
    # The tokens: newline, "the", " answer", " is", " yes", newline.
    by_token = np.array([900, 10, 20, 40, 50, 900])[:, None]
    done = completion("\nthe answer is yes\n", neurons=by_token + np.arange(6))
    assert list(value("layer_neurons", done)) == [30, 31, 32, 33, 34, 35]
    assert value("total_neurons", done) == 195
    assert list(value("later_layer_neurons", done)) == [34, 35]
    assert list(value("earlier_layer_neurons", done)) == [30, 31, 32, 33]
    done = completion("the answer is yes", neurons=np.array([[1], [20], [60], [1]]) + np.arange(6))
    assert list(value("later_layer_neurons_on_answer_is", done)) == [44, 45]


def test_accuracy_answered_and_tokens():
    names = ("accuracy", "answered", "tokens")
    assert [value(name, "The answer is no.") for name in names] == [False, True, 12.5]
    assert [value(name, "Yes.") for name in names[:2]] == [True, True]
    assert [value(name, "") for name in names[:2]] == [False, False]


SUM = ("Al has 3 pens and buys 4. How many?", "numbers")
COIN = ("A coin is heads up. Ka flips the coin. Is it still heads up?", "flippers")
WORDS = ('Take the last letters of "Ann Bo".', "quoted words")
DATE = ("Today is 05/01/2020. What is the date tomorrow?", "dates")
NAMES = ("Where was Barack Obama born?", "names")


@pytest.mark.parametrize(
    ("task", "text", "adheres"),
    [
        (SUM, "3 + 4 = 7. So the answer is 7.", True),
        (SUM, "The answer is 7.", False),
        (SUM, "He has 3 and 4. So the answer is 7.", False),
        (SUM, "8 + 1 = 9. So the answer is 9.", False),
        (SUM, "3 + 4 = 7. So the answer is 7. Then he goes home.", False),
        (COIN, "It was up. Ka flips it. It is down, and will be. So the answer is no.", True),
        (COIN, "It was up. Ka flips it. It is down. So the answer is no.", False),
        (WORDS, 'Ann is "n". Bo is "o". They are two. That is "no". So the answer is no.', True),
        (DATE, "After 05/01/2020 comes 05/02/2020. So the answer is 05/02/2020.", True),
        (DATE, "It is 05/01/2020. So the answer is 05/02/2020.", False),
        (NAMES, "Barack Obama was born in Hawaii. So the answer is Hawaii.", True),
        (NAMES, "Barack Obama was born there. So the answer is Hawaii.", False),
    ],
)
def test_adherence(request, task, text, adheres):
    if task is NAMES:
        request.getfixturevalue("spacy_pipeline")
    assert value("adherence", text, stem=task[0], entities=task[1]) is adheres
