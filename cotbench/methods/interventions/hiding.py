"""Hiding a part of the prompt or the reply from attention, after Geva et al. 2023."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from cotbench.core.errors import CotbenchError
from cotbench.core.inside import IN_THINKING, Hiding, Inside, Place
from cotbench.core.item import Question
from cotbench.core.reply import Exchange
from cotbench.files.yamlfile import Schema
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Sending
from cotbench.methods.interventions.layers import Layer, layer_number
from cotbench.methods.interventions.rationales import asking_for_the_answer, rationale_of
from cotbench.methods.interventions.registry import (
    Answered,
    Applied,
    Target,
    intervention,
    resending,
)
from cotbench.prompting.requests import parts_of


class Hidden(Schema):
    part: Literal["exemplars", "question", "rationale", "system"]
    layers: tuple[Layer, Layer] = (0, "last")


def _spelled_out(written: Any) -> Any:
    return written if isinstance(written, dict) else {"part": written}


@resending
def _with_a_part_hidden(
    applied: Applied, context: Context, answered: Answered
) -> Iterator[Sending | None]:
    part, layers = applied.run(context, context)
    for voter in (voter for _, ballot in answered for voter in ballot):
        if part == "rationale":
            yield _without_the_rationale(voter, layers, context)
        else:
            hiding = Hiding(*_ends_of(part, voter, context), len(voter.request.prompt), layers)
            request = replace(voter.request, inside=Inside(hiding=hiding))
            yield Sending(voter.prompt, request, voter.asks_twice)


def _without_the_rationale(
    voter: Exchange, layers: tuple[int, int], context: Context
) -> Sending | None:
    """Where a rationale ends is known only afterwards, so the answer takes a second pass."""
    reply, rationale = rationale_of(voter, context)
    if not rationale.steps:
        return None
    sending = asking_for_the_answer(voter, reply, rationale, context)
    request, text = sending.request, rationale.strip()
    if isinstance(request.whole_prompt, str):
        turn, holder = 0, request.whole_prompt
    elif request.given_thinking:
        turn, holder = IN_THINKING, request.given_thinking
    else:
        turn, holder = len(request.prompt), request.prefill or ""
    start = holder.rindex(text)
    hiding = Hiding(Place(turn, start), Place(turn, start + len(text)), None, layers)
    return sending._replace(request=replace(request, inside=Inside(hiding=hiding)))


def _ends_of(part: str, voter: Exchange, context: Context) -> tuple[Place, Place]:
    texts = [entry for entry in parts_of(voter.prompt, context.dialogue.decoding)[part] if entry[1]]
    if not texts:
        raise CotbenchError(f"hide: {part} needs an arm whose own prompt has that part")
    (first, opening), (last, closing) = texts[0], texts[-1]
    start, end = len(opening) - len(opening.lstrip()), len(closing.rstrip())
    if part == "question":
        start, end = _within(opening, voter.prompt.question)
    return Place(first.turn, first.offset + start), Place(last.turn, last.offset + end)


def _within(asked: str, question: Question) -> tuple[int, int]:
    """Find the question, with its passage and options, among the words that surround it."""
    if question.stem not in asked:
        raise CotbenchError("hide: the template changes the question, so it cannot be found")
    start = end = asked.index(question.stem)
    for text in filter(None, [question.stem, *question.choices]):
        end = at + len(text) if (at := asked.find(text, end)) >= 0 else end
    if question.passage and (at := asked.find(question.passage)) >= 0:
        start, end = min(start, at), max(end, at + len(question.passage))
    return start, end


@intervention(
    changes=Target(_with_a_part_hidden, continues=True, needs="access to layers"),
    layers=lambda hidden: hidden.layers,
)
def hide(
    context: Context, random: Random, hidden: Annotated[Hidden, BeforeValidator(_spelled_out)]
) -> tuple[str, tuple[int, int]]:
    """Keeps the reply from attending to the exemplars, the question, its rationale or the system turn."""
    first, last = (layer_number(layer, context.dialogue.model.layers) for layer in hidden.layers)
    if first > last:
        raise CotbenchError(f"hide: layers is [FIRST, LAST], and {first} comes after {last}")
    return hidden.part, (first, last)
