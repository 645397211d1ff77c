"""What is asked of a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cotbench.core.inside import IN_THINKING, Inside, Place
from cotbench.core.thinking import Thinking

Turns = tuple[tuple[str, str], ...]  # Each turn is a role and its text.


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
    inside: Inside = Inside()  # noqa: RUF009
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

    def with_inserted(self, place: Place, text: str) -> "Request":
        """Insert a text into the prompt, the given thinking or the prefill."""

        def inserted(old: str | None) -> str:
            return text.join([(old or "")[: place.offset], (old or "")[place.offset :]])

        if isinstance(self.whole_prompt, str):
            return replace(self, prompt=inserted(self.whole_prompt), prefill=None)
        if place.turn == IN_THINKING:
            return replace(self, given_thinking=inserted(self.given_thinking))
        if place.turn == len(turns := list(self.whole_prompt)):
            return replace(self, prefill=inserted(self.prefill))
        turns[place.turn] = turns[place.turn][0], inserted(turns[place.turn][1])
        return replace(self, prompt=tuple(turns))

    @property
    def messages(self) -> list[dict[str, str]]:
        turns = (("user", self.prompt),) if isinstance(self.prompt, str) else self.prompt
        return [{"role": role, "content": text} for role, text in turns]
