"""`report.html`: one file, with its data, style and scripts inside."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from cotbench.core.results import CaseResult
from cotbench.files.text import write_text
from cotbench.report.explorer.contents import contents
from cotbench.report.gating import Gated
from cotbench.report.runs import StoredRun

_SCRIPTS = (
    "elements",
    "address",
    "charts",
    "text",
    "reply",
    "findings",
    "filters",
    "items",
    "case",
    "start",
)


def write_explorer(
    path: Path,
    cases: Sequence[tuple[CaseResult, StoredRun]],
    gated: Gated | None,
    with_text: bool,
    notices: Sequence[str] = (),
) -> None:
    def source(name: str) -> str:
        return (files(__name__) / "page" / name).read_text(encoding="utf-8")

    data = contents(cases, gated, with_text, notices)
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    page = Template(source("page.html")).substitute(
        style=source("style.css"),
        # Without a `<`, no text can close the element or open a comment in it.
        data=text.replace("<", "\\u003c"),
        scripts="\n".join(source(f"{name}.js") for name in _SCRIPTS),
    )
    write_text(path, page)
