import re

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from book._tools.handouts import BOOK, without_solutions, write_handouts
from book._tools.site.portable import Addresses


def test_a_solution_goes_with_its_output_and_leaves_the_starter_or_room_to_answer():
    solution = {"tags": ["solution"]}
    printed = new_output("stream", text="secret")
    cells = [
        new_markdown_cell("### Exercise 1"),
        new_code_cell("check = ...", metadata={"tags": ["check", "remove-cell"]}),
        new_code_cell("answer = ...", metadata={"tags": ["starter"]}),
        new_markdown_cell("secret", metadata=solution),
        new_code_cell("print(answer)", metadata=solution, outputs=[printed]),
        new_markdown_cell("### Exercise 2"),
        new_markdown_cell("secret", metadata=solution),
    ]
    handout = without_solutions(new_notebook(cells=cells))
    assert [c.source for c in handout.cells] == [
        "### Exercise 1",
        "check = ...",
        "answer = ...",
        "### Exercise 2",
        "*Your answer:*",
    ]
    assert "secret" not in nbformat.writes(handout)


def test_each_handout_is_its_chapter_less_the_solutions_and_the_dead_links(tmp_path):
    write_handouts(BOOK, tmp_path, Addresses())
    names = {path.name for path in tmp_path.glob("*.ipynb")}
    assert {path.name for path in BOOK.glob("*.ipynb")} - names == {
        "intro.ipynb",
        "benchmark.ipynb",
    }
    removed, linked = 0, set()
    for name in names:
        chapter, handout = (nbformat.read(p / name, as_version=4) for p in (BOOK, tmp_path))
        nbformat.validate(handout)
        kept = [c.id for c in chapter.cells if "solution" not in c.metadata.get("tags", [])]
        assert [cell.id for cell in handout.cells if not cell.id.startswith("answer-")] == kept
        removed += len(chapter.cells) - len(kept)
        linked.update(re.findall(r"\]\((\w+\.(?:ipynb|md))", nbformat.writes(handout)))
    assert removed > 0
    assert set() < linked <= names
