"""A dry run: what a case would ask for, less what the store holds."""

from contextlib import suppress
from dataclasses import replace

from pydantic import BaseModel

from cotbench.asking.case import check_case
from cotbench.asking.trials import Asker, PendingTrial, pending_trials, task_splits
from cotbench.core.completion import Completion
from cotbench.core.errors import UnmeasurableError
from cotbench.core.request import Request
from cotbench.methods.dialogue import Dialogue
from cotbench.models.owner import Owner
from cotbench.suite.case import Case


class Usage(BaseModel):
    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0

    def add(self, requests: int, prompt_tokens: int, tokens_each: int) -> None:
        self.requests += requests
        self.prompt_tokens += prompt_tokens
        self.completion_tokens += requests * tokens_each


class Forecast(BaseModel):
    suite: str
    model: str
    least: Usage = Usage()
    most: Usage = Usage()


class _NotStoredError(Exception):
    pass


def forecast(case: Case, asker: Asker) -> Forecast:
    found = Forecast(suite=case.name.suite, model=case.name.model)
    with suppress(UnmeasurableError):
        check_case(case, asker.owner)
        for trial in pending_trials(case, task_splits(case, asker.seed), asker):
            _add_trial(found, trial, asker.owner)
    for usage in (found.least, found.most):
        usage.cost = asker.owner.price(found.model, usage.prompt_tokens, usage.completion_tokens)
    return found


def _add_trial(found: Forecast, trial: PendingTrial, owner: Owner) -> None:
    """The method runs on stored completions until one is missing. Its bounds cover the rest."""
    asked = 0
    bounds = trial.arm.method.bounds(len(trial.split.test), trial.arm.settings)
    decoding = trial.context.dialogue.decoding
    longest = decoding.max_tokens

    def complete(requests: list[Request]) -> list[Completion]:
        nonlocal asked
        asked += len(requests)
        stored, new_sizes = owner.preview(found.model, requests)
        if None not in stored:
            return [each for each in stored if each]
        found.least.add(len(new_sizes), sum(new_sizes), 1)
        found.most.add(len(new_sizes), sum(new_sizes), max(r.max_tokens for r in requests))
        if bounds.most > asked:
            questions = [
                item.question.text for item in [*trial.split.test, *trial.split.train[:100]]
            ]
            sizes = owner.count_tokens(found.model, [Request(text, 1) for text in questions])
            size = sum(sizes) // len(sizes)
            # With nothing new, another suite has the same arm and has been charged for it.
            fewest = max(0, bounds.fewest - asked) if new_sizes else 0
            found.least.add(fewest, fewest * size, 1)
            most = bounds.most - asked
            found.most.add(most, most * (size + bounds.demonstrations * (size + longest)), longest)
        raise _NotStoredError

    with suppress(_NotStoredError, UnmeasurableError):
        dialogue = Dialogue(complete, owner.describe(found.model), decoding)
        replace(trial, context=replace(trial.context, dialogue=dialogue)).run()
