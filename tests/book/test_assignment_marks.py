"""The hidden checks pass right answers of any style, and take marks from plausible wrong ones."""

import inspect
import re
from functools import cache
from itertools import product

import numpy as np
import pytest

pytest.importorskip("nbgrader", reason="`make test` installs it")

from book._tools.assignments import notebooks  # noqa: E402
from book._tools.assignments.marks import Model, task  # noqa: E402
from mini_et import compare, reference, report, study  # noqa: E402
from mini_et.report import rule  # noqa: E402

SEED = 314159265
source = cache(notebooks.source)


@cache
def model(assignment):
    return Model(source(assignment), SEED)


def lost(assignment, name, old="", new="", then=""):
    """The marks that a task loses when the model's functions are edited, and more code is run."""
    ours, cells = model(assignment), source(assignment).cells
    getattr(ours, {"grower": "grow_forest", "comparison": "paired", "claim": "found"}[assignment])
    code = "\n".join(c.source for c in cells if c.metadata.nbgrader.solution and "def " in c.source)
    assert not old or code.count(old) == 1
    names = dict(ours._names)
    exec(f"{code.replace(old, new)}\n{then}", names)
    return sum(task(assignment, name).checks.values()) - task(assignment, name).mark(names, ours)


@pytest.mark.parametrize("assignment", notebooks.ASSIGNMENTS)
def test_the_headings_state_the_marks(assignment):
    cells = source(assignment).cells
    stated = re.findall(r"## Task.*\((\d+) marks\)", "\n".join(cell.source for cell in cells))
    points = [cell.metadata.nbgrader.points for cell in cells if cell.metadata.nbgrader.grade]
    assert list(map(int, stated)) == points and sum(points) == 20


ANOTHER_GROWER = """
from statistics import median

def impurity(y):
    middle = median(y)
    return sum(abs(value - middle) for value in y) / len(y)

def gain(y, goes_left):
    share = goes_left.mean()
    return impurity(y) - share * impurity(y[goes_left]) - (1 - share) * impurity(y[~goes_left])

def choose(X, y, k, rng):
    varying = [j for j in range(X.shape[1]) if len(set(X[:, j])) > 1]
    best, record = None, -np.inf
    for j in sorted(rng.choice(varying, min(k, len(varying)), replace=False)) if varying else []:
        cut = X[:, j].max() - rng.random() * np.ptp(X[:, j])
        if (gained := gain(y, X[:, j] <= cut)) >= record:
            best, record = (j, cut), gained
    return best

def grow(X, y, k, depth, rng):
    if depth == 0 or len(set(y)) == 1 or (cut := choose(X, y, k, rng)) is None:
        return np.median(y)
    right = X[:, cut[0]] > cut[1]
    high = grow(X[right], y[right], k, depth - 1, rng)
    return cut[0], cut[1], grow(X[~right], y[~right], k, depth - 1, rng), high

def grow_forest(X, y, k, depth, trees, rng):
    return [grow(X, y, k, depth, child) for child in rng.spawn(trees)]
"""
BY_SEARCH = """
from sklearn.model_selection import GridSearchCV
def tune(model, choices, X, y):
    grid = [{name: [value] for name, value in choice.items()} for choice in choices]
    return GridSearchCV(model, grid, cv=3, n_jobs=2).fit(X, y)
"""
BY_SCIPY = """
def paired(a, b, level):
    return np.mean(a) - np.mean(b), *stats.ttest_rel(a, b).confidence_interval(level)
"""


@pytest.mark.parametrize(
    "assignment, names, answer",
    [
        ("grower", "gain choose grow forest", ANOTHER_GROWER),
        ("comparison", "tune contest", BY_SEARCH),
        ("comparison", "paired", BY_SCIPY),
        ("comparison", "repair", "fair_lead, unearned = np.round([fair_lead, unearned], 2)"),
        ("claim", "measure judge", "effects = {k: list(v.round(2)) for k, v in effects.items()}"),
    ],
    ids=["grower", "search", "scipy", "rounded", "lists"],
)
def test_other_right_answers_lose_nothing(assignment, names, answer):
    assert not any(lost(assignment, name, then=answer) for name in names.split())


def test_the_model_answers_agree_with_the_book():
    ours = model("comparison")
    forests = {"ET": ours.their_et, "RF": ours.fair_rf}
    lead = 100 * compare(forests, ours.draw, replicates=10, seed=SEED).difference("ET", "RF")
    assert ours.fair_lead == pytest.approx((lead.mean, lead.low, lead.high))

    ours, rng = model("claim"), np.random.default_rng(0)
    for kind, outcomes in product(rule.KINDS, product(["for", "against", "unclear"], repeat=4)):
        assert ours.verdict(kind, list(outcomes)) == rule.judge(kind, outcomes)
    for _ in range(20):
        effects = dict(zip("abcd", rng.normal(rng.normal(size=(4, 1)), 1, (4, 8)), strict=True))
        evidence = [report.above("", study.interval(v), 0.2, when=k) for k, v in effects.items()]
        assert ours.sides(effects, 0.2) == rule.problems(evidence)


