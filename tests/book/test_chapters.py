"""Hold the stored chapters to the book's promises. nbval holds them to a fresh run."""

import re
import tomllib
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from nbformat.v4 import new_code_cell

from book._tools import checks, exercises, ledger, notebooks, prose, stored

FIXTURES = Path(__file__).parents[1] / "fixtures"
REFERENCE = pd.read_csv(FIXTURES / "reference_numbers.csv", dtype=str)
CLAIMS = pd.read_csv(FIXTURES / "claims.csv")
ANSWERS = tomllib.loads((FIXTURES / "answers.toml").read_text(encoding="utf-8"))
BOOK = stored.notebooks()


def everywhere(kind):
    return [record for notebook in BOOK.values() for record in stored.records(notebook, kind)]


@pytest.mark.parametrize("name", BOOK)
def test_stored_outputs_are_complete_and_support_the_text(name):
    assert checks.problems(BOOK[name]) == []


@pytest.fixture(scope="module")
def values():
    return prose.quotable()


@pytest.mark.parametrize("path", prose.pages(), ids=lambda path: path.name)
def test_no_result_is_typed(path, values):
    assert prose.problems(path, values) == []


@pytest.mark.parametrize("experiment", REFERENCE.experiment.unique())
def test_reference_figures_are_printed_to_the_last_digit(experiment):
    rows = REFERENCE[REFERENCE.experiment == experiment]
    expected = {f"{experiment}/{r.row}/{r.quantity}": r.value for r in rows.itertuples()}
    printed = {k: v for record in everywhere("reference") for k, v in record["values"].items()}
    assert {name: printed.get(name, "").replace(",", "") for name in expected} == expected


@pytest.mark.parametrize("name", stored.CHAPTERS)
def test_each_chapter_judges_its_claims(name):
    listed = CLAIMS[CLAIMS.chapter == stored.CHAPTERS.index(name) + 1]
    judged = {}
    for record in stored.records(BOOK[name], "claim"):
        cited = [source.partition(", ") for source in record["sources"]]
        assert all(section for _, _, section in cited), f"{record['id']} names no section"
        judged[record["id"]] = record["claim_kind"], {text for text, _, _ in cited}
    assert judged == {row.id: (row.kind, set(row.source.split())) for row in listed.itertuples()}


def test_every_listed_claim_has_a_chapter():
    assert CLAIMS.chapter.between(1, len(stored.CHAPTERS)).all() and CLAIMS.id.is_unique


@pytest.mark.parametrize("kind, key", [("figure", "label"), ("claim", "id")])
def test_link_targets_are_unique(kind, key):
    counts = Counter(record[key] for record in everywhere(kind))
    assert counts and [name for name, count in counts.items() if count > 1] == []


def test_the_ledger_is_current():
    assert ledger.PAGE.read_text(encoding="utf-8") == ledger.render(BOOK), "run make notebooks"


def test_the_readme_figure_is_the_front_pages():
    current = notebooks.only_figure(BOOK["intro"])
    assert notebooks.README_FIGURE.read_bytes() == current, "run make notebooks"


def attempt(notebook, exercise, edits, says):
    """A cell that edits an exercise's solution and checks it without running the experiment."""
    solution = exercises.tagged(exercises.exercises(notebook)[exercise], "solution")[0].source
    answer, call = re.match(r"(.*)\nif (check_.*?):\n", solution, re.DOTALL).groups()
    for old, new in edits:
        assert old in answer, f"answers.toml is stale: exercise {exercise} has no {old!r}"
        answer = answer.replace(old, new)
    return new_code_cell(f"{answer}\n{call};")


@pytest.fixture(scope="module", params=stored.CHAPTERS)
def small_run(request):
    """Run a chapter as a reader might, and then go back and try other answers to its exercises."""
    name = request.param
    notebook = stored.read(stored.BOOK / f"{name}.ipynb")
    length = len(notebook.cells) + 1  # papermill adds a cell
    notebook.cells += [attempt(notebook, **answer) for answer in ANSWERS[name]]
    rerun = notebooks.execute(notebook, seed=2718, replicates=3, trees=5)
    rerun.cells, attempts = rerun.cells[:length], rerun.cells[length:]
    return name, rerun, attempts


def test_each_starter_fails_its_check_and_each_solution_passes(small_run):
    _, rerun, _ = small_run
    coding = [cells for cells in exercises.exercises(rerun).values() if cells]
    outcomes = [record["passed"] for record in stored.records(rerun, "exercise")]
    assert coding and outcomes == [False, True] * len(coding)


def test_a_check_names_the_fault_in_a_wrong_answer_and_passes_another_right_one(small_run):
    name, rerun, attempts = small_run
    for answer, cell in zip(ANSWERS[name], attempts, strict=True):
        assert answer["says"] in cell.outputs[-1].data["text/markdown"], answer
    caught = {answer["exercise"] for answer in ANSWERS[name] if answer["says"] != "passes"}
    assert caught == {number for number, cells in exercises.exercises(rerun).items() if cells}


def test_chapter_runs_alone_with_a_readers_parameters(small_run):
    name, rerun, _ = small_run
    (cell,) = exercises.tagged(BOOK[name].cells, "parameters")
    assert {"seed", "replicates", "trees"} <= set(re.findall(r"^(\w+) =", cell.source, re.M))
    kinds = ("figure", "claim")
    ours, theirs = stored.records(BOOK[name], *kinds), stored.records(rerun, *kinds)
    assert len(theirs) == len(ours)
    assert theirs != ours, "the parameters changed nothing"
