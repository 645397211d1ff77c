from dataclasses import replace

import numpy as np
import pytest

from cotbench.core.item import Question
from cotbench.core.reply import Exemplar, Prompt
from cotbench.methods import METHODS
from cotbench.methods.auto_cot import cluster
from cotbench.models.language import LanguageTools
from cotbench.store.database import Store
from cotbench.tasks.task import make_item
from tests.support.contexts import context_for
from tests.support.scripted import last_question

QUESTION = Question("How many?", "number")
PLACES = {"a": 0, "b": 1, "c": 3, "x": 100, "y": 101, "z": 103}
TRAIN = [make_item(name, 5, "number") for name in PLACES]


def by_place(texts):
    return np.array([[PLACES[text], 0.0] for text in texts])


def test_raw_text_and_chat_turns():
    prompt = Prompt(QUESTION, [Exemplar("One?", "The answer is 1.")], "Think.")
    sent = [context_for(lambda _: "2", chat=chat).ask([prompt])[0].sent for chat in (False, True)]
    assert sent[0] == "Q: One?\nA: The answer is 1.\n\nQ: How many?\nA: Think."
    turns = [("user", "One?"), ("assistant", "The answer is 1."), ("user", "How many?\nThink.")]
    assert list(sent[1]) == turns


def test_zero_shot_asks_again_only_where_no_answer_can_be_read():
    context = context_for(
        lambda r: " 12.\nmore" if "Therefore" in r.prompt else " Well, we add the"
    )
    (reply,) = context.ask([Prompt(QUESTION)], twice=METHODS["zero_shot"].asks_again)
    assert (reply.answer, len(context.requests)) == ("12", 2)
    context = context_for(lambda _: " The answer is 3.")
    assert context.ask([Prompt(QUESTION)], twice=True)[0].answer == "3"
    assert len(context.requests) == 1


@pytest.mark.parametrize(
    ("said", "winner"), [(["7", "$1,000", "1000.0", "8"], "1000"), (["8", "7", "7", "8"], "8")]
)
def test_a_vote_is_on_normalised_answers_and_a_tie_goes_to_the_first(said, winner):
    texts = iter(said)
    context = context_for(lambda _: f"The answer is {next(texts)}.")
    assert METHODS["self_consistency"].run(context, [QUESTION], samples=4)[0].answer == winner
    assert len({request.seed for request in context.requests if request.temperature == 0.7}) == 4


def test_auto_cot_takes_the_nearest_that_passes_and_asks_no_more():
    def script(request):
        return "A step.\n" * (6 if last_question(request) == "b" else 1) + "The answer is 9."

    context = context_for(script, TRAIN, by_place)
    METHODS["auto_cot"].run(context, [QUESTION], clusters=2)
    # The centres are 4/3 and 304/3. "b" is nearest to the first, but takes too many steps.
    assert {exemplar.question for exemplar in context.choices.chosen_sets[0]} == {"a", "y"}
    assert sorted(map(last_question, context.requests)) == ["How many?", "a", "b", "y"]


def test_auto_cot_says_when_no_candidate_passes():
    context = context_for(lambda _: "A step.\n" * 9 + "The answer is 9.", TRAIN, by_place)
    METHODS["auto_cot"].run(context, [QUESTION], clusters=2)
    assert len(context.choices.chosen_sets[0]) == 2
    assert "In 2 of 2 clusters no candidate passed" in context.notes[0]


def test_auto_cot_sees_no_gold():
    class NoGold:
        def __init__(self, item):
            self.question = item.question

    def requests(train):
        context = context_for(lambda _: "The answer is 5.", train, by_place)
        METHODS["auto_cot"].run(context, [QUESTION], clusters=2)
        return context.requests

    assert requests(list(map(NoGold, TRAIN))) == requests([replace(i, gold="6") for i in TRAIN])


@pytest.mark.real_model
def test_the_embedder_clusters_by_topic():
    texts = ["The cat purrs.", "Shares fell today.", "A kitten meows.", "The stock market dropped."]
    groups = cluster(LanguageTools(Store(None)).embed(texts), 2, 0)
    assert sorted(map(sorted, groups)) == [[0, 2], [1, 3]]
