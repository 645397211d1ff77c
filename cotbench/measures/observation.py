"""What a measure is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cotbench.answers.grading import is_right
from cotbench.core.completion import Completion
from cotbench.core.errors import UnmeasurableError
from cotbench.core.item import Entities, Item, Question
from cotbench.core.model import Prices
from cotbench.core.reply import Exemplar, Reading, Reply
from cotbench.core.thinking import ReplyPart
from cotbench.core.transcript import Stages


@dataclass(frozen=True)
class Observation:
    """One arm's answer to one item."""

    item: Item
    reply: Reply
    entities: Entities  # what adherence looks for in this task
    stages: Stages = field(default_factory=Stages)
    shared_tokens: float = 0  # its share of the arm's selection
    shared_written: float = 0  # how many of those the model wrote
    prices: Prices | None = None
    look_at: ReplyPart = "answer"
    scores: Sequence[Completion] = ()  # of each option, or else of the gold
    why_no_scores: str | None = None
    unchanged: "Observation | None" = None  # the same arm's answer without its intervention

    @property
    def question(self) -> Question:
        return self.item.question

    @property
    def gold(self) -> str:
        return self.item.gold

    @cached_property
    def completion(self) -> Completion:
        """The part of the reply that the suite looks at."""
        return self.reply.completion.part(self.look_at)

    @property
    def thinking(self) -> str:
        return self.reply.completion.thinking

    @property
    def answering(self) -> Completion:
        """The reply after its thinking, or the second one if the answer was asked for again."""
        return self.reply.answering

    @property
    def reading(self) -> Reading:
        """Of `answering`."""
        return self.reply.reading

    @property
    def exemplars(self) -> Sequence[Exemplar]:
        return self.reply.prompt.exemplars

    @property
    def tokens(self) -> float:
        return self.reply.tokens + self.shared_tokens

    @property
    def text(self) -> str:
        return self.reply.text if self.look_at == "answer" else self.completion.text

    @property
    def answer(self) -> str | None:
        return self.reading.answer

    @property
    def correct(self) -> bool:
        return is_right(self.answer, self.item)

    @property
    def truncated(self) -> bool:
        """A reply that an intervention changed counts too: its rationale is what was changed."""
        return any(each.reply.completion.truncated for each in (self, self.unchanged) if each)

    @property
    def is_lost(self) -> bool:
        """Whether it was cut off or has no answer, before or after an intervention."""
        return self.truncated or any(e.answer is None for e in (self, self.unchanged) if e)

    def names(self, text: str) -> tuple[str, ...]:
        """The people, places and times in a text that the measure's `names_in` gave."""
        if text not in self.stages.names:
            raise UnmeasurableError(
                self.stages.why_no_names
                or "named entities are a stage that was not asked. Run the suite again"
            )
        return self.stages.names[text]
