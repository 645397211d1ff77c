"""A case: one suite on one task and one model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import ceil, prod
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from cotbench.core.arm import Level
from cotbench.core.claim import LOOKS, CaseName, Claim, Draws
from cotbench.core.decoding import RAW_TOKENS, Wording
from cotbench.core.hashing import short_digest
from cotbench.core.model import SENT_WITH_LOGPROBS
from cotbench.core.registering import is_built_in
from cotbench.core.thinking import is_budget
from cotbench.files.yamlfile import YamlFile
from cotbench.measures.registry import MEASURES, probes_of
from cotbench.methods.interventions import Applied
from cotbench.methods.interventions.registry import Asks, Training
from cotbench.methods.registry import Bounds, Method, Shown
from cotbench.prompting.draws import pick
from cotbench.prompting.library import ExemplarLibrary
from cotbench.suite.schema import ArmSpec
from cotbench.tasks.task import Task

POOLED = "pooled"
_MOST_OPTIONS = 10  # No benchmark with a layout has more. It serves only an estimate.
# A whole dataset on the hub is taken to have this many, also only for an estimate.
_UNCOUNTED_ITEMS = 10_000


@dataclass(frozen=True)
class Arm:
    name: str
    spec: ArmSpec
    method: Method
    settings: Any  # an instance of the method's own schema
    fixed_limit: int | None  # This is the arm's own token limit, or else the command line's.
    suites_limit: int | None
    stop: tuple[str, ...] | None
    texts: Mapping[str, tuple[str, ...]]  # the wordings under each key that has any
    intervention: Applied | None = None
    asks_again: bool | None = None  # It is the same in all of a case's arms.
    level: Level | None = None

    def max_tokens(self, of_the_model: int | None = None) -> int | None:
        return self.fixed_limit or of_the_model or self.suites_limit

    @property
    def has_own_prompt(self) -> bool:
        return bool(self.texts.keys() - {"trigger"})

    @property
    def shown(self) -> Shown | None:
        return self.method.shows(self.settings) if self.method.shows else None

    @property
    def training(self) -> Training | None:
        return self.intervention.training if self.intervention else None

    def bounds(self, items: int) -> Bounds:
        """Bound the arm's requests for that many items.

        An intervention asks further about every answer, and each request may get the second ask.
        """
        with_items, selection = (self.method.bounds(count, self.settings) for count in (items, 0))
        applied, twice = self.intervention, 1 + bool(self.asks_again)
        asks = applied.kind.asks(*applied.settings) if applied else Asks(0, 0)
        most = selection.most + (with_items.most - selection.most) * twice * (1 + asks.requests)
        most += (with_items.most - selection.most) * applied.kind.most if applied else 0
        most += self.training.most_requests if self.training and items else 0
        return Bounds(
            with_items.fewest, most, max(with_items.demonstrations, asks.replies_shown + twice - 1)
        )

    def drawn(self, seed: int, draw: str) -> "Arm":
        """The arm as one draw has it, with one wording under each key."""
        texts = {key: (pick(pool, key, seed, draw),) for key, pool in self.texts.items()}
        trigger = {"trigger": texts["trigger"][0]} if "trigger" in texts else {}
        return replace(self, texts=texts, settings=self.settings.model_copy(update=trigger))

    @property
    def wordings(self) -> int:
        return prod(map(len, self.texts.values()))

    @property
    def wording(self) -> Wording:
        """The user's own prompt. Where there is a pool of wordings, it takes the first."""
        return Wording(**{key: pool[0] for key, pool in self.texts.items() if key != "trigger"})

    @property
    def recorded_settings(self) -> dict[str, JsonValue]:
        """The method's settings, and the decoding that the suite asks for.

        A user's texts are recorded as digests.
        """
        plain = {"temperature", "chat", "seeds", "thinking", "model", "shots"}
        changes: dict[str, JsonValue] = {}
        if applied := self.intervention:
            name = applied.name
            changes["intervention"] = {name: applied.setting_as_json} if applied.settings else name
        return {
            **self.settings.model_dump(mode="json", exclude_none=True),
            **{key: short_digest(*pool) for key, pool in self.texts.items()},
            **self.spec.model_dump(include=plain, exclude_defaults=True),
            **changes,
            **({"max_tokens": limit} if (limit := self.max_tokens()) else {}),
            **({} if self.stop is None else {"stop": list(self.stop)}),
        }


