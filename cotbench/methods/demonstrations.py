"""Turning a model's own reply into a demonstration."""

import re
from collections.abc import Sequence
from dataclasses import replace

from cotbench.answers import read_answer
from cotbench.answers.turn import own_text
from cotbench.core.item import Item, Question
from cotbench.core.reply import Exemplar, Prompt, Reply
from cotbench.methods.context import STEP_BY_STEP, Context

# The group is empty for a sentence that is unfinished.
_SENTENCE = re.compile(r"(.+?(?:[.!?](?=\s|$)|(?=\n)))|.+", re.S)


def demonstration(question: Question, reply: Reply, answer: str | None = None) -> Exemplar:
    """Make an exemplar of a reply's rationale, ending on `answer` or else on the reply's own."""
    answer = answer or reply.answer
    rationale = own_text(reply.text)
    if reply.completion.truncated:
        rationale = _without_loops(rationale)
    stated = read_answer(
        rationale, question.answer_type, question.choices, pattern=question.pattern
    )
    if answer is not None and (stated.cue is None or stated.answer != answer):
        if stated.cue is not None:
            rationale = "".join(_SENTENCE.findall(rationale[: stated.cue]))
        rationale = f"{rationale.rstrip()} The answer is {_answer_as_written(question, answer)}."
    lead = reply.prompt.trigger if isinstance(reply.sent, str) else ""
    return Exemplar(question.text, (lead + rationale).strip() or "...", question)


def _without_loops(rationale: str) -> str:
    """Keep each finished sentence once, as a rationale that ran to the limit usually loops."""
    sentences: dict[str, str] = {}
    for sentence in _SENTENCE.findall(rationale):
        sentences.setdefault(sentence.strip(), sentence)
    return "".join(sentences.values())


def _answer_as_written(question: Question, answer: str) -> str:
    return f"({answer})" if question.answer_type == "choice" else answer


def explain(context: Context, items: Sequence[Item], stage: str) -> list[Exemplar]:
    """Make demonstrations whose rationales the model writes after being told the gold."""
    prompts = []
    for item in items:
        hint = f"(The correct answer is {_answer_as_written(item.question, item.gold)}.)"
        hinted = replace(item.question, stem=f"{item.question.stem} {hint}")
        prompts.append(Prompt(hinted, trigger=STEP_BY_STEP))
    replies = context.ask(prompts, stage=stage)
    return [
        demonstration(item.question, reply, item.gold)
        for item, reply in zip(items, replies, strict=True)
    ]
