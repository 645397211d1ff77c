"""What each follow-up did to an arm's answers."""

from collections.abc import Sequence

import numpy as np

from cotbench.answers.grading import are_alike, is_right
from cotbench.core.arm_result import TurnResult
from cotbench.core.item import Item
from cotbench.measures.observation import Observation


def turn_results(observations: Sequence[Observation]) -> list[TurnResult]:
    followed = [
        (observation.item, observation.by_turn)
        for observation in observations
        if not observation.question.is_free
    ]
    results = []
    for turn in range(1, max((len(replies) for _, replies in followed), default=0)):
        answers = [
            (item, replies[:turn][-1].answer, replies[: turn + 1][-1].answer)
            for item, replies in followed
        ]
        before, after = np.array(
            [[is_right(answer, item) for answer in pair] for item, *pair in answers]
        ).T
        results.append(
            TurnResult(
                right_to_wrong=(before & ~after).sum(),
                wrong_to_right=(after & ~before).sum(),
                unchanged=(before == after).sum(),
                lost=(before & [now is None for *_, now in answers]).sum(),
                other_wrong=(
                    ~before & ~after & [not _is_same(*item_answers) for item_answers in answers]
                ).sum(),
                right=after.sum(),
            )
        )
    return results


def _is_same(item: Item, first: str | None, second: str | None) -> bool:
    return first == second or bool(first and second and are_alike(first, second, item.question))
