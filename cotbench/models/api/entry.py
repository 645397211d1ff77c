"""Where an entry's `parameters` meet a request's own settings."""

from typing import Any

from cotbench.core.request import Request
from cotbench.models.registry import ModelSpec

_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "n_predict", "num_predict")


class EntrySettings:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._given = spec.parameters | spec.parameters.get("extra_body", {})
        limits = (self._given.get(name) for name in _LIMITS)
        self.max_tokens = next((n for n in limits if isinstance(n, int) and n > 0), None)

    @property
    def fixed_temperature(self) -> str:
        """What the entry does that keeps an arm's temperature from being sent, if anything."""
        if "temperature" in self._spec.omit:
            return "omits it"
        return "has one of its own" if self._given.get("temperature") else ""

    @property
    def yields(self) -> bool:
        """Whether it has a setting that a request may replace."""
        return bool(self._given.keys() & {*_LIMITS, "seed"}) or self._given.get("temperature") == 0

    def parameters(self, request: Request) -> dict[str, Any]:
        own: dict[str, Any] = dict.fromkeys(_LIMITS, request.most_tokens)
        if request.temperature:
            own |= {
                "seed": request.seed,
                "temperature": self._given.get("temperature") or request.temperature,
            }

        def with_own(settings: dict[str, Any]) -> dict[str, Any]:
            return {
                name: with_own(value) if name == "extra_body" else own.get(name, value)
                for name, value in settings.items()
            }

        return with_own(self._spec.parameters)
