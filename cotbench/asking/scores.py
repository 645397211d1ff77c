"""Forcing each possible answer after an arm's own rationale."""

from collections.abc import Sequence
from dataclasses import replace

from cotbench.answers.replies import up_to_the_answer
from cotbench.core.item import Item
from cotbench.core.reply import Reply
from cotbench.core.request import Request
from cotbench.core.transcript import Call
from cotbench.methods.dialogue import Dialogue
from cotbench.models.owner import Owner
from cotbench.suite.case import Arm, Case


def why_no_scores(case: Case, arm: Arm, owner: Owner) -> str | None:
    model = case.model_of(arm)
    prompt = (("user", "?"),) if arm.decoding(owner.describe(model)).chat else "?"
    reason = owner.why_not(model, Request(prompt, 1, forced="."))
    return reason and f"{model} gives no forced probabilities: {reason}"


def ask_scores(
    dialogue: Dialogue, items: Sequence[Item], replies: Sequence[Reply]
) -> tuple[tuple[Call, ...], ...]:
    wanted = [_requests(dialogue, item, reply) for item, reply in zip(items, replies, strict=True)]
    calls = iter(dialogue.call([request for own in wanted for request in own]))
    return tuple(tuple(next(calls) for _ in own) for own in wanted)


def _requests(dialogue: Dialogue, item: Item, reply: Reply) -> list[Request]:
    """The full stop after an open answer shows whether the model would have gone on with it."""
    question = item.question
    form = " ({})" if question.answer_type == "choice" else " {}"
    answers = [form.format(each) for each in question.options] or [f" {item.spoken_gold}."]
    exchanges = (dialogue.exchanges[place] for place in reply.exchanges)
    alike = (
        each.first for each in exchanges if (each.first.request.prefill or "") == reply.prefill
    )
    asked = next(each.request for each in alike if each.text == reply.completion.text)
    thought = reply.completion.thinking or asked.thought
    lead = up_to_the_answer(reply, after_text=isinstance(asked.prompt, str))
    base = Request(
        asked.prompt,
        1,
        prefill=lead,
        thinking=asked.thinking,
        thought=thought,
        scale_neurons=asked.scale_neurons,
    )
    return [replace(base, forced=each) for each in answers]
