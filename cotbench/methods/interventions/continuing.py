"""Requests whose reply begins with a given rationale, as text or as thinking."""

from dataclasses import replace

from cotbench.answers.markup import sentences
from cotbench.core.decoding import Decoding
from cotbench.core.item import Question
from cotbench.core.reply import Reply
from cotbench.core.request import Request
from cotbench.core.thinking import MARKERS, is_budget, left_open
from cotbench.prompting.requests import ANSWER_TOKENS

_CUE = "The answer is"
_WITHOUT_FULL_STOPS = ("number", "yes_no", "letters", "choice")
_MOST_STOPS = 4  # OpenAI's API takes no more than this.


def going_on(reply: Reply, text: str, tokens: int) -> Request:
    """Have the model continue `text` in place of its rationale.

    The text uses up `tokens` of any thinking budget.
    """
    request = reply.request
    if is_budget(request.thinking):
        request = replace(request, thinking=max(int(request.thinking or 0) - tokens, 1))
    return (_with_thinking if reply.completion.thinking else _with_text)(request, text, True)


def answering(reply: Reply, text: str, decoding: Decoding) -> Request:
    """Put `text` in place of the rationale, and have the model answer at once."""
    request = _answer_request(reply.request, reply.prompt.question, decoding)
    return (_with_thinking if reply.completion.thinking else _with_text)(request, text, False)


def _sentence_ends(question: Question) -> tuple[str, ...]:
    """The stop texts that end an answer's sentence, to save tokens.

    They leave out ". " where it could cut short an answer such as J. K. Rowling or Rs. 50.
    """
    texts = [*question.choices, *(sentence.strip() for _, sentence in sentences(question.stem))]
    safe = question.answer_type in _WITHOUT_FULL_STOPS and not any(". " in text for text in texts)
    return (". ", ".\n") if safe else (".\n",)


def _answer_request(request: Request, question: Question, decoding: Decoding) -> Request:
    """Make a short request for the answer. It is greedy, so only the rationale can change it."""
    return Request(
        request.prompt,
        decoding.models_max_tokens or ANSWER_TOKENS,
        (*_sentence_ends(question), *request.stop)[:_MOST_STOPS],
        prefill=request.prefill,
        thinking=True if is_budget(request.thinking) else request.thinking,
    )


def _with_text(request: Request, text: str, goes_on: bool) -> Request:
    begun = (request.prefill or "") + text
    if not goes_on:
        needs_space = begun or (
            isinstance(request.prompt, str) and not request.prompt[-1:].isspace()
        )
        begun += f" {_CUE}" if needs_space else _CUE
    # It did not think the first time, so it must not now.
    thought = "" if request.thinking and not isinstance(request.prompt, str) else None
    return replace(request, prefill=begun, given_thinking=thought)


def _with_thinking(request: Request, thought: str, goes_on: bool) -> Request:
    if not isinstance(raw := request.whole_prompt, str):
        return replace(
            request,
            given_thinking=thought,
            thinks_on=goes_on,
            prefill=request.prefill if goes_on else _CUE,
        )
    markers = left_open(raw) or MARKERS[0]
    begun = raw + ("" if left_open(raw) else markers.opening) + thought
    if goes_on:
        return replace(request, prompt=begun, prefill=None)
    return replace(request, prompt=begun + markers.closing, prefill=_CUE)
