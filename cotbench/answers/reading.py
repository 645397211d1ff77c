"""Finding the answer in a completion.

The last cue ("the answer is", a box) that is followed by an answer decides. With no such cue, a
bare answer at the start or a finished closing sentence does. Nothing else counts as an answer.
No step looks at more than a bounded stretch twice, so the time is linear in the text's length.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import regex

from cotbench.answers.cues import (
    ANSWER_LABEL,
    CONDITION,
    CORRECTION,
    CUE,
    DECLINES,
    DENIAL,
    LATE_DENIAL,
    NEXT_QUESTION,
    SUPPOSITION,
    own_text,
)
from cotbench.answers.kinds import Setting, kind_of
from cotbench.answers.markup import (
    closing_braces,
    sentence_end,
    sentences,
    without_braces,
    without_markup,
)
from cotbench.answers.structured import Structured, json_objects
from cotbench.answers.values import RANGE, Found, plain_words
from cotbench.core.errors import CotbenchError
from cotbench.core.reply import Reading
from cotbench.core.thinking import answer_start

# Raise it with any change that can alter a reading: baselines compare it.
READER_VERSION = 2

_LONGEST = 1000  # characters of a statement or a sentence
_NEARBY = 200
_SECONDS_FOR_A_PATTERN = 5
_UNFINISHED = re.compile(
    r"(?:[-+*/=×,:(?？]|\b(?:and|or|the|of|to|is|are|by|then|so|has|with|we|he|she|they))$"
)
_PLANS = re.compile(
    r"\W*+(?:step \d|let's|let us|first\b|next\b|(?:now,? )?we (?:need|must|have) to)", re.I
)
_COURTESY = re.compile(r"\W*+(?:I hope|hope th|let me know|feel free)", re.I)
_NO_READING = Reading(None)


def read_answer(
    text: str,
    answer_type: str,
    choices: Sequence[str] = (),
    truncated: bool = False,
    pattern: str | None = None,
) -> Reading:
    start, reader = answer_start(text), _Reader(answer_type, choices)
    own = own_text(" " * start + text[start:])
    truncated = truncated and len(own) == len(text)
    if pattern:
        return reader.by_pattern(own, pattern, truncated)
    if reader.kind.reads_itself:
        return _NO_READING if truncated else _reading(reader.kind.stated(own, reader.setting), 0)
    if objects := list(json_objects(own)):
        return reader.json(own, objects, truncated)
    whole = reader.prose(own, truncated)
    if not (later := NEXT_QUESTION.search(own)):
        return whole
    # With no answer announced before it, this may be the rationale's own heading.
    before = reader.prose(own[: later.start()], False)
    bare = not re.search(r"\w", own[: before.start] + own[before.end : later.start()])
    answered_anew = own[later.start() - 1] == "\n" and ANSWER_LABEL.search(own, later.end())
    asks = re.search(r"[?？]", own[later.end() : later.end() + _LONGEST])
    invented = bare or (asks and (answered_anew or whole.cue is None))
    return before if before.answer is not None and invented else whole


class _Reader:
    def __init__(self, answer_type: str, choices: Sequence[str]) -> None:
        self.answer_type = answer_type
        self.kind = kind_of(answer_type)
        self.setting = Setting(choices)
        self._known: dict[tuple[str, bool], Found | None] = {}  # a model that loops repeats itself

    def value(self, value: str, start: int, end: int, cue: int) -> Reading:
        """Of a text that is known to be the answer, and that stands between `start` and `end`."""
        if self.answer_type == "text":
            return Reading(plain_words(value[:_LONGEST]) or None, start, end, cue)
        if self.kind.reads_itself:
            return Reading(
                _reading(self.kind.stated(value, self.setting), 0).answer, start, end, cue
            )
        lead = "Answer: "
        inner = self.prose(lead + value, False)
        if inner.answer is not None and len(value) == end - start:
            start, end = start + inner.start - len(lead), start + inner.end - len(lead)
        return Reading(inner.answer, start, end, cue)

    def by_pattern(self, text: str, pattern: str, truncated: bool) -> Reading:
        try:
            matches = list(regex.finditer(pattern, text, timeout=_SECONDS_FOR_A_PATTERN))
        except TimeoutError:
            raise CotbenchError(
                f"answer_pattern took over {_SECONDS_FOR_A_PATTERN} s on a reply. Simplify it."
            ) from None
        whole = (m for m in reversed(matches) if m[1] and not (truncated and m.end(1) == len(text)))
        last = next(whole, None)
        return self.value(last[1], *last.span(1), last.start()) if last else _NO_READING

    def json(self, text: str, objects: Sequence[Structured], truncated: bool) -> Reading:
        """An object's other fields are never read. Only a later cue outside it displaces its answer."""
        characters = list(text)
        for each in objects:
            characters[each.start : each.end] = " " * (each.end - each.start)
        prose = re.sub(r"```\w*", lambda fence: " " * len(fence[0]), "".join(characters))
        outside = self.prose(prose, truncated)
        last = next((each for each in reversed(objects) if each.answer), None)
        if last is None or last.answer is None or (outside.cue or 0) >= last.end:
            return outside
        _, _, value, start, end = last.answer
        return _NO_READING if value is None else self.value(value, start, end, last.start)

    def prose(self, written: str, truncated: bool) -> Reading:
        text = without_markup(written)
        source = written if self.kind.keeps_markup else text
        cues, braces = list(CUE.finditer(text)), closing_braces(text)
        denied: set[str | None] = set()
        set_aside = 0  # where the last statement that was no answer ends
        for cue, limit in reversed(
            list(zip(cues, [*(c.start() for c in cues[1:]), len(text)], strict=False))
        ):
            start, limit = cue.end(), min(limit, cue.end() + _LONGEST)
            if limit - start < _NEARBY and not text[start:limit].strip():
                continue
            closed = braces.get(start - 1, limit + 1) if cue["box"] else limit + 1
            end = closed if closed <= limit else sentence_end(text, start, limit)
            if truncated and end == len(text) and not re.search(r"[.!)。]\s*$", text[start:end]):
                continue  # "is 1" may have been on its way to "is 12"
            setting = self.setting._replace(decimal_comma=bool(cue["comma"]))
            found = self._stated(source[start:end], setting)
            if found and self._names_an_option(found, source[start:end]):
                return _reading(found, start, cue.start())
            if _denies(cue, text[start:end]):
                corrected = self._corrected(text, source, start, limit, setting)
                if corrected.answer is not None and not DECLINES.search(text[start:end]):
                    return replace(corrected, cue=cue.start())
                refused = self._stated(DENIAL.sub("", source[start:end], 1), setting)
                denied.add(refused and refused.value)
            elif DECLINES.search(re.split(r"[,;(]|because|since", text[start:end])[0]):
                return _NO_READING
            elif not (found is RANGE or _supposes(cue, text, end)):
                if not found:
                    continue
                if found.value is None or found.value not in denied:
                    return _reading(found, start, cue.start())
            set_aside = max(set_aside, end)
        return self._without_cue(" " * set_aside + source[set_aside:], truncated)

    def _stated(self, statement: str, setting: Setting) -> Found | None:
        if (key := (statement, setting.decimal_comma)) not in self._known:
            as_written = self.kind.keeps_markup or not re.search(r"\w", statement)
            self._known[key] = self.kind.stated(
                statement if as_written else without_braces(statement), setting
            )
        return self._known[key]

    def _names_an_option(self, found: Found, statement: str) -> bool:
        """An option may itself read "not enough information"."""
        whole = not re.search(r"\w", statement[: found.start] + statement[found.end :])
        return (
            self.answer_type == "choice"
            and found.value is not None
            and found.end - found.start > 1
            and whole
        )

    def _corrected(
        self, text: str, source: str, start: int, limit: int, setting: Setting
    ) -> Reading:
        """As in "is not 8, it is 9"."""
        if not (
            turn := CORRECTION.search(
                text, start, min(limit, sentence_end(text, start, limit) + 12)
            )
        ):
            return _NO_READING
        end = sentence_end(text, turn.end(), limit)
        found = (
            None
            if DENIAL.match(text, turn.end())
            else self._stated(source[turn.end() : end], setting)
        )
        direct = found and not re.search(
            r"\w{4}", text[turn.end() : turn.end() + found.start].replace("actually", "")
        )
        return _reading(found, turn.end()) if direct else _NO_READING

    def _without_cue(self, text: str, truncated: bool) -> Reading:
        said = [(at, each) for at, each in sentences(text) if not _COURTESY.match(each)]
        if not said:  # it may be all brackets
            short = self.answer_type == "text" and len(text.strip()) < _NEARBY and not truncated
            return (
                _reading(
                    self._stated(text.rstrip()[-_LONGEST:], self.setting),
                    max(len(text.rstrip()) - _LONGEST, 0),
                )
                if short
                else _NO_READING
            )
        (first_at, first), (last_at, last) = _bounded(*said[0]), _bounded(*said[-1])
        opening = self._concluded(first) if len(said) > 1 or not truncated else None
        if opening and opening.value and not re.search(r"\w", text[: first_at + opening.start]):
            rest = text[first_at + opening.end :]
            if _leads(rest[: 2 * _LONGEST], self.answer_type):
                return _reading(opening, first_at)
        unfinished = _UNFINISHED.search(last.rstrip()[-10:]) and not re.fullmatch(
            r"\s*\w{1,3}[-+]\s*", last
        )
        if truncated or DECLINES.search(last) or unfinished or _PLANS.match(last):
            return _NO_READING
        return _reading(self._concluded(last), last_at)

    def _concluded(self, sentence: str) -> Found | None:
        plain = sentence if self.kind.keeps_markup else without_braces(sentence)
        return self.kind.concluded(plain, self.setting)


