"""Sending an arm's requests. Each gives a reply, with its exchange for the transcript."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from cotbench.answers.replies import lacks_answer, read_exchange, read_reply, with_second, with_turn
from cotbench.core.completion import Completion
from cotbench.core.decoding import Decoding
from cotbench.core.errors import UnmeasurableError
from cotbench.core.item import Item
from cotbench.core.model import ModelInfo
from cotbench.core.reply import ANSWERING, SECOND_ASK, TURNS, Exchange, Prompt, Reads, Reply
from cotbench.core.request import Request
from cotbench.prompting.requests import first_request, follow_up_request, second_request
from cotbench.store.keys import completion_key


class Sending(NamedTuple):
    """A request, with what is needed to read and record its reply."""

    prompt: Prompt
    request: Request
    twice: bool = False  # Whether a reply without an answer gets the second ask.
    reads: Reads = "all"
    # This is the changed item, where an intervention changed the question.
    shown: Item | None = None
    after: Reply | None = None  # In a second ask, this is the reply that lacked an answer.
    selects: bool = False  # Whether it helps to choose something for all items, and is about none.

    def read(self, completion: Completion) -> Reply:
        if self.after:
            return with_second(self.after, self.request, completion)
        return read_reply(self.prompt, self.request, completion, self.reads)


class Dialogue:
    def __init__(
        self,
        complete: Callable[[list[Request]], list[Completion]],
        model: ModelInfo,
        decoding: Decoding,
        why_not: Callable[[Request], str | None] = lambda request: None,
    ) -> None:
        self.decoding = decoding
        self.exchanges: list[Exchange] = []  # These are what the method asked, without probes.
        # Each dialogue of several turns maps to its turns, which are among `exchanges`.
        self.continued: dict[Exchange, tuple[Exchange, ...]] = {}
        self.completions: dict[str, Completion] = {}  # by key
        self._complete, self._why_not = complete, why_not
        self.model = model

    def ask(self, prompts: Sequence[Prompt], seed: int, stage: str, twice: bool) -> list[Reply]:
        if stage == ANSWERING and self.decoding.asks_again is not None:
            twice = self.decoding.asks_again
        twice = twice and not self.decoding.wording.is_users
        sendings, sampled = [], Counter[Request]()
        for prompt in prompts:
            request = plain = first_request(prompt, self.decoding, seed)
            if request.temperature:
                if sampled[plain]:
                    prompt = replace(prompt, repeat=sampled[plain])
                    request = first_request(prompt, self.decoding, seed)
                sampled[plain] += 1
            sendings.append(Sending(prompt, request, twice, selects=stage != ANSWERING))
        # Only a whole prompt shows whether a chat template lets the exemplars through.
        if sendings and self.decoding.chat and (reason := self._why_not(sendings[0].request)):
            raise UnmeasurableError(reason)
        replies = self.send(sendings, stage)
        self.exchanges += [reply.exchanges[0] for reply in replies]
        return replies

    def follow_up(self, voters: Sequence[Exchange], text: str, stage: str) -> list[Exchange]:
        """Add one more turn to each exchange. If it announces no answer, it gets the second ask."""
        earlier = list(map(self.read, voters))
        sendings = [
            Sending(
                Prompt(reply.prompt.question, trigger=text),
                follow_up_request(reply, text, self.decoding),
                twice=True,
                reads="turn",
            )
            for reply in earlier
        ]
        longer = []
        for voter, before, turn in zip(voters, earlier, self.send(sendings, stage), strict=True):
            probes = voter.probes | {TURNS: (*voter.turns[1:], *turn.exchanges)}
            longer.append(replace(voter, answer=with_turn(before, turn).answer, probes=probes))
            self.continued[longer[-1]] = (*self.continued.get(voter, (voter,)), *turn.exchanges)
        return longer

    def probe(
        self, name: str, groups: Sequence[Sequence[Sending]], refusal: str
    ) -> list[tuple[Exchange, ...]]:
        """Send further questions in one group for each reply, and return their exchanges by group.

        If the model cannot take them, it raises with `refusal` ahead of the reason.
        """
        sendings = [sending for group in groups for sending in group]
        # One request with given thinking and one without stand for all the others.
        kinds = {sent.request.given_thinking is None: sent.request for sent in sendings}
        if reason := next(filter(None, map(self._why_not, kinds.values())), None):
            raise UnmeasurableError(f"{refusal}: {reason}")
        replies = iter(self.send(sendings, name))
        return [tuple(next(replies).exchanges[0] for _ in group) for group in groups]

    def send(self, sendings: Sequence[Sending], stage: str) -> list[Reply]:
        firsts = self._round(sendings, stage)
        unread = [i for i, reply in enumerate(firsts) if sendings[i].twice and lacks_answer(reply)]
        seconds = self._round([self.second_ask(sendings[i], firsts[i]) for i in unread], stage)
        replies = dict(enumerate(firsts)) | dict(zip(unread, seconds, strict=True))
        for i, reply in replies.items():
            second_ask = {SECOND_ASK: () if reply is firsts[i] else reply.exchanges}
            probes = second_ask if sendings[i].twice else {}
            exchange = replace(firsts[i].exchanges[0], answer=reply.answer, probes=probes)
            replies[i] = replace(reply, exchanges=(exchange,))
        return list(replies.values())

    def read(self, exchange: Exchange) -> Reply:
        return read_exchange(exchange, self.completions)

    def second_ask(self, first: Sending, reply: Reply) -> Sending:
        request = second_request(reply, self.decoding)
        return Sending(Prompt(reply.prompt.question), request, after=reply, selects=first.selects)

    def _round(self, sendings: Sequence[Sending], stage: str) -> list[Reply]:
        keys = [completion_key(self.model, sending.request) for sending in sendings]
        answered, replies = self.answer(sendings, keys, stage) if sendings else [], []
        for (prompt, request, _, reads, shown, *_), key, (completion, reply) in zip(
            sendings, keys, answered, strict=True
        ):
            self.completions[key] = completion
            exchange = Exchange(stage, prompt, request, key, completion.text, None, reads, shown)
            replies.append(replace(reply, exchanges=(exchange,)))
        return replies

    def answer(
        self, sendings: Sequence[Sending], keys: list[str], stage: str
    ) -> list[tuple[Completion, Reply]]:
        """Get each sending's completion and reply. A rehearsal overrides this to use no model."""
        completions = self._complete([sending.request for sending in sendings])
        return [
            (completion, sending.read(completion))
            for sending, completion in zip(sendings, completions, strict=True)
        ]
