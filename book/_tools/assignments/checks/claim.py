"""Hidden checks of the claim."""

from itertools import product
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import stats

from book._tools.assignments.marks import Model, Task

SIDES = {"+": "for", "-": "against", "?": "unclear"}

kinds, measure, judge = Task(), Task(), Task()
sides, verdict = Task(banned=("mini_et.report",)), Task(banned=("mini_et.report",))


def _kinds_right(theirs: Any, model: Model) -> int:
    return sum(a == b for a, b in zip(theirs.kinds, model.kinds, strict=True))


@kinds.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """Three of the four kinds."""
    return _kinds_right(theirs, model) >= 3


@kinds.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """All four."""
    return _kinds_right(theirs, model) == 4


def _sides_are(theirs: Any, p_values: list[float], expected: str, bound: float = 0) -> bool:
    """Try effects that have these p-values. A minus sign puts the mean below the bound."""
    noise = np.array([-2.0, 1, 0, 2, -1])
    shifts = np.sign(p_values) * stats.t.isf(np.abs(p_values) / 2, 4) * stats.sem(noise)
    effects = {name: bound + shift + noise for name, shift in zip("abcd", shifts, strict=True)}
    return theirs.sides(effects, bound) == dict(zip("abcd", map(SIDES.get, expected), strict=True))


@sides.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """Clear results are for or against, and the rest are unclear."""
    return _sides_are(theirs, [0.5, 1e-5, -0.3, -1e-4], "?+?-")


@sides.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """Effects are set against the bound, which need not be zero."""
    return all(_sides_are(theirs, [0.5, 1e-5, -0.3, -1e-3], "?+?-", bound) for bound in (-20, 20))


@sides.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """A close call among several problems is unclear."""
    return _sides_are(theirs, [0.5, 0.02, -0.3, 1e-4], "???+")


@sides.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The bar is eased after each problem that clears it."""
    return _sides_are(theirs, [0.045, -0.015, 0.012, 0.024], "+-++")


@sides.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """After the first failure, every problem is unclear."""
    return _sides_are(theirs, [0.04, 0.02, -0.001, 0.021], "??-?")


def _verdicts_agree(theirs: Any, model: Model, kind: str, mixed: bool | None = None) -> bool:
    cases = [list(case) for n in (4, 5) for case in product(SIDES.values(), repeat=n)]
    cases = [case for case in cases if mixed in (None, {"for", "against"} <= set(case))]
    return all(theirs.verdict(kind, list(case)) == model.verdict(kind, case) for case in cases)


@verdict.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """Claims of the kinds here and always."""
    return _verdicts_agree(theirs, model, "here") and _verdicts_agree(theirs, model, "always")


@verdict.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """A tendency with problems on both sides."""
    return _verdicts_agree(theirs, model, "usually", mixed=True)


@verdict.worth(2)
def _(theirs: Any, model: Model) -> bool:
    """A tendency with problems on one side, or on neither."""
    return _verdicts_agree(theirs, model, "usually", mixed=False)


def _table(effects: Any, model: Model) -> Array:
    return np.array([effects[name] for name in model.clean], dtype=float)


def _multiple_of(found: Array, expected: Array, factors: tuple[float, ...]) -> bool:
    return any(np.allclose(found * factor, expected, atol=0.011) for factor in factors)


def _from_the_runs(theirs: Any, model: Model) -> bool:
    """Whether the effects are sums of the four accuracies, with any weights, as a slip would be."""
    found = _table(theirs.effects, model).ravel()
    runs = np.vstack([np.c_[model.before[name], model.after[name]] for name in model.clean])
    runs = np.c_[runs, np.ones(len(runs))]
    return np.ptp(found) > 0 and np.allclose(
        runs @ np.linalg.lstsq(runs, found)[0], found, atol=0.02
    )


@measure.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The effects come from your own paired runs."""
    return _from_the_runs(theirs, model)


@measure.worth(2)
def _(theirs: Any, model: Model) -> bool:
    """They compare the forests' losses, so that a lead on the clean data cannot decide them."""
    found = _table(theirs.effects, model)
    return _multiple_of(found, _table(model.effects, model), (1, -1, 100, -100))


@measure.worth(2)
def _(theirs: Any, model: Model) -> bool:
    """They are also in points, and point the way that your claim does."""
    return _multiple_of(_table(theirs.effects, model), _table(model.effects, model), (1,))


def _found(theirs: Any, model: Model) -> dict[str, str]:
    if not _from_the_runs(theirs, model):
        raise ValueError("effects was not measured with the runs of task 4.")
    return model.sides({name: theirs.effects[name] for name in model.clean}, model.margin)


@judge.worth(2)
def _(theirs: Any, model: Model) -> bool:
    """The side of each problem, set against your claim's margin."""
    return theirs.found == _found(theirs, model)


@judge.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The verdict on the claim as it was stated."""
    return theirs.as_stated == model.verdict("usually", list(_found(theirs, model).values()))


@judge.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The verdict on the claim as a law."""
    return theirs.as_a_law == model.verdict("always", list(_found(theirs, model).values()))
