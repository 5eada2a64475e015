# %% [markdown]
# # Assignment 1: write a grower
#
# Reading: chapters 1 and 2 of *Extra-Trees, Put to the Test*.
#
# A courier wants to predict how many minutes a delivery will take. Most take under an hour, but now
# and then a van breaks down, and one such row can drag a mean anywhere. So you will write
# Extra-Trees around the **median**. The recipe is chapter 2's, with two changes:
#
# - A leaf predicts the median of its rows' targets, as `np.median` gives it.
# - The *impurity* of some rows is the mean distance of their targets from that median. The targets
#   10, 20 and 90 have the impurity (10 + 0 + 70) / 3.
#
# A cut's *gain* is still the node's impurity minus that of its two sides, each weighted by its
# share of the rows. A row goes left if its value is at most the threshold.
#
# Use NumPy and plain Python. A function that calls `mini_et`, scikit-learn or another library of
# trees earns no marks.

# %%
import numpy as np

seed = 123456789  # yours alone: leave it as it is


def deliveries(n, seed):
    """Draw n rows. The columns are kilometres, parcels, floor, rain (0 or 1) and depot."""
    rng = np.random.RandomState(seed)
    X = rng.randint([1, 1, 0, 0, 7], [30, 12, 9, 2, 8], size=(n, 5)).astype(float)
    minutes = X @ [1.2, 1, 0.5, 6, 0] + rng.uniform(0, 6, n)
    broke_down = np.arange(n) % 9 == 4
    return X, (minutes + broke_down * rng.uniform(100, 400, n)).round()


# %% [markdown]
# ## Task 1: one node by hand (3 marks)
#
# Here is a node of nine rows. Three candidate columns have each offered a cut.

# %%
X_node, y_node = deliveries(9, seed)
offers = [(j, float(X_node[:, j].min() + np.ptp(X_node[:, j]) // 2 + 0.5)) for j in range(3)]

print("column" + "".join(f"{j:4}" for j in range(5)) + "  minutes")
for row, minutes in zip(X_node, y_node, strict=True):
    print(" " * 6 + "".join(f"{value:4.0f}" for value in row) + f"{minutes:9.0f}")
print("offers, as (column, threshold):", offers)

# %% [markdown]
# Set `node_impurity` to the node's impurity, and `offer_gains` to a list of the three gains, in the
# order of the offers. Give at least two decimals.

# %% answer=true
# BEGIN SOLUTION
sides = [(y_node[X_node[:, j] <= cut], y_node[X_node[:, j] > cut]) for j, cut in offers]
node_impurity = np.abs(y_node - np.median(y_node)).mean()
offer_gains = [
    node_impurity - sum(np.abs(side - np.median(side)).sum() for side in pair) / 9 for pair in sides
]
# END SOLUTION

# %% marks="by_hand"

# %% [markdown]
# ## Task 2: the gain (2 marks)
#
# `y` is an array of targets, and `goes_left` holds `True` or `False` for each. Neither side is
# empty.


# %% answer=true
def gain(y, goes_left):
    """Return the gain of a cut."""
    # BEGIN SOLUTION
    distances = [np.abs(v - np.median(v)).sum() for v in (y, y[goes_left], y[~goes_left])]
    return (distances[0] - distances[1] - distances[2]) / len(y)
    # END SOLUTION


# %%
example = gain(np.array([10.0, 20, 30, 90]), np.array([True, True, False, False]))
assert np.isclose(example, 5), f"The gain should be 22.5 - (5 + 30) / 2 = 5, not {example}."

# %% marks="gain"

# %% [markdown]
# ## Task 3: choose a cut (7 marks)
#
# Write SPLIT, with `k` candidates, or as many as the node can supply. Take every random number from
# `rng`, a `np.random.Generator`. Chapter 2 names two ways to stop too soon: avoid both.


# %% answer=true
def choose(X, y, k, rng):
    """Return the cut of an Extra-Trees node as (column, threshold), or None if there is none."""
    # BEGIN SOLUTION
    low, high = X.min(axis=0), X.max(axis=0)
    candidates = rng.permutation(np.flatnonzero(low < high))[:k]
    cuts = [(int(j), rng.uniform(low[j], high[j])) for j in candidates]
    return max(cuts, key=lambda cut: gain(y, X[:, cut[0]] <= cut[1]), default=None)
    # END SOLUTION


# %%
column, threshold = choose(X_node, y_node, 2, np.random.default_rng(0))
assert 0 < np.sum(X_node[:, column] <= threshold) < 9, "A cut must leave rows on both sides."

# %% marks="choose"

# %% [markdown]
# ## Task 4: grow a tree (6 marks)
#
# A tree is either a number, which is a leaf, or a tuple `(column, threshold, left, right)` that
# holds two smaller trees. A node becomes a leaf only if its targets are all equal, if it has no
# cut, or if the depth is used up. `depth` is the most cuts allowed on the way from the root to a
# leaf, so `depth=0` gives a single leaf.


# %% answer=true
def grow(X, y, k, depth, rng):
    """Return one tree."""
    # BEGIN SOLUTION
    cut = choose(X, y, k, rng) if depth > 0 and np.ptp(y) > 0 else None
    if cut is None:
        return float(np.median(y))
    left = X[:, cut[0]] <= cut[1]
    return (*cut, *(grow(X[side], y[side], k, depth - 1, rng) for side in (left, ~left)))
    # END SOLUTION


# %%
def predict(tree, row):
    while isinstance(tree, tuple):
        column, threshold, left, right = tree
        tree = left if row[column] <= threshold else right
    return tree


stump = grow(np.array([[0.0], [1.0]]), np.array([10.0, 20.0]), 1, 1, np.random.default_rng(0))
assert [predict(stump, [0]), predict(stump, [1])] == [10, 20], f"{stump} does not fit two rows."

# %% marks="grow"

# %% [markdown]
# ## Task 5: grow a forest (2 marks)
#
# Write FOREST, as Extra-Trees has it. The same seed for `rng` must give the same forest.


# %% answer=true
def grow_forest(X, y, k, depth, trees, rng):
    """Return a list of `trees` trees."""
    # BEGIN SOLUTION
    return [grow(X, y, k, depth, rng) for _ in range(trees)]
    # END SOLUTION


# %% marks="forest"

# %% [markdown]
# ## Try it (no marks)
#
# This scores your forest on new deliveries. Before you run it, guess which depth will do best. What
# does a median protect once a leaf holds a single row?

# %%
(X, y), (X_new, y_new) = deliveries(150, seed + 1), deliveries(300, seed + 2)
for depth in (0, 2, 4, 50):
    forest = grow_forest(X, y, 3, depth, 10, np.random.default_rng(seed))
    guesses = [np.mean([predict(tree, row) for tree in forest]) for row in X_new]
    print(f"depth {depth:2}: the median miss is {np.median(np.abs(guesses - y_new)):.1f} minutes")
