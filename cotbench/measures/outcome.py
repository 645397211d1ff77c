"""Whether an answer is right, and what it cost."""

from statistics import fmean

from cotbench.core.reply import Reply
from cotbench.measures.observation import Observation
from cotbench.measures.registry import NOT_NEGATIVE, SHARE, measure


@measure(limits=SHARE, less_is_better=False)
def accuracy(observation: Observation) -> bool | None:
    """1 for a right answer; 0 for a wrong one, or none."""
    return None if observation.question.is_free else observation.correct


@measure(unit="tokens an item", less_is_better=True, limits=NOT_NEGATIVE)
def tokens(observation: Observation) -> float | None:
    """Prompt and completion tokens, with the item's share of selection."""
    return observation.tokens or None  # A program counts none.


@measure(unit="tokens a reply", less_is_better=True, limits=NOT_NEGATIVE)
def reply_tokens(observation: Observation) -> float | None:
    """The length of the reply, thinking included. In a vote, it is the voters' mean.
    A reply has none if an intervention supplied its rationale.
    """
    replies, before = observation.samples or [observation.reply], observation.unchanged
    if before and any(_was_begun_for_it(reply, before.reply) for reply in replies):
        return None
    lengths = [reply.completion.completion_tokens for reply in replies]
    return fmean(lengths) if observation.tokens else None


def _was_begun_for_it(reply: Reply, first: Reply) -> bool:
    """Say whether the model was given a start that it did not have the first time."""
    if reply.earlier or reply.prompt.question != first.prompt.question:
        return False
    sent, sent_first = reply.sent, first.sent
    if isinstance(sent, str) and isinstance(sent_first, str) and sent.startswith(sent_first):
        return sent != sent_first
    return bool(reply.request.given_thinking) or reply.prefill != first.prefill


@measure(limits=SHARE, less_is_better=False)
def answered(observation: Observation) -> bool | None:
    """1 where an answer could be read, right or wrong."""
    return None if observation.question.is_free else observation.answer is not None


@measure(unit="tokens an item", less_is_better=True, limits=NOT_NEGATIVE, needs="tokens")
def thinking_tokens(observation: Observation) -> float:
    """The tokens that the model spent on thinking."""
    return observation.reply.thinking_tokens


@measure(unit="dollars an item", less_is_better=True, limits=NOT_NEGATIVE, needs="prices")
def dollars(observation: Observation) -> float | None:
    """What its tokens cost at the model's prices, thinking and selection included."""
    written, prices = observation.reply.written + observation.shared_written, observation.prices
    return prices.of(observation.tokens - written, written) if prices else None
