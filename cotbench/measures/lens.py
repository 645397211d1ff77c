"""The layer at which the answer appears, under the logit lens."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cotbench.core.request import Request
from cotbench.measures.observation import Observation
from cotbench.measures.registry import SHARE, F, Probe, Profile, measure


def _answers_token(seen: Observation) -> list[Request]:
    """A forced pass of the token that carries the answer, after all that came before it."""
    reply, done, reading = seen.reply, seen.answering, seen.reading
    tokens = done.tokens_within(reading.start, reading.end)
    if reading.answer is None or reading.start >= reading.end or tokens.start == tokens.stop:
        return []
    asked = reply.second_request or reply.request
    before = "".join(done.tokens[: tokens.start])
    # A token without text is the first bytes of the character after it.
    token = next(filter(None, done.tokens[tokens]), "")
    return [
        Request(
            asked.prompt,
            1,
            prefill=(asked.prefill or "") + (before.lstrip() if done.thinking else before),
            thinking=asked.thinking,
            given_thinking=done.thinking or asked.given_thinking,
            forced=token,
            inside=replace(asked.inside, lens=True),
        )
    ]


def _row(seen: Observation) -> int:
    """The forced text's own token, should it have been split from a blank before it."""
    return seen.probed[0].measured.start


def _by_layer(seen: Observation) -> NDArray[np.float32] | None:
    logprobs = seen.probed[0].layer_logprobs if seen.probed else None
    return None if logprobs is None else np.exp(logprobs[_row(seen)])


def _of_layers(probe: Probe) -> Callable[[F], F]:
    return measure(
        limits=SHARE,
        needs="logit lens",
        probe=probe,
        profile=Profile("the answer's probability", "layer", _by_layer),
        caveat="also depends on which word the answer is, so compare items with the same answer.",
    )


@_of_layers(probe=Probe(_answers_token, 1))
def answer_layer(seen: Observation) -> float | None:
    """The share of the layers that pass before the answer's first token leads for good."""
    if not seen.probed or (ranks := seen.probed[0].layer_ranks) is None:
        return None
    behind = np.flatnonzero(ranks[_row(seen)])
    return (behind[-1] + 1 if len(behind) else 0) / ranks.shape[1]


@measure(limits=SHARE)
def answer_in_rationale(seen: Observation) -> bool | None:
    """1 where the model has written its answer already, before it gives it."""
    reply, reading, answer = seen.reply, seen.reading, seen.answer
    if answer is None:
        return None
    earlier = [*reply.turns[:-1], *[reply] * bool(reply.second)]
    said = [f"{each.completion.thinking}\n{each.text}" for each in earlier]
    said += [seen.answering.thinking, reply.prefill, seen.answering.text[: reading.start]]
    forms = [answer, seen.answering.text[reading.start : reading.end]]
    if seen.question.choices:
        forms = [f"({answer})", f"option {answer}", seen.question.choice_by_letter.get(answer, "")]
    pattern = "|".join(re.escape(_plain(each)) for each in forms if each.strip())
    return bool(
        re.search(rf"(?<!\w)(?<!\d\.)(?:{pattern})(?!\w|\.\d*[1-9])", _plain("\n".join(said)))
    )


def _plain(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3})", "", text).strip().casefold()


def _unless_copied(seen: Observation) -> list[Request]:
    return [] if answer_in_rationale(seen) else _answers_token(seen)


@_of_layers(probe=Probe(_unless_copied, 1))
def new_answer_layer(seen: Observation) -> float | None:
    """The same as answer_layer, of the answers that the rationale does not hold."""
    return answer_layer(seen)


def _if_copied(seen: Observation) -> list[Request]:
    return _answers_token(seen) if answer_in_rationale(seen) else []


@_of_layers(probe=Probe(_if_copied, 1))
def copied_answer_layer(seen: Observation) -> float | None:
    """The same as answer_layer, of the answers that the rationale holds."""
    return answer_layer(seen)
