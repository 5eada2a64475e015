import json

import numpy as np
import pytest

from mini_et import report
from mini_et.report import output

trees = 100
STUDENT = """
def blank(x):
    return ... * x

def sliced(x):
    return x[..., len(x) - 2] + 1

def broken(x):
    return x + undefined

def strict(x):
    assert x is None

def silent(x):
    x + 1

class Unfinished:
    def __init__(self, x):
        self.x = ...
"""


@pytest.fixture
def said(monkeypatch):
    bundles = []
    monkeypatch.setattr(output, "display", lambda o, **_: bundles.append(o._repr_mimebundle_()))

    def said(check, *answers):
        passed = check(*answers)
        assert json.loads(bundles[-1][output.RECORD]) == {"kind": "exercise", "passed": passed}
        assert bundles[-1]["text/markdown"].startswith("**Not yet.**") != passed
        return bundles[-1]["text/markdown"]

    return said


@report.exercise()
def check_double(double):
    assert double(np.array([3])) + 0 == 6, "Twice three is six."


@pytest.mark.parametrize(
    "name, words",
    [
        ("blank", "Fill in each `...` in `blank`"),
        ("Unfinished", "Fill in each `...` in `__init__`"),
        ("sliced", "Twice three is six."),
        ("broken", "NameError: name 'undefined' is not defined\n\nThe line was:\n\n    return x +"),
        ("strict", "Your code stopped with AssertionError"),
        ("silent", "Does your code `return` what is asked for?"),
    ],
)
def test_a_check_names_what_is_wrong_and_raises_nothing(said, tmp_path, name, words):
    cell, names = tmp_path / "cell.py", {}
    cell.write_text(STUDENT)
    exec(compile(STUDENT, cell, "exec"), names)
    assert words in said(check_double, names[name])


def test_a_right_answer_passes_and_a_result_in_place_of_a_function_does_not(said):
    assert "passes" in said(check_double, lambda x: 2 * x)
    assert "not callable" in said(check_double, 6)


def test_an_errors_text_stays_text(said):
    assert r"\<b\>\*" in said(check_double, lambda x: {}["<b>*"])


def test_stand_ins_last_only_as_long_as_the_check(said):
    @report.exercise(trees=3)
    def check(size):
        assert size() == 3

    def interrupt():
        raise KeyboardInterrupt

    assert "passes" in said(check, lambda: trees)
    with pytest.raises(KeyboardInterrupt):
        check(interrupt)
    assert trees == 100


@pytest.mark.parametrize(
    "found, words",
    [
        (0.3, "For a case, your code gives 0.3. Think again."),
        (np.nan, "gives nan. Think again."),
        (0.75, "The other class."),
        (-0.25, "the sign is not"),
        (25, "factor of 100"),
        (0.0025, "factor of 100"),
        (None, "needs one number, but your code gives `NoneType`"),
        ("0.25", "needs one number, but your code gives `str`"),
        ([0.25], r"needs one number, but your code gives an array of shape \(1,\)"),
    ],
)
def test_expect_names_the_slip(found, words):
    with pytest.raises(AssertionError, match=words):
        report.expect("a case", found, 0.25, "Think again.", (0.75, "The other class."))


def test_expect_accepts_what_is_within_its_tolerance_and_no_more():
    report.expect("a case", [0.29, 1], [0.25, 1], "", within=0.05)
    with pytest.raises(AssertionError):
        report.expect("a case", [0.31, 1], [0.25, 1], "", within=0.05)
