# %% [markdown]
# # Assignment 3: judge a claim
#
# Reading: chapters 3 and 6 of *Extra-Trees, Put to the Test*.
#
# You will turn chapter 3's rule into code, and use it on a claim about Extra-Trees (ET) and the
# random forest (RF), which your seed will deal you. The marks are for judging it rightly, whichever
# way the verdict falls. You may use NumPy, SciPy, pandas and `mini_et`, but a function that calls
# `mini_et.report`, which holds the book's own rule, earns no marks.

# %%
import numpy as np
from scipy import stats

from mini_et import ExtraTreesClassifier, RandomForestClassifier, compare, datasets

seed = 123456789  # yours alone: leave it as it is

# %% [markdown]
# ## Task 1: how much is claimed? (2 marks)
#
# Running this cell deals you four remarks.

# %%
overheard = [
    "As a rule, ET grows deeper trees than RF.",
    "On our churn table, ET is a point ahead of RF.",
    "No forest can predict a value above its largest training target.",
    "With the settings of our report, bagging came last on Data B.",
    "Larger leaves tend to help when labels are wrong.",
    "Whatever the table, adding trees cannot lower the test accuracy.",
    "Expect RF to win when a few columns carry the signal, though there are exceptions.",
    "A drawn cut never gains more than a searched cut on the same column and rows.",
    "In last week's benchmark, every ET tree was weaker than every RF tree.",
    "On most tables, the bootstrap never pays for itself.",
]
dealt = np.random.RandomState(seed).permutation(len(overheard))[:4]
print(*(overheard[i] for i in dealt), sep="\n")

# %% [markdown]
# Set `kinds` to a list of their kinds, in the order printed. Each is `"here"`, `"always"` or
# `"usually"`. Three right earn one mark.

# %% answer=true
# BEGIN SOLUTION
key = "usually here always here usually always usually always here usually".split()
kinds = [key[i] for i in dealt]
# END SOLUTION

# %% marks="kinds"

# %% [markdown]
# ## Task 2: which side is each problem on? (5 marks)
#
# `effects` is a dict from each problem's name to an array with one measurement for each replicate.
# The claim needs the true mean to be above `bound`. Call each problem `"for"`, `"against"` or
# `"unclear"`, allowing for chance by Holm's correction:
#
# 1. Give each of the $m$ problems a *p-value*, `stats.ttest_1samp(values, bound).pvalue`. It is
#    below 0.05 exactly when the 95% interval leaves out the bound, on either side.
# 2. The smallest p-value must be below $0.05/m$, the next smallest below $0.05/(m-1)$, and so on.
# 3. The first problem to fail is unclear, and so is every problem after it. The others are for or
#    against, by the side of the bound on which their mean lies.


# %% answer=true
def sides(effects, bound):
    """Return a dict from each problem's name to its side."""
    # BEGIN SOLUTION
    p = {name: stats.ttest_1samp(values, bound).pvalue for name, values in effects.items()}
    found = dict.fromkeys(effects, "unclear")
    for place, name in enumerate(sorted(p, key=p.get)):
        if not p[name] < 0.05 / (len(p) - place):
            break
        found[name] = "for" if np.mean(effects[name]) > bound else "against"
    return found
    # END SOLUTION


# %%
example = sides({"up": np.array([5.0, 5.1, 5.2]), "flat": np.array([-1.0, 0.1, 1.0])}, bound=0)
assert example == {"up": "for", "flat": "unclear"}, f"Got {example}."

# %% marks="sides"

# %% [markdown]
# ## Task 3: the rule (4 marks)
#
# `kind` is one of the three kinds, and `outcomes` is a list with the side of each problem. *Most*
# means more than half of all the problems. Take it that enough problems were tried.