def _bounded(at: int, sentence: str) -> tuple[int, str]:
    """Its last whole words."""
    start = len(sentence) - len(sentence.lstrip())
    if len(sentence) - start > _LONGEST:
        start = sentence.find(" ", len(sentence) - _LONGEST) % (len(sentence) + 1)
    return at + start, sentence[start:]


def _denies(cue: re.Match[str], statement: str) -> bool:
    return bool(
        cue["denied"] or cue["refused"] or DENIAL.match(statement) or LATE_DENIAL.search(statement)
    )


def _supposes(cue: re.Match[str], text: str, end: int) -> bool:
    before = re.split(r"[.!?]\s|\n", text[max(cue.start() - _NEARBY, 0) : cue.start()])[-1]
    return bool(
        SUPPOSITION.search(before)
        or (cue["unreal"] and CONDITION.search(before + text[cue.start() : end]))
    )


def _leads(rest: str, answer_type: str) -> bool:
    """Whether an answer at the very start stands alone, and does not open a sum or a list."""
    if answer_type == "yes_no":
        return True
    if answer_type == "choice":
        return not re.search(r"(?:\n[^\w\n]*|\()[b-e][).]", rest, re.I)
    return answer_type != "text" and bool(re.match(r"\.?[ \t]*\n", rest))


def _reading(found: Found | None, offset: int, cue: int | None = None) -> Reading:
    if found is None or found.value is None:
        return _NO_READING
    return Reading(found.value, offset + found.start, offset + found.end, cue)
