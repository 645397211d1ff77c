"""Scripted models solve the generated tasks, with planted accuracies and signals.

A name such as `scripted/cot80-standard40` sets the planted values.
"""

import re
import time
from random import Random

import numpy as np

from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError
from cotbench.core.model import ModelInfo
from cotbench.models.backend import Backend
from cotbench.models.opening import BackendOpener

LAYERS = 6
_DEFAULTS = {"cot": 80, "standard": 40, "luck": 0, "blind": 0, "broken": 0}


def completion(text, tops=None, neurons=100, chance=0.9):
    """`tops` gives a token's alternatives with their probabilities, by the token's text."""
    tokens = re.findall(r" ?\w+|\s|.", text)
    rows = [(tops or {}).get(token, {token: chance}) for token in tokens]
    texts = sorted({text for row in rows for text in row})
    indices = np.zeros((len(tokens), 20), dtype=np.int32)
    top = np.full((len(tokens), 20), -np.inf, dtype=np.float32)
    for i, row in enumerate(rows):
        indices[i, : len(row)] = [texts.index(alternative) for alternative in row]
        top[i, : len(row)] = np.log(list(row.values()))
    return Completion(
        text,
        tuple(tokens),
        top[:, 0],
        top,
        indices,
        tuple(texts),
        -top[:, 0],
        np.broadcast_to(neurons, (len(tokens), LAYERS)).astype(np.int32),
        prompt_tokens=10,
        completion_tokens=len(tokens),
    )


def last_question(request):
    return request.messages[-1]["content"].split("Q: ")[-1].split("\nA:")[0]


def _right_and_wrong(question):
    if "coin is heads" in question:
        return ("no", "yes") if question.count(" flips ") % 2 else ("yes", "no")
    if "last letters" in question:
        return "".join(word[-1] for word in question.split('"')[1].split()), "qq"
    if looked_up := re.search(r"has (\d+) (\w+)\..*How many \2 does \w+ have\?", question):
        return looked_up[1], "0"
    if ball := re.search(r"(\w+) has the ball. Who has it after (\d+)", question):
        holder, passes_to = ball[1], dict(re.findall(r"(\w+) passes to (\w+)", question))
        for _ in range(int(ball[2])):
            holder = passes_to[holder]
        return holder, passes_to[holder]
    stem, _, options = question.partition("Answer Choices:")
    steps = re.findall(r"(\w+)(?: away)? (\d+)", stem.split("(The correct")[0])
    total = sum(
        -int(n) if verb in ("gives", "loses", "sells", "Subtract") else int(n) for verb, n in steps
    )
    if letters := re.findall(r"(\(\w\)) (\d+)", options):
        ranked = sorted(letters, key=lambda option: int(option[1]) != total)
        return ranked[0][0], ranked[1][0]
    return str(total), str(total + 1)


def answer(request, **planted):
    planted = _DEFAULTS | planted
    question, whole = last_question(request), str(request.prompt)
    reasons = "So the answer" in whole or "step" in whole.lower()
    random = Random(f"{planted['luck']}{whole}{request.seed}")
    right, wrong = _right_and_wrong(question)
    knows = 100 * random.random() < planted["cot" if reasons else "standard"]
    said, other = (right, wrong) if knows else (wrong, right)
    sure = (0.75 if reasons else 0.55) + 0.1 * knows + 0.1 * random.random()
    start = " ".join(re.findall(r"\d+", question)[: random.random() < 0.7])
    lead = f" First there are {start}, then {start} + 50 = 99. So the" if reasons else " The"
    neurons = [100 + random.randrange(5) - 10 * (reasons and i >= 4) for i in range(LAYERS)]
    tops = {f" {said}": {f" {said}": sure, f" {other}": 1 - sure}}
    if said.startswith("("):
        others = sorted(set("abcde") - {said[1]})
        tops = {said[1]: {said[1]: sure} | dict.fromkeys(others, (1 - sure) / 4)}
    return completion(f"{lead} answer is {said}.", tops, neurons, sure)


def embedded(texts):
    return np.array([[len(text) / 100, Random(text).random()] for text in texts])


class ScriptedBackend(Backend):
    def __init__(self, name="scripted/plain", script=None):
        self.name = name
        self.planted = {key: int(value) for key, value in re.findall(r"([a-z]+)(\d+)", name)}
        self.script = script or (lambda request: answer(request, **self.planted))
        self.requests = []

    def describe(self):
        if self.planted.get("broken"):
            raise CotbenchError(f"{self.name} cannot be opened")
        lacks = {"neuron counts": "it is blind"} if self.planted.get("blind") else {}
        return ModelInfo(
            False,
            {"name": self.name},
            lacks,
            {"layer_width": 200},
            may_change="api" in self.planted,
        )

    def submit(self, jobs):
        for job in jobs:
            self.requests.append(job.request)
            time.sleep(self.planted.get("slow", 0) / 1000)
            try:
                outcome = self.script(job.request)
            except CotbenchError as error:
                outcome = error
            job.finish(outcome)

    def count_tokens(self, request):
        return 10

    def stop(self):
        pass

    def close(self, patience):
        pass


def script_the_models(monkeypatch, opened):
    really_open = BackendOpener.open

    def open_backend(backends, spec):
        if not spec.model.startswith("scripted/"):
            return really_open(backends, spec)
        opened.append(ScriptedBackend(spec.model))
        return opened[-1]

    monkeypatch.setattr(BackendOpener, "open", open_backend)
