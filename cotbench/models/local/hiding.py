"""Finding the tokens of a hidden stretch of a request."""

from dataclasses import replace

from cotbench.core.errors import UnmeasurableError
from cotbench.core.inside import IN_THINKING
from cotbench.core.request import Request
from cotbench.models.local.attention.base import HiddenTokens
from cotbench.models.local.cache import common_length
from cotbench.models.local.vocabulary import Vocabulary

# Only the chat template knows where it puts a turn, so the stretch's ends are marked and found again.
_MARK = "\U0010fff0hidden\U0010fff0"


def hidden_tokens(
    request: Request, vocabulary: Vocabulary, tokens: list[int]
) -> HiddenTokens | None:
    """The tokens that overlap the stretch. Models park attention on the first, so it stays."""
    hiding = request.inside.hiding
    # A later turn no longer has the thinking.
    if not hiding or (hiding.start.turn == IN_THINKING and not request.given_thinking):
        return None
    marked = request.with_inserted(hiding.end, _MARK).with_inserted(hiding.start, _MARK)
    if (span := vocabulary.tokens_between(request, marked, _MARK)) is None:
        raise UnmeasurableError("its chat template changes the text that is to be hidden")
    start, since = max(span[0], 1), span[1]
    if hiding.prompt_size is not None:
        prompt = request.whole_prompt[: hiding.prompt_size]
        plain = replace(request, prompt=prompt, prefill=None, given_thinking=None, forced=None)
        since = max(common_length(vocabulary.encode(plain).tokens, tokens) - 1, 0)
    return HiddenTokens(start, span[1], since, *hiding.layers)
