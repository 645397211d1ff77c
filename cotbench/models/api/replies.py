"""A litellm response, of either endpoint and any shape, as a completion."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from cotbench.core.completion import TOP_TOKENS, Completion, Served
from cotbench.core.request import Request
from cotbench.core.thinking import thinking_end

_LONGEST_GAP = 16  # characters of text that garbled tokens may stand for


_CUT_OFF = re.compile(r"(?:model_)?length|max_(?:output_|new_)?tokens", re.I)
_BROKEN_OFF = re.compile(r"abort|error|cancel|time_?out|malformed|insufficient|fail", re.I)


class _Token(NamedTuple):
    text: str
    logprob: float
    top: list[tuple[str, float]]


def read_response(response: dict[str, Any]) -> Completion:
    """Its thinking and stop text may still be in the text."""
    choice, usage = response["choices"][0], response.get("usage") or {}
    message = choice.get("message") or {}
    read, details = usage.get("prompt_tokens") or 0, usage.get("completion_tokens_details") or {}
    # Some providers bill thinking, and count it only in the total.
    written = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - read)
    completion = Completion(
        text=message.get("content") or choice.get("text") or "",
        thinking=message.get("reasoning_content") or "",
        truncated=any(map(_CUT_OFF.fullmatch, _finish_reasons(choice))),
        refused="content_filter" in _finish_reasons(choice) or bool(message.get("refusal")),
        prompt_tokens=read,
        completion_tokens=written,
        thinking_tokens=details.get("reasoning_tokens") or 0,
        served_by=" ".join(filter(None, map(response.get, ("model", "system_fingerprint")))),
    )
    if completion.thinking and not completion.thinking_tokens:
        share = len(completion.thinking) / len(completion.thinking + completion.text)
        completion = replace(completion, thinking_tokens=ceil(written * share))
    tokens = _tokens(choice.get("logprobs") or {})
    if not tokens or any(token.logprob is None for token in tokens):
        return completion
    return _with_signals(completion, _aligned(tokens, completion.text))


def with_every_chunk(response: dict[str, Any], original: dict[str, Any]) -> dict[str, Any]:
    """Mistral's content may be a list of chunks, of text and of thinking."""
    if not isinstance(chunks := original["choices"][0]["message"].get("content"), list):
        return response
    thoughts = [part for each in chunks for part in each.get("thinking") or ()]
    text, thinking = ("".join(each.get("text") or "" for each in own) for own in (chunks, thoughts))
    choice = response["choices"][0]
    message = choice["message"] | {"content": text, "reasoning_content": thinking}
    return response | {"choices": [choice | {"message": message}]}


def _finish_reasons(choice: dict[str, Any]) -> list[str]:
    """litellm's, which is "stop" for any that it does not know, and the provider's own."""
    places = (choice, choice.get("provider_specific_fields") or {})
    found = (
        place.get(key) for place in places for key in ("finish_reason", "native_finish_reason")
    )
    return [str(each) for each in found if each]


def why_broken_off(choice: dict[str, Any]) -> str | None:
    reasons = _finish_reasons(choice)
    if "content_filter" in reasons:
        return None
    failed = choice.get("error") or (choice.get("provider_specific_fields") or {}).get("error")
    return next(filter(_BROKEN_OFF.search, reasons), "error" if failed else None)


def _tokens(logprobs: dict[str, Any]) -> list[_Token]:
    if content := logprobs.get("content"):
        return [
            _Token(
                each["token"],
                each["logprob"],
                [(top["token"], top["logprob"]) for top in each.get("top_logprobs") or []],
            )
            for each in content
        ]
    texts = logprobs.get("tokens") or []
    tops = logprobs.get("top_logprobs") or [None] * len(texts)
    rows = zip(texts, logprobs.get("token_logprobs") or [], tops, strict=False)
    return [_Token(text, logprob, list((top or {}).items())) for text, logprob, top in rows]


def _aligned(tokens: Sequence[_Token], text: str) -> list[_Token]:
    """The tokens of `text`. A server's list may also have its thinking, stop text and end token."""
    joined = Completion("".join(t.text for t in tokens), tuple(t.text for t in tokens))
    start = 0 if thinking_end(text) else thinking_end(joined.text) or 0
    # Thinking without tags comes first, and may well hold the words of a short answer.
    if (found := joined.text.rfind(text, start)) < 0:
        return _resynchronised(tokens[joined.tokens_within(start, len(joined.text))], text)
    own, position = [], 0
    for token in tokens:
        begin, position = position, position + len(token.text)
        if position > found and begin < found + len(text):
            own.append(token._replace(text=text[max(begin - found, 0) : position - found]))
    return own


def _resynchronised(tokens: Sequence[_Token], text: str) -> list[_Token]:
    """For lists that garble a character split over tokens, or that end early."""
    own: list[_Token] = []
    position = 0
    for token in tokens:
        reach = _LONGEST_GAP if own and not own[-1].text else 0
        found = text.find(token.text, position, position + reach + len(token.text))
        if found < 0:
            own.append(token._replace(text=""))
            continue
        if found > position:
            own[-1] = own[-1]._replace(text=text[position:found])
        own.append(token)
        position = found + len(token.text)
    while own and not own[-1].text:
        own.pop()
    return own


def _with_signals(completion: Completion, tokens: Sequence[_Token]) -> Completion:
    texts: dict[str, int] = {}
    indices = np.zeros((len(tokens), TOP_TOKENS), dtype=np.int32)
    top = np.full((len(tokens), TOP_TOKENS), -np.inf, dtype=np.float32)
    for row, token in enumerate(tokens):
        ranked = sorted((pair for pair in token.top if pair[1] is not None), key=lambda p: -p[1])
        for column, (text, logprob) in enumerate(ranked[:TOP_TOKENS]):
            indices[row, column], top[row, column] = texts.setdefault(text, len(texts)), logprob
    return replace(
        completion,
        tokens=tuple(token.text for token in tokens),
        logprobs=np.array([token.logprob for token in tokens], dtype=np.float32),
        top_logprobs=top,
        top_indices=indices,
        top_texts=tuple(texts),
    )


def for_replay(done: Completion, choice: dict[str, Any]) -> Served:
    """vLLM and SGLang list the ids on request, and llama.cpp has them in its logprobs."""
    listed = (choice.get("logprobs") or {}).get("content") or []
    ids = choice.get("token_ids") or [each["id"] for each in listed if "id" in each]
    return Served(**vars(done), written=done.text, token_ids=tuple(ids))


def read_echo(response: dict[str, Any], request: Request) -> Completion:
    """The forced text's part of an echoed prompt. It has no logprobs where the server gave none."""
    forced, choice = request.forced or "", response["choices"][0]
    plain = read_response(response | {"choices": [choice | {"logprobs": None}]})
    plain = replace(plain, text=forced, truncated=False)
    tokens = _tokens(choice.get("logprobs") or {})
    tokens = tokens[: len(tokens) - plain.completion_tokens]
    # A character split over tokens shows garbled, so only the prompt's last words are compared.
    lead = re.sub(r"(?s).*[^\x00-\x7f]", "", str(request.whole_prompt)[-8:])
    if not "".join(token.text for token in tokens).endswith(lead + forced):
        return plain
    own: list[_Token] = []
    while sum(len(token.text) for token in own) < len(forced):
        own.insert(0, tokens.pop())
    if any(token.logprob is None for token in own):
        return plain
    joined = replace(plain, text="".join(token.text for token in own))
    return _with_signals(joined, own).as_scored(forced)
