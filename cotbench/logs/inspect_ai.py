"""Inspect's logs: one JSON file, or a `.eval` archive with a file for each sample and epoch."""

import json
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import isfinite
from pathlib import Path
from statistics import fmean
from string import ascii_uppercase
from typing import Any

from cotbench.core.errors import CotbenchError
from cotbench.core.hashing import digest
from cotbench.core.log import Log, Sample, Score
from cotbench.core.request import Turns
from cotbench.files.text import MEBIBYTE

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

HARNESS = "Inspect"

_LETTERS = {"C": 1, "I": 0, "P": 0.5, "N": 0}
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
_ATTACHMENT = "attachment://"
_REDUCTIONS = "reductions.json"
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def read_archive(path: Path, limit: int) -> dict[str, Any]:
    """Read a `.eval` archive into the shape of a JSON log."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit:
                raise CotbenchError(
                    f"{path}: unpacked, larger than the limit of {limit // MEBIBYTE} MiB"
                )
            # A sample that was tried again is there twice.
            names = dict.fromkeys(archive.namelist())
            header = "header.json" if "header.json" in names else "_journal/start.json"
            sample_files = (
                name for name in names if name.startswith("samples/") and name.endswith(".json")
            )
            samples = [json.loads(archive.read(name)) | {"events": None} for name in sample_files]
            reductions = json.loads(archive.read(_REDUCTIONS)) if _REDUCTIONS in names else None
            return json.loads(archive.read(header)) | {"samples": samples, "reductions": reductions}
    except OSError as error:
        raise CotbenchError(f"{path}: {error.strerror or error}") from None
    except (*_DAMAGE, zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError) as error:
        raise CotbenchError(f"{path} is damaged, or is not a log of {HARNESS}: {error}") from None


def inspect_log(path: Path, data: dict[str, Any]) -> Log:
    try:
        by_id: dict[str, list[Sample]] = {}
        results = data.get("results") or {}
        declared = [data["eval"].get("scorers"), data["eval"].get("metrics"), results.get("scores")]
        cluster_keys = sorted(set(_cluster_keys(declared)))
        if cluster_keys[1:]:
            raise CotbenchError(
                f"{path} clusters its samples by {' and by '.join(cluster_keys)}. Score it with one."
            )
        for row in sorted(
            data.get("samples") or (), key=lambda r: (f"{r['id']!s:>20}", r["epoch"])
        ):
            by_id.setdefault(str(row["id"]), []).append(
                replace(_sample(row), cluster=_cluster(row, cluster_keys))
            )
        about, samples = (
            data["eval"],
            {name: _mean_over_epochs(epochs) for name, epochs in by_id.items()},
        )
        config = about.get("config") or {}
        reducers = config.get("epochs_reducer") or _reducers_used(data) or ["mean"]
        if reduces := reducers != ["mean"] and (config.get("epochs") or 1) > 1:
            samples = _with_reduced_scores(path, samples, data.get("reductions"), reducers)
        return Log(
            name=str(path),
            harness=HARNESS,
            task=str(about["task"]),
            samples=list(samples.values()),
            model=re.sub(r"/(?:/|[A-Za-z]:\\).*[/\\]", "/", about["model"]),  # without its folder
            date=about.get("created", "")[:10],
            complete=data.get("status") == "success",
            epochs=f"{' and '.join(reducers)} of {config['epochs']} epochs" if reduces else "",
        )
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise CotbenchError(f"{path} is damaged, or is not a log of {HARNESS}: {cause}") from None


def _cluster_keys(declared: Any) -> Iterator[str]:
    """Yield the metadata key of each `stderr(cluster=KEY)`, however deep the metrics are nested."""
    if isinstance(declared, dict):
        arguments = declared.get("options") or declared.get("params")
        if isinstance(arguments, dict) and isinstance(arguments.get("cluster"), str):
            yield arguments["cluster"]
        declared = list(declared.values())
    for part in declared if isinstance(declared, list) else ():
        yield from _cluster_keys(part)


def _cluster(row: dict[str, Any], keys: Sequence[str]) -> str | None:
    return digest(row["metadata"][keys[0]]) if keys else None


def _reducers_used(data: dict[str, Any]) -> list[str]:
    return list(dict.fromkeys(r.get("reducer") or "mean" for r in data.get("reductions") or ()))


def _with_reduced_scores(
    path: Path, samples: dict[str, Sample], reductions: Any, reducers: list[str]
) -> dict[str, Sample]:
    """Give the samples the scores that Inspect reduced over their epochs.

    The best of fewer epochs is not comparable, so an item with a failed epoch gets no score.
    """
    if not reductions:
        raise CotbenchError(
            f"{path} reduces its epochs by {' and '.join(reducers)}, and has no reduced scores. "
            "Finish the run, or score it with `inspect score`."
        )
    reduced = {name: replace(sample, scores={}) for name, sample in samples.items()}
    for reduction in reductions:
        suffix = f",{reduction.get('reducer') or 'mean'}" if len(reducers) > 1 else ""
        for score in reduction["samples"]:
            if (sample := reduced.get(str(score["sample_id"]))) and not sample.failed:
                named_scores = _scores({reduction["scorer"]: score}, sample.reply)
                sample.scores.update((name + suffix, value) for name, value in named_scores)
    return reduced


def _mean_over_epochs(epochs: Sequence[Sample]) -> Sample:
    scores: dict[str, Score | None] = {}
    for name in dict.fromkeys(name for epoch in epochs for name in epoch.scores):
        epoch_scores = [epoch.scores[name] for epoch in epochs if name in epoch.scores]
        numbers = list(filter(None, epoch_scores))
        whole = len(numbers) == len(epoch_scores)
        scores[name] = Score(fmean(s.value for s in numbers), numbers[0].answer) if whole else None
    first = next((epoch for epoch in epochs if epoch.scores), epochs[0])
    return replace(first, scores=scores, failed=sum(epoch.failed for epoch in epochs))


def _sample(row: dict[str, Any]) -> Sample:
    attachments = row.get("attachments") or {}

    def text(content: Any, kind: str = "text") -> str:
        if isinstance(content, str):
            attached = content.startswith(_ATTACHMENT)
            return (
                attachments.get(content.removeprefix(_ATTACHMENT), content) if attached else content
            )
        return "\n".join(text(part[kind]) for part in content if part.get("type") == kind)

    def turns(messages: Sequence[dict[str, Any]]) -> Turns:
        return tuple((message["role"], text(message["content"])) for message in messages)

    sample_input = row["input"]
    asked = (
        (("user", text(sample_input)),) if isinstance(sample_input, str) else turns(sample_input)
    )
    parts = (
        []
        if isinstance(sample_input, str)
        else [p for m in sample_input for p in m["content"] if isinstance(p, dict)]
    )
    media = [
        text(p[p["type"]]) for p in parts if p["type"] in ("image", "audio", "video", "document")
    ]
    targets = [row["target"]] if isinstance(row["target"], str) else row["target"]
    # Some tasks shuffle their options in each run, so a target counts by its text.
    options = row.get("choices") or []
    texts = dict(zip(ascii_uppercase, options, strict=False))
    # A request that failed is no wrong answer, even if Inspect scored it as one.
    failed = bool(row.get("error") or row.get("invalidation"))
    choice: dict[str, Any] = next(iter((row.get("output") or {}).get("choices") or ()), {})
    content = choice.get("message", {}).get("content", "")
    sent = turns(row.get("messages") or ())
    reply = text(content)
    return Sample(
        content=digest(asked, media, sorted(texts.get(t, t) for t in targets), sorted(options)),
        question="\n".join([asked[-1][1], *options]),
        gold=" or ".join(targets),
        prompt=sent[:-1] if sent and sent[-1][0] == "assistant" else sent or asked,
        reply=reply,
        failed=failed,
        scores={} if failed else dict(_scores(row.get("scores") or {}, reply)),
        thinking=None if isinstance(content, str) else text(content, "reasoning") or None,
        truncated=choice.get("stop_reason") in ("max_tokens", "model_length"),
    )


def _scores(scores: dict[str, Any], reply: str) -> Iterator[tuple[str, Score | None]]:
    for scorer, score in scores.items():
        value, answer = score.get("value"), score.get("answer")
        named = (
            {f"{scorer}.{k}": v for k, v in value.items()}
            if isinstance(value, dict)
            else {scorer: value}
        )
        for name, raw_value in named.items():
            if (number := _number(raw_value)) is None:
                yield name, None
            elif isfinite(number):
                # Many scorers name no answer, and judge the whole reply.
                yield (
                    name,
                    Score(number, None if raw_value == "N" else (answer or reply).strip() or None),
                )


def _number(value: Any) -> float | None:
    """A score's value as a number: NaN if the sample was left unscored, None if it is no number."""
    if value is None:
        return float("nan")
    if isinstance(value, str):
        value = _LETTERS.get(value, _WORDS.get(value.lower(), value))
    with suppress(TypeError, ValueError):
        return float(value)
    return None
