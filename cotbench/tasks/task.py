"""A task, and how its rows become items."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from cotbench.answers import normalise_gold
from cotbench.core.item import AnswerType, Domain, Entities, Item, Kind, Question


def make_item(
    stem: str,
    gold: object,
    answer_type: AnswerType,
    choices: Sequence[str] = (),
    story: str = "",
    rationale: str = "",
) -> Item:
    options = tuple(choice.strip() for choice in choices)
    question = Question(stem.strip(), answer_type, options)
    normal = normalise_gold(str(gold), answer_type, options)
    return Item(question, normal, story, written=str(gold).strip(), rationale=rationale.strip())


def comparable(text: str) -> str:
    """A question without the case, spacing and punctuation in which copies of it differ."""
    return "".join(re.findall(r"\w+|[-+*/=<>]|(?<=\d)\.(?=\d)", text.casefold()))


@dataclass(frozen=True)
class Task:
    """A named source of items. They load only when a case runs, so collection needs no dataset."""

    name: str
    domain: Domain
    kind: Kind | None
    entities: Entities  # Adherence looks for these.
    load_test: Callable[[], list[Item]]
    load_train: Callable[[], list[Item]] | None = None
    size: int | None = None  # This counts the test items, where that is known without loading them.
    prompts: str = ""  # This names the task whose exemplars it uses, if not its own.
    pattern: str | None = None  # This finds the answer in a reply.
    has_rationales: bool = False  # The user's rows have rationales, so the training side is a pool.
    has_choices: bool = False
    has_passage: bool = False
    is_free: bool = False  # No answer is read.
    is_halved: bool = False  # A pilot asks the other half of the training side.
    checks: tuple[str, ...] = ()  # These are the names of the checks that its rows have.
    source: str = ""  # It says where the items come from, with any checksum, and names no folder.

    @property
    def without_test_side(self) -> "Task":
        """A copy without test items, for a method, which must not see a test item's gold."""
        return replace(self, load_test=list)

    @property
    def names(self) -> tuple[str, ...]:
        """The task names under which its exemplars may be found."""
        return tuple(dict.fromkeys([self.name, self.prompts or self.name]))

    @property
    def groups(self) -> tuple[str, ...]:
        """What an expectation may call it, from the narrowest word to the widest."""
        return tuple(filter(None, [self.name, self.kind, self.domain]))
