"""Who governed when, from dates that the user gives."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from ibc_build.util.errors import InputError

_FLAG = re.compile(r"(.+)=\s*(\d{4}-\d\d-\d\d)?\s*\.\.\s*(\d{4}-\d\d-\d\d)?\s*")


class Term(NamedTuple):
    """A time in government, with its first and last day."""

    side: str
    first: date
    last: date


def read_terms(
    flags: Iterable[str], side_of: Callable[[str], str], coalitions: bool = False
) -> list[Term]:
    """The values of --governed, such as `liberal=2018-06-02..`. Either end may be open.

    Sides can govern at once only with `coalitions`.
    """
    terms = [term._replace(side=side_of(term.side)) for term in map(_term, flags)]
    for one, other in combinations(terms, 2):
        overlap = one.first <= other.last and other.first <= one.last
        if overlap and one.side != other.side and not coalitions:
            raise InputError(
                f"--governed has both {one.side} and {other.side} governing at once. "
                "End one term the day before the next begins."
            )
    return terms


def _term(flag: str) -> Term:
    try:
        if found := _FLAG.fullmatch(flag):
            first = date.fromisoformat(found[2]) if found[2] else date.min
            last = date.fromisoformat(found[3]) if found[3] else date.max
            if first <= last:
                return Term(found[1].strip().lower(), first, last)
    except ValueError:
        pass
    raise InputError(
        f"--governed {flag} must give a side, and its first and last day, as in "
        "--governed liberal=2018-06-02..2023-11-16. Either day can be left out."
    )


def with_terms(documents: pd.DataFrame, terms: Iterable[Term]) -> pd.DataFrame:
    """Overrule the `government` of each document whose date lies in a term."""
    if not (terms := list(terms)):
        return documents
    ruling = {}
    for written in filter(None, documents["date"].unique()):
        try:
            day = date.fromisoformat(written[:10])
        except ValueError:
            raise InputError(
                f"the date {written!r:.40} is not written like 2018-06-02, so --governed cannot "
                "place it. Write the dates so, or choose another --date-column."
            ) from None
        ruling[written] = (
            ";".join(sorted({t.side for t in terms if t.first <= day <= t.last})) or None
        )
    overruled = documents["date"].map(ruling).astype("str")
    return documents.assign(government=overruled.fillna(documents["government"]))
