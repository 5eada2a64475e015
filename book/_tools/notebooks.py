"""Run notebooks with papermill, store their outputs, and rebuild the ledger and README figure."""

import argparse
import base64
import hashlib
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import jupytext
import nbformat
import papermill
from nbformat import NotebookNode

from book._tools import checks, ledger, prose, stored
from mini_et.report.output import PAGES

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
README_FIGURE = stored.BOOK / "_static" / "front_page.png"
_WARM_UP = """
import matplotlib.pyplot, mini_et
for forest in mini_et.ExtraTreesClassifier, mini_et.RandomForestRegressor:
    forest(1).fit([[0], [1]], [0, 1]).predict([[0]])
"""


def quieten() -> None:
    """Keep first-run notices out of the outputs of kernels started from here."""
    subprocess.run([sys.executable, "-c", _WARM_UP], check=True)


def tidy(notebook: NotebookNode) -> NotebookNode:
    """Strip what changes from run to run, and fold in JupyterLab what the site folds."""
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    notebook.nbformat_minor = 5
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]}{cell.source}".encode()).hexdigest()[:8]
        tags = cell.metadata.get("tags", [])
        cell.metadata = {"tags": tags} if tags else {}
        if {"hide-input", "remove-input", "check", "solution"} & set(tags):
            cell.metadata["jupyter"] = {"source_hidden": True}
        if cell.cell_type == "code" and "solution" in tags:
            cell.metadata["jupyter"]["outputs_hidden"] = True
        if cell.cell_type == "code":
            cell.outputs = _join_streams(cell.outputs)
    return nbformat.from_dict(notebook)


def _join_streams(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Undo the kernel's splitting of printed text, which depends on timing."""
    joined: list[NotebookNode] = []
    for output in outputs:
        if joined and "text" in output and joined[-1].get("name") == output.name:
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined


def execute(notebook: NotebookNode, **parameters: int) -> NotebookNode:
    """Run a notebook away from the repository, as a reader who had downloaded it would."""
    with tempfile.TemporaryDirectory() as folder:
        for page in PAGES:  # so that the outputs link to them, as they do in the book's folder
            Path(folder, page).touch()
        path = Path(folder, "chapter.ipynb")
        nbformat.write(tidy(notebook), path)
        return tidy(
            papermill.execute_notebook(path, None, parameters, cwd=folder, progress_bar=False)
        )


def only_figure(notebook: NotebookNode) -> bytes:
    """Return the one figure that a notebook stores, as the contents of a PNG file."""
    (figure,) = [o for o in stored.outputs(notebook) if "image/png" in o.get("data", {})]
    return base64.b64decode(figure.data["image/png"])


def main() -> int:
    """Regenerate the notebooks named on the command line, and report what the checks find."""
    parser = argparse.ArgumentParser(prog="python -m book._tools.notebooks", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help="chapters, such as three_knobs (default: all); or a draft, such as drafts/noise.py"
        " in jupytext's percent format, which replaces the notebook of that name",
    )
    names = parser.parse_args().names or sorted(path.stem for path in stored.BOOK.glob("*.ipynb"))
    sources = [Path(n) if Path(n).suffix else stored.BOOK / f"{n}.ipynb" for n in names]
    if missing := [str(source) for source in sources if not source.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")

    quieten()
    targets = [stored.BOOK / f"{source.stem}.ipynb" for source in sources]
    for source, target in zip(sources, targets, strict=True):
        start = time.perf_counter()
        nbformat.write(execute(jupytext.read(source)), target)
        if target.stem == "intro":
            README_FIGURE.write_bytes(only_figure(stored.read(target)))
        print(f"{target.name}: {time.perf_counter() - start:.0f} s")
    ledger.PAGE.write_text(ledger.render(stored.notebooks()), encoding="utf-8", newline="\n")

    values = prose.quotable()
    problems = [
        f"{target.name}: {problem}"
        for target in targets
        for problem in checks.problems(stored.read(target)) + prose.problems(target, values)
    ]
    print(*problems, sep="\n", end="\n" if problems else "")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
