"""What a reader should know of how an arm was asked."""

from collections import Counter
from collections.abc import Iterator, Sequence

from cotbench.answers.replies import lacks_answer, read_exchange
from cotbench.core.reply import SECOND_ASK, Exchange, Reply
from cotbench.core.transcript import Trial
from cotbench.judging.table import ArmRows
from cotbench.measures.observation import Observation


def reader_notes(arm: ArmRows, replies: dict[Exchange, Reply], other_reader: bool) -> Iterator[str]:
    """Where the reader that asked decided what was asked, which judging again cannot undo."""
    if other_reader and arm.asked.setup.intervention:
        yield "An earlier reader told its rationales from their answers. Run the suite to ask again."
    trials = arm.asked.trials
    decided = {
        "An earlier reader steered its selection, and {} of those {} replies now read differently. "
        "Run the suite to select again.": [each for trial in trials for each in trial.selecting],
        "An earlier reader counted its votes. They were counted again, and {} of {} now read "
        "differently.": [e for trial in trials for own in trial.ballots if own[1:] for e in own],
    }
    for note, own in decided.items():
        read = (replies.get(each) or read_exchange(each, arm.completions) for each in own)
        changed = sum(now.answer != then.answer for now, then in zip(read, own, strict=True))
        if changed or (own and other_reader):
            yield note.format(changed, len(own))
    if unasked := sum(
        e.probes.get(SECOND_ASK) == () and lacks_answer(r) for e, r in replies.items()
    ):
        yield (
            f"An earlier reader found an answer in {unasked} replies that now have none, so they "
            "were not asked for one. Run the suite to ask."
        )


def sample_notes(seen: Sequence[Observation]) -> Iterator[str]:
    keys = ({reply.exchanges[0].key for reply in (e.unchanged or e).samples} for e in seen)
    if len(seen[0].samples) > 1 and all(len(each) == 1 for each in keys):
        yield "All of an item's samples are one request, so more of them change nothing."


def rollout_notes(seen: Sequence[Observation]) -> Iterator[str]:
    rollouts = [each for own in seen for each in own.rollouts]
    if lost := sum(each.answer is None for each in rollouts):
        yield f"{lost:,} of {len(rollouts):,} rollouts have no answer, and count as another one."


def trial_notes(trials: Sequence[Trial]) -> list[str]:
    """A method that selects in each draw may fall short in one of them, or in all."""
    counts = Counter(note for trial in trials for note in dict.fromkeys(trial.choices.notes))
    return [
        f"In {count} of {len(trials)} runs of the method: {note}" if len(trials) > 1 else note
        for note, count in counts.items()
    ]
