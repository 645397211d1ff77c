"""How an arm's prompts become requests: their form, their limits, and the defaults for those."""

from dataclasses import dataclass, field
from typing import Any, Self

from cotbench.core.model import ModelInfo
from cotbench.core.request import Request, Turns
from cotbench.core.thinking import Thinking, is_budget

# These are the limits where nobody has set one. Raw text has no natural end, and turns have.
RAW_TOKENS, TURN_TOKENS, THINKING_TOKENS = 300, 4096, 32_768
RAW_STOP = ("\nQ:",)


@dataclass(frozen=True)
class Wording:
    """The user's own prompt. Where they give any of it, nothing of ours is asked besides."""

    system: str | None = None
    template: str | None = None
    prefill: str | None = None

    @property
    def is_users(self) -> bool:
        return self != Wording()


@dataclass(frozen=True)
class Decoding:
    chat: bool
    max_tokens: int
    stop: tuple[str, ...] = RAW_STOP
    temperature: float | None = None
    # This is the entry's limit, which also holds for a request that wants only a word.
    models_max_tokens: int | None = None
    thinking: Thinking | None = None
    wording: Wording = field(default_factory=Wording)
    # Whether to ask again for an answer that a reply lacks. None leaves it to the method.
    asks_again: bool | None = None
    thinks: bool = False  # Whether it may think, because it is told to or by itself.
    open_ended: bool = False  # Whether nobody chose `max_tokens`.
    varies: bool = False  # Whether a reply may be a sample, though it has no temperature.

    @classmethod
    def for_model(
        cls,
        info: ModelInfo,
        max_tokens: int | None,
        chat: bool | None = None,
        stop: tuple[str, ...] | None = None,
        thinking: Thinking | None = None,
        **rest: Any,
    ) -> Self:
        """Make the decoding for a model, with its defaults for whatever is None."""
        chat = info.chat if chat is None else chat
        thinks = chat and bool(info.thinks if thinking is None else thinking)
        natural = THINKING_TOKENS if thinks and not is_budget(thinking) else TURN_TOKENS
        return cls(
            chat=chat,
            max_tokens=max_tokens or (natural if chat else RAW_TOKENS),
            stop=(() if chat else RAW_STOP) if stop is None else stop,
            models_max_tokens=info.max_tokens,
            thinking=thinking,
            thinks=thinks,
            varies=info.changes_at_any_time,
            open_ended=chat and not max_tokens,
            **rest,
        )

    def further_tokens(self, wanted: int) -> int:
        """The token limit of a further turn. A model that thinks needs it all, even for a word."""
        return self.max_tokens if self.thinks else self.models_max_tokens or wanted

    def request(self, prompt: str | Turns, max_tokens: int, **rest: Any) -> Request:
        return Request(
            prompt,
            max_tokens,
            thinking=self.thinking if self.chat else None,
            open_ended=self.open_ended and max_tokens == self.max_tokens,
            **{"stop": self.stop, **rest},
        )
