"""Learning from short replies what an endpoint can do."""

import re
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

from cotbench.core.completion import TOP_TOKENS, Completion, are_placeholders
from cotbench.core.errors import CotbenchError
from cotbench.core.request import Request
from cotbench.core.thinking import Effort, Thinking, opens_thinking, thinking_end
from cotbench.models.api.caller import Caller
from cotbench.models.api.endpoint import Endpoint
from cotbench.models.api.failures import CallError, RejectedError

_PROMPT = "Q: Is water wet? Say yes or no.\nA:"
_PUZZLE = "Is water wet at 17 * 23 kelvin? Say yes or no."
_TOKENS, _TOKENS_TO_COMPARE, _TOKENS_TO_THINK = 16, 96, 2048

_COUNTING, _COUNTED = "Count to six in words: one two three four five six", "one two three"
_NO_SUCH_ROUTE = (400, 404, 422)
_MOST_ALLOWED = re.compile(
    r"(?:less than or equal to|at most|<=|between 0 and|max(?:imum)?\b\D{0,20})\s*(\d+)", re.I
)


class Abilities(NamedTuple):
    raw: bool
    top_logprobs: int  # 0 where it gives no probabilities
    why_none: str
    takes_seed: bool


def expected_abilities(endpoint: Endpoint) -> Abilities:
    """The abilities that can be told without sending a request."""
    spec = endpoint.spec
    endpoint.check_provider()
    why_none = ""
    if spec.logprobs is False:
        why_none = "its registry entry turns them off"
    elif not (spec.logprobs or endpoint.may_take("logprobs")) or "logprobs" in endpoint.refused(
        None
    ):
        why_none = "its provider does not offer them"
    if spec.chat is False and not endpoint.may_be_raw:
        raise CotbenchError(f"{spec.model} takes no raw text. Drop `chat: false` from its entry.")
    top = 0 if why_none else TOP_TOKENS
    return Abilities(endpoint.may_be_raw, top, why_none, endpoint.may_take("seed"))


def tried_abilities(endpoint: Endpoint, caller: Caller) -> Abilities:
    spec, expected = endpoint.spec, expected_abilities(endpoint)
    if expected.raw and not spec.chat:
        try:
            return _try_logprobs(Request(_PROMPT, _TOKENS), caller, expected)
        except CallError as error:
            if spec.chat is False or error.status not in _NO_SUCH_ROUTE:
                raise
        expected = expected._replace(raw=False)
    return _try_logprobs(
        Request((("user", _PROMPT),), spec.max_tokens or _TOKENS), caller, expected
    )


def _try_logprobs(request: Request, caller: Caller, expected: Abilities) -> Abilities:
    try:
        reply = caller.call(request, expected.top_logprobs)
    except CallError as error:
        if not (expected.top_logprobs and re.search(r"log.?prob", str(error), re.I)):
            raise
        most = int(match[1]) if (match := _MOST_ALLOWED.search(str(error))) else 0
        if 0 < most < TOP_TOKENS:
            return expected._replace(top_logprobs=most)
        return expected._replace(top_logprobs=0, why_none="the server refuses to give them")
    if expected.top_logprobs and reply.text and reply.logprobs is None:
        return expected._replace(top_logprobs=0, why_none="the server sends none when asked")
    if _has_only_placeholders(reply):
        return expected._replace(top_logprobs=0, why_none="the server sends only 0 or -9999")
    return expected


def _has_only_placeholders(reply: Completion) -> bool:
    """Whether all logprobs are placeholders. A truly sure model still ranks its alternatives."""
    if reply.logprobs is None or reply.top_logprobs is None or not len(reply.logprobs):
        return False
    return are_placeholders(reply.logprobs) and are_placeholders(reply.top_logprobs)


class Prefilling(NamedTuple):
    why_not: str  # empty where the endpoint continues a reply
    echoes: bool = False  # whether its reply starts with the prefill again


def try_prefill(caller: Caller, endpoint: Endpoint, thinking: Thinking | None) -> Prefilling:
    """Find out whether the endpoint continues a prefill.

    A server that cannot do so closes the turn, and answers from the start.
    """
    if not (endpoint.own_server or endpoint.listing.get("supports_assistant_prefill")):
        return Prefilling("its provider does not continue a reply")
    plain = Request((("user", _COUNTING),), endpoint.spec.max_tokens or _TOKENS, thinking=thinking)
    try:
        begun = caller.call(replace(plain, prefill=_COUNTED), 0)
    except RejectedError as error:
        return Prefilling(str(error).rstrip("."))
    echoes = begun.text.startswith(_COUNTED)
    goes_on = not echoes and re.match(r"\W*four", begun.text, re.I)
    # A closed turn and a new one take three tokens or more.
    added = begun.prompt_tokens - caller.call(plain, 0).prompt_tokens
    if goes_on or 0 < added <= len(_COUNTED.split()) + 2:
        return Prefilling("", echoes)
    if not added:
        return Prefilling("neither its reply nor its count of tokens shows that it went on")
    return Prefilling("the server starts a new reply after it")


def honours_echo(caller: Caller, top_logprobs: int) -> bool:
    try:
        completion = caller.call(Request(_PROMPT, 1, forced=" Yes, it is."), top_logprobs)
    except RejectedError:
        return False
    return completion.logprobs is not None and not are_placeholders(completion.logprobs)


Shown = Literal["not", "whole", "only its end"]


def shown_thinking(caller: Caller, thinking: Thinking | None) -> Shown:
    completion = caller.call(Request((("user", _PROMPT),), _TOKENS_TO_THINK, thinking=thinking), 0)
    if completion.has_thought or opens_thinking(completion.text):
        return "whole"
    return "only its end" if thinking_end(completion.text) else "not"


def honours_levels(caller: Caller) -> bool:
    """Whether low and high thinking differ. The server's chat template may ignore the level."""
    asked = Request((("user", _PUZZLE),), _TOKENS_TO_COMPARE)
    completions = (
        caller.call(replace(asked, thinking=level), 0) for level in get_args(Effort)[::2]
    )
    return len({(reply.thinking, reply.text, reply.prompt_tokens) for reply in completions}) > 1
