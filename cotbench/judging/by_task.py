"""A case with several tasks, task by task: their mean must not hide a broken or contrary one."""

from dataclasses import replace

from cotbench.core.results import CaseResult
from cotbench.core.transcript import AskedTask, Transcript


def only(task: AskedTask, transcript: Transcript) -> Transcript:
    arms = (
        replace(arm, trials=tuple(trial for trial in arm.trials if trial.task == task.name))
        for arm in transcript.arms
    )
    name = replace(transcript.case, task=task.name)
    return replace(transcript, case=name, tasks=(task,), arms=tuple(arms))


def as_a_part(result: CaseResult) -> CaseResult:
    """The level is spent on the whole case, so a part gets no verdict."""
    arms = {name: arm.model_copy(update={"values": {}}) for name, arm in result.arms.items()}
    verdict = "unmeasurable" if result.estimate is None else "measured"
    return result.model_copy(update={"verdict": verdict, "needed": None, "arms": arms, "paper": {}})
