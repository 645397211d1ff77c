"""A dry run: what a case would ask for, less what the store holds."""

from contextlib import suppress
from dataclasses import replace

from pydantic import BaseModel

from cotbench.errors import UnmeasurableError
from cotbench.models.completion import Completion, Request
from cotbench.models.owner import Owner
from cotbench.running.arms import ArmRun, arm_runs, samples
from cotbench.running.case import check_measurable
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


def forecast(case: Case, owner: Owner, seed: int) -> Forecast:
    found = Forecast(suite=case.suite.name, model=case.model)
    with suppress(UnmeasurableError):
        check_measurable(case, owner)
        for sample in samples(case, seed):
            for run in arm_runs(case, sample, owner, seed):
                _add_arm(found, run, owner)
    for usage in (found.least, found.most):
        usage.cost = owner.price(case.model, usage.prompt_tokens, usage.completion_tokens)
    return found


def _add_arm(found: Forecast, run: ArmRun, owner: Owner) -> None:
    """The method runs on stored completions until one is missing. Its bounds cover the rest."""
    asked = 0
    bounds = run.arm.method.bounds(len(run.sample.items), run.arm.settings)
    longest = run.context.decoding.max_tokens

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
                item.question.text for item in [*run.sample.items, *run.sample.train[:100]]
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
        replace(run, context=replace(run.context, complete=complete)).replies()
