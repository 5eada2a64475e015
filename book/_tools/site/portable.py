"""Fit a notebook to leave the repository: as a download, in Colab, or as a handout."""

import os
import re
from collections.abc import Collection
from copy import deepcopy
from importlib.metadata import version
from typing import NamedTuple

from docutils.nodes import make_id
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

NOT_OFFERED = {"intro", "benchmark"}  # the front page, and a page that reads files in the clone
# A link's text may hold an interval, in brackets of its own.
LINK = re.compile(
    r"\[(?P<text>(?:[^\[\]]|\[[^\[\]]*\])*)\]"
    r"\((?P<page>\w+)\.(?:ipynb|md)(?:#(?P<anchor>[^)\s]+))?\)"
)
INSTALL = """\
# Where mini_et is missing, as in Colab, this installs it with the book's scikit-learn.
from importlib.util import find_spec

if not find_spec("mini_et"):
    %pip install --quiet "mini-et[notebook] @ git+{repository}" scikit-learn=={version}"""


class Addresses(NamedTuple):
    """Where this copy of the book is published. Either may be empty."""

    repository: str = ""
    site: str = ""

    @classmethod
    def from_environment(cls) -> "Addresses":
        names = "BOOK_REPOSITORY_URL", "BOOK_SITE_URL"
        repository, site = (os.environ.get(name, "").rstrip("/") for name in names)
        return cls(repository.removesuffix(".git"), site)


def portable(notebook: NotebookNode, at: Addresses, beside: Collection[str] = ()) -> NotebookNode:
    """Add an install cell, and send to the site each link to a page that is not ``beside`` it.

    Without a repository there is no install cell, and without a site such links become plain text.
    """

    def relink(link: re.Match[str]) -> str:
        text, page, anchor = link.group("text", "page", "anchor")
        if page in beside:
            return link[0]
        return f"[{text}]({at.site}/book/{page}.html{fragment(page, anchor)})" if at.site else text

    notebook = deepcopy(notebook)
    for cell in notebook.cells:
        cell.source = LINK.sub(relink, cell.source)  # code too: it writes sentences
        for output in cell.get("outputs", []):
            if "text/markdown" in output.get("data", {}):
                output.data["text/markdown"] = LINK.sub(relink, output.data["text/markdown"])
    if at.repository:
        install = INSTALL.format(repository=at.repository, version=version("scikit-learn"))
        notebook.cells.insert(1, new_code_cell(install, id="install"))
    return notebook


def fragment(page: str, anchor: str | None) -> str:
    """Turn JupyterLab's name for a place into the site's."""
    if not anchor or page == "bibliography":  # whose entries the site numbers afresh in each build
        return ""
    if anchor.startswith("eq-"):
        return f"#equation-{anchor}"
    return f"#{anchor if '{' in anchor else make_id(anchor)}"  # an f-string fills in its braces
