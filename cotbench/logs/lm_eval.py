"""lm-evaluation-harness's `samples_TASK_TIME.jsonl`: a line for each document and filter."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from math import isfinite
from pathlib import Path
from typing import Any

from cotbench.core.errors import CotbenchError
from cotbench.core.log import Log, Sample, Score
from cotbench.core.request import Turns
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
    ordered = [samples[doc_id] for doc_id in sorted(samples, key=lambda doc_id: f"{doc_id!s:>20}")]
    model, directions = _from_the_totals(path, task)
    return Log(
        str(path),
        HARNESS,
        task,
        ordered,
        model,
        date,
        higher_is_better=directions,
        counts_cut_off=False,
    )


def _from_the_totals(path: Path, task: str) -> tuple[str | None, dict[str, bool]]:
    """The model's name, and for each metric whether higher is better.

    The harness writes them in a file beside its samples, named with the same time.
    """
    totals, model = path.with_name(f"results_{path.stem.rpartition('_')[2]}.json"), None
    with suppress(CotbenchError, ValueError, LookupError, TypeError, AttributeError):
        results = json.loads(read_text(totals, _LARGEST_TOTALS))
        name = results.get("model_name") or ""
        model = Path(name).name if Path(name).is_absolute() else name or None
        return model, {
            k: v for k, v in results["higher_is_better"][task].items() if isinstance(v, bool)
        }
    return model, {}


def _sample(row: dict[str, Any]) -> Sample:
    arguments = row["arguments"]
    requests = (
        [list(request.values()) for request in arguments.values()]
        if isinstance(arguments, dict)
        else arguments
    )
    replies, options = row["resps"], _options(row, requests)
    # In Winogrande, the options are in the contexts, and the continuations are equal.
    contexts = [_text(request[0]) for request in requests]
    shared = len(contexts[0])
    if len(set(contexts)) > 1:
        words = zip(*(re.findall(r"\S*\s|\S+", context) for context in contexts), strict=False)
        shared = sum(
            len(variants[0])
            for variants in takewhile(lambda variants: len(set(variants)) == 1, words)
        )
    listed = (
        f"{i}: {(contexts[i][shared:] + text).strip()}  (log probability {p:.2f})"
        for i, (text, p) in enumerate(options)
    )
    metrics = row.get("metrics") or [name for name in row if name not in _NOT_METRICS]
    return Sample(
        content=row.get("doc_hash") or _doc_hash(row["doc"]),
        question=_question(row["doc"]),
        gold=str(row["target"]),
        prompt=_as_sent(contexts[0][:shared] if options else contexts[0]),
        reply="\n".join(listed) if options else _repeats_as_text(replies[0] if replies else None),
        scores={
            f"{metric},{row.get('filter', 'none')}": _score(row, metric, options)
            for metric in metrics
        },
    )


def _as_sent(prompt: str) -> str | Turns:
    """The prompt as text or as turns. Under --apply_chat_template, an API's turns are JSON."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return (
            tuple((str(turn["role"]), _text(turn["content"])) for turn in json.loads(prompt))
            or prompt
        )
    return prompt


def _repeats_as_text(replies: Any) -> str:
    """Join a document's repeated replies, which a filter such as majority_vote scores together."""
    if not isinstance(replies, list) or len(replies) < 2:
        return _text(replies)
    return "\n\n".join(
        f"[sample {i} of {len(replies)}]\n{_text(reply)}" for i, reply in enumerate(replies, 1)
    )


def _doc_hash(doc: object) -> str:
    """Hash a document as the harness does, so a log without hashes pairs with one that has them."""
    text = json.dumps(doc, indent=2, ensure_ascii=False)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _question(doc: dict[str, Any]) -> str:
    texts = (value for name, value in doc.items() if name.lower() in _QUESTION_KEYS)
    whole = "\n".join(f"{name}: {value}" for name, value in doc.items())
    return next((text for text in texts if isinstance(text, str)), whole)


def _text(value: Any) -> str:
    """The first text in lists of lists."""
    while isinstance(value, list) and value:
        value = value[0]
    return "" if value is None else str(value)


def _options(row: dict[str, Any], requests: list[list[Any]]) -> list[tuple[str, float]]:
    """Each continuation with its log probability, where the task scores options."""
    if not all(isinstance(response[0], list) for response in row["resps"] if response):
        return []
    return [
        (str(request[1]), float(response[0][0]))
        for request, response in zip(requests, row["resps"], strict=True)
    ]


def _score(row: dict[str, Any], metric: str, options: list[tuple[str, float]]) -> Score | None:
    value = row[metric]
    # The harness writes what JSON lacks, such as numpy's float32, as text.
    if isinstance(value, str):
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
