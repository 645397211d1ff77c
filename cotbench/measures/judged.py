"""The grade that the suite's judge gives a reply."""

from cotbench.answers.grades import read_grade
from cotbench.measures.observation import Observation
from cotbench.measures.registry import MEASURES, Probe, measure


def is_for_the_judge(observation: Observation) -> bool:
    """Whether the suite has a judge, and its `only` lets this reply through."""
    judge = observation.judge
    return bool(judge and (not judge.only or MEASURES[judge.only].compute(observation) == 1))


def _rubric(observation: Observation) -> str | None:
    return observation.judge.rubric if observation.judge and is_for_the_judge(observation) else None


@measure(probe=Probe(_rubric, model="judge"), less_is_better=False)
def judged(observation: Observation) -> float | None:
    """The judge's grade: 1 or 0, or a number on its scale."""
    if not (observation.judge and observation.probed):
        return None
    return read_grade(observation.probed[0], observation.whole_text, observation.judge.scale)
