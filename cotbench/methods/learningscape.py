"""Latent learningscape selection (paper 2), and the ablations of its Table 4."""

from collections.abc import Sequence
from random import Random
from typing import Any, Literal

from pydantic import PositiveInt

from cotbench.answers.grading import is_right
from cotbench.core.errors import UnmeasurableError
from cotbench.core.item import Question
from cotbench.core.reply import Exemplar, Prompt, Reply
from cotbench.methods.context import STEP_BY_STEP, Context
from cotbench.methods.demonstrations import demonstration, explain
from cotbench.methods.independent_sets import Contribution, build_sets
from cotbench.methods.pools import characterise, fill_pools
from cotbench.methods.registry import Bounds, method
from cotbench.tasks.sampling import with_choosers

_DRAWS_PER_PLACE = 10
_RANDOM_SHOTS = 3


def _most_draws(m: int, n: int, max_draws: int | None) -> int:
    return max_draws or _DRAWS_PER_PLACE * (m + n)


def _bounds(items: int, settings: Any) -> Bounds:
    fewest = settings.m + settings.n + settings.m * settings.n + items
    most = (
        2 * _most_draws(settings.m, settings.n, settings.max_draws)
        + (settings.m + settings.n) * settings.n
        + items * settings.k
    )
    return Bounds(fewest, most, max(settings.n, _RANDOM_SHOTS))


@method(needs_train=True, bounds=_bounds, per_draw="a selection")
def learningscape(
    context: Context,
    questions: Sequence[Question],
    m: PositiveInt = 30,
    n: PositiveInt = 10,
    k: PositiveInt = 10,
    build: PositiveInt | None = None,
    contribution: Contribution = "rank",
    sets: Literal["independent", "random"] = "independent",
    max_draws: PositiveInt | None = None,
) -> list[Reply]:
    """A vote among sets of demonstrations, picked by which mistakes they correct (paper 2)."""
    pools = fill_pools(context, m, n, _most_draws(m, n, max_draws))
    pool = characterise(context, pools.appropriate, pools.challenges)
    if sets == "random":
        chosen = _random_sets(len(pool.demonstrations), k, _RANDOM_SHOTS, context.seed)
    else:
        chosen = build_sets(pool.features, max(k, build or k), contribution)[:k]
    if len(chosen) < k:
        context.notes.append(f"The pool gave only {len(chosen)} of the k = {k} distinct sets.")
    context.selection.update(
        drawn=pools.drawn,
        appropriate=m,
        challenges=n,
        corrected=pool.corrected,
        demonstrations=len(pool.demonstrations),
        features=["".join(map(str, row)) for row in pool.features],
        sets=chosen,
    )
    return _vote(context, questions, [[pool.demonstrations[i] for i in rows] for rows in chosen])


@method(
    needs_train=True,
    bounds=lambda items, settings: Bounds(
        settings.shots + items * settings.k,
        3 * settings.k * settings.shots + items * settings.k,
        settings.shots,
    ),
    per_draw="a selection",
)
def random_demonstrations(
    context: Context,
    questions: Sequence[Question],
    k: PositiveInt = 10,
    shots: PositiveInt = _RANDOM_SHOTS,
) -> list[Reply]:
    """A vote among random sets of training questions: learningscape without stages 2 and 3."""
    if not context.train:
        raise UnmeasurableError("there are no training questions")
    chosen = _random_sets(len(context.train), k, shots, context.seed)
    items = {i: context.train[i] for rows in chosen for i in rows}
    prompts = [Prompt(item.question, trigger=STEP_BY_STEP) for item in items.values()]
    replies = zip(items, context.ask(prompts, stage="rationales", twice=True), strict=True)
    written = {
        i: demonstration(items[i].question, reply)
        for i, reply in replies
        if is_right(reply.answer, items[i])
    }
    missed = [i for i in items if i not in written]
    written.update(
        zip(missed, explain(context, [items[i] for i in missed], "rationales"), strict=True)
    )
    return _vote(context, questions, [[written[i] for i in rows] for rows in chosen])


def _random_sets(population: int, count: int, size: int, seed: int) -> list[list[int]]:
    random = Random(seed)
    return [random.sample(range(population), min(size, population)) for _ in range(count)]


def _vote(
    context: Context, questions: Sequence[Question], sets: list[Sequence[Exemplar]]
) -> list[Reply]:
    context.choices.chosen_sets = with_choosers(sets, context.revealed)
    return context.ask_and_vote(
        [
            [Prompt(question, exemplars, STEP_BY_STEP) for exemplars in sets]
            for question in questions
        ]
    )
