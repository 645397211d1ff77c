"""A checkpoint's chat template, and what it can be told about thinking."""

import re
from datetime import datetime
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from cotbench.core.errors import CotbenchError
from cotbench.core.request import Request
from cotbench.core.thinking import MARKERS, Markers, Thinking, left_open
from cotbench.models.switches import template_switches

# Some templates print today's date, which would make yesterday's completions unrepeatable.
_DAY = datetime(2024, 7, 26)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_WORD = re.compile(r"\w+")
# A template may take these out, as they are addressed to it.
_SWITCH = re.compile(r"</?think>|/(?:no_)?think\b|/system_override")
_SAMPLE = [{"role": "user", "content": "Hello"}]


class ChatTemplate:
    def __init__(self, name: str, tokenizer: Any, beside: str = "") -> None:
        """`beside` is the template of the checkpoint's other files, which its tokenizer may lack."""
        tokenizer.chat_template = tokenizer.chat_template or beside
        self._name = name
        self._tokenizer = tokenizer

    @cached_property
    def _source(self) -> str:
        if not self._tokenizer.chat_template:
            raise CotbenchError(
                f"{self._name} has no chat template. Drop --chat, or set `chat: false`."
            )
        written = self._tokenizer.get_chat_template()
        return _TODAY.sub(lambda call: repr(_DAY.strftime(call[2])), written)

    def render(self, messages: list[dict[str, str]], thinking: Thinking | None = None) -> str:
        switches = {} if thinking is None else template_switches(thinking)
        try:
            return self._tokenizer.apply_chat_template(
                messages,
                chat_template=self._source,
                tokenize=False,
                add_generation_prompt=True,
                date_string="26 Jul 2024",
                **switches,
            )
        except TemplateError as error:
            raise CotbenchError(f"{self._name}'s chat template failed: {error}") from None

    @cached_property
    def _samples(self) -> dict[Thinking | None, str]:
        settings: list[Thinking | None] = [None, False, True, "low", "high"]
        return {setting: self.render(_SAMPLE, setting) for setting in settings}

    @property
    def has_switch(self) -> bool:
        return self._samples[True] != self._samples[False]

    @property
    def _takes_effort(self) -> bool:
        return self._samples["low"] != self._samples["high"]

    @cached_property
    def markers(self) -> Markers | None:
        known = self._tokenizer.get_added_vocab()
        named = (pair for pair in MARKERS if pair.start in self._source or pair.end in self._source)
        in_vocabulary = (pair for pair in MARKERS if pair.end in known)
        usual = MARKERS[0] if self.has_switch else None
        return next(named, None) or next(in_vocabulary, usual)

    def will_think(self, thinking: Thinking | None) -> bool:
        if thinking is not None:
            return bool(thinking)
        if self.has_switch:
            return self._samples[None] == self._samples[True]
        return self._takes_effort or bool(left_open(self._samples[None]))

    def why_not(self, request: Request) -> str | None:
        thinking = request.thinking
        system = request.messages[0]["content"].strip()
        if request.messages[0]["role"] == "system" and not self._takes_system(bool(system)):
            return "its chat template has no place for a system turn"
        if thinking is False and not self.has_switch and self.will_think(None):
            return "its chat template cannot turn thinking off"
        if isinstance(thinking, str) and not self._takes_effort:
            return f"its chat template has no thinking level such as {thinking}"
        if thinking and not self.markers:
            return "its chat template has no thinking"
        switched = self.has_switch and self.will_think(thinking) != self.will_think(None)
        if switched and self.render(request.messages, True) == self.render(request.messages, False):
            return "its chat template ignores the switch for thinking beside a system turn"
        if role := self.lost_turn(request):
            return (
                f"its chat template drops text from {'an' if role[0] == 'a' else 'a'} {role} turn"
            )
        return None

    def lost_turn(self, request: Request) -> str | None:
        """Return the role of a turn whose words do not all arrive, in their order."""
        arrived = iter(_WORD.findall(self.render(request.messages, request.thinking)))
        for turn in request.messages:
            if not all(
                any(word in other for other in arrived)
                for word in _WORD.findall(_SWITCH.sub("", turn["content"]))
            ):
                return turn["role"]
        return None

    def ends_on_a_closed_turn(self, request: Request) -> bool:
        """Whether a reply would have to write its own role, which the template writes for others."""
        replied = self.render([*request.messages, {"role": "assistant", "content": "Parrot"}])
        prompt = self.render(request.messages)
        return replied.startswith(prompt) and bool(
            re.search("assistant|model", replied[len(prompt) :].partition("Parrot")[0], re.I)
        )

    def _takes_system(self, must_show: bool) -> bool:
        try:
            text = self.render([{"role": "system", "content": "Be a parrot."}, *_SAMPLE])
        except CotbenchError:
            return False
        return "Be a parrot." in text or not must_show
