# %% [markdown]
# # Assignment 2: run a fair comparison
#
# Reading: chapters 3 and 6 of *Extra-Trees, Put to the Test*.
#
# A colleague has compared Extra-Trees (ET) with a random forest (RF) on a noisy problem, and the
# comparison is unfair. You will repair it, and then build the tools to run a fair one from the
# start. You may use NumPy, SciPy, scikit-learn and `mini_et`. Accuracies and leads are in *points*
# throughout: 85.0, not 0.85.

# %%
import numpy as np
from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import train_test_split

from mini_et import ExtraTreesClassifier, RandomForestClassifier, compare, datasets

seed = 123456789  # yours alone: leave it as it is


def noisy_problem(seed):
    """Pick a problem of the book's panel, and how to spoil it."""
    rng = np.random.RandomState(seed)
    name = ["clusters", "moons", "ball", "rules", "slant"][rng.randint(5)]
    junk, wrong = rng.randint(5, 25), rng.randint(10, 26) / 100
    clean = datasets.panel("classes", n_train=300, n_test=500)[name]
    print(f"Your problem is {name}, with {junk} junk columns and {wrong:.0%} of its labels wrong.")
    return lambda s: datasets.flip_labels(datasets.add_junk(clean(s), junk, s), wrong, s)


draw = noisy_problem(seed)  # draw(s) gives X_train, X_test, y_train, y_test for any seed s

# %% [markdown]
# ## Task 1: repair the comparison (6 marks)
#
# This is your colleague's experiment. The first fit on a machine takes a while, as it compiles
# `mini_et`'s engine.

# %%
their_et = ExtraTreesClassifier(n_estimators=40, max_features=0.5, min_samples_leaf=5)
their_rf = RandomForestClassifier(n_estimators=10)

their_run = compare({"ET": their_et, "RF": their_rf}, draw, replicates=10, seed=seed)
print(f"ET - RF: {100 * their_run.difference('ET', 'RF'):+.2f} points")

# %% [markdown]
# Leave ET as it is, and give RF every advantage that your colleague gave to ET. It must stay a
# random forest, bootstrap and all. Run `compare` again with `replicates=10, seed=seed`, which gives
# the same rows as above, and set these four names.
#
# | Name | Value |
# | :-- | :-- |
# | `fair_rf` | The repaired forest. |
# | `fair_lead` | ET's lead over it, with its paired 95% interval. |
# | `ahead` | What that interval shows: `"ET"`, `"RF"`, `"equal"` or `"cannot tell"`. |
# | `unearned` | Your colleague's lead minus the fair one, with its paired 95% interval. |
#
# Write an interval as `(mean, low, high)`, with at least two decimals.

# %% answer=true
# BEGIN SOLUTION
fair_rf = RandomForestClassifier(n_estimators=40, max_features=0.5, min_samples_leaf=5)
fair = compare({"RF": fair_rf}, draw, replicates=10, seed=seed)["RF"]
fair_lead, unearned = (
    (d.mean(), *stats.t.interval(0.95, len(d) - 1, d.mean(), stats.sem(d)))
    for d in (100 * (their_run["ET"] - fair), 100 * (fair - their_run["RF"]))
)
ahead = "ET" if fair_lead[1] > 0 else "RF" if fair_lead[2] < 0 else "cannot tell"
# END SOLUTION

# %%
assert np.shape(fair_lead) == np.shape(unearned) == (3,), (
    "Write each interval as (mean, low, high)."
)
assert ahead in ("ET", "RF", "equal", "cannot tell"), f"{ahead!r} is not one of the four answers."

# %% marks="repair"

# %% [markdown]
# ## Task 2: tune a model (6 marks)
#
# The same settings need not suit both forests, so it is fairer still to let each choose its own.
#
# `model` is any scikit-learn classifier. `choices` is a list of settings, such as
# `[{"min_samples_leaf": 1}, {"min_samples_leaf": 5}]`, and `clone(model).set_params(**choice)`
# makes a copy with one of them. Find the most accurate choice, by validation rows or by
# cross-validation, and give every choice the same trial. The rows may arrive sorted by class.


# %% answer=true
def tune(model, choices, X, y):
    """Return a copy of the model with the best of the choices, fitted on all of X and y."""
    # BEGIN SOLUTION
    X_fit, X_held, y_fit, y_held = train_test_split(X, y, stratify=y, random_state=0)
    tries = [clone(model).set_params(**choice).fit(X_fit, y_fit) for choice in choices]
    return max(tries, key=lambda tried: tried.score(X_held, y_held)).fit(X, y)
    # END SOLUTION


# %%
X_train, X_test, y_train, y_test = draw(seed)
tuned = tune(their_rf, [{"min_samples_leaf": 1}, {"min_samples_leaf": 5}], X_train, y_train)
assert tuned.predict(X_test).shape == y_test.shape, "Return a fitted model."

# %% marks="tune"

# %% [markdown]
# ## Task 3: hold a contest (5 marks)
#
# `models` is a dict from names to classifiers. Run one replicate for each of `seeds`, on the data
# that `draw` gives for it, and tune the models afresh in each. Make the contest fair, and make its
# scores honest estimates of accuracy on new rows.


# %% answer=true
def contest(models, choices, draw, seeds):
    """Return a dict from each model's name to a list of its test accuracies, one for each seed."""
    # BEGIN SOLUTION
    scores = {name: [] for name in models}
    for X_train, X_test, y_train, y_test in map(draw, seeds):
        for name, model in models.items():
            scores[name].append(100 * tune(model, choices, X_train, y_train).score(X_test, y_test))
    return scores
    # END SOLUTION


# %%
forests = {
    "ET": ExtraTreesClassifier(20, max_features=0.5, random_state=0),
    "RF": RandomForestClassifier(20, max_features=0.5, random_state=0),
}
leaves = [{"min_samples_leaf": m} for m in (1, 5, 20)]
scores = contest(forests, leaves, draw, [seed + i for i in range(5)])
assert len(scores["ET"]) == len(scores["RF"]) == 5, "Give each model one score for each seed."
assert max(scores["ET"]) > 1, "Give the accuracies in points."

# %% marks="contest"

# %% [markdown]
# ## Task 4: put an interval on the lead (3 marks)
#
# `a` and `b` are lists of two models' scores on the same replicates. Chapter 3 builds the 95%
# interval for the mean of `a` minus `b`. Build it for any `level`, such as 0.8 or 0.99.


# %% answer=true
def paired(a, b, level):
    """Return (mean, low, high)."""
    # BEGIN SOLUTION
    d = np.subtract(a, b)
    margin = stats.t.ppf((1 + level) / 2, len(d) - 1) * stats.sem(d)
    return d.mean(), d.mean() - margin, d.mean() + margin
    # END SOLUTION


# %%
for level in (0.8, 0.95, 0.99):
    mean, low, high = paired(scores["ET"], scores["RF"], level)
    print(f"In your contest, at {level:.0%}: ET - RF is {mean:+.2f} [{low:+.2f}, {high:+.2f}]")

# %% marks="paired"
