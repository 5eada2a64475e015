"""Rewrite each page as Sphinx reads it. The files stay as they are."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import nbformat
from docutils import nodes
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell
from sphinx import addnodes
from sphinx.application import Sphinx

from mini_et.report.output import RECORD

from .markup import to_myst

UNSEEN = "pass"  # the source of a cell that only holds outputs: MyST-NB skips an empty cell
UNBROKEN = re.compile(r"\b([Cc]hapter|Figure) [\d%]|\[[-−+\d.,%]+, [-−+\d.,%]+\]")


def rewrite(app: Sphinx, docname: str, source: list[str]) -> None:
    if Path(app.env.doc2path(docname)).suffix != ".ipynb":
        source[0] = to_myst(source[0])
        return
    notebook = nbformat.reads(source[0], as_version=4)
    cells = []
    for is_solution, run in groupby(notebook.cells, lambda cell: "solution" in _tags(cell)):
        shown = [part for cell in run for part in _split(cell)]
        if is_solution:
            opening = _raw("html", '<details class="solution"><summary>Solution</summary>')
            shown = [opening, _raw("latex", r"\solution"), *shown, _raw("html", "</details>")]
        cells += shown
    notebook.cells, notebook.nbformat_minor = cells, 5
    source[0] = nbformat.writes(notebook)


def move_widgets_into_figures(app: Sphinx, doctree: nodes.document) -> None:
    """Put each interactive figure above the caption of its still twin."""
    for raw in list(doctree.findall(nodes.raw)):
        if 'class="et-live' in raw.astext():
            figure = raw.next_node(nodes.figure, ascend=True)
            raw.parent.remove(raw)
            figure.insert(0, raw)
            figure["classes"].append("interactive")


def keep_together(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Let no line end inside "chapter 3" or an interval, or between a formula and its comma."""
    for text in list(doctree.findall(nodes.Text)):
        is_prose = isinstance(text.parent, (nodes.paragraph, nodes.caption, nodes.inline))
        if is_prose and UNBROKEN.search(text):
            text.parent.replace(text, nodes.Text(_unbroken(text)))
    for reference in doctree.findall(addnodes.number_reference):
        reference["title"] = _unbroken(reference["title"])  # LaTeX fills in the number itself
    for formula in list(doctree.findall(nodes.math)):
        after = formula.next_node(descend=False, siblings=True)
        if isinstance(after, nodes.Text) and after.startswith(tuple(".,;:?)")):
            pair = nodes.inline("", "", formula.deepcopy(), nodes.Text(after[0]), classes=["whole"])
            place = formula.parent.index(formula)
            formula.parent[place : place + 2] = [pair, nodes.Text(after[1:])]


def _unbroken(text: str) -> str:
    return UNBROKEN.sub(lambda match: match[0].replace(" ", "\N{NO-BREAK SPACE}"), text)


def _tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def _raw(language: str, text: str) -> NotebookNode:
    return new_markdown_cell(f"``````{{raw}} {language}\n{text}\n``````")


def _split(cell: NotebookNode) -> Iterator[NotebookNode]:
    """Give the figures, verdicts and sentences that a cell displays a place of their own."""
    if cell.cell_type != "code":
        yield new_markdown_cell(to_myst(cell.source))
        return
    if "remove-cell" in _tags(cell):
        return
    if "starter" in _tags(cell):  # its check has nothing to tell a reader who cannot run it
        yield _raw("html", '<details class="solution"><summary>Starter code</summary>')
        yield new_code_cell(cell.source, metadata={"tags": ["starter"]})
        yield _raw("html", "</details>")
        return
    is_quiz = any("quiz" in output.get("metadata", {}) for output in cell.outputs)
    tags = [*_tags(cell), "remove-input"] if is_quiz else _tags(cell)
    current = new_code_cell(cell.source, metadata={"tags": tags})
    for output in [*cell.outputs, None]:
        promoted = _promote(output) if output else []
        if promoted is None:
            current.outputs.append(output)
            continue
        if current.outputs or "remove-input" not in current.metadata.tags:
            yield current
        yield from promoted
        current = new_code_cell(UNSEEN, metadata={"tags": ["remove-input"]})


def _promote(output: NotebookNode) -> list[NotebookNode] | None:
    """Return the cells that stand for an output, or None if it is an ordinary one."""
    data, metadata = output.get("data", {}), output.get("metadata", {})
    record = json.loads(data.pop(RECORD, "{}"))
    kind = record.get("kind")
    if kind in ("caption", "exercise"):  # a check speaks to whoever ran the code
        return []
    if kind == "figure":
        options = {
            "figure": {"name": record["label"], "caption": to_myst(record["caption"])},
            "image": {"alt": record["alt"], "width": "624px"},  # Sphinx links a scaled image
        }
        output.metadata = {}  # the page, not JupyterLab, sets the size
        settings = {"tags": ["remove-input", "figure"], "mystnb": options}
        return [new_code_cell(UNSEEN, metadata=settings, outputs=[output])]
    if kind == "claim":
        opening, *body, _ = data["text/markdown"].strip().splitlines()
        classes = re.findall(r'class="([^"]*)"', opening)[0]
        text = to_myst("\n".join(body))
        box = f"(claim-{record['id']})=\n:::::{{container}} {classes}\n{text}\n:::::"
        return [new_markdown_cell(box)]
    if "interactive" in metadata:
        return [_raw("html", data["text/html"])]
    if "quiz" in metadata:
        printed = f":::{{only}} latex\n{data['text/markdown']}\n:::"
        return [_raw("html", data["text/html"]), new_markdown_cell(printed)]
    if "text/markdown" in data:
        return [new_markdown_cell(to_myst(data["text/markdown"]))]
    return None
