"""A case from start to verdict."""

from pathlib import Path

from cotbench.asking.case import ask
from cotbench.core.claim import LOOKS, ONLY_LOOK
from cotbench.core.results import CaseResult, case_folder, file_name
from cotbench.core.transcript import Origin, Transcript
from cotbench.files.case_folder import TRANSCRIPT_FILE, write_details, write_transcript
from cotbench.files.text import remove, write_text
from cotbench.files.vectors import write_vectors
from cotbench.judging.case import Judgement, judge
from cotbench.models.owner import Owner
from cotbench.prompting.exemplars import as_text, sets_as_yaml
from cotbench.running.trace import with_trace
from cotbench.suite.case import Case


def run_case(case: Case, origin: Origin, owner: Owner, report_dir: Path) -> CaseResult:
    folder = report_dir / case_folder(case.name.id)
    # An earlier run's transcript would pass for this one's if the case were lost.
    remove(folder / TRANSCRIPT_FILE)
    transcript, (result, details) = settle(case, origin, owner)
    write_transcript(folder, transcript)
    _write_choices(folder, transcript)
    write_details(folder, details)
    return with_trace(result, transcript, owner.add_to_memo)


def settle(case: Case, origin: Origin, owner: Owner) -> tuple[Transcript, Judgement]:
    """Ask and judge the case at each look, until its verdict is settled.

    A later look asks for the earlier ones' items again, which the store has.
    """
    for look in LOOKS if case.stop_early else [ONLY_LOOK]:
        transcript, completions = ask(case, origin, owner, look)
        judgement = judge(transcript, completions)
        if transcript.halt or judgement.result.is_settled:
            break
    return transcript, judgement


def _write_choices(folder: Path, transcript: Transcript) -> None:
    """Write the demonstrations and vectors that each arm chose in each task's first seed and draw."""
    for arm in transcript.arms:
        for trial in {trial.task: trial for trial in reversed(arm.trials)}.values():
            arm_folder = folder / file_name(arm.name)
            if vectors := trial.choices.vectors:
                write_vectors(arm_folder / f"{trial.task}.safetensors", vectors)
            if sets := trial.choices.chosen_sets:
                write_text(arm_folder / f"{trial.task}.yaml", sets_as_yaml(sets))
                write_text(arm_folder / f"{trial.task}.txt", as_text(sets[0]))
