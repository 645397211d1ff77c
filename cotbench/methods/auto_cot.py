"""Auto-CoT (Zhang et al. 2022): one zero-shot demonstration from each cluster of questions."""

import warnings
from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from cotbench.core.errors import UnmeasurableError
from cotbench.core.item import Question
from cotbench.core.reply import Prompt, Reply
from cotbench.methods.context import STEP_BY_STEP, Context
from cotbench.methods.demonstrations import demonstration
from cotbench.methods.fixed import SAMPLING_TEMPERATURE
from cotbench.methods.registry import Bounds, method

MAX_WORDS = 60
_CLUSTERS, _CLUSTERS_BY_TASK = 8, {"aqua": 4, "last_letter": 4, "csqa": 7, "strategyqa": 6}
_STEPS, _STEPS_BY_TASK = 5, {"last_letter": 7}
_RESTARTS, _ITERATIONS = 10, 30


def _bounds(items: int, settings: Any) -> Bounds:
    most = settings.clusters or _CLUSTERS
    fewest = settings.clusters or min(_CLUSTERS_BY_TASK.values())
    answers = items * settings.votes
    return Bounds(fewest + answers, 2 * most * settings.tries + answers, most)


@method(needs_train=True, bounds=_bounds, per_draw="a selection")
def auto_cot(
    context: Context,
    questions: Sequence[Question],
    clusters: PositiveInt | None = None,
    max_steps: PositiveInt | None = None,
    tries: PositiveInt = 10,
    votes: PositiveInt = 1,
) -> list[Reply]:
    """Demonstrations picked by clustering sentence embeddings (Zhang et al. 2022)."""
    task = context.task_names[-1]
    # Sorted, so that the embeddings are the same request whatever the seed.
    pool = sorted({item.question for item in context.train}, key=lambda question: question.text)
    if not pool:
        raise UnmeasurableError("Auto-CoT has no training questions")
    vectors = context.embed([question.text for question in pool])
    if context.draws:  # All the questions would give much the same clusters in every draw.
        half = {item.question for item in context.train[: ceil(len(context.train) / 2)]}
        kept = [place for place, question in enumerate(pool) if question in half]
        pool, vectors = [pool[place] for place in kept], vectors[kept]
    groups = cluster(vectors, clusters or _CLUSTERS_BY_TASK.get(task, _CLUSTERS), context.seed)
    candidates = [[pool[i] for i in group] for group in groups]
    chosen = _pick_replies(
        context, candidates, max_steps or _STEPS_BY_TASK.get(task, _STEPS), tries
    )
    exemplars = [demonstration(reply.prompt.question, reply) for reply in chosen]
    context.choices.chosen_sets = [exemplars]
    context.selection["demonstrations"] = len(exemplars)
    temperature = SAMPLING_TEMPERATURE if votes > 1 else 0.0
    ballots = [
        [Prompt(question, exemplars, STEP_BY_STEP, temperature, sample) for sample in range(votes)]
        for question in questions
    ]
    return context.ask_and_vote(ballots)


def cluster(vectors: NDArray[np.float64], clusters: int, seed: int) -> list[list[int]]:
    """Cluster the rows by k-means, and list each cluster's rows, nearest to its centre first."""
    from scipy.cluster.vq import kmeans2

    clusters = min(clusters, len(np.unique(vectors, axis=0)))
    random = np.random.default_rng(seed)
    fits = []
    for _ in range(_RESTARTS):
        with warnings.catch_warnings(action="ignore"):  # An empty cluster just makes a poor fit.
            centres, labels = kmeans2(vectors, clusters, iter=1, minit="++", rng=random)
            # Left to iterate, scipy would go on after the centres have settled.
            for _ in range(_ITERATIONS - 1):
                before, (centres, labels) = centres, kmeans2(vectors, centres, 1, minit="matrix")
                if np.array_equal(before, centres):
                    break
        fits.append((((vectors - centres[labels]) ** 2).sum(1), labels))
    distances, labels = min(fits, key=lambda fit: fit[0].sum())
    nearest_first = np.argsort(distances, kind="stable")
    return [nearest_first[labels[nearest_first] == label].tolist() for label in np.unique(labels)]


def _pick_replies(
    context: Context, groups: list[list[Question]], max_steps: int, tries: int
) -> list[Reply]:
    """Ask each cluster for one more rationale until one passes, and return a reply for each."""
    queues = [
        [question for question in group if _word_count(question) <= MAX_WORDS][:tries]
        or [min(group, key=_word_count)]
        for group in groups
    ]
    tried: list[list[Reply]] = [[] for _ in groups]

    def passed(replies: list[Reply]) -> bool:
        return bool(replies) and _passes(replies[-1], max_steps)

    while open_clusters := [i for i, queue in enumerate(queues) if queue and not passed(tried[i])]:
        prompts = [Prompt(queues[i].pop(0), trigger=STEP_BY_STEP) for i in open_clusters]
        for i, reply in zip(
            open_clusters, context.ask(prompts, stage="rationales", twice=True), strict=True
        ):
            tried[i].append(reply)
    if failed := sum(not passed(replies) for replies in tried):
        context.notes.append(
            f"In {failed} of {len(groups)} clusters no candidate passed Auto-CoT's filters, "
            "so the shortest was taken."
        )
    return [
        replies[-1] if passed(replies) else min(replies, key=_fallback_rank) for replies in tried
    ]


def _word_count(question: Question) -> int:
    return len(question.text.split())


def _passes(reply: Reply, max_steps: int) -> bool:
    steps = sum(bool(line.strip()) for line in reply.completion.text.splitlines())
    finished = reply.answer is not None and not reply.completion.truncated
    return finished and 1 <= steps <= max_steps and _word_count(reply.prompt.question) <= MAX_WORDS


def _fallback_rank(reply: Reply) -> tuple[bool, int]:
    """Rank replies by length, with those that have an answer and a rationale first."""
    text = reply.completion.text.strip()
    return reply.answer is None or not text, len(reply.prompt.question.text) + len(text)
