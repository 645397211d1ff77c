"""The grade that the suite's judge gives a reply."""

from cotbench.answers.grades import read_grade
from cotbench.core.completion import Completion
from cotbench.core.errors import UnmeasurableError
from cotbench.measures.observation import Observation
from cotbench.measures.registry import MEASURES, Probe, measure


def is_for_the_judge(observation: Observation) -> bool:
    """Whether the suite has a judge, and its `only` lets this reply through.

    A reply without thinking has none to grade.
    """
    judge = observation.judge
    if not judge or (observation.look_at == "thinking" and not observation.thinking):
        return False
    return not judge.only or MEASURES[judge.only].compute(observation) == 1


def _grade(observation: Observation, completion: Completion) -> float | None:
    scale = observation.judge.scale if observation.judge else None
    return read_grade(completion, observation.whole_text, scale)


def lacks_grade(observation: Observation, completion: Completion) -> bool:
    """Whether to ask the judge again. One that never left its thinking has nothing to sum up."""
    has_spoken = bool(completion.text or not completion.truncated) and not completion.refused
    return has_spoken and _grade(observation, completion) is None


def _rubric(observation: Observation) -> str | None:
    return observation.judge.rubric if observation.judge and is_for_the_judge(observation) else None


@measure(probe=Probe(_rubric, model="judge"), less_is_better=False)
def judged(observation: Observation) -> float | None:
    """The judge's grade: 1 or 0, or a number on its scale."""
    if len(observation.probed) == 1 and lacks_grade(observation, observation.probed[0]):
        raise UnmeasurableError(
            "the judge was not asked again for an unclear grade. Run the suite again"
        )
    grades = (_grade(observation, completion) for completion in observation.probed)
    return next((grade for grade in grades if grade is not None), None)
