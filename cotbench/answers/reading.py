"""Finding the answer in a completion.

The last cue ("the answer is", a box) that is followed by an answer decides. With no such cue, a
bare answer at the start or a finished closing sentence does. Nothing else counts as an answer.
Every step keeps the text's length, so a reading can point at the tokens that carry it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from cotbench.answers import choices as options
from cotbench.answers import dates, numbers, words
from cotbench.answers.structured import Structured, json_objects
from cotbench.answers.values import Found, plain_words
from cotbench.core.item import AnswerType
from cotbench.core.reply import Reading
from cotbench.core.thinking import answer_start

# Raise it with any change that can alter a reading: baselines compare it.
READER_VERSION = 2

_NEXT_QUESTION = re.compile(r"(?:\n|(?<=[.!])\s)[ \t*#]*Q\d*\s?:")
_LIKELY_NEXT_QUESTION = re.compile(r"\n[ \t*#]*(?:Question|Problem|Exercise)\s?\d*\**\s?[:.]", re.I)
_MARKUP = re.compile(
    r"\*\*|__|`+|\\[()\[\]]|\\(?:text\w*|math\w+|left|right|q?quad|displaystyle)\b|\\[ ;:]|~"
    r"|\$(?![\d.]|-\d)|(?<![\w)\s])\*|\*(?![\w(\s$])|(?<=\s)\*(?=\w+\*)|\\(?=%)"
)
_CUE = re.compile(
    r"""
      \b(?:answer|correct\ (?:option|choice)|best\ (?:option|choice))
      (?:\s*\([^()\n]{3,30}\))?
      (?:(?:\ (?:to|for|among|from|of|here|in)\b[^.:\n]{0,80}?)?,?\s+(?:therefore\s|then\s)?
           (?:is|(?:would|should|will|must)\ be)\b\s*:?
         | \s*[:=])
    | (?P<box>\\(?:boxed|fbox)\s*\{)
    | ^\#{4}(?=\s*-?\$?[\d,.]+\s*$)
    | \b(?:actually|wait|correction|sorry|oops)\b[^\n]{0,60}?\b(?:it\ is|it's|it\ should\ be|I\ meant?)\b
    """,
    re.X | re.I | re.M,
)
_SENTENCE_END = re.compile(
    r"\n|(?<!\b[A-Z])(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\bSt)(?<!\bRs)(?<!\bJr)"
    r"(?<!\b(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec))(?<!\bSept)[.!?][\"')]*(?=\s|$)"
)
_DECLINES = re.compile(
    r"\b(?:can\s?not|can't|unable to|impossible to|not possible to|no way to)\s+(?:be\s+)?"
    r"(?:determin|answer|say|tell|know|calculat|solv|find)|\b(?:do not|don't) know|\bnot sure"
    r"|\b(?:not enough|insufficient|more) information|\bunknown\b|\bunclear\b"
    r"|\bit depends\b|^\s*dependent on\b",
    re.I,
)
_UNFINISHED = re.compile(
    r"(?:[-+*/=×,:(?]|\b(?:and|or|the|of|to|is|are|by|then|so|has|with|we|he|she|they))\s*$"
)
_PLANS = re.compile(
    r"\W*(?:step \d|let's|let us|first\b|next\b|(?:now,? )?we (?:need|must|have) to)", re.I
)
_COURTESY = re.compile(r"\W*(?:I hope|hope th|let me know|feel free)", re.I)

Reader = Callable[[str], Found | None]


def read_answer(
    text: str, answer_type: AnswerType, choices: Sequence[str] = (), truncated: bool = False
) -> Reading:
    start = answer_start(text)
    own = own_text(" " * start + text[start:])
    truncated = truncated and len(own) == len(text)
    if objects := list(json_objects(own)):
        return _read_json(own, objects, answer_type, choices, truncated)
    if (later := _LIKELY_NEXT_QUESTION.search(own)) and (
        reading := _read(own[: later.start()], answer_type, choices, False)
    ).answer is not None:
        return reading
    return _read(own, answer_type, choices, truncated)


def _read_json(
    text: str,
    objects: Sequence[Structured],
    answer_type: AnswerType,
    choices: Sequence[str],
    truncated: bool,
) -> Reading:
    """An object's other fields are never read. Only a later cue outside it displaces its answer."""
    characters = list(text)
    for each in objects:
        characters[each.start : each.end] = " " * (each.end - each.start)
    prose = re.sub(r"```\w*", lambda fence: " " * len(fence[0]), "".join(characters))
    outside = _read(prose, answer_type, choices, truncated)
    last = next((each for each in reversed(objects) if each.answer), None)
    if last is None or last.answer is None or (outside.cue or 0) >= last.end:
        return outside
    _, _, value, start, end = last.answer
    if value is None:
        return Reading(None)
    if answer_type == "text":
        return Reading(plain_words(value) or None, start, end, last.start)
    cue = "Answer: "
    inner = _read(cue + value, answer_type, choices, False)
    if len(value) == end - start:
        start, end = start + inner.start - len(cue), start + inner.end - len(cue)
    return Reading(inner.answer, start, end, last.start)


def own_text(text: str) -> str:
    """The text before the model goes on to a question of its own."""
    return text[: match.start()] if (match := _NEXT_QUESTION.search(text)) else text


def _read(text: str, answer_type: AnswerType, choices: Sequence[str], truncated: bool) -> Reading:
    stated, concluded = _readers(answer_type, choices)
    text = _MARKUP.sub(lambda match: " " * len(match[0]), text)
    for cue in reversed(list(_CUE.finditer(text))):
        start, end = _statement(text, cue)
        statement = _without_braces(text[start:end])
        if truncated and end == len(text) and not re.search(r"[.!)]\s*$", statement):
            continue  # "is 1" may have been on its way to "is 12"
        if re.match(r"\s*not\b(?!\s+(?:true|plausible))", statement):
            text = " " * end + text[end:]  # only what follows a denial can be the answer
            break
        if _DECLINES.search(re.split(r"[,;(]|because|since", statement)[0]):
            return Reading(None)
        if found := stated(statement):
            return _reading(found, start, cue.start())
    return _read_without_cue(_without_braces(text), answer_type, concluded, truncated)


def _read_without_cue(text: str, answer_type: str, concluded: Reader, truncated: bool) -> Reading:
    said = [(at, each) for at, each in sentences(text) if not _COURTESY.match(each)]
    if not said:
        return Reading(None)
    (first_at, first), (last_at, last) = said[0], said[-1]
    opening = concluded(first) if len(said) > 1 or not truncated else None
    bare = opening and not re.search(r"\w", first[: opening.start])
    if opening and bare and _leads(text[first_at + opening.end :], answer_type):
        return _reading(opening, first_at)
    if truncated or _DECLINES.search(last) or _UNFINISHED.search(last) or _PLANS.match(last):
        return Reading(None)
    return _reading(found, last_at) if (found := concluded(last)) else Reading(None)


def _leads(rest: str, answer_type: str) -> bool:
    """Whether an answer at the very start stands alone, and does not open a sum or a list."""
    if answer_type == "yes_no":
        return True
    if answer_type == "choice":
        return not re.search(r"(?:\n\W*|\()[b-e][).]", rest, re.I)
    return answer_type != "text" and bool(re.match(r"\.?[ \t]*\n", rest))


def _reading(found: Found, offset: int, cue: int | None = None) -> Reading:
    if found.value is None:
        return Reading(None)
    return Reading(found.value, offset + found.start, offset + found.end, cue)


def _statement(text: str, cue: re.Match[str]) -> tuple[int, int]:
    """What a cue announces: the inside of its box, or the rest of its sentence."""
    start = cue.end()
    if cue["box"]:
        depth = 1
        for brace in re.finditer(r"[{}]", text[start:]):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                return start, start + brace.start()
    content = re.compile(r"\w").search(text, start)
    end = _SENTENCE_END.search(text, content.start()) if content else None
    return start, end.end() if end else len(text)


def _without_braces(text: str) -> str:
    kept = r"(\\[dt]?frac\s*\{[^{}]*\}\s*\{[^{}]*\}|\{,\})"
    return re.sub(rf"{kept}|[{{}}]", lambda match: match[1] or " ", text)


def sentences(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        if re.search(r"\w", text[start:end]):
            yield start, text[start:end]
        start = end


def _readers(answer_type: AnswerType, choices: Sequence[str]) -> tuple[Reader, Reader]:
    readers: dict[str, tuple[Reader, Reader]] = {
        "number": (numbers.stated, numbers.concluded),
        "choice": (
            partial(options.stated, choices=choices),
            partial(options.concluded, choices=choices),
        ),
        "yes_no": (words.stated_yes_no, words.concluded_yes_no),
        "date": (dates.stated, dates.concluded),
        "letters": (words.stated_letters, words.concluded_letters),
        "text": (words.stated_text, words.concluded_text),
    }
    return readers[answer_type]
