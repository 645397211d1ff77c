"""Reading a multiple-choice answer, given by its letter or by its text."""

import re
from collections.abc import Sequence
from functools import lru_cache

from cotbench.answers import numbers
from cotbench.answers.markup import with_plain_characters, without_braces, without_markup
from cotbench.answers.numerals import find_numbers, is_whole
from cotbench.answers.values import NO_ANSWER, Found, plain_words
from cotbench.core.item import option_letters

_LETTER = re.compile(
    r"""
      (?<!\b[Pfgh])(?<!sin|cos|tan)\(\s*(?P<bracketed>[A-Za-z])\s*\) | \[(?P<squared>[A-Za-z])\]
    | \b(?i:option|choice|letter)\s+(?P<named>[A-Z]\b|[a-z]\b(?!\s+[a-z]))
    | (?<![\w'’/.(∠-])(?P<closed>[A-Za-z])\s?\)
    | (?<![\dA-Za-zÀ-ɏ_'’/.\\∠△⊙-])(?<![a-zP]\()(?<!angle\ |point\ )(?P<bare>[A-Za-z])(?![\dA-Za-zÀ-ɏ_'’/-]|\.\w|\s*[=+*^])
    """,
    re.X,
)
_LETTERS = r"\d_A-Za-zÀ-ɏͰ-ӿ"  # These are the scripts that put spaces between words.
_AFTER_A_LETTER = r"\s*(?:$|[B-HJ]\b(?![-'’])|[.,:;!&\n\"'()-]|[^\x00-\u024f]|(?:or|and|because|since|as|which|is)\b)"
_REJECTS = re.compile(
    r"\bnot\b|\bn(?:one of|either)\b|n['’]t\b|\b(?:wrong|incorrect|ruled? out|eliminated?|excluded?|distractor|trap)\b|[❌✗✘]",
    re.I,
)
_CLAUSE = re.compile(r"(?=[,;]\s|\b(?:but|while|whereas|because|since)\b)")
_CHOOSES = re.compile(
    r"\b(?:I|we)(?:['’]ll|['’]d| will| would| must| should)? (?:go with|choose|pick|select|lean towards?)\b"
    r"|\b(?:that|this|which) leaves(?: only| us with)?|\b(?:correct|right|best) one is"
    r"|\b(?:ich wähle|je choisis|elijo)|(?<!不)(?<!不能)(?<!不应)选择?(?=\s*[(（]?[A-J])",
    re.I,
)
_CALLED_RIGHT = re.compile(
    r"(?:\b(?:is|seems|must be) (?:\w+ )?(?:the )?(?:correct|right|best|answer)(?: \w+)?|[:–—-] ?correct|正确|が正解です|[를을] ?선택합니다|[✓✔✅])\W*$",
    re.I,
)
_JOINED = re.compile(r"(?:\bor|\band|/|,|&|^\s*;?)\s*(?:option\s*)?$", re.I)
_CONTRAST = re.compile(r"\b(?:because|since|as|not|but|while|which|is|are)\b", re.I)


def _find_letters(text: str, choices: Sequence[str]) -> list[tuple[Found, re.Match[str]]]:
    letters: list[tuple[Found, re.Match[str]]] = []
    for match in _LETTER.finditer(text):
        kind = match.lastgroup or ""
        letter = match[kind]
        is_at_start = not text[: match.start()].strip(" \n:\"'(")
        # A bare letter may be the article, the pronoun or a variable.
        may_be_a_word = letter in "AI" or letter.islower()
        if kind == "bare" and may_be_a_word and not re.match(_AFTER_A_LETTER, text[match.end() :]):
            option = choices[0] if letter == "A" and choices else "\0"
            if not text[match.end() :].strip().lower().startswith(option.lower()):
                continue
        if kind == "bare" and letter.islower() and not (is_at_start or letters):
            continue
        if letter.lower() in option_letters(choices):
            letters.append((Found(letter.lower(), *match.span(kind)), match))
    return letters


def _by_letter(choices: Sequence[str]) -> dict[str, str]:
    return dict(zip(option_letters(choices), choices, strict=False))


def _find_by_text(text: str, choices: Sequence[str]) -> list[Found]:
    """The options whose text occurs, less those that are only part of a longer one."""
    options: list[Found] = []
    for letter, choice in _by_letter(choices).items():
        tokens = re.findall(r"\w+(?:[.,]\d+)*|\S", _without_formatting(choice))
        words = r"\s*".join(map(re.escape, tokens))
        pattern = rf"(?<![{_LETTERS}/.:-]){words}(?![{_LETTERS}]|[.,/:]\d|(?<=\b[Nn]o) [a-z])"
        twins = sum(other.casefold() == choice.casefold() and other != choice for other in choices)
        if words and (match := re.search(pattern, text, 0 if twins else re.I)):
            found, is_number = Found(letter, *match.span()), re.fullmatch(r"[\d.,]+", choice)
            options += [found] if not is_number or is_whole(text, found) else []
    kept: list[Found] = []
    for option in sorted(options, key=lambda found: (found.start, -found.end)):
        kept += [] if kept and option.end <= kept[-1].end else [option]
    return kept or _find_by_value(text, choices)


