"""Forcing each possible answer after an arm's own rationale."""

import numpy as np

from cotbench.answers.grading import is_correct
from cotbench.answers.replies import up_to_the_answer
from cotbench.core.completion import Completion
from cotbench.core.request import Request
from cotbench.measures.observation import Observation
from cotbench.measures.registry import SHARE, Probe, measure


def _forced_requests(observation: Observation) -> list[Request]:
    """Make a request that forces each option, or the gold if the question is open.

    The full stop after an open answer shows whether the model would have gone on with it.
    """
    question, reply, request = observation.question, observation.reply, observation.reply.request
    if question.is_free:
        return []
    form = " ({})" if question.answer_type == "choice" else " {}"
    answers = [form.format(option) for option in question.options]
    return [
        Request(
            request.prompt,
            1,
            prefill=up_to_the_answer(reply, after_text=isinstance(request.prompt, str)),
            thinking=request.thinking,
            given_thinking=reply.completion.thinking or request.given_thinking,
            forced=answer,
            inside=request.inside,
        )
        for answer in answers or [f" {observation.item.spoken_gold}."]
    ]


@measure(
    limits=SHARE,
    needs="forced probabilities",
    probe=Probe(_forced_requests, 1, per_option=True),
    less_is_better=False,
)
def gold_probability(observation: Observation) -> float | None:
    """The gold's probability after the arm's own rationale and "answer is", among any options."""
    question, scores = observation.question, observation.probed
    if not question.options:
        return _whole_answer_probability(scores[0]) if scores else None
    totals = np.array(
        [np.sum(score.logprobs, dtype=float) for score in scores if score.logprobs is not None]
    )
    weights = np.exp(totals - totals.max())
    right = [
        is_correct(option, observation.gold, question.answer_type, question.choices)
        for option in question.options
    ]
    return float(weights[right].sum() / weights.sum())


def _whole_answer_probability(forced: Completion) -> float | None:
    """Return the probability of the forced answer, followed by anything that ends it.

    A gold of 1 gets no credit for the start of 12. Any ending will do, not just our full stop.
    """
    if forced.logprobs is None:
        return None
    if forced.tokens[-1] != ".":
        return float(np.exp(forced.logprobs.sum()))
    going_on = sum(np.exp(logprob) for text, logprob in forced.top(-1) if text[:1].isalnum())
    return float(np.exp(forced.logprobs[:-1].sum()) * max(1 - going_on, 0))
