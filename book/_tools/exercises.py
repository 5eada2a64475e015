"""Hold each exercise to its form: a check, a starter that fails it, and a solution that passes."""

import ast
import dis
import re
from collections.abc import Iterator
from types import CodeType

from nbformat import NotebookNode

from book._tools import stored


def exercises(notebook: NotebookNode) -> dict[int, list[NotebookNode]]:
    """Return each exercise's code cells, by its number."""
    found: dict[int, list[NotebookNode]] = {}
    cells: list[NotebookNode] = []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cells.append(cell)
        elif headings := re.findall(r"^##+ (?:Exercise (\d+))?", cell.source, re.MULTILINE):
            cells = found.setdefault(int(headings[-1]), []) if headings[-1] else []
    return found


def tagged(cells: list[NotebookNode], *tags: str) -> list[NotebookNode]:
    """Keep the cells that have any of these tags."""
    return [cell for cell in cells if set(tags) & set(cell.metadata.get("tags", []))]


def _names(cells: list[NotebookNode]) -> set[str]:
    """The notebook's variables that these cells set."""
    steps = [step for cell in cells for step in dis.get_instructions(cell.source)]
    return {step.argval for step in steps if step.opname in ("STORE_NAME", "STORE_GLOBAL")} - {"_"}


def _reads(code: str | CodeType) -> Iterator[str]:
    """The notebook's variables that some code reads, in its functions too."""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _reads(step.argval)


def _passed(cell: NotebookNode) -> list[bool]:
    return [record["passed"] for record in stored.records(NotebookNode(cells=[cell]), "exercise")]


def _only_words(cell: NotebookNode) -> bool:
    lines = map(ast.unparse, ast.parse(cell.source).body)
    return all(line.startswith(("report.say(", "report.assume(")) for line in lines)


def _problems(cells: list[NotebookNode], elsewhere: list[NotebookNode]) -> Iterator[str]:
    solution = tagged(cells, "solution")
    hidden = tagged(solution, "remove-input", "remove-cell", "hide-input")
    shown = [cell for cell in solution if cell not in hidden]
    if not all(map(_only_words, hidden)) or solution != shown + hidden:
        yield "hides code in its solution; only report.say and report.assume may, at the end"
    if not shown or not all(len(cell.outputs) > len(_passed(cell)) for cell in shown):
        yield "has a solution whose visible code shows no result"
    if not (tagged(cells, "check") and (starter := tagged(cells, "starter")) and shown):
        yield "needs a check, a starter and a solution"
        return
    if _passed(starter[0]) != [False]:
        yield "has a starter that does not fail its check"
    if _passed(shown[0]) != [True]:
        yield "has a solution that does not pass its check"
    # Only the solution ever runs what follows a pass, so the starter's must be the same.
    if len({ast.dump(ast.parse(cell.source).body[-1]) for cell in (starter[0], shown[0])}) > 1:
        yield "has a starter and a solution that end differently"
    if taken := _names(cells) & _names(elsewhere):
        yield f"sets {', '.join(sorted(taken))}, which the rest of the chapter also sets"
    elif needed := _names(solution) & {name for cell in elsewhere for name in _reads(cell.source)}:
        yield f"sets {', '.join(sorted(needed))}, which a handout would need and lack"


def problems(notebook: NotebookNode) -> list[str]:
    """List what is wrong with the coding exercises. One without code is for pencil and paper."""
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [
        f"exercise {number} {problem}"
        for number, cells in exercises(notebook).items()
        if cells
        for problem in _problems(cells, [cell for cell in code if cell not in cells])
    ]
