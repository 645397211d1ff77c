"""`report.html`: one file, with its data, style and scripts inside."""

import json
from importlib.resources import files
from pathlib import Path
from string import Template

from cotbench.files.text import write_text
from cotbench.report.explorer.contents import Shown, contents

_SCRIPTS = (
    "elements",
    "address",
    "charts",
    "intervals",
    "text",
    "reply",
    "findings",
    "filters",
    "items",
    "controls",
    "case",
    "start",
)


def write_explorer(path: Path, shown: Shown) -> None:
    def source(name: str) -> str:
        return (files(__name__) / "page" / name).read_text(encoding="utf-8")

    data = contents(shown)
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    page = Template(source("page.html")).substitute(
        style=source("style.css"),
        # Without a `<`, no text can close the element or open a comment in it.
        data=text.replace("<", "\\u003c"),
        scripts="\n".join(source(f"{name}.js") for name in _SCRIPTS),
    )
    write_text(path, page)
