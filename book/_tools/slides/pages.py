"""Read a page of the book as Markdown, and take it apart."""

import json
import re
from functools import cache

from book._tools import stored
from mini_et.report.output import RECORD

SOLUTION = "<!-- solution -->"  # marks those cells in a page's Markdown
SENTENCE_END = re.compile(r"(?<=[.?])\s+(?=[A-Z\[*])|(?<=[.?]\*\*)\s+")


@cache
def notebook(page: str) -> stored.NotebookNode:
    return stored.read(stored.BOOK / f"{page}.ipynb")


@cache
def markdown(page: str) -> str:
    """Return a page as one Markdown text: what was typed, and what the cells displayed."""
    if page not in stored.CHAPTERS:
        return (stored.BOOK / f"{page}.md").read_text("utf-8")
    parts = []
    for cell in notebook(page).cells:
        tags = set(cell.metadata.get("tags", []))
        parts += [SOLUTION] * ("solution" in tags)
        if cell.cell_type == "markdown":
            parts.append(cell.source)
        elif not tags & {"hide-input", "remove-input", "remove-cell", "starter"}:
            parts.append(f"```python\n{cell.source}\n```")
        for output in cell.get("outputs", []):
            if "solution" in tags and "text" in output:
                parts.append(f"```text\n{output.text}```")
            elif not _is_check(data := output.get("data", {})):
                parts.append(data.get("text/markdown", ""))
    return "\n\n".join(parts)


def _is_check(data: dict) -> bool:
    return json.loads(data.get(RECORD, "{}")).get("kind") == "exercise"


def sections(page: str) -> list[tuple[str, str]]:
    _, *parts = re.split(r"(?m)^##+ (.*)\n", markdown(page))
    return list(zip(parts[::2], parts[1::2], strict=True))


def blocks(text: str) -> list[str]:
    """Split into paragraphs, lists, tables and listings, without the boxes and the captions."""
    text = re.sub(r"(?s)<(details|div).*?</\1>|<!--.*?-->|<span id=[^\n]*", "", text)
    return re.findall(r"(?s)```.*?```|\S.*?(?=\n\n|\Z)", text)


def prose(text: str) -> str:
    return "\n\n".join(block for block in blocks(text) if not block.startswith(("|", "```")))


def findings(page: str) -> list[str]:
    """Return the bullets that open a chapter."""
    return re.findall(r"^- (.*(?:\n  .*)*)", markdown(page).partition("\n## ")[0], re.MULTILINE)
