"""Judging a finished run again, with today's suites, measures and reader."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from cotbench.core.arm import LIMITS, became_levels
from cotbench.core.claim import Claim
from cotbench.core.errors import CotbenchError
from cotbench.core.reply import Exchange
from cotbench.core.transcript import Completions, Transcript, Trial
from cotbench.files.recipe import Recipe
from cotbench.judging.case import Judgement, judge
from cotbench.running.trace import remember_form, with_trace
from cotbench.store.database import Store
from cotbench.store.keys import row_key
from cotbench.suite.case import Case
from cotbench.suite.expansion import expand
from cotbench.suite.options import Expansion
from cotbench.suite.recipe import recipe_of


@dataclass(frozen=True)
class Rejudger:
    project: Path
    store: Store
    exhibits: Collection[str]
    had_own_limit: bool  # The run's --limit took the place of the suites'.

    def rejudge(self, transcript: Transcript) -> Judgement:
        case, as_asked = self._todays_case(transcript), transcript
        if case is None:
            notes = [
                f"{transcript.origin.suite} no longer has this case, so it was judged as asked."
            ]
        else:
            _check_golds(transcript, case)
            transcript = _with_levels(transcript, case)
            notes = [*_changes_in_asking(transcript, case), *self._other_items(transcript, case)]
            transcript = _with_patterns(_with_claim(transcript, case.claim), case)
        result, details = judge(transcript, self._completions(transcript))
        if result.estimate is not None and not as_asked.origin.pilot:
            remember_form(as_asked, self.store.add_to_memo)  # An older store has no forms yet.
        result = with_trace(result.with_notes(notes), transcript, self.store.add_to_memo)
        return Judgement(result, details)

    def recipe(self, transcript: Transcript, old: Recipe | None) -> Recipe | None:
        """The recipe with today's claim and code, or None if the suite would now ask otherwise."""
        if not (old and (case := self._todays_case(transcript))):
            return old
        if any(_changes_in_asking(_with_levels(transcript, case), case)):
            return None
        same_items = replace(case, limit=transcript.limit, skip=transcript.skip)
        now = recipe_of(same_items, Expansion([]), self.project)
        asked = {name: text for name, text in old.files.items() if not name.endswith(".py")}
        files = now.files | asked | {now.suite: now.files[now.suite]}
        return replace(old, files=files, datasets=now.datasets)

    def _other_items(self, transcript: Transcript, case: Case) -> Iterator[str]:
        by_the_suite = transcript.seed is not None and not self.had_own_limit
        changed = {
            "limit": by_the_suite and transcript.limit != case.limit,
            "skip": not transcript.origin.pilot and transcript.skip != case.skip,
        }
        for key in (key for key in changed if transcript.arms and changed[key]):
            yield f"The suite has changed its {key} since it was asked. These are the old items."

    def _todays_case(self, transcript: Transcript) -> Case | None:
        origin = transcript.origin
        if not (path := self.project / origin.suite).is_file():
            return None
        options = Expansion(
            [transcript.case.model],
            origin.quick,
            prompts=self.project / origin.prompts if origin.prompts else None,
            max_tokens=origin.max_tokens,
            exhibits=self.exhibits,
            also=origin.also,
            judge_model=origin.judge_model,
        )
        return next((case for case in expand(path, options) if case.name == transcript.case), None)

    def _completions(self, transcript: Transcript) -> Completions:
        completions = {}
        for exchange in (exchange for exchange in transcript.everything if exchange.key):
            keys = (row_key(exchange.key, number) for number in (*transcript.generations, 0))
            rows = filter(None, map(self.store.get, keys))
            if not (stored := next((row for row in rows if row.text == exchange.text), None)):
                raise CotbenchError(
                    f"{self.store.path} lacks a completion of {transcript.case.id}. "
                    "Name the run's own store with --store, or run the suite again."
                )
            completions[exchange.key] = stored
        return completions


def _check_golds(transcript: Transcript, case: Case) -> None:
    """Refuse golds that have been corrected since, as hints, selections and a judge went by them."""
    tasks = {task.name: task for task in case.tasks if task.name in case.in_files}
    for asked in (asked for asked in transcript.tasks if asked.name in tasks):
        golds = defaultdict[str, set[str]](set)
        for item in tasks[asked.name].load_test():
            golds[item.question.in_full] |= {item.gold, item.written}
        known = (item for item in asked.items if item.question.in_full in golds)
        if changed := sum(
            golds[i.question.in_full].isdisjoint([i.gold, i.written or i.gold]) for i in known
        ):
            raise CotbenchError(
                f"the gold of {changed} item(s) of {asked.name} has changed since it was asked. Run "
                "the suite again, which asks only for what the store lacks."
            )


def _with_claim(transcript: Transcript, claim: Claim) -> Transcript:
    halt = transcript.halt
    if halt and claim.expectation.measures != transcript.claim.expectation.measures:
        reason = f"nothing was asked, so run the suite again. At the time: {halt.reason}"
        halt = replace(halt, reason=reason)
    return replace(transcript, claim=claim, halt=halt)


def _with_levels(transcript: Transcript, case: Case) -> Transcript:
    """Give the arms today's names and levels, as the suite may since have made them a sweep."""
    levels = {arm.name: arm.level for arm in case.arms if arm.level}
    today = {arm.name: (arm.spec.method, arm.recorded_settings) for arm in case.arms}
    names = became_levels({arm.name: arm.setup for arm in transcript.arms}, today, set(levels))
    arms = []
    for arm in transcript.arms:
        name = names.get(arm.name, arm.name)
        level = levels.get(name) if name in today else arm.setup.level
        arms.append(replace(arm, name=name, setup=arm.setup.model_copy(update={"level": level})))
    return replace(transcript, arms=tuple(arms))


def _with_patterns(transcript: Transcript, case: Case) -> Transcript:
    """Give the questions today's answer_pattern, as it is part of the reader."""
    patterns = {task.name: task.pattern for task in case.tasks}

    def with_pattern(task: str, exchange: Exchange) -> Exchange:
        question = replace(exchange.prompt.question, pattern=patterns.get(task))
        return replace(exchange, prompt=replace(exchange.prompt, question=question))

    def changed_trial(old: Trial) -> Trial:
        return old.changed(partial(with_pattern, old.task))

    arms = (replace(arm, trials=tuple(map(changed_trial, arm.trials))) for arm in transcript.arms)
    return replace(transcript, arms=tuple(arms))


def _changes_in_asking(transcript: Transcript, case: Case) -> Iterator[str]:
    today = {arm.name: (arm.spec.method, arm.recorded_settings) for arm in case.arms}
    for arm in transcript.arms:
        method, settings = today.get(arm.name, ("", {}))
        # A limit that the suite leaves open was the model's default.
        limits = {key: value for key, value in arm.setup.settings.items() if key in LIMITS}
        if (method, limits | settings) != (arm.setup.method, arm.setup.settings):
            yield f"The suite has changed {arm.name} since it was asked. These are the old replies."
    if transcript.arms and transcript.draws != case.draws:
        yield "The suite has changed its draws since it was asked. These are the old ones."
    if transcript.arms and (new := today.keys() - {arm.name for arm in transcript.arms}):
        yield f"Added to the suite since, and not asked: {', '.join(sorted(new))}."
