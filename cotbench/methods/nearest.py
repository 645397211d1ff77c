"""For each item, the training questions that are most like it (Liu et al. 2022)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import PositiveInt

from cotbench.core.errors import UnmeasurableError
from cotbench.core.item import Question
from cotbench.core.reply import Prompt, Reply
from cotbench.methods.context import STEP_BY_STEP, Context
from cotbench.methods.demonstrations import demonstration
from cotbench.methods.registry import Bounds, method
from cotbench.prompting.library import as_exemplar


def _bounds(items: int, settings: Any) -> Bounds:
    return Bounds(items, items * (1 + 2 * settings.shots), settings.shots)


@method(needs_train=True, bounds=_bounds, per_draw="nothing")
def nearest(context: Context, questions: Sequence[Question], shots: PositiveInt = 4) -> list[Reply]:
    """The training questions nearest to each item, with their rationales or the model's."""
    worked = [item for item in context.train if item.rationale]
    items = {item.question: item for item in worked or context.train}
    # Sorted, so that the embeddings are the same request whatever the seed.
    pool = sorted(items, key=lambda question: question.text)
    if len(pool) < shots:
        raise UnmeasurableError(f"nearest needs {shots} training questions, and has {len(pool)}")
    vectors = context.embed([question.text for question in pool])
    # The nearest comes last, next to the item.
    chosen = [
        [pool[place] for place in np.argsort(-(vectors @ vector), kind="stable")[:shots][::-1]]
        for vector in context.embed([question.text for question in questions])
    ]
    needed = list(dict.fromkeys(question for nearby in chosen for question in nearby))
    if worked:
        trigger, shown = "", {question: as_exemplar(items[question], True) for question in needed}
    else:
        prompts = [Prompt(question, trigger=STEP_BY_STEP) for question in needed]
        replies = zip(needed, context.ask(prompts, stage="rationales", twice=True), strict=True)
        trigger, shown = STEP_BY_STEP, {asked: demonstration(asked, r) for asked, r in replies}
    pairs = zip(questions, chosen, strict=True)
    return context.ask([Prompt(asked, [shown[q] for q in near], trigger) for asked, near in pairs])