@dataclass(frozen=True)
class Case:
    name: CaseName
    claim: Claim
    # There are several where they are pooled, or where the expectation compares them.
    tasks: tuple[Task, ...]
    arms: tuple[Arm, ...]
    library: ExemplarLibrary
    limit: int | None
    marks: tuple[str, ...]
    line: int
    draws: Draws | None = None
    stop_early: bool = False
    skip: int = 0  # The case passes over this many of each task's first items.
    seed: int = 0  # This is the run's seed.
    # A baseline's items are asked in place of the first `limit`. Each id maps to any numbered draw.
    items: Mapping[str, int | None] | None = None
    in_files: tuple[str, ...] = ()  # These tasks are read from the user's own files.
    # This is the suite with all that it inherits, in the form that runs.
    written: YamlFile = field(default_factory=lambda: YamlFile(Path()), compare=False, repr=False)

    def model_of(self, arm: Arm) -> str:
        return arm.spec.model or self.name.model

    def other_model_of(self, arm: Arm) -> str | None:
        """The model that the arm's intervention asks, if that is not the arm's own."""
        model = arm.intervention.model if arm.intervention else None
        return None if model == self.model_of(arm) else model

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(map(self.model_of, self.arms)))

    @property
    def judge_model(self) -> str | None:
        return self.claim.judge.model if self.claim.judge else None

    @property
    def every_model(self) -> list[str]:
        """The arms' models, those of their interventions, and then the judge."""
        others = map(self.other_model_of, self.arms)
        return list(dict.fromkeys(filter(None, [*self.models, *others, self.judge_model])))

    @property
    def needs_logprobs(self) -> bool:
        """Whether anything may read a reply's tokens or probabilities. A user's own code may."""
        measures = [MEASURES[name] for name in self.claim.measures]
        kinds = [arm.intervention.kind for arm in self.arms if arm.intervention]
        code = [m.compute for m in measures] + [arm.method.run for arm in self.arms]
        return (
            any(measure.needs in SENT_WITH_LOGPROBS for measure in measures)
            or any(kind.target.continues or not is_built_in(kind.run) for kind in kinds)
            or not all(map(is_built_in, code))
        )

    @cached_property
    def size(self) -> int:
        """About how many tokens the case can have a model write, which orders a run's cases."""
        size = 0
        for task, arm in product(self.tasks, self.arms):
            thinking = int(arm.spec.thinking or 0) if is_budget(arm.spec.thinking) else 0
            requests = self._bounds(arm, self._item_count(task) or _UNCOUNTED_ITEMS).most
            size += requests * ((arm.max_tokens() or RAW_TOKENS) + thinking)
        return size

    def request_bounds(self, counted: dict[str, Bounds]) -> Bounds:
        """Estimate the case's requests, before any dataset is read or the store is asked.

        Suites share arms, and arms share samples. So only work that `counted` lacks is counted, and
        that work is then added to it.
        """
        fewest = most = 0
        for task, arm in product(self.tasks, self.arms):
            settings = arm.recorded_settings
            asking = (arm.spec.method, settings | {arm.method.samples: None}, self.draws)
            work = repr((self.model_of(arm), task.name, self._item_count(task), asking))
            for name, probe in probes_of(self.claim.measures).items():
                judge = self.claim.judge if probe.model == "judge" else None
                asked = repr((work, settings.get(arm.method.samples), name, judge))
                if probe.model != "name finder" and asked not in counted:
                    counted[asked] = Bounds(0, 0)
                    per_item = probe.most_for(_MOST_OPTIONS if task.domain == "closed" else 0)
                    most += self._item_count(task) * per_item * arm.spec.seeds
            bounds = self._bounds(arm, self._item_count(task))
            known = counted.get(work, Bounds(0, 0))
            if bounds > known:
                counted[work] = bounds
                fewest += bounds.fewest - known.fewest
                most += bounds.most - known.most
        return Bounds(fewest, most)

    @property
    def items_at_most(self) -> int:
        """It is 0 if the size of a task is not known until it is loaded."""
        counts = list(map(self._item_count, self.tasks))
        return sum(counts) if all(counts) else 0

    def _item_count(self, task: Task) -> int:
        return min(filter(None, [self.limit, max((task.size or 0) - self.skip, 0)]), default=0)

    def _bounds(self, arm: Arm, items: int) -> Bounds:
        bounds, selection = map(arm.bounds, (items, 0))
        further_draws = min(self.draws, items) - 1 if isinstance(self.draws, int) else 0
        share = LOOKS[0].items if self.stop_early else 1
        answers = ceil(share * (bounds.fewest - selection.fewest))
        return Bounds(
            (answers + (1 + further_draws) * selection.fewest) * arm.spec.seeds,
            (bounds.most + further_draws * selection.most) * arm.spec.seeds,
        )
