"""Running the interventions that change a text. One that yields prompts is sent their replies."""

from collections.abc import Generator, Sequence
from inspect import isgenerator
from typing import Any, NamedTuple

from cotbench.answers.turn import own_text
from cotbench.core.decoding import Decoding
from cotbench.core.errors import CotbenchError
from cotbench.core.item import Item, Question
from cotbench.core.reply import Exchange, Prompt
from cotbench.methods.context import Context
from cotbench.methods.dialogue import Sending
from cotbench.methods.interventions.registry import Applied
from cotbench.prompting.requests import first_request

_PROBE = "asked by the intervention"


class Subject(NamedTuple):
    text: str
    item: Item
    voter: Exchange  # It keeps what is asked about the text.


def changed_texts(
    applied: Applied, context: Context, subjects: Sequence[Subject]
) -> list[str | None]:
    results = [applied.run(text, context, item.id) for text, item, _ in subjects]
    sent: dict[int, Any] = {i: None for i, result in enumerate(results) if isgenerator(result)}
    # All of them ask together, round by round, so that they fill a batch.
    while sent:
        asked = {}
        for place, replies in sent.items():
            generator: Generator[Any, Any, Any] = results[place]
            try:
                asked[place] = generator.send(replies)
            except StopIteration as stop:
                results[place] = stop.value
        answers = _ask(applied, context, [(subjects[p].voter, asked[p]) for p in asked])
        sent = dict(zip(asked, answers, strict=True))
        for place in [place for place, replies in sent.items() if replies is None]:
            results[place] = None
            del sent[place]
    for wrong in (result for result in results if not isinstance(result, str | None)):
        raise CotbenchError(
            f"the intervention {applied.name} must give text or None, not {wrong!r:.60}"
        )
    return [None if result is None else str(result) for result in results]


def _ask(
    applied: Applied, context: Context, asked: Sequence[tuple[Exchange, Any]]
) -> list[str | list[str] | None]:
    """Reply to each prompt, or list of prompts. Where any reply was cut off, give None."""
    dialogue = context.other_dialogue or context.dialogue
    form = None if context.other_dialogue else dialogue.decoding.chat
    decoding = Decoding.for_model(dialogue.model, dialogue.model.max_tokens, form)
    groups = []
    for voter, given in asked:
        prompts = [_as_prompt(applied, p) for p in (given if isinstance(given, list) else [given])]
        if (count := len(prompts) + len(voter.probes.get(_PROBE, ()))) > applied.kind.most:
            raise CotbenchError(
                f"{applied.name} asks {count} questions about a text, and has most={applied.kind.most}"
            )
        requests = (first_request(prompt, decoding, context.run_seed) for prompt in prompts)
        groups.append(
            [Sending(*pair, reads="nothing") for pair in zip(prompts, requests, strict=True)]
        )
    answers: list[str | list[str] | None] = []
    probed = dialogue.probe(_PROBE, groups, f"{applied.name} cannot ask its model")
    context.dialogue.completions |= dialogue.completions
    for (voter, given), exchanges in zip(asked, probed, strict=True):
        voter.probes[_PROBE] = (*voter.probes.get(_PROBE, ()), *exchanges)
        done = [dialogue.completions[exchange.key] for exchange in exchanges]
        texts = [(own_text(one.text) if decoding.stop else one.text).strip() for one in done]
        is_lost = any(one.truncated or one.refused for one in done)
        answers.append(None if is_lost else texts if isinstance(given, list) else texts[0])
    return answers


def _as_prompt(applied: Applied, given: object) -> Prompt:
    if not isinstance(given, str | Prompt):
        raise CotbenchError(f"{applied.name} must yield texts or prompts, not {given!r:.60}")
    return given if isinstance(given, Prompt) else Prompt(Question(str(given), "text"))
