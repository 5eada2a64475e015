"""A course from class list to marks, on real nbgrader."""

import shutil

import nbformat
import pandas as pd
import pytest

pytest.importorskip("nbgrader", reason="`make test` installs it")

from book._tools.assignments import notebooks  # noqa: E402
from book._tools.assignments.__main__ import SAMPLE, run  # noqa: E402
from book._tools.assignments.class_list import CourseError  # noqa: E402
from book._tools.assignments.course import collect  # noqa: E402
from book._tools.assignments.notebooks import ASSIGNMENTS  # noqa: E402

STUDENTS = "007", "o'neil@x.org"
SEEDS = f"id,grower,comparison,claim\n{STUDENTS[0]},101,102,103\n{STUDENTS[1]},201,202,203\n"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    (folder / "class.csv").write_text(
        f'id,name\n{STUDENTS[0]},"Li, Zoë"\n{STUDENTS[1]},Al\n', "utf-8"
    )
    (folder / "seeds.csv").write_text(SEEDS)
    assert run("assignments", str(folder)) == []
    return folder


@pytest.fixture
def course(released, tmp_path):
    return shutil.copytree(released, tmp_path / "my course")


def blank(course, assignment, student):
    return nbformat.read(course / "hand_out" / assignment / f"{assignment}-{student}.ipynb", 4)


def solved(course, assignment, student):
    notebook = blank(course, assignment, student)
    answers = {cell.id: cell.source for cell in notebooks.read(course, "source", assignment).cells}
    for cell in filter(notebooks.is_solution, notebook.cells):
        cell.source = answers[cell.id]
    return notebook


def hand_in(course, make):
    for assignment in ASSIGNMENTS:
        for student in STUDENTS:
            path = course / "hand_in" / f"{student}_{assignment} (1).ipynb"
            nbformat.write(make(course, assignment, student), path)


def marks(course):
    assert run("marks", str(course)) == []
    return pd.read_csv(course / "marks.csv", index_col=0).filter(like="(of 20)")


def test_solutions_get_full_marks_which_outlast_a_rerun(course, capsys):
    hand_in(course, solved)
    assert marks(course).to_numpy().tolist() == [[20] * 3] * 2

    kept = {path: path.read_bytes() for path in course.glob("submitted/*/*/*.ipynb")}
    before = blank(course, "claim", "007")
    (course / "class.csv").write_text("id,name\n007,Li\nlate,Bo\n")  # one leaves, and one joins
    (course / "marks.csv").write_text("typed by the lecturer")
    run("assignments", str(course))
    capsys.readouterr()
    assert marks(course).sum(axis=1, min_count=1).fillna(-1).to_dict() == {
        "007": 60,
        "late": -1,
        STUDENTS[1]: 60,
    }
    assert "Marking" not in capsys.readouterr().out
    assert len(kept) == 6 and all(path.read_bytes() == kept[path] for path in kept)
    assert blank(course, "claim", "007") == before
    assert [path.read_text() for path in course.glob("earlier/*")] == ["typed by the lecturer"]


def test_blank_assignments_get_none(course):
    hand_in(course, blank)
    assert marks(course).to_numpy().tolist() == [[0] * 3] * 2


def test_edits_change_neither_the_seed_nor_the_tests(course):
    notebook = solved(course, "grower", STUDENTS[1])  # a classmate's, filed as 007's own
    by_hand, gain, *_, forest = filter(notebooks.is_solution, notebook.cells)
    own_seed = "seed = 201\nX_node, y_node = deliveries(9, seed)\n"
    by_hand.source = own_seed + by_hand.source  # loses 3
    forest.source = ""  # loses 2
    warning = "import sys; print('A warning is no fault.', file=sys.stderr)"
    gain.source = gain.source.replace("# BEGIN SOLUTION", warning)
    gain.metadata = {}  # as if retyped in a new cell
    notebook.cells = [cell for cell in notebook.cells if cell.id != "choose"]
    for cell in notebook.cells:
        if cell.id == "forest":
            cell.source, cell.metadata.tags = "2", ["skip-execution"]
    (folder := course / "submitted" / "007" / "grower").mkdir(parents=True)
    nbformat.write(notebook, folder / "grower.ipynb")
    assert marks(course).loc["007", "grower (of 20)"] == 15
    feedback = (course / "feedback" / "007" / "grower" / "grower.html").read_text("utf-8")
    assert "0/1  The impurity of your node." in feedback


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_no_answer_or_hidden_test_is_released(released, assignment):
    text = "\n".join(cell.source for cell in blank(released, assignment, "007").cells)
    assert not any(word in text for word in ("SOLUTION", "HIDDEN", "_award", "book._tools"))
    for cell in filter(notebooks.is_solution, notebooks.source(assignment).cells):
        answer = cell.source.partition("# BEGIN SOLUTION")[2].splitlines()
        assert max(answer, key=len).strip() not in text


def test_doubtful_files_stay_in_hand_in(course):
    inbox, work = course / "hand_in", blank(course, "grower", "007")
    nbformat.write(work, inbox / "first.ipynb")
    assert list(collect(course)) == []
    filed = (course / "submitted" / "007" / "grower" / "grower.ipynb").read_bytes()

    work.cells[-1].source += "\n# a second try"
    nbformat.write(work, inbox / "second.ipynb")
    for name in "mine", "borrowed":
        nbformat.write(blank(course, "claim", "007"), inbox / f"{name}.ipynb")
    nbformat.write(notebooks.read(course, "release", "claim"), inbox / "seedless.ipynb")
    (inbox / "work.zip").write_bytes(b"PK\xff")
    problems = "\n".join(collect(course))
    names = ["borrowed.ipynb", "mine.ipynb", "second.ipynb", "seedless.ipynb", "work.zip"]
    assert sorted(path.name for path in inbox.iterdir()) == names
    assert all(name in problems for name in names)
    assert [path.read_bytes() for path in course.glob("submitted/*/*/*.ipynb")] == [filed]


def test_seeds_are_never_dealt_twice(course):
    (course / "class.csv").write_text("id\n7\n")
    with pytest.raises(CourseError, match="7 in place of 007"):
        run("assignments", str(course))
    (course / "seeds.csv").unlink()
    with pytest.raises(CourseError, match="seeds.csv is missing"):
        run("assignments", str(course))


@pytest.mark.parametrize("command", ["assignments", "marks"])
def test_a_course_is_kept_out_of_reach_of_make_clean(command):
    with pytest.raises(CourseError, match="outside this clone"):
        run(command, str(SAMPLE))
