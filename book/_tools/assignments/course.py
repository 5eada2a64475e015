"""A course's folder. Nothing here overwrites a submission, a seed or the gradebook's marks."""

import logging
import random
import shutil
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import nbformat
import pandas as pd
from nbgrader.apps import NbGraderAPI
from nbgrader.coursedir import CourseDirectory
from traitlets.config.loader import PyFileConfigLoader

from book._tools.assignments import notebooks
from book._tools.assignments.class_list import CourseError, read_class
from book._tools.assignments.notebooks import ASSIGNMENTS
from book._tools.notebooks import quieten
from book._tools.site.portable import Addresses, portable

CONFIG = Path(__file__).with_name("nbgrader_config.py")


def _nbgrader(course: Path) -> NbGraderAPI:
    config = PyFileConfigLoader(str(course / CONFIG.name)).load_config()
    config.CourseDirectory.root = str(course)
    return NbGraderAPI(CourseDirectory(config=config), config=config, log_level=logging.ERROR)


def _write(notebook: nbformat.NotebookNode, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def _deal_seeds(course: Path, students: pd.Index) -> pd.DataFrame:
    """Give seeds to the students who have none. No two are alike, so a seed names its notebook."""
    seeds = pd.DataFrame(columns=ASSIGNMENTS)
    if (course / "seeds.csv").exists():
        seeds = notebooks.read_seeds(course)
    elif (course / "hand_out").exists():
        raise CourseError(f"{course / 'seeds.csv'} is missing. Restore it: marking needs it.")
    new = students.difference(seeds.index)
    gone = {old.casefold().lstrip("0"): old for old in seeds.index.difference(students)}
    used = set(seeds.to_numpy().flat)
    drawn = random.SystemRandom().sample(
        range(10**8, 10**9), seeds.size + len(ASSIGNMENTS) * len(new)
    )
    fresh = (seed for seed in drawn if seed not in used)
    for student in new:
        if old := gone.get(student.casefold().lstrip("0")):  # as a spreadsheet would respell it
            raise CourseError(f"class.csv now has {student} in place of {old}. Restore the old id.")
        seeds.loc[student] = [next(fresh) for _ in ASSIGNMENTS]
    if len(new):
        seeds.to_csv(course / "seeds.new", index_label="id")
        (course / "seeds.new").replace(course / "seeds.csv")
    return seeds


def hand_out(course: Path) -> int:
    """Write every student's notebooks, and return the number of students."""
    students = read_class(course / "class.csv").index
    seeds = _deal_seeds(course, students)
    if not (course / CONFIG.name).exists():
        shutil.copy(CONFIG, course)
    (course / "hand_in").mkdir(exist_ok=True)
    nbgrader = _nbgrader(course)
    for assignment in ASSIGNMENTS:
        source = course / "source" / assignment / f"{assignment}.ipynb"
        if not source.exists():  # a later edition of the book must not change work already set
            _write(notebooks.source(assignment), source)
        if not (result := nbgrader.generate_assignment(assignment))["success"]:
            raise CourseError(f"nbgrader could not release {source}:\n{result['log']}")
        release = notebooks.read(course, "release", assignment)
        for student in students:
            notebook = portable(release, Addresses.from_environment())
            path = course / "hand_out" / assignment / f"{assignment}-{student}.ipynb"
            _write(notebooks.with_seed(notebook, seeds.at[student, assignment]), path)
    with nbgrader.gradebook as gradebook:
        for student in students:
            gradebook.update_or_create_student(student)
    return len(students)


def collect(course: Path) -> Iterator[str]:
    """File the notebooks in hand_in by their seeds. Yield the reason for each that stays behind."""
    owners = {seed: owner for owner, seed in notebooks.read_seeds(course).stack().items()}
    claims = defaultdict(list)
    for path in sorted((course / "hand_in").rglob("*")):
        name = path.relative_to(course)
        if path.is_dir() or any(part.startswith(".") for part in name.parts):
            continue
        try:
            seeds = notebooks.seeds_in(nbformat.read(path, as_version=4)) & owners.keys()
        except Exception:  # nbformat has no one error for a file that is not a notebook
            yield f"{name} is not a notebook. If it is an archive, unpack it."
            continue
        if len(seeds) == 1:
            claims[owners[seeds.pop()]].append(path)
        else:
            yield (
                f"{name} has no one student's seed. "
                "Move it to submitted/ID/ASSIGNMENT/ASSIGNMENT.ipynb."
            )
    for (student, assignment), paths in claims.items():
        filed = course / "submitted" / student / assignment / f"{assignment}.ipynb"
        rivals = [*paths, filed] if filed.exists() else paths
        if len(paths) > 1 or len({path.read_bytes() for path in rivals}) > 1:
            names = " and ".join(str(path.relative_to(course)) for path in rivals)
            yield f"{names} have the seed of {student}. Keep the one to mark; move the rest away."
            continue
        filed.parent.mkdir(parents=True, exist_ok=True)
        with filed.with_name("received_as.txt").open("a", encoding="utf-8") as record:
            print(paths[0].relative_to(course / "hand_in"), file=record)
        paths[0].replace(filed)


def _changed(path: Path) -> float:
    return max(path.stat().st_mtime, path.stat().st_ctime) if path.exists() else 0


def autograde(course: Path) -> Iterator[str]:
    """Mark what is new or has changed, and write its feedback. Yield what could not be marked."""
    nbgrader, students = _nbgrader(course), notebooks.read_seeds(course).index
    quieten()  # compiles the engine, which must not count against a student's time
    for path in sorted((course / "submitted").glob("*/**/*.ipynb")):
        name = path.relative_to(course / "submitted")
        student, assignment = name.parts[0], path.stem
        if ".ipynb_checkpoints" in name.parts:
            continue
        if name.parts[1:-1] != (assignment,) or assignment not in ASSIGNMENTS:
            yield f"submitted/{name} is not named as submitted/ID/ASSIGNMENT/ASSIGNMENT.ipynb."
        elif student not in students:
            yield f"submitted/{name} is in the folder of {student}, who has no seed."
        elif _changed(path) > _changed(course / "feedback" / name.with_suffix(".html")):
            print(f"Marking {assignment} for {student}", flush=True)
            for step in nbgrader.autograde, nbgrader.generate_feedback:
                if not (result := step(assignment, student, force=True))["success"]:
                    yield f"nbgrader failed on submitted/{name}:\n{result['log']}"
                    break
            else:
                if b"CellTimeoutError" in (course / "autograded" / name).read_bytes():
                    yield f"A cell of submitted/{name} ran out of time, which may have cost marks."


def write_marks(course: Path) -> Path:
    """Write the class list with the gradebook's marks, which are blank where no work was marked."""
    table, path = read_class(course / "class.csv"), course / "marks.csv"
    with _nbgrader(course).gradebook as gradebook:
        marks = {
            f"{name} (of {gradebook.find_assignment(name).max_score:g})": {
                work.student.id: work.score
                for work in gradebook.assignment_submissions(name)
                if not work.needs_manual_grade or work.score
            }
            for name in ASSIGNMENTS
        }
    table = pd.concat([table, pd.DataFrame(marks)], axis=1).rename_axis(table.index.name)
    text = table.to_csv(float_format="%g").encode("utf-8-sig")  # the mark that Excel looks for
    if path.exists() and path.read_bytes() != text:  # the lecturer may have typed in it
        (course / "earlier").mkdir(exist_ok=True)
        path.rename(course / "earlier" / f"marks-{datetime.now():%Y%m%d-%H%M%S-%f}.csv")
    path.write_bytes(text)
    return path
