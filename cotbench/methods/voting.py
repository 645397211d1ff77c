"""Asking several times, and keeping the commonest answer."""

from collections.abc import Sequence

from cotbench.answers.replies import vote
from cotbench.core.reply import Prompt, Reply
from cotbench.methods.context import Context


def ask_and_vote(
    context: Context, ballots: Sequence[Sequence[Prompt]], twice: bool = False
) -> list[Reply]:
    """One reply for each ballot: the vote among its prompts."""
    replies = iter(context.ask([prompt for ballot in ballots for prompt in ballot], twice=twice))
    return [vote([next(replies) for _ in ballot]) for ballot in ballots]
