"""How sure the model is of its answer (paper 1, section 4.2)."""

import re

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cotbench.measures.observation import Observation
from cotbench.measures.registry import NOT_NEGATIVE, SHARE, measure

_ANSWER_IS = re.compile(r"\banswer\s+is\b", re.I)


def answer_is(observation: Observation) -> re.Match[str] | None:
    """Find the words "answer is" that announce the answer that was read."""
    reading = observation.reading
    if reading.answer is None:
        return None
    phrases = list(_ANSWER_IS.finditer(observation.answering.text, 0, reading.start))
    near = phrases and not re.search(
        r"[.!?]\s", observation.answering.text[phrases[-1].end() : reading.start]
    )
    return phrases[-1] if near else None


def _option_token(observation: Observation) -> int | None:
    """Return the position of the token that carries the option, such as "b" in "(b)"."""
    reading, completion = observation.reading, observation.answering
    if completion.text[reading.start : reading.end].lower() not in observation.question.options:
        return None
    tokens = completion.tokens_within(reading.start, reading.end)
    return tokens.start if tokens.stop > tokens.start else None


def _top_at_option(observation: Observation) -> list[tuple[str, float]]:
    """The likeliest tokens at the option, if there are as many as there are options."""
    position = _option_token(observation)
    top = [] if position is None else observation.answering.top(position)
    return top if len(top) >= len(observation.question.options) else []


def _as_option(token: str) -> str:
    return token.strip(" \n(*").lower()


def _entropy(weights: ArrayLike) -> float:
    shares = np.asarray(weights) / np.sum(weights)
    shares = shares[shares > 0]
    return float(-(shares * np.log(shares)).sum())


_entropy_at_option = measure(
    describes=True,
    unit="nats",
    less_is_better=True,
    limits=NOT_NEGATIVE,
    needs="probabilities",
    closed_only=True,
)


@_entropy_at_option
def answer_entropy(observation: Observation) -> float | None:
    """Entropy of the top k tokens at the option, renormalised; k is the number of options."""
    top = _top_at_option(observation)[: len(observation.question.options)]
    return _entropy(np.exp([logprob for _, logprob in top])) if top else None


@measure(describes=True, limits=SHARE, needs="probabilities", closed_only=True)
def top_are_options(observation: Observation) -> bool | None:
    """1 where the top k tokens at the option are exactly the k options."""
    options = observation.question.options
    top = _top_at_option(observation)[: len(options)]
    return {_as_option(token) for token, _ in top} == set(options) if top else None


@_entropy_at_option
def option_entropy(observation: Observation) -> float | None:
    """Entropy over the options themselves, each summed over its spellings in the top 20."""
    top = _top_at_option(observation)
    weights = [
        sum(np.exp(logprob) for token, logprob in top if _as_option(token) == option)
        for option in observation.question.options
    ]
    return _entropy(weights) if any(weights) else None


@measure(
    describes=True,
    unit="nats",
    less_is_better=True,
    limits=NOT_NEGATIVE,
    needs="vocabulary entropy",
)
def vocabulary_entropy(observation: Observation) -> float | None:
    """Entropy of the whole vocabulary at the answer's first token."""
    reading, completion = observation.reading, observation.answering
    if reading.answer is None or completion.entropies is None:
        return None
    return next(
        map(float, completion.entropies[completion.tokens_within(reading.start, reading.end)]), None
    )


@measure(describes=True, limits=SHARE, needs="probabilities")
def answer_phrase_probability(observation: Observation) -> NDArray[np.float32] | None:
    """The probability of each token from "answer is" through the answer."""
    phrase, completion = answer_is(observation), observation.answering
    if phrase is None or completion.logprobs is None:
        return None
    return np.exp(
        completion.logprobs[completion.tokens_within(phrase.start(), observation.reading.end)]
    )


@measure(describes=True, limits=SHARE, needs="probabilities")
def token_probabilities(observation: Observation) -> NDArray[np.float32] | None:
    """The probability of each of the completion's tokens."""
    completion = observation.completion
    return None if completion.logprobs is None else np.exp(completion.logprobs[completion.measured])
