"""An option, given by its letter or by its text."""

import re
from collections.abc import Sequence
from functools import lru_cache

from cotbench.answers.markup import without_braces, without_markup
from cotbench.answers.numbers import same_number
from cotbench.answers.numerals import find_numbers, is_whole
from cotbench.answers.values import NO_ANSWER, Found, plain_words
from cotbench.core.item import option_letters

_LETTER = re.compile(
    r"""
      \(\s*(?P<bracketed>[A-Za-z])\s*\) | \[(?P<squared>[A-Za-z])\]
    | \b(?i:option|choice|letter)\s+(?P<named>[A-Z]\b|[a-z]\b(?!\s+[a-z]))
    | (?<![\w'’/.-])(?P<closed>[A-Za-z])\s?\)
    | (?<![\dA-Za-zÀ-ɏ_'’/.\\-])(?P<bare>[A-Za-z])(?![\dA-Za-zÀ-ɏ_'’/-]|\.\w|\s*[=+*^])
    """,
    re.X,
)
_LETTERS = r"\d_A-Za-zÀ-ɏͰ-ӿ"  # of the scripts that put spaces between words
_AFTER_A_LETTER = r"\s*(?:$|[B-HJ]\b(?![-'’])|[.,:;!&\n\"'()-]|[^\x00-\u024f]|(?:or|and|because|since|as|which|is)\b)"
_REJECTS = re.compile(
    r"\bnot\b|\bn(?:one of|either)\b|n['’]t\b|\b(?:wrong|incorrect|ruled? out|eliminated?|excluded?|distractor|trap)\b",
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


def _letters(text: str, choices: Sequence[str]) -> list[tuple[Found, re.Match[str]]]:
    found: list[tuple[Found, re.Match[str]]] = []
    for match in _LETTER.finditer(text):
        kind = match.lastgroup or ""
        letter = match[kind]
        opens = not text[: match.start()].strip(" \n:\"'(")
        # A bare letter may be the article, the pronoun or a variable.
        word = letter in "AI" or letter.islower()
        if kind == "bare" and word and not re.match(_AFTER_A_LETTER, text[match.end() :]):
            option = choices[0] if letter == "A" and choices else "\0"
            if not text[match.end() :].strip().lower().startswith(option.lower()):
                continue
        if kind == "bare" and letter.islower() and not (opens or found):
            continue
        if letter.lower() in option_letters(choices):
            found.append((Found(letter.lower(), *match.span(kind)), match))
    return found


def _by_text(text: str, choices: Sequence[str]) -> list[Found]:
    """The options whose text occurs, less those that are only part of a longer one."""
    found = []
    for letter, choice in zip(option_letters(choices), choices, strict=False):
        words = r"\s*".join(map(re.escape, re.findall(r"\w+(?:[.,]\d+)*|\S", _as_read(choice))))
        pattern = rf"(?<![{_LETTERS}/.:-]){words}(?![{_LETTERS}]|[.,/:]\d)"
        twins = sum(other.casefold() == choice.casefold() and other != choice for other in choices)
        match = re.search(pattern, text, 0 if twins else re.I) if words else None
        if match and (
            not re.fullmatch(r"[\d.,]+", choice) or is_whole(text, Found(letter, *match.span()))
        ):
            found.append(Found(letter, *match.span()))
    return [
        each
        for each in found
        if not any(
            other.start <= each.start and each.end <= other.end
            for other in found
            if (other.end - other.start, str(each.value))
            > (each.end - each.start, str(other.value))
        )
    ] or _by_value(text, choices)


def _by_value(text: str, choices: Sequence[str]) -> list[Found]:
    numbers = find_numbers(text, words=False)
    if len(numbers) != 1 or not is_whole(text, numbers[0]):
        return []
    return [
        numbers[0]._replace(value=letter)
        for letter, choice in zip(option_letters(choices), choices, strict=False)
        if len(own := find_numbers(choice, words=False)) == 1
        and is_whole(choice, own[0])
        and choice.casefold() not in text.casefold()  # it would have been found but for its case
        and same_number(str(numbers[0].value), str(own[0].value))
    ]


def _one_option(found: list[Found], choices: Sequence[str]) -> Found | None:
    if not found:
        return None
    first = str(found[0].value)
    return found[0] if all(same_option(first, str(f.value), choices) for f in found) else NO_ANSWER


def same_option(answer: str, gold: str, choices: Sequence[str]) -> bool:
    """Some published questions offer the same text twice."""
    texts = dict(zip(option_letters(choices), choices, strict=False))
    return answer == gold or texts.get(answer, answer) == texts.get(gold, gold)


def gold(text: str, choices: Sequence[str]) -> str | None:
    letters, texts = option_letters(choices), [choice.strip() for choice in choices]
    if (letter := re.fullmatch(r"\(?([a-z])[).]?", text.lower())) and letter[1] in letters:
        return letter[1]
    alike = [each for each in texts if each == text] or [
        each for each in texts if each.casefold() == text.casefold()
    ]
    return letters[texts.index(alike[0])] if len(set(alike)) == 1 else None


@lru_cache(4096)
def _as_read(choice: str) -> str:
    return without_braces(without_markup(choice))


def _exactly(text: str, choices: Sequence[str]) -> Found | None:
    """The whole text is an option's. That comes first, as "(x, y)" or "A and B" holds letters too."""
    said = "".join(text.split()).strip(":.。")
    for letter, choice in zip(option_letters(choices), choices, strict=False):
        if said == "".join(_as_read(choice).split()).strip(".") and not re.fullmatch(
            r"\W*[A-Za-z]?\W*", said
        ):
            return Found(letter, len(text) - len(text.lstrip(" :")), len(text.rstrip(" .\n")))
    return None


def stated(text: str, choices: Sequence[str]) -> Found | None:
    if exact := _exactly(text, choices):
        return exact
    letters = _letters(text, choices)
    if not letters:
        clause = re.split(r"\b(?:because|since|not|rather than)\b", text)[0]
        named = _one_option(_by_text(clause, choices) or _by_text(text, choices), choices)
        return named or (NO_ANSWER if re.fullmatch(r'[\s:]*["“][^"”]+["”]\W*', text) else None)
    first, match = letters[0]
    for other, next_match in letters[1:2]:
        between = text[match.end() : next_match.start()]
        own_text = dict(zip(option_letters(choices), choices, strict=False)).get(
            str(first.value), ""
        )
        listed = _JOINED.search(between) or plain_words(between) == plain_words(own_text)
        if listed and not _CONTRAST.search(between.replace(own_text, "")):
            return _one_option([first, other], choices)
    return first


def _without_rejected(sentence: str, choices: Sequence[str]) -> str:
    """Unless it is an option's own text that says "not"."""
    if any(_REJECTS.search(each) and each.casefold() in sentence.casefold() for each in choices):
        return sentence
    clauses = _CLAUSE.split(sentence)
    return "".join(" " * len(each) if _REJECTS.search(each) else each for each in clauses)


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
    if exact := _exactly(sentence, choices):
        return exact
    sentence = _without_rejected(sentence, choices)
    letters = [
        found
        for found, match in _letters(sentence, choices)
        if not match["bare"]
        or re.fullmatch(r"\W*|.*(?:\b(?:is|be|so)|['’]s):?\s+", sentence[: match.start()])
    ]
    if not letters and "=" in sentence:
        result = sentence.rfind("=") + 1
        sentence = " " * result + sentence[result:]
    return _one_option(letters or _by_text(sentence, choices), choices)
