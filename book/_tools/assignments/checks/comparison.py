"""Hidden checks of the comparison. A spy stands in for the forests, and notes what it is shown."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from joblib import parallel_config
from numpy import ndarray as Array
from sklearn.base import BaseEstimator, ClassifierMixin

from book._tools.assignments.marks import Model, Task
from mini_et import RandomForestClassifier, datasets

LEAVES = {1, 3, 9, 27}
CHOICES = [{"min_samples_leaf": leaf} for leaf in sorted(LEAVES)]
BEST = {"A": 3, "B": 9}
SEEDS = [11, 5, 8]
ROWS = 200  # of seed s, the training rows are numbered from 1000 s and the test rows follow

repair, tune, contest, paired = Task(), Task(), Task(("tune",)), Task()


class Trial(NamedTuple):
    name: str
    leaf: int
    fitted: frozenset[int]
    scored: frozenset[int]


class Spy(ClassifierMixin, BaseEstimator):
    """Reads a row's number and class from its columns, and errs more with any leaf but its best."""

    trials: ClassVar[list[Trial]] = []

    def __init__(self, name: str, min_samples_leaf: int = 1, random_state: int = 0) -> None:
        self.name, self.min_samples_leaf, self.random_state = name, min_samples_leaf, random_state

    def fit(self, X: Array, y: Array) -> "Spy":
        self.rows_, self.classes_ = frozenset(np.asarray(X)[:, 0].astype(int)), np.arange(2)
        return self

    def predict(self, X: Array) -> Array:
        rows, y, luck = np.asarray(X).T.astype(int)
        self.trials.append(Trial(self.name, self.min_samples_leaf, self.rows_, frozenset(rows)))
        error = BEST[self.name] + (0 if self.min_samples_leaf == BEST[self.name] else 70)
        return y ^ ((luck < error) & ~np.isin(rows, list(self.rows_)))


def _draw(seed: int) -> datasets.Split:
    y = np.arange(2 * ROWS) % ROWS // (ROWS // 2)  # sorted by class
    luck = np.random.default_rng(seed).integers(100, size=2 * ROWS)
    X = np.column_stack([1000 * seed + np.arange(2 * ROWS), y, luck]).astype(float)
    return datasets.Split(X[:ROWS], X[ROWS:], y[:ROWS], y[ROWS:])


def _watch(function: Any, *arguments: Any) -> tuple[Any, list[Trial]]:
    Spy.trials.clear()
    with parallel_config("threading"):  # another process would keep its notes to itself
        return function(*arguments), list(Spy.trials)


def _close(found: Any, expected: Any) -> bool:
    return all(abs(a - b) < 0.011 for a, b in zip(found, expected, strict=True))


def _shares(theirs: Any, model: Model, *settings: str) -> bool:
    rf, et = theirs.fair_rf, model.their_et
    same = all(getattr(rf, setting) == getattr(et, setting) for setting in settings)
    return same and isinstance(rf, RandomForestClassifier) and rf.bootstrap


@repair.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """RF gets ET's remedies for junk and for wrong labels."""
    return _shares(theirs, model, "max_features", "min_samples_leaf")


@repair.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """RF gets as many trees as ET."""
    return _shares(theirs, model, "n_estimators")


@repair.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The fair lead on your problem."""
    return _close(theirs.fair_lead[:1], model.fair_lead[:1])


@repair.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """Its interval."""
    return _close(theirs.fair_lead, model.fair_lead)


@repair.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """What the interval shows. This counts only if the lead is right."""
    return theirs.ahead == model.ahead and _close(theirs.fair_lead[:1], model.fair_lead[:1])


@repair.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The unearned part of the lead, and its interval."""
    return _close(theirs.unearned, model.unearned)


