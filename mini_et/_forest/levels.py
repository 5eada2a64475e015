"""The levels of a categorical column: their names, and matching new values to them."""

import decimal
import functools
import numbers
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# For each column: None if it is numeric, or else its levels in order. An empty column has none.
Levels = list[list[str] | None]


def distinct(column: pd.Series) -> tuple[NDArray, list[Any]]:
    """Each row's place among the column's distinct values, or -1 for a gap; and those values."""
    if isinstance(column.dtype, pd.StringDtype):
        codes, text = column.array.factorize()
        return codes, text.tolist()
    try:  # pandas 2 would infer a type for a Series of objects, and overflow on a huge integer
        codes, found = pd.factorize(column.to_numpy() if column.dtype == object else column)
    except TypeError as error:
        raise TypeError(
            f"Column {column.name!r} holds an {error}. Each argument must be a string or a real "
            "number: convert or drop the column."
        ) from None
    values = np.fromiter(found.tolist(), object)
    if pd.isna(values).any():  # an Arrow dictionary can list a null among its values
        places, values = pd.factorize(values)
        codes = np.append(places, -1)[codes]
    return codes, values.tolist()


def level_name(value: Any) -> str:
    """The name under which a level is stored: 3, 3.0 and " 3" are one level. A blank is a gap."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def match_levels(column: pd.Series, known: list[str], exactly: bool) -> tuple[NDArray, list[str]]:
    """Each row's place among the known levels, or NaN; and the unknown values, if most rows are.

    A value takes the level of its own name or, failing that, the one that is spelled otherwise.
    """
    place = {level: i for i, level in enumerate(known)}
    if isinstance(array := column.array, pd.Categorical) and len(array.categories) < 2 * len(known):
        listed = [place.get(value, -1) for value in array.categories.tolist()]
        places = np.array([*listed, np.nan]).take(array.codes)
        if -1 not in listed or -1 not in places:  # as is usual, all is written as in training
            return places, []
    codes, found = distinct(column)
    names = [level_name(value) for value in found]
    # Parsed as a number, "01" has become 1, and is no more the level "1" than the level "01".
    parsed = column.dtype != object and all(isinstance(value, numbers.Real) for value in found)
    doubtful = [name for name in names if name and (parsed or name not in place)]
    if doubtful and not exactly:
        alike: dict[Any, list[str]] = {}
        for level in known:
            alike.setdefault(_meaning(level), []).append(level)
        for name in doubtful:
            matches = alike.get(_meaning(name), [])
            if len(matches) > 1:
                raise ValueError(
                    f"Column {column.name!r} holds {name if parsed else repr(name)}, which could "
                    f"be any of the training levels {matches}. Write it as in training; "
                    f"read_csv keeps the spelling with dtype={{{column.name!r}: str}}."
                )
            if matches:
                place[name] = place[matches[0]]
        no_number_fits = all(isinstance(meaning, str) for meaning in alike)
        if no_number_fits and all(isinstance(value, numbers.Real) for value in found):
            raise ValueError(
                f"Column {column.name!r} holds numbers, but the forest was fitted on levels such "
                f"as {known[0]!r} there. Pass the levels themselves, written as in training."
            )
    places = np.array([*(place.get(name, np.nan) for name in names), np.nan])[codes]
    unknown = [i for i, name in enumerate(names) if name and name not in place]
    if unknown and np.isin(codes, unknown).sum() > np.isfinite(places).sum():
        return places, [names[i] for i in unknown]
    return places, []


@functools.lru_cache(2**14)
def _meaning(name: str) -> str | decimal.Decimal:
    """What is left of a name without its case, its Unicode form and its way of writing a number."""
    text = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    try:
        number = decimal.Decimal({"true": "1", "false": "0"}.get(text, text).replace("−", "-"))
    except decimal.InvalidOperation:
        return text
    if not number.is_finite() or "_" in text:  # Python alone reads 1_2 as twelve
        return text
    if abs(float(number)) < 2**23 and float(np.float32(number)) == float(number):
        return decimal.Decimal(str(np.float32(number)))  # 0.1 in float32 is 0.10000000149...
    return number