def _only_number(text: str) -> Found | None:
    found = find_numbers(text, words=False)
    return found[0] if len(found) == 1 and is_whole(text, found[0]) else None


def _find_by_value(text: str, choices: Sequence[str]) -> list[Found]:
    number = _only_number(text)
    return [
        number._replace(value=letter)
        for letter, choice in _by_letter(choices).items()
        if number
        and (own := _only_number(choice))
        and numbers.same(str(number.value), str(own.value))
        # Otherwise the text search would have found it, had its case not differed.
        if choice.casefold() not in text.casefold()
    ]


def _one_option(options: list[Found], choices: Sequence[str]) -> Found | None:
    agree = all(same(str(options[0].value), str(option.value), choices) for option in options)
    return next(iter(options), None) if agree else NO_ANSWER


def same(answer: str, gold: str, choices: Sequence[str]) -> bool:
    """Whether two letters name the same text, which some published questions offer twice."""
    texts = _by_letter(choices)
    return answer == gold or texts.get(answer, answer) == texts.get(gold, gold)


def gold(text: str, choices: Sequence[str]) -> str | None:
    letters, texts = option_letters(choices), [choice.strip() for choice in choices]
    if (letter := re.fullmatch(r"\(?([a-z])[).]?", text.lower())) and letter[1] in letters:
        return letter[1]
    alike = [each for each in texts if each.casefold() == text.casefold()]
    option = text if text in texts else alike[0] if len(set(alike)) == 1 else None
    return None if option is None else letters[texts.index(option)]


@lru_cache(4096)
def _without_formatting(choice: str) -> str:
    return without_braces(without_markup(with_plain_characters(choice)))


def _whole_text_option(text: str, choices: Sequence[str]) -> Found | None:
    """The option whose text is all of `text`. It goes before letters, as "A and B" holds some."""
    compact = "".join(text.split()).strip(":.。")
    is_a_letter = re.fullmatch(r"\W*[A-Za-z]?\W*", compact)
    for letter, choice in _by_letter(choices).items():
        if compact == "".join(_without_formatting(choice).split()).strip(".") and not is_a_letter:
            return Found(letter, len(text) - len(text.lstrip(" :")), len(text.rstrip(" .\n")))
    return None


def stated(text: str, choices: Sequence[str]) -> Found | None:
    if exact := _whole_text_option(text, choices):
        return exact
    letters = _find_letters(text, choices)
    if not letters:
        clause = re.split(r"\b(?:because|since|not|rather than)\b", text)[0]
        named = _one_option(_find_by_text(clause, choices) or _find_by_text(text, choices), choices)
        return named or (NO_ANSWER if re.fullmatch(r'[\s:]*["“][^"”]+["”]\W*', text) else None)
    first, match = letters[0]
    for other, next_match in letters[1:2]:
        between = text[match.end() : next_match.start()]
        option_text = _by_letter(choices).get(str(first.value), "")
        listed = _JOINED.search(between) or plain_words(between) == plain_words(option_text)
        if listed and not _CONTRAST.search(between.replace(option_text, "")):
            return _one_option([first, other], choices)
    return first


def _without_rejected(sentence: str, choices: Sequence[str]) -> str:
    """Blank the clauses that reject something, unless the "not" is part of an option's text."""
    if any(choice.casefold() in sentence.casefold() for choice in filter(_REJECTS.search, choices)):
        return sentence
    clauses = _CLAUSE.split(sentence)
    return "".join(" " * len(clause) if _REJECTS.search(clause) else clause for clause in clauses)


def endorsed(sentence: str, choices: Sequence[str]) -> Found | None:
    """The option that a sentence chooses, or calls right."""
    if chosen := _CHOOSES.search(sentence):
        found = stated(" " * chosen.end() + sentence[chosen.end() :], choices)
        lead = sentence[chosen.end() : found.start] if found else ""
        return found if re.fullmatch(r"(?:\W|option|answer|choice|the)*", lead, re.I) else None
    at = 0
    for clause in _CLAUSE.split(_without_rejected(sentence, choices)):
        if called := _CALLED_RIGHT.search(clause):
            subject = " " * at + re.sub(r"^, ", "  ", clause[: called.start()].rstrip()) + "."
            return stated(subject, choices)
        at += len(clause)
    return None


def concluded(sentence: str, choices: Sequence[str]) -> Found | None:
    if exact := _whole_text_option(sentence, choices):
        return exact
    sentence = _without_rejected(sentence, choices)
    letters = []
    for found, match in _find_letters(sentence, choices):
        lead = sentence[: match.start()]
        if not match["bare"] or re.fullmatch(r"\W*|.*(?:\b(?:is|be|so)|['’]s):?\s+", lead):
            letters.append(found)
    if not letters and "=" in sentence:
        result = sentence.rfind("=") + 1
        sentence = " " * result + sentence[result:]
    return _one_option(letters or _find_by_text(sentence, choices), choices)
