"""Plant each fault in a tiny exercise, and see that the book's checks find it."""

import copy

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from book._tools import checks, notebooks

ANSWER = """
def double(x):
    return {}
if check(double):
    result = double(size)
    print(result)"""
CHECK = """
@report.exercise()
def check(double):
    assert double(1) == 2"""
CELLS = {
    "lesson": new_code_cell("from mini_et import report\nsize = 3"),
    "question": new_markdown_cell("## Exercises\n\n### Exercise 1: double it"),
    "check": new_code_cell(CHECK, metadata={"tags": ["check"]}),
    "starter": new_code_cell(ANSWER.format("..."), metadata={"tags": ["starter"]}),
    "solution": new_code_cell(ANSWER.format("2 * x"), metadata={"tags": ["solution"]}),
    "words": new_code_cell(
        "report.say(f'So {result}.')", metadata={"tags": ["solution", "remove-input"]}
    ),
    "pencil": new_markdown_cell("### Exercise 2: think"),
    "heading": new_markdown_cell("## Afterwards"),
    "later": new_code_cell("print(size)"),
}


@pytest.fixture(scope="module")
def original():
    return notebooks.execute(new_notebook(cells=list(CELLS.values())))


def test_the_unplanted_exercise_is_clean_and_only_its_starter_is_open(original):
    assert checks.problems(original) == []
    folded = [
        name for name, c in zip(CELLS, original.cells, strict=True) if "jupyter" in c.metadata
    ]
    assert folded == ["check", "solution", "words"]


@pytest.mark.parametrize(
    "name, change, message",
    [
        ("words", lambda c: {"source": "more = double(4)\nreport.say(f'{more}')"}, "hides code"),
        ("words", lambda c: {"source": "report.table({1: {2: result}})"}, "hides code"),
        ("solution", lambda c: {"outputs": c["solution"].outputs[:1]}, "shows no result"),
        ("starter", lambda c: {"metadata": {}}, "needs a check, a starter"),
        ("check", lambda c: {"metadata": {}}, "needs a check, a starter"),
        ("starter", lambda c: {"outputs": c["solution"].outputs}, "does not fail"),
        ("solution", lambda c: {"outputs": c["starter"].outputs + c["later"].outputs}, "not pass"),
        ("starter", lambda c: {"source": c["starter"].source + ", 1"}, "end differently"),
        ("starter", lambda c: {"source": "size = 4" + c["starter"].source}, "sets size"),
        ("later", lambda c: {"source": "lambda: result"}, "result, which a handout"),
    ],
)
def test_a_fault_in_an_exercise_is_found(original, name, change, message):
    chapter = copy.deepcopy(original)
    cells = dict(zip(CELLS, chapter.cells, strict=True))
    cells[name].update(change(cells))
    (problem,) = checks.problems(chapter)
    assert problem.startswith("exercise 1") and message in problem
