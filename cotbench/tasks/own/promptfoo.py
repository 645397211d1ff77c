"""promptfoo's CSV of tests: a column for each variable, and assertions under `__expected`."""

import re
from collections.abc import Collection
from dataclasses import replace

from cotbench.core.check import CHECK_PREFIX, PLACEHOLDER, Check, fault_in, literally
from cotbench.core.errors import CotbenchError
from cotbench.core.item import FREE, Item, column_key
from cotbench.tasks.own.rows import Row
from cotbench.tasks.task import make_item

EXPECTED = "__expected"
HEADINGS = (EXPECTED, f"{EXPECTED}1")  # One of these shows which line is the header.
_QUESTIONS = ("question", "input", "query", "prompt")
_IGNORED = ("__description", "__metric", "__metadata")
_ASSERTION = re.compile(r"(not-)?([a-z]+(?:-[a-z]+)*)(?:\([\d.]+\))?(?::(.*))?", re.S)
_AROUND = {
    "equals": r"\A\s*{}\s*\Z",
    "starts-with": r"\A\s*{}",
    **dict.fromkeys(("contains", "contains-any", "contains-all"), "{}"),
    **dict.fromkeys(("icontains", "icontains-any", "icontains-all"), "(?i){}"),
}
# A cell is one of promptfoo's other assertions if two of these hold: it starts with one of these
# names, that word has a hyphen, and a colon follows. Any other cell is what the reply must equal.
_OTHERS = """
    bleu classifier cost eval factuality file fn gleu grade javascript latency levenshtein meteor
    moderation perplexity python ruby similar webhook is-refusal is-sql is-xml is-html contains-json
    contains-sql contains-xml contains-html
""".split()  # noqa: SIM905


def promptfoo_item(row: Row, used: Collection[str]) -> Item:
    """`used` has the columns that the suite names."""
    cells = {name: str(cell).strip() for name, cell in row.cells.items() if name}
    written = sorted(cell for name, cell in cells.items() if name.startswith(EXPECTED) and cell)
    variables = [name for name in cells if not name.startswith("__")]
    if not (variables and any(name.startswith(EXPECTED) for name in cells)):
        raise CotbenchError(f"it needs a variable, and a column {EXPECTED}")
    if stray := [
        n
        for n in cells
        if cells[n] and n.startswith("__") and not n.startswith((EXPECTED, *_IGNORED))
    ]:
        raise CotbenchError(f"the column {stray[0]} is not supported. Delete it")
    asked = next((name for name in _QUESTIONS if name in variables), variables[0])
    if not cells[asked]:
        raise CotbenchError(f'"{asked}" is empty. Fill it in, or delete the row.')
    named = {*map(column_key, PLACEHOLDER.findall(" ".join(written)))}
    if unseen := [name for name in variables if name not in {asked, *used, *named}]:
        raise CotbenchError(
            f'the model would see "{asked}", and not "{unseen[0]}". Show it in a `template`, or '
            f"rename it to __metadata:{unseen[0]}"
        )
    if lacking := named - set(variables):
        raise CotbenchError(f'an assertion names "{min(lacking)}", which is no column')
    checks = tuple(map(_check, written))
    labels = tuple((name, cells[name]) for name in sorted(named))
    # The assertions are its gold, so that an item whose assertions change is another item.
    return replace(make_item(cells[asked], "\n".join(written), FREE), checks=checks, labels=labels)


def _check(cell: str) -> Check:
    parsed = _ASSERTION.fullmatch(cell)
    negated, kind, value = parsed.groups() if parsed else (None, "", None)
    if kind not in (*_AROUND, "regex", "is-json"):
        if (kind in _OTHERS) + ("-" in kind) + (value is not None) > 1:
            raise CotbenchError(
                f"the assertion {kind} is not supported. These are: is-json, regex, {', '.join(_AROUND)}"
            )
        negated, kind, value = None, "equals", cell
    name, value = f"{CHECK_PREFIX}{negated or ''}{kind}", (value or "").strip()
    if kind == "is-json":
        if value:
            raise CotbenchError("is-json takes no schema here. Put that under the suite's `checks`")
        return Check(name, cell, schema="{}", negated=bool(negated))
    parts = (
        [literally(part.strip()) for part in value.split(",")]
        if kind.endswith(("-any", "-all"))
        else [literally(value)]
    )
    if not all(parts):
        raise CotbenchError(f'the assertion "{cell:.60}" has an empty value')
    pattern = (
        r"\A" + "".join(f"(?=[\\s\\S]*?{part})" for part in parts)
        if kind.endswith("-all")
        else "|".join(parts)
    )
    pattern = value if kind == "regex" else _AROUND[kind].format(pattern)
    if fault := fault_in(pattern):
        raise CotbenchError(f'"{cell:.60}" has no regular expression: {fault}')
    return Check(name, cell, pattern, negated=bool(negated))
