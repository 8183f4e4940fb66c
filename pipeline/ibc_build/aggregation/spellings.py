"""The labels of a table from elsewhere, which may spell one label in several ways."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ibc_build.io.tables import text_column
from ibc_build.util.errors import InputError


def read_scale(order: str | Sequence[object]) -> dict[str, float]:
    """Each label's value: itself if all are numbers in order, and otherwise its rank from 1.

    >>> read_scale("-2,0,3"), read_scale("low, high")
    ({'-2': -2.0, '0': 0.0, '3': 3.0}, {'low': 1.0, 'high': 2.0})
    """
    given = pd.DataFrame({"name": order.split(",") if isinstance(order, str) else list(order)})
    names = text_column(given, "name")
    if len(names) < 2 or (names == "").any() or len(set(map(_meaning, names))) < len(names):
        raise InputError(f"--order is {order!r}. List two or more different labels, as in a,b,c.")
    values = pd.to_numeric(names, errors="coerce").astype(float)
    is_in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
    if not (np.isfinite(values).all() and is_in_order):
        values = pd.Series(range(1, len(names) + 1), dtype=float)
    return dict(zip(names, values.tolist(), strict=True))


def _meaning(label: str) -> str:
    """What spellings of one point share. A spreadsheet may have made 3 into 3.0."""
    return label.casefold().removeprefix("+").removesuffix(".0")


def as_on_scale(given: pd.DataFrame, scale: Mapping[str, float]) -> pd.DataFrame:
    """Spell the labels of the scale as `--order` does."""
    points, used = {_meaning(each): each for each in scale}, given["label"].unique()
    if not points.keys() & map(_meaning, used):
        found = ", ".join(map(repr, used[:10]))
        raise InputError(f"no label is in --order. The table has {found}.")
    spelt = {each: points.get(_meaning(each), each) for each in {*used, *given["gold"].unique()}}
    return given.assign(**{name: given[name].map(spelt) for name in ("label", "gold")})


def one_spelling(given: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Merge labels that differ only in case into the commonest spelling, and list them."""
    uses = given["label"].value_counts().to_dict()
    spellings = sorted({*given["label"].unique(), *given["gold"].unique()})
    usual = {s.casefold(): s for s in sorted(spellings, key=lambda spelling: uses.get(spelling, 0))}
    others = {each: usual[each.casefold()] for each in spellings if usual[each.casefold()] != each}
    if others:
        given = given.replace({"label": others, "gold": others})
    return given, sorted({*others, *others.values()})
