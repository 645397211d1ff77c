"""A model that cannot do what an arm asks makes the case unmeasurable. It is never ignored."""

from collections.abc import Collection
from dataclasses import replace

from cotbench.core.completion import Completion
from cotbench.core.errors import UnmeasurableError
from cotbench.core.item import Question
from cotbench.core.judge import JUDGED, NO_JUDGE
from cotbench.core.reply import Prompt
from cotbench.core.request import Request
from cotbench.core.thinking import Thinking, is_budget
from cotbench.measures.registry import MEASURES, check_architectures, check_measurable
from cotbench.models.owner import Owner
from cotbench.prompting.requests import first_request
from cotbench.suite.case import Arm, Case

_BUDGET_SLACK = 1.5  # where a server does not count thinking, its tokens are estimated


def check_case(case: Case, owner: Owner) -> None:
    """What can be told before anything is generated."""
    expectation, domains = case.claim.expectation, [task.domain for task in case.tasks]
    if case.judge_model:
        owner.describe(
            case.judge_model
        )  # one that cannot be reached fails before any reply is paid for
    elif JUDGED in expectation.measures:
        raise UnmeasurableError(NO_JUDGE)
    for model in case.models:
        check_measurable(expectation.measures_read, model, owner.describe(model).lacks, domains)
    kinds = {arm.name: owner.describe(case.model_of(arm)).architecture for arm in case.arms}
    check_architectures(expectation, kinds)
    for arm in case.arms:
        if reason := _why_not(arm, case.model_of(arm), owner):
            raise UnmeasurableError(f"{case.model_of(arm)} cannot run {arm.name}: {reason}")
        model, needs = case.model_of(arm), {MEASURES[name].needs for name in expectation.measures}
        if "probabilities" in needs and owner.describe(model).refuses(
            "logprobs", arm.spec.thinking
        ):
            raise UnmeasurableError(f"{model} gives no probabilities while it thinks")
        if "forced probabilities" in needs:
            prompt = (("user", "?"),) if arm.decoding(owner.describe(model)).chat else "?"
            if reason := owner.why_not(model, Request(prompt, 1, forced=".")):
                raise UnmeasurableError(f"{model} gives no forced probabilities: {reason}")


def _why_not(arm: Arm, model: str, owner: Owner) -> str | None:
    decoding = arm.decoding(owner.describe(model))
    if decoding.thinking and not decoding.chat:
        return "thinking needs a chat model. For a server, set `chat: true`"
    changes = arm.intervention and arm.intervention.kind.changes
    if changes == "inside" and (reason := owner.describe(model).lacks.get("neuron counts")):
        return f"its neurons cannot be scaled, as {reason}"
    continues = arm.intervention and arm.intervention.kind.continues
    if decoding.thinking is None and not (
        decoding.wording.is_users or continues or decoding.temperature
    ):
        return None
    wording = replace(decoding.wording, template=None)
    sample = first_request(Prompt(Question("?", "text")), replace(decoding, wording=wording), 0)
    if continues:
        sample = replace(sample, prefill="First,", given_thinking="" if sample.thinking else None)
    return owner.why_not(model, sample)


def why_thinking_failed(
    thinking: Thinking | None, completions: Collection[Completion], model: str, owner: Owner
) -> str | None:
    """A server takes a setting that it does not know without a word."""
    if not thinking or owner.switches_thinking(model):
        return None
    if not any(each.has_thought for each in completions):
        return f"{model} was asked to think, and none of its {len(completions)} replies did"
    longest = max(each.thinking_tokens for each in completions)
    if is_budget(thinking) and longest > _BUDGET_SLACK * int(thinking) + 8:
        return f"{model} ignores the budget of {thinking} tokens: it thought for {longest}"
    return None
