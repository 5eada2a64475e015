"""Tables as people keep them give the result of the clean table, or an error with its cure."""

import contextlib
import datetime
import decimal
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from mini_et import ExtraTreesClassifier, ExtraTreesRegressor
from mini_et._forest.columns import MAX_LEVELS
from tests.oracles import CLASSIFIERS, FORESTS, outputs, target_for

rng = np.random.default_rng(0)
COLUMNS = {
    "size": rng.choice([0.5, 1.25, 2.0, 7.5, None], 80).tolist(),
    "count": rng.choice([1, 2, 30, None], 80).tolist(),
    "flag": rng.choice([True, False, None], 80).tolist(),
    "colour": rng.choice(["red", "green", "blue", None], 80).tolist(),
}
CLEAN = pd.DataFrame(COLUMNS).astype({"flag": float, "colour": "category"})
SIGNAL = rng.normal(size=80) + (CLEAN["colour"] == "green")

VARIANTS = {
    "objects": pd.DataFrame(COLUMNS, dtype=object),
    "inferred": pd.DataFrame(COLUMNS),
    "nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "sparse column": CLEAN.astype({"size": pd.SparseDtype(float)}),
    "other index": CLEAN.set_index(np.arange(80)[::-1] // 2),
    "other levels": CLEAN.assign(
        colour=pd.Categorical(COLUMNS["colour"], ["red", "pink", "blue", "green"])
    ),
    "padded text": CLEAN.assign(colour=[f" {c} " if c else "" for c in COLUMNS["colour"]]),
    "decimals": CLEAN.assign(size=[x and decimal.Decimal(x) for x in COLUMNS["size"]]),
    "polars": pl.DataFrame(COLUMNS),
    "polars categorical": pl.DataFrame(COLUMNS).cast(
        {"colour": pl.Categorical, "size": pl.Float32}
    ),
    "polars enum": pl.DataFrame(COLUMNS).cast({"colour": pl.Enum(["red", "blue", "green"])}),
    "polars decimal": pl.DataFrame(COLUMNS).cast({"size": pl.Decimal(5, 2)}),
}
with contextlib.suppress(ModuleNotFoundError):  # there is no pyarrow for Windows on ARM
    import pyarrow as pa

    DICTIONARY = pa.array(COLUMNS["colour"]).dictionary_encode()
    NULL_LISTED = pa.array(COLUMNS["colour"]).dictionary_encode("encode")
    VARIANTS |= {
        "arrow": pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
        "arrow table": pa.table(COLUMNS | {"colour": DICTIONARY}),
        "arrow dictionary": CLEAN.assign(colour=pd.arrays.ArrowExtensionArray(DICTIONARY)),
        "null in the dictionary": CLEAN.assign(colour=pd.arrays.ArrowExtensionArray(NULL_LISTED)),
    }


@pytest.mark.parametrize("kind", FORESTS)
@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_fits_and_predicts_as_the_clean_table(kind, name):
    y = target_for(kind, SIGNAL)
    clean, other = (kind(5, random_state=0).fit(table, y) for table in (CLEAN, VARIANTS[name]))
    assert (outputs(other, CLEAN) == outputs(clean, CLEAN)).all()
    assert (outputs(clean, VARIANTS[name]) == outputs(clean, CLEAN)).all()
    assert (outputs(clean, VARIANTS[name][3:4]) == outputs(clean, CLEAN)[3:4]).all()
    assert other.feature_names_in_.tolist() == list(COLUMNS)


def test_object_arrays_lists_and_masks_work_as_frames_do():
    def fit(X):
        return ExtraTreesRegressor(5, random_state=0).fit(X, SIGNAL).predict(X)

    assert (fit(CLEAN.to_numpy()) == fit(CLEAN)).all()
    assert (fit(CLEAN.to_numpy().tolist()) == fit(CLEAN)).all()
    numbers = CLEAN.iloc[:, :3].to_numpy()
    assert (
        fit(np.ma.array(np.nan_to_num(numbers, nan=-999), mask=np.isnan(numbers))) == fit(numbers)
    ).all()


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_an_unseen_level_is_a_gap(kind):
    forest = kind(20, random_state=0).fit(CLEAN, SIGNAL > 0)
    with pytest.warns(UserWarning, match="never saw"):
        unseen = forest.predict_proba(CLEAN.assign(colour="mauve"))
    assert (unseen == forest.predict_proba(CLEAN.assign(colour=np.nan))).all()
    assert (unseen != forest.predict_proba(CLEAN.assign(colour="green"))).any()


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_level_absent_from_a_node_follows_the_gaps(kind):
    table = pd.DataFrame({"c": list("aaabbcccccdddddddd")})
    for tree in kind(30, random_state=0).fit(table, table["c"]).estimators_:
        for node, left in tree.tree_.left_levels.items():
            here = {"abcd"[i] for i in np.flatnonzero(tree.tree_.value[node, 0])}
            for level in set("abcd") - here:
                assert (level in left) == tree.tree_.missing_go_to_left[node]


@pytest.mark.parametrize("values", [[30, 10], [30.0, 10.0], ["30", "10"], pd.Categorical([30, 10])])
def test_numbered_levels_match_by_value(values):
    forest = ExtraTreesRegressor(5).fit(
        pd.DataFrame({"c": pd.Categorical([10, 20, 30])}), [1, 2, 3]
    )
    assert forest.predict(pd.DataFrame({"c": values})).tolist() == [3, 1]


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_as_many_levels_as_the_limit(kind):
    table = pd.DataFrame({"c": [f"level {i}" for i in range(MAX_LEVELS)]})
    y = np.arange(MAX_LEVELS) % 3
    assert kind(2, bootstrap=False).fit(table, y).score(table, y) == 1


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    "values, cure",
    [
        (["1,5", "2,25", "3"], "to_numeric"),
        (["1.5", "?", "?"], "to_numeric"),
        (["$1,200", "-3e4", "unknown"], "to_numeric"),
        (["12%", "7 %", None], "to_numeric"),
        (["2024-01-02", "2024-03-04 10:00", None], "to_datetime"),
        (["01/02/2024", "2 Mar 2024", "March 3, 2024"], "to_datetime"),
        ([datetime.date(2024, 1, d) for d in (1, 2, 3)], "to_datetime"),
        ([datetime.datetime(2024, 1, d, tzinfo=datetime.UTC) for d in (1, 2, 3)], "to_datetime"),
        ([datetime.datetime(2024, 1, 1), None, None], "to_datetime"),
        ([datetime.timedelta(d) for d in (1, 2, 3)], "total_seconds"),
        ([f"id{i}" for i in range(MAX_LEVELS + 1)], "drop"),
        ([1.0, np.inf, 2.0], "replace"),
        ([[1], [2], [3]], "drop"),
    ],
)
def test_a_doubtful_column_is_named_with_its_cure(frame, values, cure):
    table = frame({"fine": range(len(values)), "odd": values})
    with pytest.raises((ValueError, TypeError), match=f"'odd'.*{cure}"):
        ExtraTreesClassifier().fit(table, np.arange(len(values)) % 2)


