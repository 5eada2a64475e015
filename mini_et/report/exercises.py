"""Checks that tell a student what is still wrong with an answer, and never stop the notebook."""

import ast
import inspect
import textwrap
import traceback
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mini_et.report.output import as_record, emit, escape


def exercise(**stand_ins: Any) -> Callable[[Callable[..., None]], Callable[..., bool]]:
    """Turn a function of assertions into the check of an exercise.

    The check takes the student's functions or classes. It displays the first thing that is wrong:
    a blank (``...``) still to fill in, an error in their code, or the Markdown message of an
    assertion. It returns whether the answer passed.

    Parameters
    ----------
    **stand_ins
        Values for the notebook's variables while the check runs. With ``trees=20``, say, it stays
        quick and reliable whatever the reader has set.

    Examples
    --------
    >>> @exercise()
    ... def check(double):
    ...     assert double(0) == 0, "Twice nothing should be nothing."
    >>> check(lambda x: x + 2)
    **Not yet.** Twice nothing should be nothing.
    False
    """

    def decorate(assertions: Callable[..., None]) -> Callable[..., bool]:
        def check(*answers: Callable) -> bool:
            names = assertions.__globals__
            kept = {name: names[name] for name in stand_ins}
            names.update(stand_ins)
            try:
                fault = _fault(assertions, answers)
            finally:
                names.update(kept)
            text = f"**Not yet.** {fault}" if fault else "**Your code passes the check.**"
            emit(text, as_record("exercise", passed=not fault))
            return not fault

        return check

    return decorate


def expect(
    case: str,
    found: Any,
    right: ArrayLike,
    hint: str,
    *slips: tuple[ArrayLike, str],
    within: float = 1e-6,
) -> None:
    """Assert, in an `exercise`, that a student's numbers are right, without revealing ours.

    Parameters
    ----------
    case : str
        What was tried, worded to follow "For".
    found, right : number or array-like
    hint : str
        What to say if they differ.
    *slips : pairs of (value, str)
        The results of likely mistakes, each with what to say instead. A wrong sign and a factor
        of 100 are recognised without being listed.
    within : float, default=1e-6
        The largest difference to accept.
    """
    ours, theirs = np.asarray(right, dtype=float), np.asarray(found)
    if theirs.dtype.kind not in "biuf" or theirs.shape != ours.shape:
        wanted = f"an array of shape {ours.shape}" if ours.ndim else "one number"
        given = f"an array of shape {theirs.shape}" if theirs.ndim else f"`{type(found).__name__}`"
        raise AssertionError(f"For {case}, the check needs {wanted}, but your code gives {given}.")

    def near(value: ArrayLike, scale: float = 1) -> bool:
        return np.allclose(theirs * scale, value, rtol=0, atol=within)

    if near(ours):
        return
    hints = [words for value, words in slips if near(value)]
    if near(ours, -1):
        hints.append("The size is right, but the sign is not.")
    if near(ours, 100) or near(ours, 0.01):
        hints.append("That is out by a factor of 100. Is it meant to be a share, or in points?")
    shown = ", ".join(f"{x:.4g}" for x in theirs.flat[:4]) + ", …" * (theirs.size > 4)
    raise AssertionError(f"For {case}, your code gives {shown}. {[*hints, hint][0]}")


def _fault(assertions: Callable[..., None], answers: Sequence[Callable]) -> str:
    methods = [part for cls in answers if isinstance(cls, type) for part in vars(cls).values()]
    functions = [part for part in (*answers, *methods) if isinstance(part, FunctionType)]
    try:
        assertions(*answers)
    except Exception as error:
        if unfinished := [f"`{f.__name__}`" for f in functions if _has_blank(f)]:
            return f"Fill in each `...` in {' and '.join(unfinished)}, and run this cell again."
        cells = {f.__code__.co_filename for f in functions} - {assertions.__code__.co_filename}
        lines = [f.line for f in traceback.extract_tb(error.__traceback__) if f.filename in cells]
        what = escape(f"{type(error).__name__}: {error}")
        if lines:
            return f"Your code stopped with {what}\n\nThe line was:\n\n    {lines[-1]}"
        if isinstance(error, AssertionError):
            return str(error) or what
        return f"Does your code `return` what is asked for? The check stopped with {what}"
    return ""


def _has_blank(function: FunctionType) -> bool:
    if function.__name__ == "<lambda>":  # its source is a whole line, and may not parse alone
        return False
    nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function)))))
    indices = [node.slice for node in nodes if isinstance(node, ast.Subscript)]
    meant = [part for index in indices for part in getattr(index, "elts", [])]  # as in X[..., 0]
    return any(isinstance(n, ast.Constant) and n.value is ... and n not in meant for n in nodes)
