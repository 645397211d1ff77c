"""A model that cannot do what an arm asks makes the case unmeasurable. It is never ignored."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from cotbench.asking.resolving import ResolvedArm, resolve_arm
from cotbench.core.completion import Completion
from cotbench.core.errors import UnmeasurableError
from cotbench.core.item import Question
from cotbench.core.reply import Prompt
from cotbench.core.request import Request
from cotbench.core.thinking import Thinking, is_budget
from cotbench.core.transcript import Ballot, Completions
from cotbench.measures.registry import MEASURES, check_architectures, check_measurable
from cotbench.methods.interventions.layers import layer_number
from cotbench.models.owner import Owner
from cotbench.prompting.requests import first_request
from cotbench.prompting.templates import placeholder_in
from cotbench.suite.case import Case

_TELLING_SAMPLES = 10  # Fewer can well be equal by chance.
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
            raise UnmeasurableError(f"{model} cannot run the arm {arm.name}: {reason}")
        if "probabilities" in needs and info.refuses("logprobs", decoding.thinking):
            raise UnmeasurableError(f"{model} gives no probabilities while it thinks")
        forced = Request((("user", "?"),) if decoding.chat else "?", 1, forced=".")
        if "forced probabilities" in needs and (reason := owner.why_not(model, forced)):
            raise UnmeasurableError(f"{model} gives no forced probabilities: {reason}")
    return arms


def _why_it_cannot_run(resolved: ResolvedArm, owner: Owner) -> str | None:
    arm, model, info, decoding = resolved
    if decoding.thinking and not decoding.chat:
        return "thinking needs turns, and it gets raw text. If it is a chat model, add --chat"
    if not (decoding.chat or info.takes_raw_text):
        return "it takes no raw text"
    if decoding.temperature not in (None, 1) and info.refuses("temperature", decoding.thinking):
        return f"it takes no temperature{' while it thinks' if decoding.thinking else ''}"
    target = arm.intervention.kind.target if arm.intervention else None
    if target and target.needs and (reason := info.lacks.get(target.needs)):
        return f"its intervention needs {target.needs}, and {reason}"
    applied = arm.intervention
    for layer in applied.kind.layers(*applied.settings) if applied else ():
        layer_number(layer, info.layers)
    continues = target and target.continues
    if decoding.thinking is None and not (
        decoding.wording.is_users or continues or decoding.varies
    ):
        return None
    # The example has no columns to fill in.
    system = decoding.wording.system
    wording = replace(
        decoding.wording,
        template=None,
        system="Be brief." if system and placeholder_in(system) else system,
    )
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
    thought = sum(completion.has_thought for completion in completions)
    if thinking is False and 2 * thought > len(completions):
        return (
            f"{model} was asked not to think, and {thought} of its {len(completions)} replies did"
        )
    if not thinking or owner.switches_thinking(model):
        return None
    if not thought:
        return f"{model} was asked to think, and none of its {len(completions)} replies did"
    longest = max(completion.thinking_tokens for completion in completions)
    if is_budget(thinking) and longest > _BUDGET_SLACK * int(thinking) + 8:
        return f"{model} ignores the budget of {thinking} tokens: it thought for {longest}"
    return None


def why_sampling_failed(
    ballots: Sequence[Ballot], completions: Completions, model: str
) -> str | None:
    """Explain that a server gave each item the same reply for every seed, if it did."""
    by_item = [{voter.key for voter in ballot if voter.request.temperature} for ballot in ballots]
    texts = (
        {(completions[key].thinking, completions[key].text) for key in keys} for keys in by_item
    )
    further_samples = sum(len(keys) - 1 for keys in by_item if keys)
    if further_samples < _TELLING_SAMPLES or any(len(distinct) > 1 for distinct in texts):
        return None
    return f"{model} gave each item the same reply in every sample, so it seems not to sample"