def _tuning(theirs: Any, name: str = "A") -> tuple[list[Trial], Trial]:
    """Return the trials made while tuning, and one of the model that came out."""
    data = _draw(0)
    tuned, trials = _watch(theirs.tune, Spy(name), CHOICES, data.X_train, data.y_train)
    return trials, _watch(tuned.predict, data.X_test)[1][-1]


@tune.worth(2)
def _(theirs: Any, model: Model) -> bool:
    """Every choice is scored on rows that it was not fitted on."""
    return {t.leaf for t in _tuning(theirs)[0] if not t.fitted & t.scored} == LEAVES


@tune.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """Every choice is validated on the same rows."""
    trials = [t for t in _tuning(theirs)[0] if not t.fitted & t.scored]
    rows = {frozenset(t.scored for t in trials if t.leaf == leaf) for leaf in LEAVES}
    return trials and len(rows) == 1


@tune.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """Rows that arrive sorted by class still give validation rows of both classes."""
    held = [t.scored for t in _tuning(theirs)[0] if not t.fitted & t.scored]
    return held and all(min(rows) < ROWS // 2 <= max(rows) for rows in held)


@tune.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The choice that did best is the one returned."""
    return {name: _tuning(theirs, name)[1].leaf for name in BEST} == BEST


@tune.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """Once chosen, the model is fitted again on all the rows."""
    trials, final = _tuning(theirs)
    return trials and len(final.fitted) == ROWS


def _contest(theirs: Any) -> tuple[Any, list[Trial]]:
    return _watch(theirs.contest, {name: Spy(name) for name in BEST}, CHOICES, _draw, SEEDS)


def _has_test_rows(rows: frozenset[int]) -> bool:
    return any(row % 1000 >= ROWS for row in rows)


@contest.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """In every replicate, every model gets to try every choice."""
    tried = {(t.name, min(t.fitted) // 1000, t.leaf) for t in _contest(theirs)[1]}
    return len(tried) == len(BEST) * len(SEEDS) * len(LEAVES)


@contest.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The models are paired: each meets the data of each seed."""
    met = {(t.name, min(t.fitted) // 1000) for t in _contest(theirs)[1]}
    return met == {(name, seed) for name in BEST for seed in SEEDS}


@contest.worth(2)
def _(theirs: Any, model: Model) -> bool:
    """The test rows score the chosen model, and play no part in fitting or choosing it."""
    trials = _contest(theirs)[1]
    tested = {(t.name, min(t.scored) // 1000, t.leaf) for t in trials if _has_test_rows(t.scored)}
    once_each = len(tested) == len({test[:2] for test in tested}) == len(BEST) * len(SEEDS)
    return once_each and not any(_has_test_rows(t.fitted) for t in trials)


@contest.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The scores are the tuned models' test accuracies, in points, in the order of the seeds."""
    scores, luck = _contest(theirs)[0], np.array([_draw(seed).X_test[:, 2] for seed in SEEDS])
    return all(_close(scores[name], 100 * (luck >= BEST[name]).mean(axis=1)) for name in BEST)


def _intervals(theirs: Any, model: Model, level: float, luck: float = 10) -> tuple[Any, Any]:
    rng = np.random.default_rng(model.seed)
    a, b = (rng.normal([[81], [80]], 1, (2, 6)) + luck * rng.normal(size=6)).tolist()
    return theirs.paired(a, b, level), model.paired(a, b, level)


@paired.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The interval lies around the mean difference, and luck that both models share cancels."""
    (calm, ours), (wild, _) = (_intervals(theirs, model, 0.95, luck) for luck in (0, 10))
    return _close(calm, wild) and _close(calm[:1], ours[:1]) and calm[1] < calm[0] < calm[2]


@paired.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """The 95% interval is right when replicates are few."""
    return _close(*_intervals(theirs, model, 0.95))


@paired.worth(1)
def _(theirs: Any, model: Model) -> bool:
    """So are the intervals at other levels."""
    return all(_close(*_intervals(theirs, model, level)) for level in (0.8, 0.99))
