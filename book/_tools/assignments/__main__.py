"""Hand out or mark the assignments of a course. book/instructors.md is the guide."""

import argparse
import shutil
import sys
import warnings
from pathlib import Path

from book._tools.assignments.class_list import CourseError, read_class
from book._tools.assignments.course import autograde, collect, hand_out, write_marks

ROOT = Path(__file__).resolve().parents[3]
SAMPLE = ROOT / "_build" / "assignments"


def write_sample() -> None:
    shutil.rmtree(SAMPLE / "source", ignore_errors=True)
    SAMPLE.mkdir(parents=True, exist_ok=True)
    if not (SAMPLE / "class.csv").exists():
        (SAMPLE / "class.csv").write_text("id\nsample\n", encoding="utf-8")
    hand_out(SAMPLE)
    print(
        f"Sample notebooks are in {SAMPLE / 'hand_out'}, and their answers in {SAMPLE / 'source'}."
    )
    print("For a class, name a folder of your own: make assignments COURSE=~/trees")


def run(command: str, folder: str) -> list[str]:
    """Carry out a command, and return what is left for the lecturer to settle."""
    if command == "assignments" and not folder:
        write_sample()
        return []
    course = Path(folder).expanduser().resolve()
    if not folder or course.is_relative_to(ROOT):
        raise CourseError(
            "Name a folder outside this clone, where neither make clean nor git can reach "
            f"students' work: make {command} COURSE=~/trees"
        )
    if command == "assignments":
        print(f"The notebooks for a class of {hand_out(course)} are in {course / 'hand_out'}.")
        return []
    if not (course / "seeds.csv").exists():
        raise CourseError(f"{course} has no seeds.csv. Is it the folder that you handed out from?")
    read_class(course / "class.csv")  # a fault in it should not wait for the marking to end
    problems = [*collect(course), *autograde(course)]
    print(f"The marks are in {write_marks(course)}.")
    return problems


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m book._tools.assignments", description=__doc__)
    parser.add_argument("command", choices=["assignments", "marks"])
    parser.add_argument("course", nargs="?", default="", help="the folder that holds class.csv")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Object of type .* not in session", module="nbgrader")
    try:
        sys.exit("\n".join(run(arguments.command, arguments.course)) or None)
    except CourseError as error:
        sys.exit(str(error))
