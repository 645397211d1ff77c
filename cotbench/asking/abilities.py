"""A model that cannot do what an arm asks makes the case unmeasurable. It is never ignored."""

from collections.abc import Collection
from dataclasses import replace

from cotbench.asking.resolving import ResolvedArm, resolve_arm
from cotbench.core.completion import Completion
from cotbench.core.errors import UnmeasurableError
from cotbench.core.item import Question
from cotbench.core.reply import Prompt
from cotbench.core.request import Request
from cotbench.core.thinking import Thinking, is_budget
from cotbench.measures.registry import MEASURES, check_architectures, check_measurable
from cotbench.models.owner import Owner
from cotbench.prompting.requests import first_request
from cotbench.suite.case import Case

_BUDGET_SLACK = 1.5  # Where a server does not count thinking, its tokens are estimated.


def checked_arms(case: Case, owner: Owner) -> list[ResolvedArm]:
    """Resolve the case's arms, and raise for any problem that shows before generation."""
    expectation, domains = case.claim.expectation, [task.domain for task in case.tasks]
    infos = {model: owner.describe(model) for model in case.models}
    for model, info in infos.items():
        check_measurable(expectation.measures_read, model, info.lacks, domains)
    arms = [resolve_arm(arm, case.model_of(arm), infos[case.model_of(arm)]) for arm in case.arms]
    check_architectures(expectation, {arm.name: info.architecture for arm, _, info, _ in arms})
    needs = {MEASURES[name].needs for name in expectation.measures}
    for resolved in arms:
        arm, model, info, decoding = resolved
        if reason := _why_it_cannot_run(resolved, owner):
            raise UnmeasurableError(f"{model} cannot run {arm.name}: {reason}")
        if "probabilities" in needs and info.refuses("logprobs", decoding.thinking):
            raise UnmeasurableError(f"{model} gives no probabilities while it thinks")
        forced = Request((("user", "?"),) if decoding.chat else "?", 1, forced=".")
        if "forced probabilities" in needs and (reason := owner.why_not(model, forced)):
            raise UnmeasurableError(f"{model} gives no forced probabilities: {reason}")
    return arms


def _why_it_cannot_run(resolved: ResolvedArm, owner: Owner) -> str | None:
    arm, model, info, decoding = resolved
    if decoding.thinking and not decoding.chat:
        return "thinking needs a chat model. For a server, set `chat: true`"
    target = arm.intervention.kind.target if arm.intervention else None
    if target and target.needs and (reason := info.lacks.get(target.needs)):
        return f"its intervention needs {target.needs}, and {reason}"
    continues = target and target.continues
    if decoding.thinking is None and not (
        decoding.wording.is_users or continues or decoding.temperature
    ):
        return None
    wording = replace(decoding.wording, template=None)
    example = first_request(Prompt(Question("?", "text")), replace(decoding, wording=wording), 0)
    if continues:
        example = replace(
            example, prefill="First,", given_thinking="" if example.thinking else None
        )
    return owner.why_not(model, example)


def why_thinking_failed(
    thinking: Thinking | None, completions: Collection[Completion], model: str, owner: Owner
) -> str | None:
    """Explain how the completions show that the thinking setting was ignored, if they do.

    A server accepts a setting that it does not know without any error.
    """
    if not thinking or owner.switches_thinking(model):
        return None
    if not any(completion.has_thought for completion in completions):
        return f"{model} was asked to think, and none of its {len(completions)} replies did"
    longest = max(completion.thinking_tokens for completion in completions)
    if is_budget(thinking) and longest > _BUDGET_SLACK * int(thinking) + 8:
        return f"{model} ignores the budget of {thinking} tokens: it thought for {longest}"
    return None
