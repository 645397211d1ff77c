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

_LONGEST_GAP = 16  # Garbled tokens may stand for this many characters of text.


_CUT_OFF = re.compile(r"(?:model_)?length|max_(?:output_|new_)?tokens", re.I)
_BROKEN_OFF = re.compile(r"abort|error|cancel|time_?out|malformed|insufficient|fail", re.I)


class _Token(NamedTuple):
    text: str
    logprob: float
    top: list[tuple[str, float]]


def read_response(response: dict[str, Any]) -> Completion:
    """Turn a response into a completion, whose text may still hold thinking and a stop text."""
    choice, usage = response["choices"][0], response.get("usage") or {}
    message = choice.get("message") or {}
    read, details = usage.get("prompt_tokens") or 0, usage.get("completion_tokens_details") or {}
    # Some providers bill thinking, and count it only in the total.
    written = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - read)
    # A space sets the fingerprint apart, so the name has none.
    name = str(response.get("model") or "").replace(" ", "_")
    completion = Completion(
        text=message.get("content") or choice.get("text") or "",
        thinking=message.get("reasoning_content") or "",
        truncated=any(map(_CUT_OFF.fullmatch, _finish_reasons(choice))),
        refused="content_filter" in _finish_reasons(choice) or bool(message.get("refusal")),
        prompt_tokens=read,
        completion_tokens=written,
        thinking_tokens=details.get("reasoning_tokens") or 0,
        served_by=f"{name} {response.get('system_fingerprint') or ''}".rstrip(),
    )
    if completion.thinking and not completion.thinking_tokens:
        share = len(completion.thinking) / len(completion.thinking + completion.text)
        completion = replace(completion, thinking_tokens=ceil(written * share))
    tokens = _tokens(choice.get("logprobs") or {})
    if not tokens or any(token.logprob is None for token in tokens):
        return completion
    return _with_signals(completion, _aligned(tokens, completion.text))


def cache_writes(response: dict[str, Any]) -> int:
    details = (response.get("usage") or {}).get("prompt_tokens_details") or {}
    return details.get("cache_creation_tokens") or details.get("cache_write_tokens") or 0


def with_every_chunk(response: dict[str, Any], original: dict[str, Any]) -> dict[str, Any]:
    """Restore all the text and thinking of a Mistral response that came as a list of chunks."""
    if not isinstance(chunks := original["choices"][0]["message"].get("content"), list):
        return response
    thoughts = [part for chunk in chunks for part in chunk.get("thinking") or ()]
    text, thinking = (
        "".join(part.get("text") or "" for part in parts) for parts in (chunks, thoughts)
    )
    choice = response["choices"][0]
    message = choice["message"] | {"content": text, "reasoning_content": thinking}
    return response | {"choices": [choice | {"message": message}]}


def _finish_reasons(choice: dict[str, Any]) -> list[str]:
    """The finish reasons that litellm and the provider give.

    Both are needed, since litellm turns any reason that it does not know into "stop".
    """
    places = (choice, choice.get("provider_specific_fields") or {})
    reasons = (
        place.get(key) for place in places for key in ("finish_reason", "native_finish_reason")
    )
    return [str(reason) for reason in reasons if reason]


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
                entry["token"],
                entry["logprob"],
                [(top["token"], top["logprob"]) for top in entry.get("top_logprobs") or []],
            )
            for entry in content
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
    if (offset := joined.text.rfind(text, start)) < 0:
        return _resynchronised(tokens[joined.tokens_within(start, len(joined.text))], text)
    aligned, position = [], 0
    for token in tokens:
        begin, position = position, position + len(token.text)
        if position > offset and begin < offset + len(text):
            aligned.append(token._replace(text=text[max(begin - offset, 0) : position - offset]))
    return aligned


def _resynchronised(tokens: Sequence[_Token], text: str) -> list[_Token]:
    """Align tokens with the text, where they garble a split character or end early."""
    aligned: list[_Token] = []
    position = 0
    for token in tokens:
        reach = _LONGEST_GAP if aligned and not aligned[-1].text else 0
        offset = text.find(token.text, position, position + reach + len(token.text))
        if offset < 0:
            aligned.append(token._replace(text=""))
            continue
        if offset > position:
            aligned[-1] = aligned[-1]._replace(text=text[position:offset])
        aligned.append(token)
        position = offset + len(token.text)
    while aligned and not aligned[-1].text:
        aligned.pop()
    return aligned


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


def for_replay(completion: Completion, choice: dict[str, Any]) -> Served:
    """Add the token ids that a replay needs.

    The servers vLLM and SGLang list them on request, and llama.cpp has them in its logprobs.
    """
    listed = (choice.get("logprobs") or {}).get("content") or []
    ids = choice.get("token_ids") or [entry["id"] for entry in listed if "id" in entry]
    return Served(**vars(completion), written=completion.text, token_ids=tuple(ids))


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
    forced_tokens: list[_Token] = []
    while sum(len(token.text) for token in forced_tokens) < len(forced):
        forced_tokens.insert(0, tokens.pop())
    if any(token.logprob is None for token in forced_tokens):
        return plain
    joined = replace(plain, text="".join(token.text for token in forced_tokens))
    return _with_signals(joined, forced_tokens).as_scored(forced)
