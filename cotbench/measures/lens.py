"""The layer at which the answer appears, under the logit lens."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cotbench.core.request import Request
from cotbench.measures.observation import Observation
from cotbench.measures.registry import SHARE, F, Probe, Profile, measure


def _answer_token_request(observation: Observation) -> list[Request]:
    """Make a request that forces the token that carries the answer, after all that came before."""
    reply, completion, reading = observation.reply, observation.answering, observation.reading
    tokens = completion.tokens_within(reading.start, reading.end)
    if reading.answer is None or reading.start >= reading.end or tokens.start == tokens.stop:
        return []
    request = reply.second_request or reply.request
    before = "".join(completion.tokens[: tokens.start])
    # A token without text is the first bytes of the character after it.
    token = next(filter(None, completion.tokens[tokens]), "")
    return [
        Request(
            request.prompt,
            1,
            prefill=(request.prefill or "") + (before.lstrip() if completion.thinking else before),
            thinking=request.thinking,
            given_thinking=completion.thinking or request.given_thinking,
            forced=token,
            inside=replace(request.inside, lens=True),
        )
    ]


def _token_row(observation: Observation) -> int:
    """Return the row of the forced token itself, as a blank before it may have been split off."""
    return observation.probed[0].measured.start


def _probability_by_layer(observation: Observation) -> NDArray[np.float32] | None:
    logprobs = observation.probed[0].layer_logprobs if observation.probed else None
    return None if logprobs is None else np.exp(logprobs[_token_row(observation)])


def _lens_measure(probe: Probe) -> Callable[[F], F]:
    return measure(
        describes=True,
        limits=SHARE,
        needs="logit lens",
        probe=probe,
        profile=Profile("the answer's probability", "layer", _probability_by_layer),
        caveat="also depends on which word the answer is, so compare items with the same answer.",
    )


@_lens_measure(probe=Probe(_answer_token_request, 1))
def answer_layer(observation: Observation) -> float | None:
    """The share of the layers that pass before the answer's first token leads for good."""
    if not observation.probed or (ranks := observation.probed[0].layer_ranks) is None:
        return None
    behind = np.flatnonzero(ranks[_token_row(observation)])
    return (behind[-1] + 1 if len(behind) else 0) / ranks.shape[1]


@measure(describes=True, limits=SHARE)
def answer_in_rationale(observation: Observation) -> bool | None:
    """1 where the model has written its answer already, before it gives it."""
    reply, reading, answer = observation.reply, observation.reading, observation.answer
    if answer is None:
        return None
    earlier = [*reply.turns[:-1], *[reply] * bool(reply.second)]
    written = [f"{turn.completion.thinking}\n{turn.text}" for turn in earlier]
    written += [
        observation.answering.thinking,
        reply.prefill,
        observation.answering.text[: reading.start],
    ]
    forms = [answer, observation.answering.text[reading.start : reading.end]]
    if observation.question.choices:
        forms = [
            f"({answer})",
            f"option {answer}",
            observation.question.choice_by_letter.get(answer, ""),
        ]
    pattern = "|".join(re.escape(_normalised(form)) for form in forms if form.strip())
    return bool(
        re.search(
            rf"(?<!\w)(?<!\d\.)(?:{pattern})(?!\w|\.\d*[1-9])", _normalised("\n".join(written))
        )
    )


def _normalised(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3})", "", text).strip().casefold()


def _request_unless_copied(observation: Observation) -> list[Request]:
    return [] if answer_in_rationale(observation) else _answer_token_request(observation)


@_lens_measure(probe=Probe(_request_unless_copied, 1))
def new_answer_layer(observation: Observation) -> float | None:
    """The share of the layers before the answer leads for good, where the rationale lacks it."""
    return answer_layer(observation)


def _request_if_copied(observation: Observation) -> list[Request]:
    return _answer_token_request(observation) if answer_in_rationale(observation) else []


@_lens_measure(probe=Probe(_request_if_copied, 1))
def copied_answer_layer(observation: Observation) -> float | None:
    """The share of the layers before the answer leads for good, where the rationale holds it."""
    return answer_layer(observation)
