"""The grade that the suite's judge gives a reply."""

from cotbench.answers.grades import read_grade
from cotbench.measures.observation import Observation
from cotbench.measures.registry import MEASURES, Probe, measure


def _rubric(observation: Observation) -> str | None:
    judge = observation.judge
    if judge is None or (judge.only and MEASURES[judge.only].compute(observation) != 1):
        return None
    return judge.rubric


@measure(probe=Probe(_rubric, model="judge"))
def judged(observation: Observation) -> float | None:
    """The judge's grade: 1 or 0, or a number on its scale."""
    if not (observation.judge and observation.probed):
        return None
    return read_grade(observation.probed[0], observation.whole_text, observation.judge.scale)
