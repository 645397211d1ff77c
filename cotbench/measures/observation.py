"""What a measure is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cotbench.answers.grading import is_correct
from cotbench.core.completion import Completion
from cotbench.core.errors import UnmeasurableError
from cotbench.core.item import Entities, Item, Question
from cotbench.core.reply import Exemplar, Reading, Reply
from cotbench.core.transcript import Stages


@dataclass(frozen=True)
class Observation:
    """One arm's answer to one item."""

    item: Item
    reply: Reply
    entities: Entities  # what adherence looks for in this task
    stages: Stages = field(default_factory=Stages)
    shared_tokens: float = 0  # its share of the arm's selection

    @property
    def question(self) -> Question:
        return self.item.question

    @property
    def gold(self) -> str:
        return self.item.gold

    @property
    def completion(self) -> Completion:
        return self.reply.completion

    @property
    def answering(self) -> Completion:
        """`completion`, unless the answer had to be asked for again."""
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
        return self.completion.text

    @property
    def answer(self) -> str | None:
        return self.reading.answer

    @property
    def correct(self) -> bool:
        return is_correct(self.answer, self.gold, self.question.answer_type, self.question.choices)

    def names(self, text: str) -> tuple[str, ...]:
        """The people, places and times in a text that the measure's `names_in` gave."""
        if text not in self.stages.names:
            raise UnmeasurableError(
                self.stages.why_no_names
                or "named entities are a stage that was not asked. Run the suite again"
            )
        return self.stages.names[text]
