"""The manual's pages, and the examples on them."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
_FENCED = re.compile(r"((?:^.+\n)*)\n( *)```(\w*)\n((?s:.*?))^\2```", re.M)
_ENDINGS = {"yaml": "ya?ml", "csv": "csv", "jsonl": "jsonl", "text": "txt", "python": "py"}


@dataclass
class Example:
    lead: str  # the paragraph before it
    language: str
    text: str

    @property
    def file(self):
        """Return the file that the paragraph before the example says to save it in, or None."""
        ending = _ENDINGS.get(self.language)
        named = re.findall(rf"`([\w./]+\.{ending})`", self.lead)
        return named[-1] if ending and named else None

    @property
    def is_an_addition(self):
        return bool(re.search(r"\badd\b[^.]* to `", self.lead))


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def examples(page, language=None):
    found = [
        Example(lead, kind, dedent(text)) for lead, _, kind, text in _FENCED.findall(text_of(page))
    ]
    assert 2 * len(found) == text_of(page).count("```"), f"{page} has a block that was not found"
    return [example for example in found if language in (None, example.language)]


def blocks(page, language):
    return [example.text for example in examples(page, language)]
