"""Reading the logs of lm-evaluation-harness and Inspect."""

import json
from contextlib import suppress
from pathlib import Path

from cotbench.core.errors import CotbenchError
from cotbench.core.log import Log
from cotbench.files.text import MEBIBYTE, read_text
from cotbench.logs.inspect_ai import inspect_log, read_archive
from cotbench.logs.lm_eval import lm_eval_log

MAX_BYTES = 1024 * MEBIBYTE


def read_logs(path: Path) -> list[Log] | None:
    """Read one log for each task. The result is None for a file that may be a `results.json`."""
    if path.is_dir():
        # Under its --output_path, the harness makes a folder for the model.
        if not (
            files := sorted(path.glob("samples_*.jsonl")) or sorted(path.glob("*/samples_*.jsonl"))
        ):
            raise CotbenchError(
                f"{path} is a folder without samples_*.jsonl. Name a results.json or a log in it."
            )
        return [lm_eval_log(file, read_text(file, MAX_BYTES)) for file in files]
    if path.suffix.lower() == ".jsonl":
        return [lm_eval_log(path, read_text(path, MAX_BYTES))]
    if path.suffix.lower() == ".eval":
        return [inspect_log(path, read_archive(path, MAX_BYTES))]
    data = None
    with suppress(ValueError, RecursionError):  # The reader of results will say what is wrong.
        data = json.loads(read_text(path, MAX_BYTES))
    if isinstance(data, dict) and "eval" in data:
        return [inspect_log(path, data)]
    if isinstance(data, dict) and {"results", "configs"} <= data.keys():
        raise CotbenchError(
            f"{path} has lm-evaluation-harness's totals, and no items. Name the samples_*.jsonl "
            "that --log_samples writes beside it."
        )
    return None
