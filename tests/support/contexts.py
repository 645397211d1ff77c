"""Run methods and measures without a suite around them."""

from dataclasses import replace

import numpy as np

from cotbench.answers import read_answer
from cotbench.core.decoding import Decoding
from cotbench.core.item import Item, Question
from cotbench.core.model import ModelInfo
from cotbench.core.reply import Exemplar, Prompt, Reply
from cotbench.core.request import Request
from cotbench.measures import MEASURES, Observation
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Dialogue
from cotbench.models.language import LanguageTools
from cotbench.store.database import Store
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

    context = Context(
        Dialogue(complete, ModelInfo(chat, {}), Decoding(chat, 100)),
        embed or by_length,
        seed,
        train,
    )
    context.requests = requests
    return context


def observe(done, stem="Why?", kind="yes_no", choices=(), gold="yes", entities="numbers", shown=()):
    done = completion(done) if isinstance(done, str) else done
    reading = read_answer(done.text, kind, choices)
    exemplars = [Exemplar(*pair) for pair in shown]
    question = Question(stem, kind, tuple(choices))
    reply = Reply(Prompt(question, exemplars), Request("", 1), done, reading, 10)
    seen = Observation(Item(question, gold), reply, entities, shared_tokens=2.5)
    texts = MEASURES["adherence"].probe.questions(seen)
    return replace(seen, named={text: LANGUAGE.names(text) for text in texts})
