"""The words that announce an answer."""

import re

from cotbench.answers.languages import LANGUAGES, Language, phrases

_OTHERS = [language for name, language in LANGUAGES.items() if name != "English"]
_COMMA = [language for language in _OTHERS if language.decimal_comma]
# Not \b: Chinese and Thai put no space between a cue and its answer.
_WORD_EDGE = r"(?!(?<=[a-zа-я])[a-zа-я])"


def _cue_pattern(languages: list[Language]) -> str:
    cues, labels = phrases("cues", languages), phrases("labels", languages)
    return rf"(?:{cues}){_WORD_EDGE}[ ]*+[:：]?|(?:{labels})[ ]{{0,4}}[:：]"


_ENGLISH = r"""(?x:
      \b(?:(?:final_)?answer|(?:correct|best|right|final|my)\ (?:option|choice|pick|selection))
      (?:\s{0,9}\([^()\n]{3,30}\))?
      (?:(?:\ (?:to|for|among|from|of|here|in)\b[^.:\n]{0,80}?)?,?\s{1,20}+(?:therefore\s|then\s)?
           (?:(?P<denied>isn['’]t|can(?:not|['’]t)\ be(?!\ [a-z]+ed\b|\ found)|(?:would|should)(?:n['’]t|\ not)\ be)
             |is|equals|comes\ (?:out\ )?to|(?P<unreal>would)\ be|(?:should|will|must)\ be)\b\s{0,9}+:?
         | \s{0,20}+[:=] | (?:(?<=\n......)|(?<=^......)|(?<=final\ ......))\ {1,4}[-–—]\s
         | (?:(?<=[\#\n\ ]\ ......)|(?<=\n......)|(?<=^......)|(?<=final\ ......))[ \r]*+(?=\n))
    | \b(?:final|choice|verdict)\ {0,4}:(?=\ {0,4}\S{1,20}\ {0,4}$)
    | \b(?:actually|wait|correction|sorry|oops)\b[^\n]{0,60}?\b(?:it\ is|it's|it\ should\ be|I\ meant?)\b
)"""
_FIRST_LETTERS = {phrase[0] for field in ("cues", "labels") for phrase in phrases(field).split("|")}
CUE = re.compile(
    rf"(?=[{''.join(sorted(_FIRST_LETTERS))}bcwsormfv\\<#])(?:{_ENGLISH}"
    r"|(?P<box>\\(?:boxed|fbox)\s{0,9}\{)|\\boxed (?=\S)|<(?P<tag>answer|final_answer)>"
    r"|^#{4}(?=[ ]*+-?\$?[\d,.]++[ \r]*+$)"
    rf"|{_WORD_EDGE}(?:(?P<comma>{_cue_pattern(_COMMA)})|{_cue_pattern(_OTHERS)})"
    r"|(?P<refused>答案不是|respuesta no es|réponse n['’]est pas|jibu si(?:y?o)?\b))",
    re.I | re.M,
)
