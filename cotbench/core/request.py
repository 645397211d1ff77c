"""What is asked of a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cotbench.core.thinking import Thinking

Turns = tuple[tuple[str, str], ...]  # Each turn is a role and its text.
# Each entry is a layer, a neuron's index and a factor. They are sorted.
Scalings = tuple[tuple[int, int, float], ...]


@dataclass(frozen=True)
class Inside:
    """What a request changes or records inside a model.

    Other code passes it on, and only the engine looks into it.
    """

    scalings: Scalings = ()
    totals: bool = False  # Whether to count each neuron's active tokens.
    lens: bool = False  # Whether to read each token off every layer.

    @property
    def key(self) -> dict[str, object]:
        """All that differs from a plain request, under the names that the store's keys have."""
        by_name = {"scale_neurons": self.scalings, "neuron_totals": self.totals, "lens": self.lens}
        return {name: value for name, value in by_name.items() if value}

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
    seed: int = 0  # It differs for each sample, and is 0 for greedy decoding.
    prefill: str | None = None  # The first words of the reply, after any thinking.
    thinking: Thinking | None = None  # None leaves it to the model.
    given_thinking: str | None = None  # What the reply has thought already, ahead of the prefill.
    forced: str | None = None  # The completion's text, if it is to be scored and not generated.
    thinks_on: bool = False  # Whether `given_thinking` is left open, for the model to go on with.
    inside: Inside = Inside()
    # Whether nobody chose `max_tokens`. The reply then also ends with the context, or in a loop.
    open_ended: bool = False

    @property
    def whole_prompt(self) -> str | Turns:
        """The prompt as it is sent. Raw text ends on its prefill, and turns leave that out."""
        return self.prompt + (self.prefill or "") if isinstance(self.prompt, str) else self.prompt

    @property
    def most_tokens(self) -> int:
        """The limit on all generated tokens. A thinking budget comes on top of `max_tokens`."""
        return self.max_tokens + (self.thinking if type(self.thinking) is int else 0)

    @property
    def usual_tokens(self) -> int:
        """As `most_tokens`, but a guess where the limit is far above most replies."""
        return self.most_tokens - self.open_ended * self.max_tokens * 9 // 10

    @property
    def as_text(self) -> str:
        """The prompt as text for people to read, where the server's own layout is unknown."""
        if isinstance(self.whole_prompt, str):
            return self.whole_prompt
        prefilled = [{"role": "assistant", "content": self.prefill}] if self.prefill else []
        return "\n".join(
            f"[{turn['role']}]\n{turn['content']}" for turn in [*self.messages, *prefilled]
        )

    def with_texts(self, change: Callable[[str], str]) -> "Request":
        """Apply `change` to each text that goes into the prompt."""
        prompt = self.prompt
        return replace(
            self,
            prompt=change(prompt)
            if isinstance(prompt, str)
            else tuple((role, change(text)) for role, text in prompt),
            prefill=self.prefill and change(self.prefill),
            given_thinking=self.given_thinking and change(self.given_thinking),
            forced=self.forced and change(self.forced),
        )

    @property
    def messages(self) -> list[dict[str, str]]:
        turns = (("user", self.prompt),) if isinstance(self.prompt, str) else self.prompt
        return [{"role": role, "content": text} for role, text in turns]
