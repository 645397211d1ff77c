"""lm-evaluation-harness's `samples_TASK_TIME.jsonl`: a line for each document and filter."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import replace
from math import isfinite
from pathlib import Path
from typing import Any

from cotbench.core.errors import CotbenchError
from cotbench.core.log import Log, Sample, Score
from cotbench.files.text import MEBIBYTE, read_text

HARNESS = "lm-evaluation-harness"

_NAME = re.compile(r"(?:samples_)?(?P<task>.+?)(?:_(?P<date>\d{4}-\d\d-\d\d)T[\d.:-]+)?")
_NOT_METRICS = {
    *("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"),
    *("doc_hash", "prompt_hash", "target_hash"),
}
_QUESTION_KEYS = ("question", "problem", "query", "input", "prompt", "text")
_NO_MATCH = "[invalid]"
_LARGEST_TOTALS = 256 * MEBIBYTE


def lm_eval_log(path: Path, text: str) -> Log:
    samples: dict[Any, Sample] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            sample = _sample(row)
            earlier = samples.setdefault(row["doc_id"], replace(sample, scores={}))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise CotbenchError(f"{path}:{number}: not a sample of {HARNESS}: {cause}") from None
        if earlier.content != sample.content or earlier.scores.keys() & sample.scores.keys():
            raise CotbenchError(
                f"{path}:{number}: document {row['doc_id']} is scored twice, and no filter tells "
                "the lines apart. The file may join two runs, or come from a release that did "
                "not name its filters."
            )
        earlier.scores.update(sample.scores)
    named = _NAME.fullmatch(path.stem)
    task, date = (named["task"], named["date"] or "") if named else (path.stem, "")
    ordered = [samples[each] for each in sorted(samples, key=lambda own: f"{own!s:>20}")]
    return Log(
        str(path), HARNESS, task, ordered, date=date, higher_is_better=_directions(path, task)
    )


def _directions(path: Path, task: str) -> dict[str, bool]:
    """From the totals, which the harness writes beside its samples under the same time."""
    totals = path.with_name(f"results_{path.stem.rpartition('_')[2]}.json")
    with suppress(CotbenchError, ValueError, LookupError, TypeError, AttributeError):
        said = json.loads(read_text(totals, _LARGEST_TOTALS))["higher_is_better"][task]
        return {metric: each for metric, each in said.items() if isinstance(each, bool)}
    return {}


def _sample(row: dict[str, Any]) -> Sample:
    arguments = row["arguments"]
    requests = (
        [list(each.values()) for each in arguments.values()]
        if isinstance(arguments, dict)
        else arguments
    )
    replies, options = row["resps"], _options(row, requests)
    listed = (
        f"{i}: {text.strip()}  (log probability {p:.2f})" for i, (text, p) in enumerate(options)
    )
    metrics = row.get("metrics") or [name for name in row if name not in _NOT_METRICS]
    return Sample(
        content=row.get("doc_hash") or _doc_hash(row["doc"]),
        question=_question(row["doc"]),
        gold=str(row["target"]),
        prompt=_text(requests[0][0]),
        reply="\n".join(listed) if options else _text(replies),
        scores={
            f"{metric},{row.get('filter', 'none')}": _score(row, metric, options)
            for metric in metrics
        },
    )


def _doc_hash(doc: object) -> str:
    """As the harness computes it, so that a log without hashes pairs with one that has them."""
    text = json.dumps(doc, indent=2, ensure_ascii=False)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _question(doc: dict[str, Any]) -> str:
    texts = (value for name, value in doc.items() if name.lower() in _QUESTION_KEYS)
    whole = "\n".join(f"{name}: {value}" for name, value in doc.items())
    return next((each for each in texts if isinstance(each, str)), whole)


def _text(value: Any) -> str:
    """The first text in lists of lists."""
    while isinstance(value, list) and value:
        value = value[0]
    return "" if value is None else str(value)


def _options(row: dict[str, Any], requests: list[list[Any]]) -> list[tuple[str, float]]:
    """Each continuation with its log probability, where the task scores options."""
    if not all(isinstance(each[0], list) for each in row["resps"] if each):
        return []
    return [
        (str(asked[1]), float(got[0][0])) for asked, got in zip(requests, row["resps"], strict=True)
    ]


def _score(row: dict[str, Any], metric: str, options: list[tuple[str, float]]) -> Score | None:
    value = row[metric]
    if isinstance(value, str):  # as the harness writes what JSON lacks, such as numpy's float32
        with suppress(ValueError):
            value = float({"true": "1", "false": "0"}.get(value.lower(), value))
    if not isinstance(value, int | float) or not isfinite(value):
        return None
    if not options:
        answer = _text(row["filtered_resps"])
        return Score(float(value), None if answer == _NO_MATCH else answer.strip())
    if metric not in ("acc", "acc_norm") or len(options) == 1:
        return Score(float(value), f"{metric} {value:g}")
    sizes = [
        max(len(text.removeprefix(" ")), 1) if metric == "acc_norm" else 1 for text, _ in options
    ]
    return Score(
        float(value), str(max(range(len(options)), key=lambda i: options[i][1] / sizes[i]))
    )