# %% answer=true
def verdict(kind, outcomes):
    """Return "holds", "false", "depends" or "not shown"."""
    # BEGIN SOLUTION
    pro, con, half = outcomes.count("for"), outcomes.count("against"), len(outcomes) / 2
    if kind != "usually":
        return "false" if con else "not shown" if "unclear" in outcomes else "holds"
    if pro and con:
        return "depends"
    return "holds" if pro > half else "false" if con > half else "not shown"
    # END SOLUTION


# %%
assert verdict("usually", ["against", "against", "unclear", "unclear", "unclear"]) == "not shown"

# %% marks="verdict"

# %% [markdown]
# ## Task 4: measure (5 marks)
#
# This cell prints your claim, and fixes the experiment before you see any result.


# %%
def your_claim(seed):
    rng = np.random.RandomState(seed + 1)
    worse, other = rng.permutation(["ET", "RF"]).tolist()
    rows, junk, wrong = rng.randint(40, 100), rng.randint(10, 30), rng.randint(10, 30) / 100
    harms = {
        f"Keeping only {rows} training rows": lambda data, s: data._replace(
            X_train=data.X_train[:rows], y_train=data.y_train[:rows]
        ),
        f"Adding {junk} junk columns": lambda data, s: datasets.add_junk(data, junk, s),
        f"Flipping {wrong:.0%} of the labels": lambda data, s: datasets.flip_labels(data, wrong, s),
    }
    harm, margin = list(harms)[rng.randint(3)], [0.25, 0.5, 0.75][rng.randint(3)]
    print(f"{harm} tends to hurt {worse} more than {other}, by over {margin} points of accuracy.")
    return harms[harm], worse, other, margin


spoil, worse, other, margin = your_claim(seed)
forests = {"ET": ExtraTreesClassifier(30), "RF": RandomForestClassifier(30)}
panel = datasets.panel("classes", n_train=250, n_test=500)
clean = {name: panel[name] for name in ("clusters", "moons", "ball", "rules", "slant")}
spoiled = {name: lambda s, draw=draw: spoil(draw(s), s) for name, draw in clean.items()}

# %% [markdown]
# `clean` and `spoiled` hold the same five problems, before and after the harm. Run each as
# `compare(forests, clean[name], replicates=30, seed=seed)`, and likewise for `spoiled`, so that the
# replicates are paired throughout. A run's `run["ET"]` holds ET's accuracy in each replicate, from
# 0 to 1.
#
# Work out which quantity your claim says is above its margin. Set `effects` to a dict from each
# problem's name to an array of that quantity, in points, with one value for each replicate. Do not
# subtract the margin.

# %% answer=true
# BEGIN SOLUTION
before, after = (
    {name: compare(forests, draws[name], replicates=30, seed=seed).scores for name in draws}
    for draws in (clean, spoiled)
)
costs = {name: 100 * (before[name] - after[name]) for name in clean}
effects = {name: (cost[worse] - cost[other]).to_numpy() for name, cost in costs.items()}
# END SOLUTION

# %%
for name in clean:
    assert len(effects[name]) == 30, "Give one value for each replicate."
    mean, reach = np.mean(effects[name]), stats.t.ppf(0.975, 29) * stats.sem(effects[name])
    print(f"{name:9}{mean:+6.2f} [{mean - reach:+.2f}, {mean + reach:+.2f}] points")

# %% marks="measure"

# %% [markdown]
# ## Task 5: judge (4 marks)
#
# Set three names, by the method of task 2 and the rule. They are marked against your own `effects`,
# so a slip in task 4 does not cost you twice, as long as you used the runs that it asks for.
#
# | Name | Value |
# | :-- | :-- |
# | `found` | A dict from each problem's name to its side. |
# | `as_stated` | The verdict on your claim. |
# | `as_a_law` | The verdict, had the claim said that this happens on every problem. |

# %% answer=true
# BEGIN SOLUTION
found = sides(effects, margin)
as_stated, as_a_law = (verdict(kind, list(found.values())) for kind in ("usually", "always"))
# END SOLUTION

# %% marks="judge"
