"""Run a task's hidden checks, inside the kernel that has just run a student's answers."""

import importlib
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any
from unittest.mock import patch

import nbformat

PLACEHOLDER = "123456789"  # the seed in a source, which each student's replaces


class Model:
    """The names that a source's model answers set for one seed. Cells run only as far as needed."""

    def __init__(self, source: nbformat.NotebookNode, seed: int) -> None:
        self._names: dict[str, Any] = {}
        self._cells = [
            cell.source.replace(PLACEHOLDER, str(seed))
            for cell in source.cells
            if cell.cell_type == "code" and not cell.metadata.get("nbgrader", {}).get("grade")
        ]

    def __getattr__(self, name: str) -> Any:
        while name not in self._names:
            exec(self._cells.pop(0), self._names)
        return self._names[name]


Check = Callable[[Any, Model], object]


class Task:
    """The checks of one task. A check's docstring is its line in the student's feedback.

    A check takes the student's names and the model's, and passes if it returns something true. If
    it fails, it is tried again with the model's version of the functions that the task
    ``builds_on``, so that one slip costs marks once. A call into a ``banned`` package fails it.
    """

    def __init__(self, builds_on: tuple[str, ...] = (), banned: tuple[str, ...] = ()) -> None:
        self.builds_on, self.banned = builds_on, banned
        self.checks: dict[Check, int] = {}

    def worth(self, marks: int) -> Callable[[Check], Check]:
        def register(check: Check) -> Check:
            self.checks[check] = marks
            return check

        return register

    def mark(self, names: dict[str, Any], model: Model) -> int:
        """Print the outcome of each check, and return the total."""
        total = 0
        for check, marks in self.checks.items():
            with redirect_stdout(io.StringIO()):
                fault = self._fault(check, names, model)
                if fault is not None and self.builds_on:
                    with patch.dict(names, {name: getattr(model, name) for name in self.builds_on}):
                        fault = self._fault(check, names, model)
            earned = marks if fault is None else 0
            print(f"{earned}/{marks}  {check.__doc__} {fault or ''}".rstrip())
            total += earned
        return total

    def _fault(self, check: Check, names: dict[str, Any], model: Model) -> str | None:
        try:
            with _calls_into(self.banned) as called:
                passed = bool(check(SimpleNamespace(**names), model))
        except Exception as error:
            return f"({type(error).__name__}: {error})"
        return f"(It calls {called[0]}.)" if called else None if passed else ""


@contextmanager
def _calls_into(packages: tuple[str, ...]) -> Iterator[list[str]]:
    called, previous = [], sys.gettrace()

    def note(frame: FrameType, event: str, argument: Any) -> None:
        if str(module := frame.f_globals.get("__name__")).startswith(packages):
            called.append(module)

    sys.settrace(note if packages else previous)
    try:
        yield called
    finally:
        sys.settrace(previous)


def task(assignment: str, name: str) -> Task:
    return getattr(importlib.import_module(f"{__package__}.checks.{assignment}"), name)


@cache
def _model(assignment: str, seed: int) -> Model:
    course = Path.cwd().parents[2]  # nbgrader runs a notebook in autograded/STUDENT/ASSIGNMENT
    source = course / "source" / assignment / f"{assignment}.ipynb"
    return Model(nbformat.read(source, as_version=4), seed)


def award(assignment: str, name: str, names: dict[str, Any], seed: int) -> int:
    """Mark one task. nbgrader reads the value of a test cell as its partial credit."""
    return task(assignment, name).mark(names, _model(assignment, seed))
