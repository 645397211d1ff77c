"""Which statement of a reply is its conclusion.

It is the last answer that the reply announces and asserts, unless it then takes that back. With no
such answer, it is a bare one at the start, or else the last sentence that is no aside.
No step looks at more than a bounded stretch twice, so the time is linear in the text's length.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cotbench.answers import details, markup, numbers, stance, yes_no
from cotbench.answers.cues import CUE
from cotbench.answers.kinds import Setting, kind_of
from cotbench.answers.markup import sentence_end, sentences, without_braces, without_markup
from cotbench.answers.stance import CORRECTION, DECLINES, DENIAL, Stance
from cotbench.answers.values import NO_ANSWER, RANGE, Found
from cotbench.core.reply import Reading

LONGEST = 1000  # characters of a statement or a sentence
NO_READING = Reading(None)
_NEARBY = 200
_MOST_BOXES = 20
_MOST_STEPS = 60
_UNFINISHED = re.compile(
    r"(?:[-+*/=×,:(?？]|\b(?:and|or|the|of|to|is|are|by|then|so|has|with|we|he|she|they))$"
)
_PLANS = re.compile(
    r"\W*+(?:step \d|let's|let us|let me|first\b|next\b|(?:now,? )?we (?:need|must|have) to)", re.I
)
_PREMISE = re.compile(r"\b(?:given|starts?|begins?|initial\w*|at first)\b", re.I)
_REASON = re.compile(r"[,;(]|because|since")
_LISTED = re.compile(r"(?:[\s${},;]|and|or)*+(?:[a-z](?:_\{?\w\}?)?\s*=\s*)?[\s$]*")
_OPTION = re.compile(r"\W*+[A-Za-z][)]")
_LETTER_ALONE = re.compile(r"\W*+(?:(?:option|choice)\W++)?[a-j]\W*+", re.I)
_BOLD = re.compile(r"\*\*(?![Ss]tep)([^*\n]{1,60}+)(?<!:)\*\*(?!:)")
_Sentences = Sequence[tuple[int, str]]


class _Text(NamedTuple):
    """Three versions of one reply, with every character at the same position in all of them."""

    written: str
    plain: str  # without markup
    source: str  # This is whichever of the two the answer type reads.
    truncated: bool


class _Statement(NamedTuple):
    start: int
    end: int  # From here on, the reply speaks for itself again.
    stance: Stance
    reading: Reading


class Prose:
    def __init__(self, answer_type: str, choices: Sequence[str]) -> None:
        self.answer_type = answer_type
        self.kind = kind_of(answer_type)
        self.setting = Setting(choices)
        # Readings are cached, because a model that loops repeats its statements.
        self._stated_cache: dict[tuple[str, bool, bool], Found | None] = {}

    def read(self, written: str, truncated: bool) -> Reading:
        written = markup.with_plain_wrappers(markup.with_plain_characters(written))
        plain = without_markup(written)
        text = _Text(written, plain, written if self.kind.keeps_markup else plain, truncated)
        passed_over: list[_Statement] = []  # The last statement comes first.
        denied: set[str | None] = set()
        for statement in self._statements(text):
            _, _, attitude, reading = statement
            is_denied = reading.answer is not None and reading.answer in denied
            if attitude in ("asserted", "tentative") and not is_denied:
                return self._unless_revised(reading, text, attitude == "tentative")
            if attitude == "denied":
                denied.add(reading.answer)
            passed_over.append(statement)
        after = self._without_cue(text, passed_over[0].end if passed_over else 0)
        mentioned = (each.reading for each in passed_over if each.stance == "mentioned")
        for reading in (after, *mentioned):
            if reading.answer is not None and (reading is after or reading.answer not in denied):
                return reading
        only_disowns = {statement.stance for statement in passed_over} == {"disowned"}
        if not only_disowns or re.search(r"\w", plain[passed_over[0].end :]):
            return NO_READING
        cut = max((at for at, _ in sentences(plain[: passed_over[-1].start + 1])), default=0)
        return self._without_cue(_Text(written[:cut], plain[:cut], text.source[:cut], False), 0)

    def _statements(self, text: _Text) -> Iterator[_Statement]:
        """Yield the statement that follows each cue, from the last to the first."""
        plain, cues = text.plain, list(CUE.finditer(text.plain))
        braces = markup.closing_braces(plain)
        limits = [*(cue.start() for cue in cues[1:]), len(plain)]
        for place, cue in reversed(list(enumerate(cues))):
            start, limit = cue.end(), min(limits[place], cue.end() + LONGEST)
            if limit - start < _NEARBY and not plain[start:limit].strip():
                continue
            closed = braces.get(start - 1, limit + 1) if cue["box"] else limit + 1
            end = closed if closed <= limit else sentence_end(plain, start, limit)
            plain_statement, source = plain[start:end], text.source[start:end]
            is_cut = text.truncated and end == len(plain)
            if is_cut and not re.search(r"[.!)。]\s*$", plain_statement):
                continue  # "is 1" may have been on its way to "is 12"
            setting = Setting(self.setting.choices, bool(cue["comma"]), is_boxed=end == closed)
            found, statement = self._stated(source, setting), partial(_Statement, cue.start())
            is_literal = found and self._is_literal(found, source, setting)
            if not is_literal and stance.denies(cue, plain_statement):
                corrected = self._corrected(text, start, limit, setting)
                if corrected.answer is not None and not DECLINES.search(plain_statement):
                    yield statement(end, "asserted", replace(corrected, cue=cue.start()))
                refused = self._stated(DENIAL.sub("", source, 1), setting)
                yield statement(end, "denied", reading_of(refused, start))
            elif not is_literal and DECLINES.search(_REASON.split(plain_statement)[0]):
                yield statement(end, "asserted", NO_READING)
            elif found is RANGE:
                yield statement(end, "supposed", NO_READING)
            else:
                nearby = cues[max(place - _MOST_BOXES, 0) : place + 1]
                attitude = stance.stance(nearby, plain, end)
                reading = reading_of(self._emphasised(found, text, start, end), start, cue.start())
                if contrast := stance.CONTRAST.search(plain, start, end):
                    end = contrast.end()
                if found or attitude in ("supposed", "disowned"):
                    reading = self._with_listed_boxes(reading, text, nearby, braces)
                    yield statement(end, attitude, reading)

    def _stated(self, statement: str, setting: Setting) -> Found | None:
        if (key := (statement, setting.decimal_comma, setting.is_boxed)) not in self._stated_cache:
            as_written = self.kind.keeps_markup or not re.search(r"\w", statement)
            statement = statement if as_written else without_braces(statement)
            self._stated_cache[key] = self.kind.stated(statement, setting)
        return self._stated_cache[key]

    def _is_literal(self, found: Found, statement: str, setting: Setting) -> bool:
        """Whether the statement is just an option's text or boxed words, which may be "unknown"."""
        whole = not re.search(r"\w", statement[: found.start] + statement[found.end :])
        is_text = found.value is not None and found.end - found.start > 1
        types = ("choice", "letters", "text") if setting.is_boxed else ("choice", "letters")
        return self.answer_type in types and is_text and whole

    def _emphasised(self, found: Found | None, text: _Text, start: int, end: int) -> Found | None:
        """Prefer the number or the words in bold, where a sentence has more."""
        if self.answer_type not in ("number", "text") or not (found and found.value):
            return found
        leads = not re.search(r"\w", text.plain[start : start + found.start])
        bold = []
        for match in _BOLD.finditer(text.written, max(start - 2, 0), end + 2):
            if (inner := self._concluded(without_markup(match[1]))) and inner.value:
                shift = match.start(1) - start
                bold.append(Found(inner.value, shift + inner.start, shift + inner.end))
        return found if leads or len(bold) != 1 or "=" in text.plain[start:end] else bold[0]

    def _with_listed_boxes(
        self, last: Reading, text: _Text, cues: Sequence[re.Match[str]], braces: dict[int, int]
    ) -> Reading:
        """Join boxes that have only commas, "and" or "or" between them.

        They are the parts of one answer, or else a hedge, which is no answer.
        """
        listed, later = [last], cues[-1]
        for cue in reversed(cues[:-1]):
            end = braces.get(cue.end() - 1, len(text.plain))
            is_listed = _LISTED.fullmatch(text.plain, end, later.start())
            if not (cue["box"] and later["box"] and is_listed):
                break
            found = self._stated(text.source[cue.end() : end], self.setting._replace(is_boxed=True))
            listed, later = [reading_of(found, cue.end(), cue.start()), *listed], cue
        answers = list(dict.fromkeys(reading.answer for reading in listed))
        if len(answers) == 1 or last.answer is None:
            return last
        if self.answer_type not in ("math", "text") or None in answers:
            return NO_READING
        joined = (", " if self.answer_type == "math" else " ").join(map(str, answers))
        return replace(listed[0], answer=joined, end=last.end)

    def _unless_revised(self, reading: Reading, text: _Text, is_tentative: bool) -> Reading:
        if reading.answer is None:
            return reading
        if taken_back := stance.TAKES_BACK.search(text.plain, reading.end):
            return self._without_cue(text, taken_back.end(), may_lead=False)
        doubt = stance.DOUBTS.search(text.plain[reading.end :])
        if not (doubt or is_tentative):
            return reading
        after = sentence_end(text.plain, reading.start, len(text.plain))
        rest = reading.end + doubt.start() if doubt else after
        later = self._without_cue(text, rest, may_lead=False)
        if later.answer in (None, reading.answer) or self.answer_type in ("text", "letters"):
            return reading
        return later if is_tentative else NO_READING

    def _corrected(self, text: _Text, start: int, limit: int, setting: Setting) -> Reading:
        """Read the answer that follows a denial, as in "is not 8, it is 9"."""
        plain = text.plain
        turn = CORRECTION.search(plain, start, min(limit, sentence_end(plain, start, limit) + 12))
        if not turn or DENIAL.match(plain, turn.end()):
            return NO_READING
        start = turn.end()
        found = self._stated(text.source[start : sentence_end(plain, start, limit)], setting)
        between = plain[start : start + found.start].replace("actually", "") if found else ""
        return NO_READING if re.search(r"\w{4}", between) else reading_of(found, start)

    def _without_cue(self, text: _Text, start: int, may_lead: bool = True) -> Reading:
        source, truncated = " " * start + text.source[start:], text.truncated
        if not (all_sentences := list(sentences(source))):  # The text may be all brackets.
            short = self.answer_type == "text" and len(source.strip()) < _NEARBY and not truncated
            at = max(len(source.rstrip()) - LONGEST, 0)
            found = self._stated(source.rstrip()[at:], self.setting) if short else None
            return reading_of(found, at)
        relevant = [_trimmed_sentence(*each) for each in stance.without_asides(all_sentences)]
        if not relevant:
            return NO_READING
        if self.answer_type == "yes_no":
            relevant = yes_no.without_amendments(relevant)
        (first_at, first), (last_at, last) = relevant[0], relevant[-1]
        may_lead = may_lead and (len(all_sentences) > 1 or not truncated)
        opening = self._concluded(first) if may_lead else None
        if opening and opening.value and not re.search(r"\w", source[: first_at + opening.start]):
            rest = source[first_at + opening.end :]
            if _stands_alone(rest[: 2 * LONGEST], self.answer_type):
                return self._unless_revised(reading_of(opening, first_at), text, False)
        is_a_grade = re.fullmatch(r"\s*\w{1,3}[-+]\s*", last)
        unfinished = _UNFINISHED.search(last.rstrip()[-10:]) and not is_a_grade
        if not truncated and (lead := self._before_details(text, start, relevant)):
            return self._endorsed(relevant) or lead
        if truncated or DECLINES.search(last) or unfinished or _PLANS.match(last):
            return NO_READING
        options = [sentence for _, sentence in relevant[-2:] if _OPTION.match(sentence)]
        if self.answer_type == "choice" and len(options) == 2:
            return self._endorsed(relevant) or NO_READING  # The reply lists the options.
        if self.answer_type == "yes_no":
            last_at, last = yes_no.deciding(relevant)
        found = self._concluded(last)
        may_look_back = self.answer_type in ("number", "date") and len(relevant) > 1
        # A model may announce a letter if its exemplars had options, though its question has none.
        is_letter = any(_LETTER_ALONE.fullmatch(last, cue.end()) for cue in CUE.finditer(last))
        if found is None and may_look_back and not is_letter:
            # A last remark may follow a conclusion in words, but not a step.
            last_at, last = relevant[-2]
            is_a_step = "=" in last or _PLANS.match(last) or DECLINES.search(last) or "?" in last
            found = None if is_a_step else self._concluded(last)
        if self.answer_type == "number" and found and found.value:
            working = [sentence for at, sentence in relevant[-_MOST_STEPS:] if at < last_at]
            found = numbers.worked_out(found, last, working)
        found = self._emphasised(found, text, last_at, last_at + len(last))
        closing = reading_of(found, last_at)
        if closing.answer is not None and stance.CONCLUDES.match(last):
            return closing
        return self._endorsed(relevant) or closing

    def _before_details(self, text: _Text, start: int, relevant: _Sentences) -> Reading | None:
        """The answer that stands before a closing table, list or explanation, if one does."""
        last_at, last = relevant[-1]
        cut = details.start_of_details(text.written[: last_at + len(last)], start)
        bold = list(_BOLD.finditer(text.written, start))
        goes_on = last.startswith("|") or not ("=" in last or details.SUMS_UP.search(last))
        if not cut and self.answer_type == "number" and len(bold) == 1 and goes_on:
            # All that follows the only bold number explains it.
            cut = bold[0].end() if bold[0].end() < last_at and self._concluded(bold[0][1]) else None
        for at, sentence in [each for each in relevant if each[0] < (cut or 0)][:-3:-1]:
            found = self._concluded(sentence.rstrip(" :\n"))
            if found := self._emphasised(found, text, at, at + len(sentence)):
                in_bold = any(match.start() <= at + found.start < match.end() for match in bold)
                # A list of whole sentences may be the working, and what leads to it a premise.
                is_data = self.answer_type == "choice" or not last.rstrip().endswith(".")
                leads_in = re.search(r"[:?]\s*$", sentence) or _PLANS.match(sentence)
                states = in_bold or stance.CONCLUDES.match(sentence) or (is_data and not leads_in)
                return reading_of(found, at) if states and not _PREMISE.search(sentence) else None
        return None

    def _endorsed(self, relevant: _Sentences) -> Reading | None:
        """The option that a reply calls right as it goes through the options, if there is one."""
        readings = (reading_of(self.kind.endorsed(each, self.setting), at) for at, each in relevant)
        named = {reading.answer: reading for reading in readings if reading.answer is not None}
        return NO_READING if len(named) > 1 else next(iter(named.values()), None)

    def _concluded(self, sentence: str) -> Found | None:
        plain = sentence if self.kind.keeps_markup else without_braces(sentence)
        found = self.kind.concluded(plain, self.setting)
        return NO_ANSWER if found and stance.rules_out(plain, found.start) else found


def _trimmed_sentence(at: int, sentence: str) -> tuple[int, str]:
    """Strip a sentence's leading space, and cut a very long one down to its last whole words."""
    start = len(sentence) - len(sentence.lstrip())
    if len(sentence) - start > LONGEST:
        start = sentence.find(" ", len(sentence) - LONGEST) % (len(sentence) + 1)
    return at + start, sentence[start:]


def _stands_alone(rest: str, answer_type: str) -> bool:
    """Whether an answer at the very start stands alone, and does not open a sum or a list."""
    if answer_type == "choice":
        listing = re.search(r"(?:\n[^\w\n]*|(?<!\w )\()[b-e][).]|^[^.\n]*\([b-e]\)", rest, re.I)
        return not listing and not re.match(r"\)? (?:is|are|can|would|seems)\b", rest)
    return answer_type == "yes_no" or bool(answer_type != "text" and re.match(r"\.?[ \t]*\n", rest))


def reading_of(found: Found | None, offset: int, cue: int | None = None) -> Reading:
    if found is None or found.value is None:
        return NO_READING
    return Reading(found.value, offset + found.start, offset + found.end, cue)
