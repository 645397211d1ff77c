"""A dry run: what a case would ask for, less what the store holds."""

from dataclasses import replace
from itertools import cycle
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel

from cotbench.asking.abilities import check_case
from cotbench.asking.trials import Asker, PendingTrial, pending_trials, task_splits
from cotbench.core.completion import Completion
from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.model import Prices
from cotbench.core.reply import Prompt
from cotbench.core.request import Request
from cotbench.methods.dialogue import Dialogue
from cotbench.models.pace import work
from cotbench.prompting.requests import first_request
from cotbench.stats.interval import Values
from cotbench.store.keys import completion_key
from cotbench.suite.case import Case

_KEY_LENGTH = 16


class Usage(BaseModel):
    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0

    def add(
        self, requests: int, prompt_tokens: int, tokens_each: int, prices: Prices | None
    ) -> None:
        self.requests += requests
        self.prompt_tokens += prompt_tokens
        self.completion_tokens += requests * tokens_each
        if self.cost is not None and requests:
            self.cost = (
                self.cost + prices.of(prompt_tokens, requests * tokens_each) if prices else None
            )


class Expected(NamedTuple):
    """Of one request. None where the price or the pace is unknown."""

    dollars: float | None
    seconds: float | None


class Forecast(BaseModel):
    case: str
    suite: str
    model: str
    least: Usage = Usage()
    most: Usage = Usage()
    expected: dict[str, Expected] = {}  # by key, also where another suite asks the same
    sampled: bool = True  # whether every arm has stored replies to go by
    prompts: dict[str, str] = {}  # by arm
    unmeasurable: str | None = None
    error: str | None = None


class _NotStoredError(Exception):
    pass


def forecast(case: Case, asker: Asker) -> Forecast:
    found = Forecast(case=case.name.id, suite=case.name.suite, model=case.name.model)
    samples: dict[tuple[str, str], list[Completion]] = {}
    try:
        check_case(case, asker.owner)
        for trial in pending_trials(case, task_splits(case, asker.seed), asker):
            stored = samples.setdefault((trial.arm.name, trial.split.task.name), [])
            _Rehearsal(found, trial, case.model_of(trial.arm), asker, stored).run()
    except UnmeasurableError as error:
        found.unmeasurable = str(error)
    except CotbenchError as error:
        found.error = str(error)
    return found


class _Rehearsal:
    """Runs a method on the store. The arm's stored replies stand in for those that are missing.

    The range comes from the first request that is missing, and the method's bounds after it.
    """

    def __init__(
        self,
        found: Forecast,
        trial: PendingTrial,
        model: str,
        asker: Asker,
        sample: list[Completion],
    ) -> None:
        self._found, self._trial, self._model, self._asker = found, trial, model, asker
        self._sample = sample
        self._info = asker.owner.describe(model)
        free = Prices(0, 0) if asker.owner.is_local(model) else None
        self._prices = self._info.prices or free
        self._asked = 0
        self._bounded = False
        self._prompt_size = 0

    def run(self) -> None:
        trial = self._trial
        dialogue = Dialogue(self._complete, self._info, trial.context.dialogue.decoding)
        context = replace(trial.context, dialogue=dialogue, embed=self._embed)
        try:
            replace(trial, context=context).run()
        except _NotStoredError:
            self._found.sampled = False
        except UnmeasurableError:
            self._found.sampled &= not self._bounded

    def _embed(self, texts: list[str]) -> Values:
        if self._asker.language.has_embedder():
            return self._asker.language.embed(texts)
        self._bound_the_rest(is_new=True)
        raise _NotStoredError

    def _complete(self, requests: list[Request]) -> list[Completion]:
        owner, found = self._asker.owner, self._found
        self._asked += len(requests)
        stored, new_sizes = owner.preview(self._model, requests)
        if self._trial.arm.name not in found.prompts:
            found.prompts[self._trial.arm.name] = owner.show(self._model, requests[0])
        known = [each for each in stored if each]
        self._sample += known if requests[0].forced is None else []
        if len(known) == len(stored):
            return known
        if not self._bounded:
            longest = max(each.most_tokens for each in requests)
            found.least.add(len(new_sizes), sum(new_sizes), 1, self._prices)
            found.most.add(len(new_sizes), sum(new_sizes), longest, self._prices)
            self._prompt_size = max(new_sizes, default=0)
            self._bound_the_rest(bool(new_sizes))
        if not (alike := known or self._sample):
            raise _NotStoredError
        self._expect(requests, stored, alike)
        stand_ins = cycle(alike)
        return [each or next(stand_ins) for each in stored]

    def _expect(
        self, requests: list[Request], stored: list[Completion | None], alike: list[Completion]
    ) -> None:
        """A prompt's tokens go by its length, at the rate that the model itself has counted."""
        pairs = list(zip(requests, stored, strict=True))
        counted = [(len(request.as_text), done.prompt_tokens) for request, done in pairs if done]
        if not counted:
            (tokens,) = self._asker.owner.count_tokens(self._model, requests[:1])
            counted = [(len(requests[0].as_text), tokens)]
        rate = sum(tokens for _, tokens in counted) / sum(length for length, _ in counted)
        usual, pace = (
            fmean(each.completion_tokens for each in alike),
            self._asker.owner.pace(self._model),
        )
        for request in (request for request, done in pairs if not done):
            sizes = rate * len(request.as_text), min(usual, request.most_tokens)
            self._found.expected[completion_key(self._info, request)[:_KEY_LENGTH]] = Expected(
                self._prices.of(*sizes) if self._prices else None, pace and pace * work(*sizes)
            )

    def _bound_the_rest(self, is_new: bool) -> None:
        """With nothing new, another suite has the same arm and has been charged for it."""
        trial, self._bounded = self._trial, True
        bounds = trial.arm.bounds(len(trial.places))
        decoding = trial.context.dialogue.decoding
        scores = trial.scored * sum(len(item.question.options) or 1 for item in trial.items)
        if scores and is_new:
            for usage, rationale in (
                (self._found.least, 0),
                (self._found.most, decoding.max_tokens),
            ):
                usage.add(scores, scores * (self._prompt_size + rationale), 1, self._prices)
        once = decoding.wording.is_users and not (
            trial.arm.method.needs_train or trial.arm.intervention
        )
        if (most := bounds.most - self._asked) <= 0 or once:
            return
        items = [*trial.items, *trial.split.train[:20]]
        plain = [first_request(Prompt(item.question), decoding, 0) for item in items]
        size = sum(self._asker.owner.count_tokens(self._model, plain)) // len(plain)
        longest = plain[0].most_tokens
        fewest = max(0, bounds.fewest - self._asked) if is_new else 0
        self._found.least.add(fewest, fewest * size, 1, self._prices)
        prompt = size + bounds.demonstrations * (size + longest)
        self._found.most.add(most, most * prompt, longest, self._prices)
