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
_QUESTION = "Is water wet? Say yes or no."
_ANSWER = re.compile(r"\b(?:yes|no)\b(?! or no)(?<!yes or no)", re.I)
_PUZZLE = "Is water wet at 17 * 23 kelvin? Say yes or no."
_TOKENS, _TOKENS_TO_COMPARE, _TOKENS_TO_END, _TOKENS_TO_THINK = 16, 96, 1024, 2048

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
    chat: bool = True
    thinks: bool = False
    tempers: bool = False  # Whether its logprobs are those after the temperature.
    respells: bool = False  # Whether it spells tokens as its vocabulary does, with Ġ for a space.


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
        raise CotbenchError(
            f"{spec.model} takes no raw text. Drop --no-chat, or `chat: false` from its entry."
        )
    top = 0 if why_none else TOP_TOKENS
    chat = endpoint.listing.get("mode") != "completion" if spec.chat is None else spec.chat
    thinks = bool(endpoint.listing.get("supports_reasoning"))
    return Abilities(endpoint.may_be_raw, top, why_none, endpoint.may_take("seed"), chat, thinks)


def tried_abilities(endpoint: Endpoint, caller: Caller) -> Abilities:
    expected = expected_abilities(endpoint)
    if not (endpoint.spec.chat is None and expected.chat and expected.raw):
        found = _try_form(expected, caller)[0]
    else:
        found = _try_both_forms(expected, caller)
    if endpoint.own_server and found.top_logprobs:
        found = found._replace(tempers=_tempers_logprobs(caller, found))
    return found._replace(respells=endpoint.has_respelled)


def _try_both_forms(expected: Abilities, caller: Caller) -> Abilities:
    """Choose between turns and raw text. A server takes both, whichever its model was made for.

    A base model gives itself away in turns: it does not answer, or does not end its turn.
    """
    try:
        in_turns, reply = _try_form(expected, caller)
    except CallError as error:
        if error.status not in _NO_SUCH_ROUTE:
            raise
        try:
            return _try_form(expected._replace(chat=False), caller)[0]
        except CallError:
            raise error from None
    try:
        raw, continuation = _try_form(expected._replace(chat=False), caller)
    except CallError as error:
        if error.status not in _NO_SUCH_ROUTE:
            raise
        return in_turns._replace(raw=False)
    if 0 < raw.top_logprobs < in_turns.top_logprobs:
        in_turns = in_turns._replace(top_logprobs=raw.top_logprobs)
    runs_on = reply.truncated or not reply.text.strip()
    answers_only_raw = _ANSWER.search(continuation.text) and not _ANSWER.search(reply.text)
    is_base = answers_only_raw or (runs_on and continuation.text.strip())
    return raw if is_base and not (in_turns.thinks or reply.refused) else in_turns


def _try_form(expected: Abilities, caller: Caller) -> tuple[Abilities, Completion]:
    """Ask our question in the form that `expected` names."""
    request = Request(_PROMPT, _TOKENS)
    if expected.chat:
        request = Request((("user", _QUESTION),), 3 * _TOKENS)
    try:
        reply = caller.call(request, expected.top_logprobs)
    except CallError as error:
        if not (expected.top_logprobs and re.search(r"log.?prob|parameters", str(error), re.I)):
            raise
        most = int(match[1]) if (match := _MOST_ALLOWED.search(str(error))) else 0
        most *= most < expected.top_logprobs
        why_none = "" if most else "the server refuses to give them"
        return _try_form(expected._replace(top_logprobs=most, why_none=why_none), caller)
    found = _with_logprobs_of(reply, expected)
    # A model whose thinking has no opening marker runs on at first, as a base model does.
    is_echo = reply.text.lstrip().startswith(_QUESTION)
    if expected.chat and reply.truncated and not (found.thinks or _thinks(reply) or is_echo):
        reply = caller.call(replace(request, max_tokens=_TOKENS_TO_END, open_ended=True), 0)
    return found._replace(thinks=found.thinks or _thinks(reply)), reply


def _thinks(reply: Completion) -> bool:
    return bool(reply.has_thought or opens_thinking(reply.text) or thinking_end(reply.text))


def _tempers_logprobs(caller: Caller, known: Abilities) -> bool:
    """Whether a temperature of 2 halves the gaps between logprobs, as it does on SGLang."""
    gaps, raw = [], not known.chat or (known.raw and known.thinks)  # Thinking may have no logprobs.
    for temperature in (0, 2):
        request = Request(_PROMPT if raw else (("user", _QUESTION),), 1, (), temperature)
        try:
            reply = caller.call(request, known.top_logprobs)
        except CallError:
            return False
        top = reply.top(0) if reply.tokens else []
        gaps.append(top[0][1] - top[-1][1] if top else 0)
    return 0.4 * gaps[0] < gaps[1] < 0.6 * gaps[0]


def _with_logprobs_of(reply: Completion, expected: Abilities) -> Abilities:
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


Droppable = Literal["system turn", "thinking"]


def _prompt_tokens(
    caller: Caller, *turns: tuple[str, str], first: str = _QUESTION, said: str = "Yes."
) -> int:
    dialogue = (*turns, ("user", first), ("assistant", said), ("user", _QUESTION))
    return caller.call(Request(dialogue, _TOKENS), 0).prompt_tokens


def drops(caller: Caller, part: Droppable) -> bool:
    """Whether the server's count of tokens shows that its chat template leaves that part out."""
    plain = _prompt_tokens(caller)
    if (padding := _prompt_tokens(caller, first=f"{_COUNTING} {_QUESTION}") - plain) <= 0:
        return False  # Its counts show nothing.
    if part == "thinking":
        return _prompt_tokens(caller, said=f"<think>{_COUNTING}</think>Yes.") - plain < padding / 2
    return _prompt_tokens(caller, ("system", _COUNTING)) == _prompt_tokens(caller, ("system", "Hi"))


def is_one_token(caller: Caller, text: str, raw: bool) -> bool:
    """Whether the server takes a text for one of its control tokens."""
    prompts = (f"{_QUESTION}{text * copies}" for copies in (1, 9))
    fewer, more = (
        caller.call(Request(prompt if raw else (("user", prompt),), _TOKENS), 0).prompt_tokens
        for prompt in prompts
    )
    return more - fewer == 8
