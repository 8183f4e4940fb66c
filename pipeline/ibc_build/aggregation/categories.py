"""Long tables with few distinct texts, which are far smaller and quicker as numbers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ibc_build.util.arrays import Integers


def categorical(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its text as categories, which sort as the text does."""
    text = (str(name) for name, kind in table.dtypes.items() if kind in ("str", object))
    return table.assign(**{name: _as_categories(table[name].astype("str")) for name in text})


def _as_categories(cells: pd.Series[str]) -> pd.Categorical:
    codes, distinct = pd.factorize(cells, sort=True)
    return pd.Categorical.from_codes(codes, distinct, validate=False)


def concat(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The `categorical` rows of all the tables, in the columns that they share."""
    first, *others = tables = list(map(categorical, tables))
    if not others:
        return first.reset_index(drop=True)
    columns = {
        name: union_categoricals([table[name] for table in tables], sort_categories=True)
        if first[name].dtype == "category"
        else pd.concat([table[name] for table in tables], ignore_index=True)
        for name in first
        if all(name in table for table in others)
    }
    return pd.DataFrame(columns, copy=False)


def combined(table: pd.DataFrame, columns: Sequence[str]) -> Integers:
    """One number for each row, which compares and sorts as its cells in these columns do.

    >>> combined(pd.DataFrame({"task": ["b", "a", "b"], "step": [1, 2, 1]}), ["task", "step"])
    array([4, 2, 4])
    """
    keys = np.zeros(len(table), np.int64)
    for name in columns:
        codes = _codes(table[name])
        size = int(codes.max(initial=0)) + 1
        if int(keys.max(initial=0)) * size >= 2**62:
            keys = pd.factorize(keys, sort=True)[0]
        keys *= size
        keys += codes
    return keys


def _codes(cells: pd.Series[Any]) -> Integers:
    """Whole numbers, which must not be negative, stand for themselves."""
    if cells.dtype == "category":
        return cells.cat.codes.to_numpy()
    return cells.to_numpy() if cells.dtype.kind == "i" else pd.factorize(cells, sort=True)[0]


def positions(cells: pd.Series[Any], among: Sequence[str] | pd.Index[str]) -> Integers:
    """Where each cell is `among` some distinct texts, or -1.

    >>> positions(pd.Series(["b", "c", "a"], dtype="category"), ["a", "b"])
    array([ 1, -1,  0])
    """
    coded = cells.array if isinstance(cells.array, pd.Categorical) else _as_categories(cells)
    of_category: Integers = np.append(pd.Index(among).get_indexer(coded.categories), -1)
    return of_category.take(coded.codes)
