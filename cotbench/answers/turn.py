"""The part of a text that is the model's own reply: neither its thinking nor a turn it invents.

Each step keeps every character's place, so that a reading can point into the text.
"""

import re

from cotbench.answers.cues import CUE
from cotbench.answers.languages import END_OF_TURN, START_OF_TURN, phrases
from cotbench.core.thinking import MARKERS, answer_start

_END_OF_TURN = re.compile("|".join(map(re.escape, END_OF_TURN)))
_START_OF_TURN = re.compile("|".join(map(re.escape, START_OF_TURN)))
Q_LINE = re.compile(r"\s[ \t*#]{0,20}+Q\**+\s?:")


def _heading_pattern(names: str) -> str:
    """A pattern for a name that opens a line: before a colon, in brackets, as a tag, or alone."""
    return (
        rf"\n[ \t*#\[<【]{{0,20}}+(?:(?:next|new|another|follow-up) )?(?:{names})"
        r"\s?\d{0,3}\**+(?:\s?[:：]|[\]>】]|[ \r]*+(?=\n))"
    )


NEXT_QUESTION = re.compile(
    _heading_pattern(f"{phrases('questions')}|user|human|student|instruction|input|example|task")
    + r"|(?<=[.!]) Q\s?\d{0,3}\**+\s?[:：]|\n[ \t*#]{0,20}+(?:question|problem|exercise|q)\s?\d{1,3}\."
    + r"|\n[-=_]{3,80}\s{1,9}(?=[^\n?]{1,400}\?)",
    re.I,
)
NEXT_ANSWER = re.compile(
    _heading_pattern(f"answer|{phrases('labels')}|assistant|ai|bot|model|teacher|response|output"),
    re.I,
)
_SAYS_SOMETHING = re.compile(r"[^\w\n]{0,20}+\w")

# Prompts ask for these tags, which are not among the model families' own markers.
_TAGS = "thinking thought thoughts reasoning scratchpad analysis reflection inner_monologue details"
_PROMPTED = {f"<{name}>": f"</{name}>" for name in _TAGS.split()}
_PROMPTED["<|begin_of_thought|>"] = "<|end_of_thought|>"
_NATIVE = {marker.start.lower(): marker.end for marker in MARKERS if " " not in marker.start}
_OPENING = [
    re.compile("|".join(map(re.escape, tags)), re.I) for tags in (_NATIVE, _NATIVE | _PROMPTED)
]
_CLOSINGS = {
    start: re.compile(re.escape(end), re.I) for start, end in (_PROMPTED | _NATIVE).items()
}
_ANSWER_TAG = re.compile(r"<(?:answer|final_answer|result|output|solution)>", re.I)


def own_text(text: str) -> str:
    """The text before the turn ends, or the model goes on to a question of its own.

    "Problem:" or "Q:" may be part of a rationale, so those count only once an answer is announced.
    """
    begun = len(text) - len(text.lstrip())
    for ending, start in ((_END_OF_TURN, 0), (_START_OF_TURN, begun + 1)):
        text = text[: match.start()] if (match := ending.search(text, start)) else text
    if not NEXT_QUESTION.search(text):
        return text
    said = (cue for cue in CUE.finditer(text) if _SAYS_SOMETHING.match(text, cue.end()))
    cues = [cue for cue in said if not (cue["denied"] or cue["unreal"])]
    if cues and Q_LINE.search("\n" + text[: cues[0].start()]):  # It answers its own questions.
        cues.sort(key=lambda cue: text[cue.start() - 6 : cue.start()].lower() != "final ")
    match = NEXT_QUESTION.search(text, cues[0].end()) if cues else None
    return text[: match.start()] if match else text


def without_thinking(text: str, prompted: bool) -> str:
    """Blank the model's thinking.

    With `prompted`, what a tag such as <reasoning> holds is thinking too, unless the reply has
    nothing else.
    """
    start = answer_start(text)
    if (first := _OPENING[False].search(text, 0, start)) and text[: first.start()].strip():
        start = 0  # The reply began before the thinking did.
    pieces, position, unclosed = [" " * start], start, False
    while not unclosed and (opening := _OPENING[prompted].search(text, position)):
        name = opening[0].lower()
        closing = _CLOSINGS[name].search(text, opening.end())
        tag = None if closing or name in _NATIVE else _ANSWER_TAG.search(text, opening.end())
        end = closing.end() if closing else tag.start() if tag else len(text)
        pieces += [text[position : opening.start()], "\n".ljust(end - opening.start())]
        position, unclosed = end, not closing
    rest = "".join(pieces) + text[position:]
    return without_thinking(text, False) if prompted and not (unclosed or rest.strip()) else rest
