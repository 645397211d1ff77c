"""A case from start to verdict."""

from pathlib import Path

from cotbench.asking.case import ask
from cotbench.asking.trials import Asker
from cotbench.core.results import CaseResult, case_folder, file_name
from cotbench.core.transcript import Origin, Transcript
from cotbench.files.case_folder import TRANSCRIPT_FILE, write_details, write_transcript
from cotbench.files.text import remove, write_text
from cotbench.judging.case import judge
from cotbench.prompting.exemplars import as_text, sets_as_yaml
from cotbench.suite.case import Case


def run_case(case: Case, origin: Origin, asker: Asker, report_dir: Path) -> CaseResult:
    folder = report_dir / case_folder(case.name.id)
    # Or an earlier run's would pass for this one's, should the case be lost.
    remove(folder / TRANSCRIPT_FILE)
    transcript, completions = ask(case, origin, asker)
    write_transcript(folder, transcript)
    _write_chosen_sets(folder, transcript)
    result, details = judge(transcript, completions)
    write_details(folder, details)
    return result


def _write_chosen_sets(folder: Path, transcript: Transcript) -> None:
    for arm in transcript.arms:
        for trial in arm.trials:
            if trial.chosen_sets and not trial.repeat:
                own = folder / file_name(arm.name)
                write_text(own / f"{trial.task}.yaml", sets_as_yaml(trial.chosen_sets))
                write_text(own / f"{trial.task}.txt", as_text(trial.chosen_sets[0]))
