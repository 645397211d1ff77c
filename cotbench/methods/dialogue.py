"""Sending an arm's prompts, and keeping every exchange for the transcript."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cotbench.answers.replies import lacks_answer, read_reply, with_second
from cotbench.core.completion import Completion
from cotbench.core.model import ModelInfo
from cotbench.core.reply import Prompt, Reply
from cotbench.core.request import Request
from cotbench.core.transcript import ANSWERING, Call, Exchange
from cotbench.prompting.requests import Decoding, first_request, second_request
from cotbench.store.keys import completion_key


class Sending(NamedTuple):
    prompt: Prompt
    request: Request
    twice: bool  # whether a reply without an answer gets asked for one
    at_once: bool = False  # whether it must answer in its first sentence


class Pending(NamedTuple):
    prompt: Prompt
    request: Request
    read: Callable[[Completion], Reply]
    twice: bool = False


class Dialogue:
    def __init__(
        self,
        complete: Callable[[list[Request]], list[Completion]],
        model: ModelInfo,
        decoding: Decoding,
    ) -> None:
        self.decoding = decoding
        self.exchanges: list[Exchange] = []
        self.completions: dict[str, Completion] = {}  # by key
        self._complete = complete
        self._model = model
        self._lock = threading.Lock()  # a user's method may ask from several threads

    def ask(self, prompts: Sequence[Prompt], seed: int, stage: str, twice: bool) -> list[Reply]:
        if stage == ANSWERING and self.decoding.asks_again is not None:
            twice = self.decoding.asks_again
        twice = twice and not self.decoding.wording.is_users
        return self.send(
            [Sending(p, first_request(p, self.decoding, seed), twice) for p in prompts], stage
        )

    def send(self, sendings: Sequence[Sending], stage: str) -> list[Reply]:
        asked = [
            Pending(p, r, partial(read_reply, p, r, at_once=at_once), twice)
            for p, r, twice, at_once in sendings
        ]
        answered = self.answer(asked, stage, again=False)
        firsts, replies = [call for call, _ in answered], [reply for _, reply in answered]
        unread = [i for i, reply in enumerate(replies) if sendings[i].twice and lacks_answer(reply)]
        asked = [self._again(replies[i], sendings[i].request) for i in unread]
        seconds: dict[int, Call] = {}
        for i, second in zip(unread, self.answer(asked, stage, again=True), strict=True):
            seconds[i], replies[i] = second
        with self._lock:
            start = len(self.exchanges)
            self.exchanges += [
                Exchange(
                    stage,
                    own.prompt,
                    firsts[i],
                    reply.answer,
                    own.twice,
                    seconds.get(i),
                    own.at_once,
                )
                for i, (own, reply) in enumerate(zip(sendings, replies, strict=True))
            ]
        return [replace(reply, exchanges=(start + i,)) for i, reply in enumerate(replies)]

    def _again(self, reply: Reply, first: Request) -> Pending:
        request = second_request(reply, first, self.decoding)
        return Pending(reply.prompt, request, partial(with_second, reply))

    def answer(
        self, pending: Sequence[Pending], stage: str, again: bool
    ) -> list[tuple[Call, Reply]]:
        """One round of requests. A rehearsal answers it by its stage, without a model."""
        calls = self.call([each.request for each in pending])
        return [
            (call, each.read(self.completions[call.key]))
            for each, call in zip(pending, calls, strict=True)
        ]

    def call(self, requests: list[Request]) -> list[Call]:
        calls = []
        for request, done in zip(
            requests, self._complete(requests) if requests else [], strict=True
        ):
            key = completion_key(self._model, request)
            self.completions[key] = done
            calls.append(Call(request, key, done.text))
        return calls
