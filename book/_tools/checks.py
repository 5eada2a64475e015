"""Find what nbval would let through in a notebook's stored outputs."""

import json
import re
from collections.abc import Iterator

from nbformat import NotebookNode

from book._tools import exercises, stored
from mini_et.report.output import RECORD, TIMED


def _cell_problems(cell: NotebookNode, position: int) -> Iterator[str]:
    if cell.execution_count != position:
        yield "was never run, or was run out of order"
    switches = " ".join([*cell.metadata.get("tags", []), cell.source])
    if re.search(r"nbval[-_]|PYTEST_VALIDATE|raises-exception", switches, re.IGNORECASE):
        yield "switches nbval off"
    for output in cell.outputs:
        data = output.get("data", {})
        if output.output_type == "error" or output.get("name") == "stderr":
            yield f"stores an error or a warning: {output.get('text', output.get('evalue'))}"
        if any(mime.startswith("image/") for mime in data) and RECORD not in data:
            yield "shows an image whose data is unchecked; use plots.show"


def problems(notebook: NotebookNode) -> list[str]:
    """List unrun and unchecked cells, unsupported conclusions, and faults in the exercises."""
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    found = [
        f"code cell {position} {problem}"
        for position, cell in enumerate(code, 1)
        for problem in _cell_problems(cell, position)
    ]
    found += [
        f"the text assumes that {r['id']} is {r['expected']!r}, but the result is {r['verdict']!r}"
        for r in stored.records(notebook, "claim")
        if r["verdict"].rstrip(TIMED) != r["expected"]
    ]
    found += [
        f"the text assumes that {r['statement']}, but the results disagree"
        for r in stored.records(notebook, "assumption")
        if r["met"].rstrip(TIMED) != "yes"
    ]
    timed = TIMED in json.dumps(stored.outputs(notebook), ensure_ascii=False)
    timed |= any(figure["timed"] for figure in stored.records(notebook, "figure"))
    if timed and not stored.records(notebook, "machine"):
        found.append("there are timings, but no report.machine() to say where they were measured")
    return found + exercises.problems(notebook)