@pytest.mark.parametrize(
    "table, message",
    [
        (CLEAN.assign(size="big"), "'size' holds text"),
        (CLEAN.assign(colour=CLEAN["colour"].cat.codes), "'colour' holds numbers"),
        (CLEAN.iloc[:, ::-1], "same order"),
        (CLEAN.drop(columns="flag"), "flag"),
    ],
)
def test_a_changed_column_is_refused_at_prediction(table, message):
    with pytest.raises(ValueError, match=message):
        ExtraTreesRegressor(2).fit(CLEAN, SIGNAL).predict(table)


@pytest.mark.parametrize("names", [[0, 1], [2020, 2021], [("a", 1), ("a", 2)]])
def test_reordered_columns_are_refused_though_their_names_are_not_text(names):
    X, y = pd.DataFrame([[0, 1], [1, 0]], columns=names), [0, 1]
    forest = pickle.loads(pickle.dumps(ExtraTreesClassifier(3, warm_start=True).fit(X, y)))
    for call in forest.predict, forest[0].predict, lambda X: forest.fit(X, y):
        with pytest.raises(ValueError, match="training columns.* order"):
            call(X[names[::-1]])
    assert forest.predict(X).tolist() == forest.predict(X.to_numpy()).tolist() == y
    forest.set_params(warm_start=False).fit(X.to_numpy(), y)
    assert forest.predict(X[names[::-1]]).tolist() == y[::-1]


@pytest.mark.filterwarnings("error")
def test_a_gap_at_the_top_of_numbered_categories_draws_no_warning():
    X = pd.DataFrame({"code": pd.Categorical([None, 1, 2, 1]), "count": [1, 2, 3, 4]})
    assert ExtraTreesRegressor(3).fit(X, [1, 2, 3, 4]).predict(X) == pytest.approx([1, 2, 3, 4])
