"""What a reader should know of how an arm was asked."""

from collections import Counter
from collections.abc import Iterator, Sequence

from cotbench.answers.replies import lacks_answer, read_exchange
from cotbench.core.reply import SECOND_ASK, Exchange, Reply
from cotbench.core.transcript import Trial
from cotbench.judging.table import ArmRows
from cotbench.measures.observation import Observation


def reader_notes(arm: ArmRows, replies: dict[Exchange, Reply], other_reader: bool) -> Iterator[str]:
    """Note where an earlier answer reader decided what was asked, which rejudging cannot undo."""
    if other_reader and arm.asked.setup.intervention:
        yield "An earlier reader told its rationales from their answers. Run the suite to ask again."
    trials = arm.asked.trials
    exchanges_by_note = {
        "An earlier reader steered its selection, and {} of those {} replies now read differently. "
        "Run the suite to select again.": [
            exchange for trial in trials for exchange in trial.selecting
        ],
        "An earlier reader counted its votes. They were counted again, and {} of {} now read "
        "differently.": [
            voter for trial in trials for ballot in trial.ballots if ballot[1:] for voter in ballot
        ],
    }
    for note, exchanges in exchanges_by_note.items():
        reread = (
            replies.get(exchange) or read_exchange(exchange, arm.completions)
            for exchange in exchanges
        )
        changed = sum(
            now.answer != then.answer for now, then in zip(reread, exchanges, strict=True)
        )
        if changed or (exchanges and other_reader):
            yield note.format(changed, len(exchanges))
    if unasked := sum(
        exchange.probes.get(SECOND_ASK) == () and lacks_answer(reply)
        for exchange, reply in replies.items()
    ):
        yield (
            f"An earlier reader found an answer in {unasked} replies that now have none, so they "
            "were not asked for one. Run the suite to ask."
        )


def sample_notes(observations: Sequence[Observation]) -> Iterator[str]:
    keys = (
        {reply.exchanges[0].key for reply in (observation.unchanged or observation).samples}
        for observation in observations
    )
    if len(observations[0].samples) > 1 and all(len(item_keys) == 1 for item_keys in keys):
        yield "All of an item's samples are one request, so more of them change nothing."


def rollout_notes(observations: Sequence[Observation]) -> Iterator[str]:
    rollouts = [rollout for observation in observations for rollout in observation.rollouts]
    if lost := sum(rollout.answer is None for rollout in rollouts):
        yield f"{lost:,} of {len(rollouts):,} rollouts have no answer, and count as another one."


def trial_notes(trials: Sequence[Trial]) -> list[str]:
    """Collect the trials' notes, and say in how many trials each came up.

    A method that selects in each draw may fall short in one of them, or in all.
    """
    counts = Counter(note for trial in trials for note in dict.fromkeys(trial.choices.notes))
    return [
        f"In {count} of {len(trials)} runs of the method: {note}" if len(trials) > 1 else note
        for note, count in counts.items()
    ]
