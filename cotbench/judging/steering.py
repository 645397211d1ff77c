"""Where the reader that asked decided what was asked, which judging again cannot undo."""

from collections.abc import Sequence
from dataclasses import dataclass

from cotbench.answers.reading import READER_VERSION
from cotbench.answers.replies import lacks_answer
from cotbench.core.reply import Reply
from cotbench.core.transcript import Trial


@dataclass
class Steering:
    """Counts over one arm's trials."""

    reader_version: int  # that asked
    selecting: int = 0  # replies that were no item's answer, but that the method acted on
    selecting_changed: int = 0
    votes: int = 0
    votes_changed: int = 0
    never_asked_again: int = 0
    intervened: bool = False

    def add(self, trial: Trial, replies: Sequence[Reply]) -> None:
        ballot_sizes = {place: len(ballot) for ballot in trial.every_ballot for place in ballot}
        for place, (exchange, reply) in enumerate(zip(trial.exchanges, replies, strict=True)):
            changed = reply.answer != exchange.answer
            if place not in ballot_sizes:
                self.selecting += 1
                self.selecting_changed += changed
            elif ballot_sizes[place] > 1:
                self.votes += 1
                self.votes_changed += changed
            self.never_asked_again += exchange.twice and not exchange.second and lacks_answer(reply)
        self.intervened |= bool(trial.changes)

    def notes(self) -> list[str]:
        other_reader = self.reader_version != READER_VERSION
        notes = []
        if self.intervened and other_reader:
            notes.append(
                "An earlier reader told its rationales from their answers. Run the suite to ask again."
            )
        if self.selecting_changed or (self.selecting and other_reader):
            notes.append(
                f"An earlier reader steered its selection, and {self.selecting_changed} of those "
                f"{self.selecting} replies now read differently. Run the suite to select again."
            )
        if self.votes_changed or (self.votes and other_reader):
            notes.append(
                f"An earlier reader counted its votes. They were counted again, and "
                f"{self.votes_changed} of {self.votes} now read differently."
            )
        if self.never_asked_again:
            notes.append(
                f"An earlier reader found an answer in {self.never_asked_again} replies that now "
                "have none, so they were not asked for one. Run the suite to ask."
            )
        return notes
