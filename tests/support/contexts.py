"""Methods and measures, without a suite around them."""

import numpy as np

from cotbench.answers import read_answer
from cotbench.measures import Observation
from cotbench.methods.context import Context, Decoding
from cotbench.methods.exemplars import Exemplar
from cotbench.models.language import LanguageTools
from cotbench.models.store import Store
from cotbench.tasks.item import Question
from tests.support.scripted import completion

LANGUAGE = LanguageTools(Store(None))


def context_for(script, train=(), embed=None, chat=False, seed=0):
    """`script` turns a request into text. The requests are kept in `context.requests`."""
    requests = []

    def complete(asked):
        requests.extend(asked)
        return [completion(script(request)) for request in asked]

    def by_length(texts):
        return np.array([[len(text), 1.0] for text in texts])

    context = Context(complete, embed or by_length, Decoding(chat, 100), seed, train)
    context.requests = requests
    return context


def observe(done, stem="Why?", kind="yes_no", choices=(), gold="yes", entities="numbers", shown=()):
    done = completion(done) if isinstance(done, str) else done
    reading = read_answer(done.text, kind, choices)
    exemplars = [Exemplar(*pair) for pair in shown]
    question = Question(stem, kind, tuple(choices))
    return Observation(question, gold, done, done, reading, exemplars, 12.5, entities, LANGUAGE)