DRAW = "rng.uniform(low[j], high[j])"
CANDIDATES = "rng.permutation(np.flatnonzero(low < high))[:k]"
GAINFUL = "[cut for cut in cuts if gain(y, X[:, cut[0]] <= cut[1]) > 0]"
TUNED = "tune(model, choices, X_train, y_train)"
SLIPS = {  # assignment and task: the model's code, what a student wrote instead, and its cost
    "grower gain": [
        ("v - np.median(v)", "v - np.mean(v)", 2),
        ("(v)).sum() for", "(v)).mean() * (len(y) if v is y else len(y) / 2) for", 1),
    ],
    "grower choose": [
        (DRAW, "(low[j] + high[j]) / 2", 2),
        (DRAW, "rng.choice(np.unique(X[:, j])[:-1])", 2),
        ("[:k]", "", 1),
        (CANDIDATES, "np.flatnonzero(low < high)[:k]", 1),
        (CANDIDATES, "[j for j in rng.permutation(len(low))[:k] if low[j] < high[j]]", 1),
        ("return max(cuts", f"cuts = {GAINFUL}; return max(cuts", 1),
        ("v - np.median(v)", "v - np.mean(v)", 0),  # charged to gain alone
    ],
    "grower grow": [
        ("float(np.median(y))", "float(np.mean(y))", 2),
        ("depth > 0", "depth >= 0", 1),
        (" and np.ptp(y) > 0", "", 1),
        ("choose(X, y, k, rng) if", "choose(X, y, X.shape[1], rng) if", 1),
    ],
    "grower forest": [
        (" for _ in range(trees)]", "] * trees", 1),
        (
            "(X, y, k, depth, rng) for _ in range(trees)",
            "(X[i], y[i], k, depth, rng) for i in rng.integers(len(y), size=(trees, len(y)))",
            1,
        ),
    ],
    "comparison tune": [
        ("tried.score(X_held, y_held)", "tried.score(X_fit, y_fit)", 5),
        ("stratify=y, random_state=0", "shuffle=False", 1),
        ("y_held)).fit(X, y)", "y_held))", 1),
        ("return max(tries", "return min(tries", 1),
    ],
    "comparison contest": [
        (TUNED, "tune(model, choices, X_test, y_test)", 3),
        (TUNED, "tune(model, choices[: 1 if name == 'B' else None], X_train, y_train)", 2),
        (
            f"{TUNED}.score(X_test, y_test)",
            "max(clone(model).set_params(**c).fit(X_train, y_train).score(X_test, y_test)"
            " for c in choices)",
            2,
        ),
    ],
    "comparison paired": [
        ("stats.t.ppf((1 + level) / 2, len(d) - 1)", "stats.norm.ppf((1 + level) / 2)", 2),
        ("(1 + level) / 2", "0.975", 1),
        ("stats.sem(d)", "np.hypot(stats.sem(a), stats.sem(b))", 3),
    ],
    "claim sides": [
        ("0.05 / (len(p) - place)", "0.05", 2),
        ("0.05 / (len(p) - place)", "0.05 / len(p)", 1),
        ("break", "continue", 1),
        ("> bound else", "> 0 else", 1),
    ],
    "claim verdict": [
        ("pro > half", "pro >= half", 2),
        ('kind != "usually"', 'kind == "always"', 1),
    ],
}


@pytest.mark.parametrize(
    "where, old, new, cost", [(where, *slip) for where in SLIPS for slip in SLIPS[where]]
)
def test_a_slip_costs_part_of_the_marks(where, old, new, cost):
    assert lost(*where.split(), old, new) == cost


PASTED = f"""{inspect.getsource(reference)}
def choose(X, y, k, rng):
    return Forest(1, k).choose(int(rng.integers(2**62)), X, y[:, None], np.ones(len(y)))
"""
FROM_A_LIBRARY = """
from sklearn.tree import ExtraTreeRegressor
def choose(X, y, k, rng):
    settings = dict(criterion="absolute_error", max_features=k, max_depth=1)
    tree = ExtraTreeRegressor(**settings, random_state=rng.integers(2**31)).fit(X, y).tree_
    return (tree.feature[0], tree.threshold[0]) if tree.node_count > 1 else None
"""
LEAD_ALONE = "effects = {k: 100 * (run[other] - run[worse]) for k, run in after.items()}"
REVERSED = "effects = {k: -v for k, v in effects.items()}"
JUDGED = """
found = sides(effects, margin)
as_stated, as_a_law = (verdict(kind, [*found.values()]) for kind in ("usually", "always"))
"""


@pytest.mark.parametrize(
    "where, answer, cost",
    [
        ("grower choose", PASTED, 2),
        ("grower choose", FROM_A_LIBRARY, 7),
        ("claim verdict", "from mini_et.report.rule import judge as verdict", 4),
        ("claim measure", LEAD_ALONE, 4),
        ("claim measure", REVERSED, 2),
        ("claim judge", REVERSED + JUDGED, 0),
        ("claim judge", "effects = {k: np.arange(30.0) for k in clean}" + JUDGED, 4),
        ("comparison repair", "fair_rf = clone(fair_rf).set_params(n_estimators=10)", 1),
    ],
    ids=["pasted", "library", "our rule", "lead", "reversed", "carried", "invented", "few trees"],
)
def test_a_wrong_route_costs_marks(where, answer, cost):
    assert lost(*where.split(), then=answer) == cost
