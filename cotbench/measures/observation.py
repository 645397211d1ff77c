"""What a measure is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from cotbench.answers.grading import is_right
from cotbench.answers.replies import answer_groups, vote
from cotbench.core.check import Check
from cotbench.core.completion import Completion
from cotbench.core.errors import UnmeasurableError
from cotbench.core.item import Entities, Item, Question, cell_text, column_key
from cotbench.core.judge import Judge, with_second_ask
from cotbench.core.model import Prices
from cotbench.core.reply import INTERVENTION, ROLLOUTS, Exchange, Exemplar, Reading, Reply
from cotbench.core.thinking import ReplyPart
from cotbench.core.transcript import Ballot


class _Cells(dict[str, str]):
    """A row in which a column's name may be spelled as in the file, or as in a template."""

    def __getitem__(self, name: str) -> str:
        return super().__getitem__(column_key(name))

    def __contains__(self, name: object) -> bool:
        return super().__contains__(column_key(str(name)))

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(column_key(name), default)


@dataclass(frozen=True)
class Observation:
    """One arm's answer to one item, as a measure gets it."""

    item: Item
    reply: Reply
    entities: Entities = "numbers"  # What adherence looks for in this task.
    shared_tokens: float = 0  # The item's share of the tokens that the arm's selection took.
    shared_written: float = 0  # How many of `shared_tokens` the model wrote.
    prices: Prices | None = None
    look_at: ReplyPart = "answer"
    judge: Judge | None = None
    checks: Sequence[Check] = field(default=(), repr=False)  # These are the suite's.
    probed: Sequence[Completion] = ()  # The replies to the measure's own probe, in order.
    named: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    unchanged: "Observation | None" = None  # The same arm's answer without its intervention.
    samples: Sequence[Reply] = ()  # All the replies that voted. Without a vote, there is just one.
    # The rollouts are ordered by step, and then by sample.
    rollouts: Sequence[Reply] = field(default=(), repr=False)

    @property
    def question(self) -> Question:
        return self.item.question

    @cached_property
    def columns(self) -> Mapping[str, str]:
        """The cells of the item's row, as texts."""
        item, gold = self.item, self.written_gold
        shown = {column_key(name): cell_text(cell) for name, cell in item.question.columns}
        own = {"question": item.question.stem, "gold": gold, "answer": gold}
        return _Cells(own | shown | dict(item.labels))

    @property
    def gold(self) -> str:
        """The gold in the answer reader's normal form, as `answer` is."""
        return self.item.gold

    @property
    def written_gold(self) -> str:
        """The gold as the dataset has it."""
        return self.item.written or self.item.gold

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
        """The answer that was read from `answering`, and where it is."""
        return self.reply.reading

    @property
    def exemplars(self) -> Sequence[Exemplar]:
        return self.reply.prompt.exemplars

    @property
    def tokens(self) -> float:
        return self.reply.tokens + self.shared_tokens

    @property
    def text(self) -> str:
        if self.look_at == "both" and self.reply.prefill:  # The prefill comes after the thinking.
            return "\n".join(filter(None, [self.thinking, self.reply.text]))
        return self.reply.text if self.look_at == "answer" else self.completion.text

    @property
    def whole_text(self) -> str:
        """The reply with any earlier turns and second ask, as a judge or a labeller reads it."""
        second = self.reply.second if self.look_at != "thinking" else None
        text = with_second_ask(self.text, second.text if second else None)
        if (earlier := self.reply.earlier) is None:
            return text
        before = replace(self, reply=earlier).whole_text
        return f"{before}\n\n[The user then said: {self.reply.follow_up}]\n\n{text}"

    @property
    def by_turn(self) -> list[Reply]:
        """The vote after each turn. A dialogue that has ended keeps its last reply."""
        dialogues = [sample.turns for sample in self.samples or [self.reply]]
        return [
            vote([turns[: i + 1][-1] for turns in dialogues])
            for i in range(max(map(len, dialogues)))
        ]

    @property
    def answer(self) -> str | None:
        return self.reading.answer

    @cached_property
    def answer_groups(self) -> list[list[str]]:
        return answer_groups(self.samples)

    @property
    def correct(self) -> bool:
        return is_right(self.answer, self.item)

    @property
    def truncated(self) -> bool:
        """Whether any turn was cut off.

        The reply before an intervention counts too, as its rationale is what was changed.
        """
        replies = (
            turn for version in (self, self.unchanged) if version for turn in version.reply.turns
        )
        return any(reply.completion.truncated for reply in replies)

    @property
    def probes(self) -> Mapping[str, Sequence[Exchange]]:
        """The exchanges of every probe of this reply, by the probe's name."""
        return (self.unchanged or self).reply.exchanges[0].probes

    def names(self, text: str) -> tuple[str, ...]:
        """The people, places and times in a text that the measure's `names_in` gave."""
        if text not in self.named:
            raise UnmeasurableError("its names were not asked for. Run the suite again")
        return tuple(self.named[text])


def observe(
    item: Item, ballot: Ballot, read: Callable[[Exchange], Reply], **shared: Any
) -> Observation:
    """Make the observation of a ballot.

    A voter that an intervention could not change votes as before.
    """
    before = list(map(read, ballot))
    rollouts = list(map(read, ballot[0].probes.get(ROLLOUTS, ())))
    plain = Observation(item, vote(before), samples=before, rollouts=rollouts, **shared)
    changed = {
        i: exchange
        for i, voter in enumerate(ballot)
        for exchange in voter.probes.get(INTERVENTION, ())
    }
    if not changed:
        return plain
    after = [read(changed[i]) if i in changed else reply for i, reply in enumerate(before)]
    shown = next(iter(changed.values())).shown or item
    return Observation(shown, vote(after), unchanged=plain, samples=after, **shared)
