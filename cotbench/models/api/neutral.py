"""Sampling settings that a server would otherwise take from its own defaults."""

import re
from collections.abc import Collection, Mapping
from typing import Any

_HOSTED = {"top_p": 1}
_OLLAMA = _HOSTED | {"top_k": 0, "min_p": 0, "repeat_penalty": 1}
# llama.cpp's name for the last is repeat_penalty.
_OWN_SERVER = _HOSTED | {"top_k": -1, "min_p": 0, "repetition_penalty": 1, "repeat_penalty": 1}
_BY_PROVIDER = {
    "ollama_chat": _OLLAMA,
    "openrouter": _HOSTED | {"top_k": 0, "repetition_penalty": 1},
}
_REPORTED = {"top_p": {"top_p"}, "top_k": {"top_k"}}
_REPORTED["repetition_penalty"] = {"repetition_penalty", "repeat_penalty"}


class NeutralSettings:
    """The neutral values to send, less any that the server refused or that the user has set."""

    def __init__(self, provider: str, own_server: bool, parameters: Mapping[str, Any]) -> None:
        self._user_settings = {*parameters, *parameters.get("extra_body", ())}
        offered = _OWN_SERVER if own_server else _BY_PROVIDER.get(provider, _HOSTED)
        penalised = self._user_settings & _REPORTED["repetition_penalty"]
        left_alone = self._user_settings | (_REPORTED["repetition_penalty"] if penalised else set())
        self._offered = {name: value for name, value in offered.items() if name not in left_alone}
        self.refused: frozenset[str] | None = None  # None until a call has worked

    def to_send(self) -> dict[str, int]:
        return {name: v for name, v in self._offered.items() if name not in (self.refused or ())}

    def suspects(self, sent: Collection[str], message: str) -> set[str]:
        """The settings to leave out after a rejection. One that names none may mean any of them."""
        named = {name for name in sent if re.search(name.replace("_", "_?"), message, re.I)}
        says_why = re.search(r"temperature|stop|seed|log.?prob", message, re.I)
        return named or (set(sent) if self.refused is None and not says_why else set())

    def worked(self, sent: Collection[str]) -> None:
        self.refused = frozenset({*(self.refused or ()), *self._offered.keys() - set(sent)})

    def left_to_the_server(self) -> list[str]:
        settled = self._user_settings | (set() if self.refused is None else self.to_send().keys())
        return [name for name, spellings in _REPORTED.items() if not spellings & settled]
