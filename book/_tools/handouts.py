"""Write the notebooks without their solutions: ``python -m book._tools.handouts``."""

import shutil
from itertools import pairwise
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from book._tools.exercises import tagged
from book._tools.site.portable import NOT_OFFERED, Addresses, portable

BOOK = Path(__file__).parents[1]


def without_solutions(notebook: NotebookNode) -> NotebookNode:
    """Drop the ``solution`` cells, outputs included. Without a starter, leave room to answer."""
    cells = []
    for before, cell in pairwise([None, *notebook.cells]):
        if not tagged([cell], "solution"):
            cells.append(cell)
        elif not tagged([before], "starter", "solution"):
            cells.append(nbformat.v4.new_markdown_cell("*Your answer:*", id=f"answer-{cell.id}"))
    return nbformat.from_dict({**notebook, "cells": cells})


def write_handouts(book: Path, folder: Path, at: Addresses) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    chapters = {path.stem: path for path in book.glob("*.ipynb") if path.stem not in NOT_OFFERED}
    for path in chapters.values():
        handout = without_solutions(nbformat.read(path, as_version=4))
        nbformat.write(portable(handout, at, beside=chapters), folder / path.name)
    shutil.copy(book / "LICENSE", folder)


if __name__ == "__main__":
    handouts = BOOK.parent / "_build" / "handouts"
    write_handouts(BOOK, handouts, Addresses.from_environment())
    print(f"The handouts are in {handouts}")
