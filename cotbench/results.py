"""`results.json`: what a run found, without any dataset text."""

import json
import re
from math import isfinite
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from cotbench.errors import CotbenchError
from cotbench.files import MEBIBYTE, read_text, write_text
from cotbench.hashing import digest
from cotbench.stats.verdict import Side, Verdict

FORMAT = 1
FILE_NAME = "results.json"
MAX_BYTES = 512 * MEBIBYTE


class ArmResult(BaseModel):
    method: str
    settings: dict[str, Any]  # the method's, and the decoding that the suite asked for
    exemplars: str | None = None  # a digest of the fixed ones
    format: str  # raw or chat
    max_tokens: int
    accuracy: float
    unanswered: int
    truncated: int
    empty: int
    words: float  # the median length of a completion
    tokens: dict[str, int]  # by stage
    means: dict[str, float | None] = {}  # by measure
    selection: dict[str, Any] = {}
    notes: list[str] = []
    # One entry for each of the case's items. With several seeds, numbers are means over them.
    correct: list[Annotated[int | float, Field(ge=0, le=1)]]
    answers: list[str | None]
    values: dict[str, list[int | float | None]] = {}


class CaseResult(BaseModel):
    id: str
    suite: str
    model: str
    task: str
    verdict: Verdict
    reason: str | None = None
    estimate: float | None = None
    low: float | None = None  # None with an estimate: the data set no bound
    high: float | None = None
    n: int = 0
    counted: str = "items"  # what n counts
    level: float = 0.95
    statistic: str = ""
    side: Side | None = None
    bound: float = 0
    unit: str = ""
    p: float | None = None
    needed: int | None = None
    claim: str = ""
    source: str | None = None
    measure: str = ""
    controls: str | None = None
    paper: dict[str, Any] = {}
    show: list[str] = []
    chance: float | None = None
    given_away: int = 0
    without_signal: int = 0
    notes: list[str] = []
    served_by: list[str] = []
    arms: dict[str, ArmResult] = {}
    items: list[str] = []  # digests of their contents
    clusters: list[int] | None = None  # None where every item stands alone

    @model_validator(mode="after")
    def _one_value_for_each_item(self) -> Self:
        lists = [self.clusters or self.items]
        for arm in self.arms.values():
            lists += [arm.correct, arm.answers, *arm.values.values()]  # type: ignore[list-item]
        if any(len(each) != len(self.items) for each in lists):
            raise ValueError("its per-item lists differ in length")
        return self

    @property
    def folder(self) -> str:
        """Where its completions and figures go, below the report's folder."""
        return f"cases/{file_name(self.id)}"


class RunInfo(BaseModel):
    date: str
    complete: bool
    reader_version: int
    seed: int = 0
    quick: bool = False
    limit: int | str | None = None
    own_prompts: bool = False
    models: dict[str, dict[str, Any]] = {}
    versions: dict[str, str] = {}
    machine: str = ""


class Results(BaseModel):
    format: int = FORMAT
    run: RunInfo
    cases: list[CaseResult]


def file_name(name: str) -> str:
    """Safe on any system, and different for different names."""
    if re.fullmatch(r"[a-z0-9_]{1,80}", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9_]+', '-', name).strip('-')[:80]}-{digest(name)[:6]}"


def rounded(value: float | None) -> int | float | None:
    """Six digits keep the file small, and the same from one run to the next."""
    if value is None or not isfinite(value):
        return None
    short = float(f"{value:.6g}")
    return int(short) if short.is_integer() else short


def write_results(results: Results, path: Path) -> None:
    write_text(path, _laid_out(results.model_dump()) + "\n")


def _laid_out(value: Any, indent: str = "") -> str:
    """JSON with each list of plain values on one line, so that the file is short and diffs well."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [
            f"{inner}{json.dumps(key)}: {_laid_out(each, inner)}" for key, each in value.items()
        ]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _laid_out(each, inner) for each in value) + f"\n{indent}]"
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def read_results(path: Path) -> Results:
    try:
        data = json.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise CotbenchError(f"{path} is damaged, or is not a {FILE_NAME}: {error}") from None
    found = data.get("format") if isinstance(data, dict) else None
    if not isinstance(found, int) or found < 1:
        raise CotbenchError(f"{path} is not a {FILE_NAME}: it has no format version.")
    if found > FORMAT:
        raise CotbenchError(
            f"{path} has format {found}, and this cotbench reads format {FORMAT}. Upgrade cotbench."
        )
    try:
        return Results.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise CotbenchError(f"{path} is damaged at {where}: {problem['msg']}") from None
