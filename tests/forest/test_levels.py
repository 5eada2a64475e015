"""Text columns: which are levels, and which level a new value is."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_predict

from mini_et import ExtraTreesRegressor, datasets
from mini_et._forest.history import training_leaves
from tests.oracles import REGRESSORS

pytestmark = pytest.mark.filterwarnings("error", "ignore:X (has|does not have valid) feature names")


def column(values):
    return pd.DataFrame({"c": values})


def fitted(levels, repeats=5, dtype=None):
    """A forest that predicts each level's place in the list."""
    X = column(pd.Series(list(levels) * repeats, dtype=dtype))
    return ExtraTreesRegressor(3, random_state=0).fit(X, [*range(len(levels))] * repeats)


@pytest.mark.parametrize(
    "levels, given, places",
    [
        (["2A", "01", "02"], pd.read_csv(io.StringIO("c\n02\n01"))["c"], [2, 1]),
        (["2A", "01", "02"], [2.0, "1", "2a"], [2, 1, 0]),
        (["blue", "red"], ["Red", "BLUE "], [1, 0]),
        (["red", "Red", "blue"], ["Red", "red", "Blue"], [1, 0, 2]),
        (["x", "caf\u00e9", "Straße", "a b"], ["cafe\u0301", "STRASSE", "A\u00a0b"], [1, 2, 3]),
        (["x", "1", "01"], ["01", "1"], [2, 1]),
        (["x", "1.50", "0.1", "1e3"], np.float32([0.1, 1.5, 1000]), [2, 1, 3]),
        (["maybe", "TRUE", "FALSE"], [False, True], [2, 1]),
    ],
)
def test_a_value_finds_its_level_however_it_is_spelled(levels, given, places):
    assert fitted(levels).predict(column(given)).tolist() == places


def test_declared_levels_match_however_the_number_is_stored():
    forest = fitted(np.float32([0.7, 0.1, 1]), dtype="category")
    assert forest.predict(column([0.1, 0.7, 1])).tolist() == [1, 0, 2]
    forest = fitted([2**60, 2**60 + 1], dtype="category")
    assert forest.predict(column([f"0{2**60 + 1}"])).tolist() == [1]


@pytest.mark.parametrize(
    "levels, given", [(["red", "Red"], "RED"), (["01", "1", "x"], 1), (["1.1", "1.10", "x"], 1.1)]
)
def test_a_value_that_could_be_two_levels_is_refused(levels, given):
    with pytest.raises(ValueError, match=f"'c' holds '?{given}.*'{levels[0]}'"):
        fitted(levels).predict(column([given]))


def test_one_warning_names_every_column_of_mostly_unknown_levels():
    X = pd.DataFrame({"a": list("xy") * 5, "b": list("uv") * 5, "id": list("abcdefghij")})
    forest = ExtraTreesRegressor(3).fit(X, np.arange(10))
    with pytest.warns(UserWarning, match="'a' holds.*'ex'.*'b' holds.*'you'") as caught:
        forest.predict(X.assign(a=["ex"] * 6 + ["x"] * 4, b=["you"] + [None] * 9, id="new"))
    assert len(caught) == 1 and "'id'" not in str(caught[0].message)
    assert caught[0].filename == __file__
    forest.predict(X.assign(a=["ex"] * 5 + ["x"] * 5, b=" ", id="new"))  # no warning


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_column_that_is_empty_in_a_training_fold_holds_gaps(dtype):
    X = pd.DataFrame(
        {"x": np.arange(20) % 2, "c": pd.Series(["a", "b"] + [None] * 18, dtype=dtype)}
    )
    assert (cross_val_predict(ExtraTreesRegressor(3), X, X["x"], cv=KFold(4)) == X["x"]).all()


def test_a_column_read_as_empty_takes_anything_later():
    X = pd.read_csv(io.StringIO("x,c\n0,\n1,"))
    forest = ExtraTreesRegressor(3, warm_start=True).fit(X, [0, 1])
    for later in ["a", "b"], [5, 6]:
        assert forest.predict(X.assign(c=later)).tolist() == [0, 1]
    X = X.assign(x=0, c=["a", "b"])
    assert forest.set_params(n_estimators=6).fit(X, [0, 2]).predict(X).tolist() == [0, 1]


def test_warm_start_refuses_new_levels_that_come_as_numbers():
    forest = fitted([1, 2], dtype="category").set_params(warm_start=True, n_estimators=4)
    with pytest.raises(ValueError, match="same category levels"):
        forest.fit(column([1, 3]), [0, 1])
    assert forest.fit(column([2, 1]), [1, 0]).predict(column([1, 2])).tolist() == [0, 1]


