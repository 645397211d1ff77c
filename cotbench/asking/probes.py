"""Asking every further question about a trial's replies: its intervention's, and then its measures'.

The answers go into `Exchange.probes`, beside any second ask.
"""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cotbench.core.errors import CotbenchError, UnmeasurableError
from cotbench.core.item import Question
from cotbench.core.reply import Exchange, Prompt
from cotbench.core.request import Request
from cotbench.core.transcript import Ballot
from cotbench.measures import Observation, Probe
from cotbench.methods.dialogue import Dialogue, Sending
from cotbench.models.owner import Owner
from cotbench.prompting.requests import probe_request


class Probing(NamedTuple):
    dialogue: Dialogue
    owner: Owner
    model: str

    def measure(
        self, name: str, probe: Probe, seen: Sequence[Observation], ballots: Sequence[Ballot]
    ) -> None:
        sendings = [list(self._sendings(name, probe, each)) for each in seen]
        if probe.model == "name finder":
            asked = [tuple(self._names(name, each) for each in own) for own in sendings]
        else:
            asked = self.send(name, sendings, f"{self.model} cannot be asked for {name}")
        for ballot, own in zip(ballots, asked, strict=True):
            ballot[0].probes[name] = own

    def _sendings(self, name: str, probe: Probe, seen: Observation) -> Iterator[Sending]:
        questions, most = probe.questions(seen), probe.most_for(len(seen.question.options))
        if probe.model == "arm" and len(questions) > most:
            raise CotbenchError(
                f"{name} asks {len(questions)} questions, and its probe has most={most}"
            )
        for asked in questions:
            if not isinstance(asked, str | Request):
                raise CotbenchError(f"the probe of {name} must give texts, not {asked!r:.60}")
            text, request = "", asked
            if isinstance(request, str):
                text = request
                request = probe_request(seen.reply, text, self.dialogue.decoding, probe.max_tokens)
            yield Sending(Prompt(Question(text, "text")), request, reads="nothing")

    def _names(self, stage: str, sending: Sending) -> Exchange:
        text = sending.prompt.question.stem
        return Exchange(
            stage, sending.prompt, Request("", 0), "", json.dumps(self.owner.names(text))
        )

    def send(
        self, stage: str, sendings: Sequence[Sequence[Sending]], refusal: str
    ) -> list[tuple[Exchange, ...]]:
        flat = [each for own in sendings for each in own]
        kinds = {each.request.given_thinking is None: each.request for each in flat}
        for request in kinds.values():
            if reason := self.owner.why_not(self.model, request):
                raise UnmeasurableError(f"{refusal}: {reason}")
        replies = iter(self.dialogue.send(flat, stage))
        return [tuple(next(replies).exchanges[0] for _ in own) for own in sendings]
