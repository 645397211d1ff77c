"""The grade that the suite's judge gives a reply."""

from cotbench.answers.grades import read_grade
from cotbench.measures.observation import Observation
from cotbench.measures.registry import MEASURES, Probe, measure


def is_for_the_judge(seen: Observation) -> bool:
    """Whether the suite has a judge, and its `only` lets this reply through."""
    judge = seen.judge
    return bool(judge and (not judge.only or MEASURES[judge.only].compute(seen) == 1))


def _rubric(seen: Observation) -> str | None:
    return seen.judge.rubric if seen.judge and is_for_the_judge(seen) else None


@measure(probe=Probe(_rubric, model="judge"))
def judged(observation: Observation) -> float | None:
    """The judge's grade: 1 or 0, or a number on its scale."""
    if not (observation.judge and observation.probed):
        return None
    return read_grade(observation.probed[0], observation.whole_text, observation.judge.scale)