@pytest.mark.parametrize("kind", REGRESSORS)
def test_an_ordered_category_keeps_its_order(kind):
    bands = pd.cut(np.arange(200), 100)
    X, y = column(bands)[::4], np.arange(0, 200, 4)  # half of the bands are never seen
    forest, on_codes = (kind(5, random_state=0).fit(t, y) for t in (X, bands.codes[::4, None]))
    assert (
        forest.predict(column(bands.astype(str))) == on_codes.predict(bands.codes[:, None])
    ).all()
    forest.set_params(warm_start=True, n_estimators=9).fit(X.astype(str), y)
    assert forest.score(column(bands), np.arange(200)) > 0.99


def written(form):
    return [form.format(i) for i in range(10, 40)]


MONTHS = pd.date_range("2020-01-01", periods=6, freq="MS")


@pytest.mark.parametrize(
    "values, message",
    [
        *(
            (MONTHS.strftime(form), "dates")
            for form in ["%Y-%m", "%m/%Y", "%b %Y", "%b-%y", "%d.%m.%y", "%a, %d %B %Y %H:%M"]
        ),
        (written("0 days 00:16:{}"), "durations.*'0 days 00:16:10'"),
        (written("9:{} PM"), "times"),
        *(
            (written(form), "mostly numbers")
            for form in [
                "{} kg",
                "{}.5kg",
                "-{} °C",
                "1h {}m",
                "USD {}.50",
                "R$ {}",
                "{} März 2024",
            ]
        ),
        (written("{} kg") + written("{}0 g"), "mostly numbers"),
        (written("{}") + ["refused"], "'refused' among them"),
        (["1", "2", "?", "5"], r"'\?' among them"),
    ],
)
def test_dates_and_amounts_as_text_are_refused_unless_declared(values, message):
    with pytest.raises(ValueError, match=f"'c'.*{message}"):
        fitted(values)
    assert fitted(values, dtype="category").predict(column(values[:2])).tolist() == [0, 1]


@pytest.mark.parametrize(
    "levels",
    [
        ["2", "3", "4", "5more"],
        ["0", "1", "2", "3+"],
        ["1st-4th", "5th-6th", "9th", "10th", "11th"],
        ["36 months", "60 months"],
        ["10-49", "1-9", "5-99"],
        ["08:00", "12:00", "16:00"],
        ["1.2 beta", "1.2.4", "2.1.1"],
        ["Jan", "May", "March"],
        ["Windows 2000", "Office 2016"],
        [f"{i}-{i + 4}" for i in range(0, 120, 5)],
        [f"{row}{seat}" for row in range(1, 31) for seat in "ABCD"],
        *map(written, ["A{}", "Store {}", "#{}", "555-01{}-77", "E{}.9", "INV-2020-{}"]),
    ],
    ids=lambda levels: levels[-1],
)
def test_codes_and_bands_are_levels(levels):
    assert fitted(levels).predict(column(levels)).tolist() == [*range(len(levels))]


@pytest.mark.parametrize("name", datasets.NAMES)
def test_every_category_of_the_real_tables_works_as_plain_text(name):
    declared = datasets.load(name)[0].select_dtypes("category")[::7].assign(filler=0)
    text = declared.astype(dict.fromkeys(declared.columns[:-1], "string"))
    y = np.arange(len(text))
    a, b = (ExtraTreesRegressor(1, random_state=0).fit(X, y).predict(X) for X in (declared, text))
    assert (a == b).all()


@pytest.mark.parametrize(
    "before, after",
    [
        ([2020, 2021], [2021, 2022]),
        ([0, 1], ["a", "b"]),
        (["a", "b"], [0, 1]),
        ([0, np.nan], [0, 1]),
    ],
)
def test_a_frame_with_other_column_names_is_refused(before, after):
    forest = ExtraTreesRegressor(2).fit(pd.DataFrame(np.eye(2), columns=before), [0, 1])
    for model in forest, forest[0]:
        assert model.predict(pd.DataFrame(np.eye(2), columns=before)).tolist() == [0, 1]
        with pytest.raises(ValueError, match="training columns"):
            model.predict(pd.DataFrame(np.eye(2), columns=after))


def test_a_wrong_number_of_training_rows_is_seen_before_any_is_routed():
    forest = fitted("ab")
    with pytest.raises(ValueError, match="it has 2 rows. Pass the 10 rows"):
        next(training_leaves(None, forest._history, forest._read(column(["a", "b"]))))


@pytest.mark.parametrize("listed", [["c", "a", "b"], ["b", "c", "z", "a"], ["a", "B", "c"]])
def test_a_category_column_is_read_as_its_text_is(listed):
    forest = ExtraTreesRegressor(3, random_state=0).fit(column(["a", "b", "c", None]), range(4))
    for values in [*listed, None], ["a", "c", None]:
        typed = column(values).astype(pd.CategoricalDtype(listed))
        assert (forest.apply(typed) == forest.apply(column(values))).all()
