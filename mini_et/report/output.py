"""One notebook output for two audiences: Markdown for the reader, JSON for the book's tools."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from IPython.display import display

# The JSON travels as a string, because nbval can mask a timing only inside a string.
RECORD = "application/x-mini-et"
TIMED = "†"
PAGES = ("ledger.md", "bibliography.md")  # of the book; verdicts and tables link to them


def as_record(kind: str, **fields: Any) -> dict[str, str]:
    """Return the part of an output that the ledger, the site and the tests read."""
    return {RECORD: json.dumps({"kind": kind, **fields}, ensure_ascii=False)}


def escape(text: object) -> str:
    """Keep a name from acting as Markdown, HTML or maths."""
    return re.sub(r"([\\`*_\[\]<>$&#|~])", r"\\\1", " ".join(str(text).split()))


def typeset(markdown: str) -> str:
    """Give negative numbers a true minus sign, outside code and maths."""
    pattern = r"(`[^`]*`|(?<!\\)\$[^$]*\$)|(?<![^\s\[(*])-(?=\d)"
    return re.sub(pattern, lambda match: match[1] or "−", markdown)


@dataclass(repr=False)
class _Output:
    markdown: str
    record: dict[str, str]

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/markdown": self.markdown, **self.record}

    def __repr__(self) -> str:  # what is printed outside a notebook
        return self.markdown


def at_hand(page: str) -> bool:
    """Whether a page of the book lies beside the running notebook. Beside a download, none does."""
    return Path(page).is_file()


def emit(markdown: str, record: dict[str, str] | None = None) -> None:
    """Display Markdown, with its record if it has one, and without dead links to `PAGES`."""
    for page in PAGES:
        if not at_hand(page):
            markdown = re.sub(rf"\[([^\[\]]*)\]\({re.escape(page)}[^)]*\)", r"\1", markdown)
    display(_Output(typeset(markdown), record or {}), exclude=["text/plain"])
