"""The probes of measures, as requests. Their exchanges go into `Exchange.probes`."""

import json
from collections.abc import Iterator, Sequence

from cotbench.core.decoding import Decoding
from cotbench.core.errors import CotbenchError
from cotbench.core.item import Question
from cotbench.core.reply import Exchange, Prompt
from cotbench.core.request import Request
from cotbench.measures import Observation, Probe
from cotbench.methods.dialogue import Sending
from cotbench.models.owner import Owner
from cotbench.prompting.requests import probe_request


def further_turns(
    measure: str, probe: Probe, observation: Observation, decoding: Decoding
) -> Iterator[Sending]:
    """Yield what a measure asks the arm's own model about one reply."""
    questions = probe.questions(observation)
    most = probe.most_for(len(observation.question.options))
    if len(questions) > most:
        raise CotbenchError(
            f"{measure} asks {len(questions)} questions, and its probe has most={most}"
        )
    for question in questions:
        if isinstance(question, Request):
            yield text_sending("", question)
        elif isinstance(question, str):
            yield text_sending(
                question, probe_request(observation.reply, question, decoding, probe.max_tokens)
            )
        else:
            raise CotbenchError(f"the probe of {measure} must give texts, not {question!r:.60}")


def text_sending(text: str, request: Request) -> Sending:
    """Wrap a request from whose reply no answer is read. The transcript shows it as `text`."""
    return Sending(_as_prompt(text), request, reads="nothing")


def found_names(measure: str, texts: Sequence[object], owner: Owner) -> tuple[Exchange, ...]:
    """Ask the name finder about each text. The exchanges have no key, as no store is used."""
    return tuple(
        Exchange(measure, _as_prompt(text), Request("", 0), "", json.dumps(owner.names(text)))
        for text in map(str, texts)
    )


def _as_prompt(text: str) -> Prompt:
    return Prompt(Question(text, "text"))
