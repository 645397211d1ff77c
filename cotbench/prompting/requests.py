"""Turning a prompt into the request that a model gets."""

import re
from dataclasses import replace
from itertools import accumulate, takewhile

from cotbench.answers.turn import own_text, without_thinking
from cotbench.core.completion import Completion
from cotbench.core.decoding import RAW_STOP, Decoding, Wording
from cotbench.core.hashing import seed_from
from cotbench.core.inside import Place
from cotbench.core.item import Question
from cotbench.core.reply import Prompt, Reply
from cotbench.core.request import Request, Turns
from cotbench.prompting.exemplars import as_text
from cotbench.prompting.templates import filled, opening_words, render

ANSWER_TOKENS = 32
_RAW_TURNS = {"system": "{}\n\n", "user": "Q: {}\n", "assistant": "A: {}\n\n"}

Turn = tuple[str, str]


def first_request(prompt: Prompt, decoding: Decoding, seed: int) -> Request:
    wording, stop = decoding.wording, decoding.stop
    sent = _turns(prompt, wording) if decoding.chat else _raw_text(prompt, wording)
    if wording.template and not decoding.chat and stop == RAW_STOP:
        # These words would start a next question that the model invents.
        opening = opening_words(wording.template)
        stop += (f"\n\n{opening}",) if len(opening) > 2 else ()
    # A word's token holds the space before it, so a last space would be a token that leads nowhere.
    prefill = (wording.prefill or "").rstrip(" \t") or None
    if isinstance(sent, str) and not prefill:
        sent = sent.rstrip(" \t")
    if prefill and isinstance(sent, str) and not wording.template:
        prefill = _spaced(sent, prefill).removeprefix(sent)
    chosen = decoding.temperature
    temperature = float(prompt.temperature if chosen is None else chosen)
    sample = (prompt.sample, prompt.repeat) if prompt.repeat else prompt.sample
    return decoding.request(
        sent,
        decoding.max_tokens,
        stop=stop,
        temperature=temperature,
        seed=seed_from(seed, sent, sample) if temperature or decoding.varies else 0,
        prefill=prefill,
    )


def _turns(prompt: Prompt, wording: Wording) -> Turns:
    template = wording.template
    turns, earlier = _system_and_earlier_turns(prompt.question, wording)
    for exemplar in prompt.exemplars:
        turns.append(("user", render(template, exemplar.asked) if template else exemplar.question))
        turns.append(("assistant", exemplar.answer))
    asked = render(template, prompt.question) if template else prompt.question.text
    asked += f"\n{prompt.trigger}".rstrip()
    return (*turns, *earlier, ("user", asked))


def _system_and_earlier_turns(
    question: Question, wording: Wording
) -> tuple[list[Turn], list[Turn]]:
    """The system turns that open a prompt, and the turns that follow its exemplars.

    An arm's own system prompt replaces the conversation's.
    """
    if wording.system is not None:
        spoken = [turn for turn in question.earlier if turn[0] != "system"]
        return [("system", filled(wording.system, question))], spoken
    opening = list(takewhile(lambda turn: turn[0] == "system", question.earlier))
    return opening, list(question.earlier[len(opening) :])


def _raw_text(prompt: Prompt, wording: Wording) -> str:
    return "".join(_raw_parts(prompt, wording))


def _raw_parts(prompt: Prompt, wording: Wording) -> tuple[str, str, str, str]:
    """The system text, the exemplars, any earlier turns, and what is asked."""
    system, earlier = (
        "".join(_RAW_TURNS[role].format(text) for role, text in turns if text)
        for turns in _system_and_earlier_turns(prompt.question, wording)
    )
    if not (template := wording.template):
        asked = f"Q: {prompt.question.text}\nA: {prompt.trigger}".rstrip()
        return system, as_text(prompt.exemplars), earlier, asked
    shown = (_spaced(render(template, e.asked), e.answer) + "\n\n" for e in prompt.exemplars)
    asked = _spaced(render(template, prompt.question), prompt.trigger)
    return system, "".join(shown), earlier, asked


def parts_of(prompt: Prompt, decoding: Decoding) -> dict[str, list[tuple[Place, str]]]:
    """The texts of a prompt's system part, exemplars and question, each with where it starts."""
    if decoding.chat:
        turns = _turns(prompt, decoding.wording)
        texts = [(Place(turn, 0), text) for turn, (_, text) in enumerate(turns)]
        systems = len(_system_and_earlier_turns(prompt.question, decoding.wording)[0])
        shown = 2 * len(prompt.exemplars)
    else:
        parts = _raw_parts(prompt, decoding.wording)
        starts = accumulate(map(len, parts), initial=0)
        texts = [(Place(0, start), text) for start, text in zip(starts, parts, strict=False)]
        systems = shown = 1
    return {
        "system": texts[:systems],
        "exemplars": texts[systems : systems + shown],
        "question": texts[-1:],
    }


def _spaced(first: str, second: str) -> str:
    apart = not second or second[0].isspace() or first[-1:].isspace()
    return first + second if apart else f"{first} {second}"


def second_request(reply: Reply, decoding: Decoding) -> Request:
    """Ask for the final answer of a reply in which none could be read."""
    trigger = _answer_trigger(reply.prompt.question)
    return _further_request(reply, trigger, f"\n{trigger}", decoding, ANSWER_TOKENS)


def probe_request(reply: Reply, question: str, decoding: Decoding, max_tokens: int) -> Request:
    """Ask a further turn, which comes after the second ask if the reply had one."""
    if reply.second:
        reply = replace(reply, request=second_request(reply, decoding), completion=reply.second)
    return _further_request(reply, question, f"\n\nQ: {question}\nA:", decoding, max_tokens)


def follow_up_request(reply: Reply, text: str, decoding: Decoding) -> Request:
    """Ask a further turn with the token limit and the temperature of the reply before it."""
    asked, written = reply.request, reply.completion.text
    if decoding.chat and (said := without_thinking(written, prompted=True)) != written:
        said = re.sub(r"\n {8,}", "\n", said).strip()
        reply = replace(reply, completion=Completion(said))
    return replace(
        probe_request(reply, text, decoding, decoding.max_tokens),
        max_tokens=asked.max_tokens,
        open_ended=asked.open_ended,
        temperature=asked.temperature,
        seed=seed_from(asked.seed, text) if asked.temperature or decoding.varies else 0,
    )


def _further_request(
    reply: Reply, turn: str, raw: str, decoding: Decoding, max_tokens: int
) -> Request:
    written, sent = reply.completion.text, reply.sent
    # With no stop text, all that the model wrote is its own turn.
    reply_text = (own_text(written) if decoding.stop else written).rstrip()
    if isinstance(sent, str):
        sent += reply_text + raw
    else:
        sent += ("assistant", reply.prefill + reply_text), ("user", turn)
    return decoding.request(sent, decoding.further_tokens(max_tokens), inside=reply.request.inside)


def _answer_trigger(question: Question) -> str:
    """The phrase that asks for a final answer (Kojima et al. 2022).

    The letters are in lower case, as they are in our questions.
    """
    if question.answer_type == "choice":
        return f"Therefore, among (a) through ({question.options[-1]}), the answer is"
    hint = {"number": " (arabic numerals)", "yes_no": " (Yes or No)"}.get(question.answer_type, "")
    return f"Therefore, the answer{hint} is"
