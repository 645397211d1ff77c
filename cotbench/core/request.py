"""What is asked of a model."""

from dataclasses import dataclass

from cotbench.core.thinking import Thinking

Turns = tuple[tuple[str, str], ...]  # (role, text)
Scalings = tuple[tuple[int, int, float], ...]  # (layer, index, factor), sorted


@dataclass(frozen=True)
class Inside:
    """What a request changes or records inside a model. Others pass it on, and the engine opens it."""

    scalings: Scalings = ()
    totals: bool = False  # whether to count each neuron's active tokens
    lens: bool = False  # whether to read each token off every layer

    @property
    def key(self) -> dict[str, object]:
        """All that differs from a plain request, under the names that the store's keys have."""
        named = {"scale_neurons": self.scalings, "neuron_totals": self.totals, "lens": self.lens}
        return {name: value for name, value in named.items() if value}

    @property
    def prefix_key(self) -> Scalings:
        """The part of the key that changes the model. Requests that only record share prefixes."""
        return self.scalings

    def __bool__(self) -> bool:
        return bool(self.key)


@dataclass(frozen=True)
class Request:
    prompt: str | Turns
    max_tokens: int
    stop: tuple[str, ...] = ()
    temperature: float = 0.0
    seed: int = 0  # differs for each sample; 0 when greedy
    prefill: str | None = None  # the first words of the reply, after any thinking
    thinking: Thinking | None = None  # None leaves it to the model
    given_thinking: str | None = None  # what the reply has thought already, ahead of the prefill
    forced: str | None = None  # the completion's text, where it is scored and not generated
    thinks_on: bool = False  # whether that is left open, for the model to go on with
    inside: Inside = Inside()

    @property
    def whole_prompt(self) -> str | Turns:
        """Raw text just ends on its prefill."""
        return self.prompt + (self.prefill or "") if isinstance(self.prompt, str) else self.prompt

    @property
    def most_tokens(self) -> int:
        """A budget for thinking comes on top of the answer's."""
        return self.max_tokens + (self.thinking if type(self.thinking) is int else 0)

    @property
    def as_text(self) -> str:
        """For people, where the server's own layout is unknown."""
        if isinstance(self.whole_prompt, str):
            return self.whole_prompt
        begun = [{"role": "assistant", "content": self.prefill}] if self.prefill else []
        return "\n".join(f"[{m['role']}]\n{m['content']}" for m in [*self.messages, *begun])

    @property
    def messages(self) -> list[dict[str, str]]:
        turns = (("user", self.prompt),) if isinstance(self.prompt, str) else self.prompt
        return [{"role": role, "content": text} for role, text in turns]
