"""What a reply does with a statement: asserts it, or quotes, doubts, checks or takes it back.

The patterns are English words. In another language, every announced answer counts as asserted.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from cotbench.answers.languages import LATE_DENIALS, phrases

Stance = Literal[
    "asserted",
    "tentative",  # A later conclusion overrides it.
    "mentioned",  # Any asserted answer overrides it too.
    "supposed",  # It is not an answer.
    "disowned",  # It is not an answer, and what came before it stands.
    "denied",  # It is not an answer, even if it was asserted earlier.
]

_NEARBY = 200
_SOURCE = re.compile(
    r"\b(?:you|they|he|she|one|some(?:one|body)?|many|most|others|people|readers?|students?|users?"
    r"|colleagues?|friends?|professor|teacher|experts?|authors?|(?:text)?books?|key|hint|note"
    r"|claim(?:s|ed)|insist\w*|tempt\w+|(?:I|we) (?:\w+ )?(?:thought|said|assumed|believed|guessed|wrote))\b",
    re.I,
)
_SAID = re.compile(
    r"""(?: \b(?:sa(?:ys?|id)|claim|think|thought|believ|insist|argu|t(?:ell|old)|wr[io]te|reads|assum
                |guess|suggest|state|expect|(?:might|may|could|often|wrongly)\ (?:conclud|seem|appear))\w*
          | \baccording\ to(?:\ [\w'’-]+){1,5}
        )\W+(?:(?:me|us|that|like|the|an?|its|correct|right|final|best)\W+){0,5}$""",
    re.I | re.X,
)
_OWN_VOICE = re.compile(
    r"\b(?:(?:I|we)(?:['’]d| would| can| still| now| \w+ly)*|(?:you|one) (?:can|must)|this|which|that)"
    r" (?:say|think|believe|state|tell|write|guess|suggest)s?\b",
    re.I,
)
# Any other word before "answer" may mean that it is not the reply's own answer.
_QUALIFIED = re.compile(r"\b(?:an?|the) (?:[\w-]+ ){1,3}$|\ban? $", re.I)
_THE_ONE = re.compile(
    r"\b(?:the|my|our) (?:(?:final|correct(?:ed)?|right|best|true|real|actual|exact|revised|updated|new|only"
    r"|closest|overall|numeric\w*|rounded|simplified|required|most \w+) )*$|[,:] *$",
    re.I,
)
_AGREES = re.compile(
    r"\b(?:I agree|I concur|(?:which|that|this|they|you|he|she)(?: is| are|['’]s|['’]re) (?:right|correct))\b",
    re.I,
)
_NOT_THE_ONE = re.compile(
    r"\b(?:wrong|incorrect|false|mistaken|tempting|naive|intuitive|common(?:est)?|popular|usual|distractor"
    r"|previous|earlier|original|initial|first|old|second[- ]best|next[- ]best|(?:an)?other|alternative"
    r"|given|suggested|proposed|their|his|her|(?!(?:question|problem|it|that|here)['’])\w+['’]s) (?:(?!the |an? |so )\w+ )?$",
    re.I,
)
_SUPPOSED = re.compile(
    r"\b(?:if|whether|suppos\w+|assum\w+)\s+(?:that\s+)?(?:the|our|my)\s+(?:\w+\s+)?$", re.I
)
_CONDITION = re.compile(
    r"\b(?:if|otherwise|unless|without|suppos\w+|instead)\b|^\W*(?:had|were)\b", re.I
)
_MAYBE = re.compile(r"\b(?:maybe|perhaps|possibly|my (?:guess|hunch)|so far)\b", re.I)
_IN_QUOTES = re.compile(r"""(?:^|\s)["“'‘](?:the |final |correct )*$|\byour $""", re.I)
_NEW_CLAUSE = re.compile(
    r"[.!?]\s|[\n;]|,\s(?:but|so|and|yet)\b|\b(?:therefore|thus|hence)\b", re.I
)
CONTRAST = re.compile(r"\b(?:but|however|yet|whereas)\b|;")

_DEGREE = r"(?:(?:probab|definite|certain|clear|sure|like|obvious|actual|real|possib)ly )?"
DENIAL = re.compile(
    rf"[\s:]*+(?:almost |most )?{_DEGREE}(?:{phrases('denials')}|NOT|unlikely to be)"
    r"(?![A-Za-zÀ-ɏа-я-]|\s+(?:true|false|plausible)|[ .]*+$)"
)
_DISBELIEF = (
    rf"\b(?:I|we) {_DEGREE}(?:(?:do|would)(?: not|n['’]t) {_DEGREE}(?:think|believe|say)|doubt)"
)
_DISBELIEVES = re.compile(rf"{_DISBELIEF} (?:that )?(?:the |my )?(?:\w+ )?$", re.I)
_RULES_OUT = re.compile(
    rf"(?:{_DISBELIEF} (?:\w+ ){{0,5}}(?:is|are|be|it['’]s)"
    rf"|(?:\b(?:(?:can)?not|never|unlikely)|n['’]t) {_DEGREE}(?:seem |appear )?(?:to )?be)"
    r" (?:option )?\W*$",
    re.I,
)
_LATE_DENIAL = re.compile(LATE_DENIALS)
CORRECTION = re.compile(
    r"(?:[,;.—–-]\s*+(?:but\s+|rather,?\s+)*(?:[Ii]t is|[Ii]t['’]s|[Ii]t (?:should|must) be|es ist|es)"
    r"|\bbut(?: rather)?|\bsondern|\bsino|\bmais|而是|, а)(?![a-z])"
)
DECLINES = re.compile(
    r"\b(?:can\s?not|can't|unable to|impossible to|not possible to|no way to)\s+(?:be\s+)?"
    r"(?:determin|answer|say|tell|know|calculat|solv|find)|\b(?:do not|don't) know|\bnot sure"
    r"|\b(?:not enough|insufficient|more) information|^\W*(?:\w+\s+){0,9}?(?:unknown|unclear)\b"
    r"|\bit depends\b|^\s*dependent on\b",
    re.I,
)

_PAUSE = r"(?:wait|hmm+|oops|actually|sorry|hold on)"
TAKES_BACK = re.compile(
    rf"""\b(?:
        (?:{_PAUSE}|no|but)\W{{1,3}}(?:that|this)(?:\ is|['’]s|\ was|\ seems)?\ ?
            (?:wrong|incorrect|a\ mistake|(?:not|n['’]t|\ isn['’]t|can(?:not|['’]t)\ be)\ (?:quite\ )?(?:right|correct))
      | {_PAUSE}\W{{1,3}}no(?=\s?[,.:;!—–-]) | no\W{{1,3}}wait | (?:scratch|strike)\ that | I\ take\ (?:that|it)\ back
      | (?:{_PAUSE}|no)\W{{1,3}}I\ (?:meant?|mis\w+|forgot|made\ an?\ \w+|was\ wrong)(?![^.\n]{{0,80}}\b(?:earlier|previous|before))
      | I\ mis(?:read|counted|calculated)(?![^.\n]{{0,80}}\b(?:earlier|previous|before|first))
      | (?:correction|edit)(?=\W{{0,2}}:) | on\ second\ thoughts? | let\ me\ (?:redo|correct|start\ (?:over|again))
    )\b | (?:\.\.\.|…|—|--)\s?no,""",
    re.I | re.X,
)
DOUBTS = re.compile(
    rf"(?:^|[.!?\n]\W{{0,9}})(?:(?:but )?(?!sorry){_PAUSE}\b|but\b(?=[^.\n]{{1,200}}\b(?:so|therefore)\b))",
    re.I,
)

_CHECK = re.compile(
    r"\W*+(?:\w+,? ){0,2}?(?:(?:to|let['’]s|let (?:me|us)|we can|I can) (?:\w+[ -])?(?:check|verify|confirm)"
    r"|(?:check(?:ing)?|verification|verify(?:ing)?|proof)(?: \w+){0,2}\W{0,3}:|as a check)",
    re.I,
)
CONCLUDES = re.compile(
    r"\W*+(?:so|therefore|thus|hence|there (?:are|is)|in (?:conclusion|summary|total|all))\b", re.I
)
_ASIDE = re.compile(
    r"""\s*\(if\b | \W*+(?:
        if\b[^,\n]{0,80}\b(?:as\ well(?!\ as)|also|too|instead)\b
      | (?:\w+\ )?hope\b | thanks?\b | (?:good|great|nice)\ (?:luck|question|job|work) | happy\ \w+ing\b | try\ (?:it|one|another)\b
      | [^\d\n]{0,80}?\b(?:(?<=\ )if\ you\ (?:need|want|like|have\ any)|if\ you\ (?:share|send|paste|provide)|let\ me\ know|feel\ free|(?:just|hesitate\ to)\ (?:ask|say|tell|send)|(?:happy|glad)\ (?:to|I)\b
            |I\ (?:can|could)\ (?:also\ )?(?:provide|solve|redo|share|show|explain|walk|go\ (?:over|through)|help|give|make|write|draw|break))
      | (?:if|should|in\ case)\ (?:you|it|that)\b.*\b(?:I(?:\ can|\ could|\ will|['’]ll|['’]d|['’]m)|me|ask)\b
      | (?!(?:can|could|did)\ you)(?=.*\?\W*$).*\b(?:you|your|me|want|need|(?:shall|should|can)\ I|any\w*|help\w*|sense|clear\w*)\b
      | (?!(?:or|but|wait|maybe|how\ m\w+|wh\w+|\w+\ (?:you|it))\b)\D+\?\W*$
      | (?:my\ )?(?:confidence|certainty|probability|score|rating|source|reference|note|p\.?s\b|tip|difficulty|steps?\ (?:used|taken)|time\ taken|tokens)
            (?:\ \w+){0,2}\W{0,3}(?:[:=|(]|\bis\b|\d)
      | I(?:\ am|['’]m)\ (?:about\ |\w+ly\ )?\d+\s?%\ (?:sure|confident|certain)\W*$
      | no\ (?:correction|change|revision)s?\ (?:is\ |are\ )?(?:needed|necessary|required)\W*$
      | (?:that|this|it)\ took\ (?:me\ )?\w+\ steps | (?:by\ the\ way|incidentally|for\ comparison|fun\ fact)\b
      | (?:if|had|were)\b[^\n]{0,200}?\bit\ would\b
      | (?:had\ \w|if\b[^,\n]{0,80}\b(?:were|had\ been|instead)\b)[^\n]{0,200}\bwould\b
      | (?:\w+\ ){0,3}?(?:careless|hasty|naive|tempting|common(?:est)?|popular)\ (?:\w+\ ){0,2}?
            (?:readers?|students?|mistake|error|trap|pick|guess|answer|choice|option|slip)\b
      | (?:many|most|some)\ (?:\w+\ )?(?:would\ |might\ |often\ |wrongly\ )?(?:pick|choose|say|answer|guess|think|argue)\b
      | (?:so\ |thus,?\ |therefore,?\ )?(?:the|my|our|this)\ (?:calculation|answer|result|solution)\ (?:is\ (?:correct|right)|checks\ out)\W*$
    )""",
    re.I | re.X,
)


def stance(cues: Sequence[re.Match[str]], text: str, end: int) -> Stance:
    """The reply's stance toward the answer that the last of `cues` announces.

    The statement runs to `end`.
    """
    cue, boxed, box = cues[-1], bool(cues[-1]["box"]), cues[-1].start()
    if boxed and len(cues) > 1 and not text[cues[-2].end() : cue.start()].strip(" \n$"):
        cue = cues[-2]  # The box follows "the answer is", which is the real cue.
    lead, statement = text[max(cue.start() - _NEARBY, 0) : cue.start()], text[cue.start() : end]
    sentence, clause = re.split(r"[.!?]\s|\n", lead)[-1], _NEW_CLAUSE.split(lead)[-1]
    is_aside = _ASIDE.match(whole := sentence + statement) or _CHECK.match(whole)
    if boxed and re.search(r"\bnot[\s$]*$", text[max(box - 9, 0) : box]):
        return "denied"
    if cue["box"]:
        return "mentioned" if is_aside else "asserted"
    if _SUPPOSED.search(sentence) or (cue["unreal"] and _CONDITION.search(whole)):
        return "mentioned" if boxed else "supposed"
    if re.search(r"\w\W{0,3}\?\W*$", statement[len(cue[0]) :][-9:]):
        return "supposed"
    if _DISBELIEVES.search(clause):
        return "denied"
    reported = _SAID.search(clause) and not _OWN_VOICE.search(clause)
    if reported and _AGREES.search(text, cue.end(), end + 40):
        return "asserted"
    source = _SOURCE.search(clause.rpartition(", ")[2] if boxed else clause)
    if _NOT_THE_ONE.search(clause) or (reported and source):
        return "disowned"
    qualified = _QUALIFIED.search(clause) and not _THE_ONE.search(clause)
    if reported or qualified or is_aside or _IN_QUOTES.search(sentence) or " if " in statement:
        return "mentioned"
    return "tentative" if _MAYBE.search(clause) else "asserted"


def denies(cue: re.Match[str], statement: str) -> bool:
    denial = DENIAL.match(statement) or _LATE_DENIAL.search(statement)
    return bool(cue["denied"] or cue["refused"] or denial)


def rules_out(sentence: str, start: int) -> bool:
    """Whether the sentence says that the result is not what stands at `start`."""
    return bool(_RULES_OUT.search(sentence[max(start - _NEARBY, 0) : start]))


def without_asides(sentences: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Yield the sentences that are not asides or checks. A check lasts until a new conclusion."""
    checking, first = False, True
    for at, sentence in sentences:
        opening = sentence.lstrip()[: 2 * _NEARBY]
        goes_on = checking and not CONCLUDES.match(opening)
        if checking := not first and bool(goes_on or _CHECK.match(opening)):
            continue
        if not _ASIDE.match(opening):
            first = False
            yield at, sentence
        elif turn := re.search(r", but\b", sentence):
            yield at + turn.end(), sentence[turn.end() :]
