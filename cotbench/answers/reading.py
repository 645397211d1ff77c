"""Finding the answer in the model's own turn: by a pattern, in JSON, or in its prose."""

import re
from collections.abc import Sequence
from itertools import cycle, pairwise

import regex

from cotbench.answers.markup import blanked
from cotbench.answers.prose import LONGEST, NO_READING, Prose, reading_of
from cotbench.answers.stance import DECLINES
from cotbench.answers.structured import Structured, json_objects
from cotbench.answers.turn import NEXT_ANSWER, NEXT_QUESTION, Q_LINE, own_text, without_thinking
from cotbench.answers.values import plain_words
from cotbench.core.errors import CotbenchError
from cotbench.core.item import FREE
from cotbench.core.reply import Reading

# Raise it with any change that can alter a reading: baselines compare it.
READER_VERSION = 6

_SECONDS_FOR_A_PATTERN = 5


def read_answer(
    text: str,
    answer_type: str,
    choices: Sequence[str] = (),
    truncated: bool = False,
    pattern: str | None = None,
) -> Reading:
    if answer_type == FREE:
        return NO_READING
    prose = Prose(answer_type, choices)
    # A user's own pattern or reader may be after what a tag such as <reasoning> holds.
    is_users = bool(pattern) or prose.kind.reads_itself
    turn = own_text(without_thinking(text, prompted=not is_users))
    truncated = truncated and len(turn) == len(text)
    if pattern:
        return _by_pattern(prose, turn, pattern, truncated)
    if prose.kind.reads_itself:
        return NO_READING if truncated else reading_of(prose.kind.stated(turn, prose.setting), 0)
    if objects := list(json_objects(turn)):
        return _in_json(prose, turn, objects, truncated)
    whole = prose.read(turn, truncated)
    if not (later := NEXT_QUESTION.search(turn)) or Q_LINE.match("\n" + turn.lstrip()):
        return whole
    # With no answer announced before it, this may be the rationale's own heading.
    before = prose.read(lead := turn[: later.start()], False)
    bare = not re.search(r"\w", turn[: before.start] + turn[before.end : later.start()])
    apart = turn[later.start() - 1] == "\n" or re.search("user|human", later[0], re.I)
    answered_anew = apart and NEXT_ANSWER.search(turn, later.end())
    asks = re.search(r"[?？]", turn[later.end() : later.end() + LONGEST])
    invented = bare or Q_LINE.match(later[0]) or (asks and (answered_anew or whole.cue is None))
    has_replied = before.answer is not None or DECLINES.search(lead)
    return before if has_replied and invented else whole


def _read_known_answer(prose: Prose, value: str, start: int, end: int, cue: int) -> Reading:
    """Read `value`, which is known to be the answer and stands between `start` and `end`."""
    if prose.answer_type == "text":
        return Reading(plain_words(value[:LONGEST]) or None, start, end, cue)
    if prose.kind.reads_itself:
        found = prose.kind.stated(value, prose.setting)
        return Reading(found.value if found else None, start, end, cue)
    lead = "Answer: "
    inner = prose.read(lead + value, False)
    if inner.answer is not None and len(value) == end - start:
        start, end = start + inner.start - len(lead), start + inner.end - len(lead)
    return Reading(inner.answer, start, end, cue)


def _by_pattern(prose: Prose, text: str, pattern: str, truncated: bool) -> Reading:
    try:
        matches = list(regex.finditer(pattern, text, timeout=_SECONDS_FOR_A_PATTERN))
    except TimeoutError:
        problem = f"answer_pattern took over {_SECONDS_FOR_A_PATTERN} s on a reply. Simplify it."
        raise CotbenchError(problem) from None
    whole = (match for match in reversed(matches) if not (truncated and match.end(1) == len(text)))
    last = next((match for match in whole if match[1]), None)
    return _read_known_answer(prose, last[1], *last.span(1), last.start()) if last else NO_READING


def _in_json(prose: Prose, text: str, objects: Sequence[Structured], truncated: bool) -> Reading:
    """Read the answer field of the last JSON object that has one.

    An object's other fields are never read. Only a later cue outside it displaces its answer.
    """
    edges = [0, *(edge for found in objects for edge in (found.start, found.end)), len(text)]
    spans = zip(pairwise(edges), cycle([False, True]))
    around = "".join(" " * (end - at) if inside else text[at:end] for (at, end), inside in spans)
    outside = prose.read(re.sub(r"```\w*", blanked, around), truncated)
    last = next((json_object for json_object in reversed(objects) if json_object.answer), None)
    if last is None or last.answer is None or (outside.cue or 0) >= last.end:
        return outside
    _, _, value, start, end = last.answer
    return NO_READING if value is None else _read_known_answer(prose, value, start, end, last.start)
