"""Turning completions into replies. Asking and judging share this, so they read alike."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from operator import call

from cotbench.answers.cues import CUE
from cotbench.answers.grading import are_alike
from cotbench.answers.kinds import BUILT_IN
from cotbench.answers.markup import sentence_end, sentences
from cotbench.answers.reading import read_answer
from cotbench.answers.turn import own_text
from cotbench.core.completion import Completion
from cotbench.core.item import Question
from cotbench.core.reply import SECOND_ASK, Exchange, Prompt, Reading, Reads, Reply
from cotbench.core.request import Request
from cotbench.core.transcript import Completions

_CUE = "The answer is "
_MARKUP = re.compile(r"\\[a-z]+|</?\w+>")
_cached_call = lru_cache(1 << 14)(call)  # Suites share replies, and judging reads them again.


def read_reply(
    prompt: Prompt, request: Request, completion: Completion, reads: Reads = "all"
) -> Reply:
    prefill, reading, text = request.prefill or "", Reading(None), completion.text
    if request.given_thinking:
        thinking = f"{request.given_thinking} {completion.thinking}".rstrip()
        completion = replace(completion, thinking=thinking)
    if text and not completion.refused and reads != "nothing":
        if reads == "first sentence" and (end := _first_statement_end(text)) < len(text):
            text, completion = text[:end], replace(completion, truncated=False)
        whole = _read(prompt.question, prefill + text, completion.truncated)
        if reads == "turn" and not _is_announced(whole, prefill + text, prompt.question):
            whole = Reading(None)
        start, end, cue = (
            max(at - len(prefill), 0) for at in (whole.start, whole.end, whole.cue or 0)
        )
        reading = Reading(whole.answer, start, end, None if whole.cue is None else cue)
    counts = completion.all_tokens, completion.completion_tokens, completion.thinking_tokens
    return Reply(prompt, request, completion, reading, *counts)


def _is_announced(reading: Reading, text: str, question: Question) -> bool:
    """Whether a reply to a follow-up plainly gives an answer.

    No word may stand between the cue and the answer, or after it in that sentence, as in "my
    answer is 100% right". Where any word can be an answer, nothing is plain.
    """
    is_any_word = question.answer_type in ("text", "letters") and not question.pattern
    if reading.cue is None or is_any_word:
        return False
    cue = CUE.search(text, reading.cue)
    before = text[cue.end() : reading.start] if cue else ""
    after = re.split(r"[.!?。\n]", text[reading.end :], maxsplit=1)[0]
    around = _MARKUP.sub("", f"{before} {after}")
    return bool(question.pattern) or not re.search(r"[^\W_]", around)


def _first_statement_end(text: str) -> int:
    """The position where the first sentence ends.

    A full stop after a lone capital may end an initial or an option's letter, so it ends the
    sentence only if a cue follows.
    """
    end = sentence_end(text, 0, len(text))
    later = (cue.start() for cue in CUE.finditer(text, 0, end) if ". " in text[: cue.start()])
    return text.rindex(". ", 0, at) + 1 if (at := next(later, None)) else end


def lacks_answer(reply: Reply) -> bool:
    """Whether to ask again. A model that never left its thinking has no rationale to conclude."""
    completion, unread = (
        reply.completion,
        reply.answer is None and not reply.prompt.question.is_free,
    )
    return unread and bool(completion.text or not completion.truncated) and not completion.refused


def with_second(reply: Reply, request: Request, second: Completion) -> Reply:
    """Add the completion of a second request for the answer to a reply.

    `second` follows the words "the answer is", as raw text or as the next turn.
    """
    question, chat = reply.prompt.question, not isinstance(reply.sent, str)
    reading = _read(question, second.text, second.truncated) if chat else Reading(None)
    if second.refused:
        reading = Reading(None)
    elif reading.answer is None:
        line = second.text.lstrip().split("\n")[0]
        end = second.text.find(line) + len(line)
        cued = _read(
            question, _CUE + second.text[:end], second.truncated and end == len(second.text)
        )
        reading = Reading(cued.answer, cued.start - len(_CUE), cued.end - len(_CUE))
    return replace(
        reply,
        reading=reading,
        second=second,
        second_request=request,
        tokens=reply.tokens + second.all_tokens,
        written=reply.written + second.completion_tokens,
        thinking_tokens=reply.thinking_tokens + second.thinking_tokens,
    )


def with_turn(earlier: Reply, turn: Reply) -> Reply:
    """The reply to a follow-up, at the cost of the whole dialogue."""
    return replace(
        turn,
        prompt=earlier.prompt,
        tokens=earlier.tokens + turn.tokens,
        written=earlier.written + turn.written,
        thinking_tokens=earlier.thinking_tokens + turn.thinking_tokens,
        earlier=earlier,
        follow_up=turn.prompt.trigger,
    )


def _read(question: Question, text: str, truncated: bool) -> Reading:
    kind, choices = question.answer_type, tuple(question.choices)
    caller = _cached_call if kind in BUILT_IN else call
    return caller(read_answer, text, kind, choices, truncated, question.pattern)


def vote(replies: Sequence[Reply]) -> Reply:
    """The first reply with the commonest answer, at the cost of them all.

    A tie goes to the answer given first, and a reply without an answer has no vote.
    """
    if len(replies) == 1:
        return replies[0]
    votes = tuple(reply.answer for reply in replies)
    winner, spellings = _commonest(votes, replies[0].prompt.question)
    return replace(
        replies[votes.index(winner)],
        tokens=sum(reply.tokens for reply in replies),
        written=sum(reply.written for reply in replies),
        thinking_tokens=sum(reply.thinking_tokens for reply in replies),
        votes=tuple(winner if winner and answer in spellings else answer for answer in votes),
        exchanges=tuple(exchange for reply in replies for exchange in reply.exchanges),
    )


def _commonest(votes: Sequence[str | None], question: Question) -> tuple[str | None, set[str]]:
    """The commonest answer, and the spellings that count as that answer."""
    counts = Counter(answer for answer in votes if answer is not None)
    # 0.33 and 0.333 are each a spelling of 1/3, though not of each other.
    spellings = {answer: {answer} for answer in counts}
    for first, second in combinations(counts, 2):
        if are_alike(first, second, question):
            spellings[first].add(second)
            spellings[second].add(first)
    winner = max(counts, key=lambda answer: sum(counts[s] for s in spellings[answer]), default=None)
    return winner, set() if winner is None else spellings[winner]


def answer_groups(replies: Sequence[Reply]) -> list[list[str]]:
    """The answers that vote together, the largest group first."""
    rest, groups = [reply.answer for reply in replies if reply.answer is not None], []
    while rest:
        _, spellings = _commonest(rest, replies[0].prompt.question)
        groups.append([answer for answer in rest if answer in spellings])
        rest = [answer for answer in rest if answer not in spellings]
        if len(spellings) == 1 and len(groups[-1]) == 1:  # No two of the rest can be alike either.
            return groups + [[answer] for answer in rest]
    return groups


def up_to_the_answer(reply: Reply, after_text: bool) -> str:
    """The reply up to the words "answer is". If it lacks them, they are added to its rationale."""
    text, reading = own_text(reply.text), reply.reading
    if reading.answer is not None and reply.second is None:
        start = len(reply.prefill) + reading.start
        phrases = list(re.finditer(r"\banswer\s+is\b", text[:start], re.I))
        if phrases and not re.search(r"[.!?]\s", text[phrases[-1].end() : start]):
            return text[: phrases[-1].end()]
        sentence = max((at for at, _ in sentences(text) if at <= start), default=0)
        # A closing sum is part of the rationale. A bare or announced answer is not.
        if reading.cue is not None or not re.search(r"\w", text[sentence:start]):
            text = text[:sentence]
    return f"{text.rstrip()} The answer is" if after_text or text.strip() else "The answer is"


def read_exchange(exchange: Exchange, completions: Completions) -> Reply:
    """Read a stored exchange into a reply, with the current version of the reader."""
    completion = completions[exchange.key]
    reply = read_reply(exchange.prompt, exchange.request, completion, exchange.reads)
    if (again := exchange.probes.get(SECOND_ASK)) and lacks_answer(reply):
        reply = with_second(reply, again[0].request, completions[again[0].key])
    for turn in exchange.turns[1:]:
        reply = with_turn(reply, read_exchange(turn, completions))
    return replace(reply, exchanges=(exchange,))
