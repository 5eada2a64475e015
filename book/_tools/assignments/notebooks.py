"""Turn a source into nbgrader's format, give it a student's seed, and undo a student's edits."""

import re
from collections import defaultdict
from pathlib import Path

import jupytext
import nbformat
import pandas as pd
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.preprocessors import OverwriteCells
from nbgrader.utils import is_locked, is_solution

from book._tools.assignments.marks import PLACEHOLDER, task

ASSIGNMENTS = "grower", "comparison", "claim"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
RULES = """\
**How to work.** Replace each `raise NotImplementedError()` with your answer, and add cells if you
like. The visible checks are only a start. Hidden tests give the marks, part by part, and a mistake
in one function is not charged again to the functions that call it.

Your data comes from your own seed, and marking uses that seed whatever the notebook says. Before
you hand in this file, restart the kernel and run every cell: marking does the same, and allows
each cell two minutes."""
HIDDEN_TEST = """\
# Hidden tests mark this task here, so answer it above this cell.
# BEGIN HIDDEN TESTS
from book._tools.assignments.marks import award as _award

_award({assignment!r}, {name!r}, globals(), seed={seed})
# END HIDDEN TESTS"""


def source(assignment: str) -> NotebookNode:
    """Read a source. Its cells are locked, but for an ``answer``; ``marks`` names a task's test."""
    cells = jupytext.read(Path(__file__).parent / "sources" / f"{assignment}.py").cells
    cells.insert(1, new_markdown_cell(RULES))
    for number, cell in enumerate(cells):
        answer, name = cell.metadata.get("answer", False), cell.metadata.get("marks")
        cell.id = name or f"cell-{number}"
        role = {"grade": bool(name), "solution": answer, "locked": not answer, "task": False}
        if name:
            cell.source = HIDDEN_TEST.format(assignment=assignment, name=name, seed=PLACEHOLDER)
            role["points"] = sum(task(assignment, name).checks.values())
        cell.metadata = {"nbgrader": {**role, "grade_id": cell.id, "schema_version": 3}}
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def read(course: Path, step: str, assignment: str) -> NotebookNode:
    return nbformat.read(course / step / assignment / f"{assignment}.ipynb", as_version=4)


def read_seeds(course: Path) -> pd.DataFrame:
    """Return a row for each student, with a seed for each assignment."""
    return pd.read_csv(course / "seeds.csv", converters={"id": str}).set_index("id")


def with_seed(notebook: NotebookNode, seed: int) -> NotebookNode:
    for cell in filter(is_locked, notebook.cells):
        cell.source = cell.source.replace(PLACEHOLDER, str(seed))
    return notebook


def seeds_in(notebook: NotebookNode) -> set[int]:
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    return set(map(int, re.findall(r"^seed = (\d+)", code, re.MULTILINE)))


def _name(cell: NotebookNode) -> str | None:
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def with_answers(release: NotebookNode, submitted: NotebookNode) -> NotebookNode:
    """Carry a student's answers and added cells into a fresh notebook. Other edits are dropped."""
    ours = {_name(cell): cell for cell in release.cells}
    answers, added, place = {}, defaultdict(list), _name(release.cells[0])
    for cell in submitted.cells:
        name = _name(cell)
        if name in ours and name not in answers:
            answers[name], place = cell.source, name
        elif name not in ours or is_solution(ours[name]) or cell.source != answers[name]:
            new_cell = new_code_cell if cell.cell_type == "code" else new_markdown_cell
            added[place].append(new_cell(cell.source))
    release.cells = []
    for name, cell in ours.items():
        if is_solution(cell):
            cell.source = answers.get(name, "")  # if it is gone, an added cell may hold the answer
        release.cells += [cell, *added[name]]
    return release


class Restore(OverwriteCells):
    """nbgrader's step that puts back the hidden tests, with the seed of the student's folder."""

    def preprocess(self, nb: NotebookNode, resources: dict) -> tuple[NotebookNode, dict]:
        course = Path.cwd()  # nbgrader works from the course's folder
        student, assignment = (resources["nbgrader"][key] for key in ("student", "assignment"))
        nb = with_answers(read(course, "release", assignment), nb)
        nb, resources = super().preprocess(nb, resources)
        return with_seed(nb, read_seeds(course).at[student, assignment]), resources
