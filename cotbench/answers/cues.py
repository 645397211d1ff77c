"""The words that announce an answer, and those that end a reply's own text."""

import re

from cotbench.answers.languages import END_OF_TURN, LANGUAGES, LATE_DENIALS, Language, phrases

_OTHERS = [language for name, language in LANGUAGES.items() if name != "English"]
_COMMA = [language for language in _OTHERS if language.decimal_comma]
# Not \b: Chinese and Thai put no space between a cue and its answer.
_WORD_EDGE = r"(?!(?<=[a-zа-я])[a-zа-я])"


def _announcing(languages: list[Language]) -> str:
    cues, labels = phrases("cues", languages), phrases("labels", languages)
    return rf"(?:{cues}){_WORD_EDGE}[ ]*+[:：]?|(?:{labels})[ ]{{0,4}}[:：]"


_ENGLISH = r"""(?x:
      \b(?:answer|correct\ (?:option|choice)|best\ (?:option|choice))
      (?:\s{0,9}\([^()\n]{3,30}\))?
      (?:(?:\ (?:to|for|among|from|of|here|in)\b[^.:\n]{0,80}?)?,?\s{1,20}+(?:therefore\s|then\s)?
           (?:(?P<denied>isn['’]t|can(?:not|['’]t)\ be(?!\ [a-z]+ed\b|\ found)|(?:would|should)(?:n['’]t|\ not)\ be)
             |is|(?P<unreal>would)\ be|(?:should|will|must)\ be)\b\s{0,9}+:?
         | \s{0,20}+[:=])
    | \b(?:actually|wait|correction|sorry|oops)\b[^\n]{0,60}?\b(?:it\ is|it's|it\ should\ be|I\ meant?)\b
)"""
_FIRST_LETTERS = {each[0] for field in ("cues", "labels") for each in phrases(field).split("|")}
CUE = re.compile(
    rf"(?=[{''.join(sorted(_FIRST_LETTERS))}bcwso\\<#])(?:{_ENGLISH}"
    r"|(?P<box>\\(?:boxed|fbox)\s{0,9}\{)|\\boxed (?=\S)|<(?P<tag>answer|final_answer)>"
    r"|^#{4}(?=[ ]*+-?\$?[\d,.]++[ \r]*+$)"
    rf"|{_WORD_EDGE}(?:(?P<comma>{_announcing(_COMMA)})|{_announcing(_OTHERS)})"
    r"|(?P<refused>答案不是|respuesta no es|réponse n['’]est pas|jibu si(?:y?o)?\b))",
    re.I | re.M,
)
DENIAL = re.compile(rf"[\s:]*+(?:{phrases('denials')}|NOT)(?![a-zа-я])(?!\s+(?:true|plausible))")
LATE_DENIAL = re.compile(LATE_DENIALS)
CORRECTION = re.compile(
    r"(?:[,;.—–-]\s*+(?:but\s+|rather,?\s+)*(?:[Ii]t is|[Ii]t['’]s|[Ii]t (?:should|must) be|es ist|es)"
    r"|\bbut(?: rather)?|\bsondern|\bsino|\bmais|而是|, а)(?![a-z])"
)
SUPPOSITION = re.compile(
    r"\b(?:if|whether|suppos\w+|assum\w+)\s+(?:that\s+)?(?:the|our|my)\s+(?:\w+\s+)?$", re.I
)
CONDITION = re.compile(
    r"\b(?:if|otherwise|unless|without|suppos\w+|instead)\b|^\W*(?:had|were)\b", re.I
)
DECLINES = re.compile(
    r"\b(?:can\s?not|can't|unable to|impossible to|not possible to|no way to)\s+(?:be\s+)?"
    r"(?:determin|answer|say|tell|know|calculat|solv|find)|\b(?:do not|don't) know|\bnot sure"
    r"|\b(?:not enough|insufficient|more) information|^\W*(?:\w+\s+){0,9}?(?:unknown|unclear)\b"
    r"|\bit depends\b|^\s*dependent on\b",
    re.I,
)

_END_OF_TURN = re.compile("|".join(map(re.escape, END_OF_TURN)))
_OUR_NEXT_QUESTION = re.compile(r"(?:\n|(?<=[.!])\s)[ \t*#]{0,20}+Q\s?:")
NEXT_QUESTION = re.compile(
    rf"(?:\n[ \t*#]{{0,20}}+(?:{phrases('questions')})|(?<=[.!]) Q)\s?\d{{0,3}}\**+\s?[:：]"
    r"|\n[ \t*#]{0,20}+(?:question|problem|exercise)\s?\d{1,3}\.",
    re.I,
)
ANSWER_LABEL = re.compile(
    rf"\n[ \t*#]{{0,20}}+(?:answer|{phrases('labels')})\d*+\**+\s?[:：]", re.I
)
_SAYS_SOMETHING = re.compile(r"[^\w\n]{0,20}+\w")


def own_text(text: str) -> str:
    """The text before the turn ends, or the model goes on to a question of its own.

    "Problem:" or "Q1:" may be part of a rationale, so those count only once an answer is announced.
    """
    for ending in (_END_OF_TURN, _OUR_NEXT_QUESTION):
        text = text[: found.start()] if (found := ending.search(text)) else text
    if not NEXT_QUESTION.search(text):
        return text
    cues = (cue for cue in CUE.finditer(text) if not (cue["denied"] or cue["unreal"]))
    cue = next((each for each in cues if _SAYS_SOMETHING.match(text, each.end())), None)
    return (
        text[: found.start()] if cue and (found := NEXT_QUESTION.search(text, cue.end())) else text
    )
