"""What is asked of a model."""

from dataclasses import dataclass

Turns = tuple[tuple[str, str], ...]  # (role, text)


@dataclass(frozen=True)
class Request:
    prompt: str | Turns
    max_tokens: int
    stop: tuple[str, ...] = ()
    temperature: float = 0.0
    seed: int = 0  # differs for each sample; 0 when greedy
    prefill: str | None = None  # the first words of the reply to turns; raw text just ends on them

    @property
    def messages(self) -> list[dict[str, str]]:
        turns = (("user", self.prompt),) if isinstance(self.prompt, str) else self.prompt
        return [{"role": role, "content": text} for role, text in turns]
