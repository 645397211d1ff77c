"""Checking that a prompt comes through a checkpoint's tokenizer and chat template unspoilt."""

from collections.abc import Iterator

from cotbench.core.errors import CotbenchError
from cotbench.core.request import Request
from cotbench.models.backend import Check
from cotbench.models.local.vocabulary import Vocabulary

_TEXT = "Q: What is 12 + 4?\nA: It is 16.\n\nQ: And 7 - 2?\nA:"
_TURNS = (("user", "Name a bird."), ("assistant", "The wren."), ("user", "Now a fish."))
_WITH_THINKING = (_TURNS[0], ("assistant", "<think>Something small.</think> The wren."), _TURNS[2])


def check_prompts(vocabulary: Vocabulary, chat: bool) -> Iterator[Check]:
    tokens = vocabulary.encode(Request(_TEXT, 1)).tokens
    if tokens and tokens[-1] in vocabulary.end_tokens:
        yield Check("FAILED", "tokenizer", "it ends each prompt with an end token")
    elif (arrived := vocabulary.decode(tokens)).strip() != _TEXT:
        yield Check("FAILED", "tokenizer", f"it turns {_TEXT!r} into {arrived!r}")
    else:
        yield Check("ok", "tokenizer", "a prompt comes back as it went in")
    if chat:
        try:
            yield _check_template(vocabulary)
        except CotbenchError as error:
            yield Check("FAILED", "chat template", str(error))


def _check_template(vocabulary: Vocabulary) -> Check:
    chat, request = vocabulary.chat, Request(_TURNS, 1)
    if reason := chat.why_not(request):
        return Check("FAILED", "chat template", reason)
    tokens = vocabulary.encode(request).tokens
    if tokens[-1] in vocabulary.end_tokens or chat.ends_on_a_closed_turn(request):
        return Check("FAILED", "chat template", "it does not open the model's turn")
    if tokens[:2] == [vocabulary.tokenizer.bos_token_id] * 2:
        return Check("FAILED", "chat template", "it writes the first token twice")
    if chat.why_not(Request((("system", "Be brief."), *_TURNS), 1)):
        return Check("no", "chat template", "it has no place for a system turn")
    if chat.why_not(Request(_WITH_THINKING, 1)):
        return Check("no", "chat template", "it drops what an exemplar has between <think> tags")
    return Check("ok", "chat template", "every turn arrives")
