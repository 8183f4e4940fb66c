"""Comparing positions with scores from elsewhere, such as DW-NOMINATE or an expert survey."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import pearsonr

from ibc_build.io.rows import column_name
from ibc_build.io.tables import read_table, text_column
from ibc_build.util.errors import InputError

FEWEST_GROUPS = 4
_MISSING = ("", "NA", "NaN", "nan")


@dataclass(frozen=True)
class Correlation:
    """Pearson's r, with its 95% interval."""

    groups: int
    r: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    file: str
    column: str
    overall: Correlation
    within: dict[str, Correlation]
    """For each party. Telling the parties apart is enough for a high overall figure."""


@dataclass(frozen=True)
class OutsideScores:
    file: Path
    column: str
    scores: pd.DataFrame
    """`score` and `party`, indexed by the group's values in lower case."""

    @classmethod
    def read(cls, file: Path, by: Sequence[str], column: str | None = None) -> OutsideScores:
        """Groups are in the columns `by`, or in the first column if `by` is a single one. The
        scores are in `column`, or in the first other one that holds numbers and is not `year`."""
        named = [column_name(column)] if column else []
        table = read_table(file, [*(by if len(by) > 1 else []), *named], "Rename its columns.")
        keys = list(by) if by[0] in table else list(table.columns[:1])
        cells = {name: text_column(table, name) for name in table.columns}
        numbers = {name: pd.to_numeric(each, errors="coerce") for name, each in cells.items()}
        usable = [
            name
            for name in named or [name for name in cells if name not in (*keys, "year")]
            if (known := np.isfinite(numbers[name])).any()
            and (known | cells[name].isin(_MISSING)).all()
        ]
        if not usable:
            problem = f"{'the column ' + repr(column) if column else 'no column'} must hold scores"
            raise InputError(f"{problem}, each a number or empty. See --against-column.", file)
        scores = pd.DataFrame({"score": numbers[usable[0]], "party": text_column(table, "party")})
        scores.index = _keys([cells[name] for name in keys])
        if (repeated := scores.index.duplicated()).any():
            problem = f"{', '.join(map(str, scores.index[repeated][0]))!r:.60} has two rows."
            raise InputError(f"{problem} Keep one.", file, table.index[repeated][0])
        return cls(file, usable[0], scores.dropna())

    def compare(self, groups: pd.DataFrame, positions: pd.DataFrame) -> Comparison:
        """`groups` has each row's values, and `positions` its `position` and `side`."""
        pairs = positions.set_axis(_keys([groups[name] for name in groups]))
        pairs = pairs.join(self.scores.reindex(pairs.index)).dropna(subset="score")
        if not (overall := _correlation(pairs)):
            raise InputError(
                f"only {len(pairs)} of the groups have a score here, and a comparison needs "
                f"{FEWEST_GROUPS} that differ. Name them as the corpus does, such as "
                f"{', '.join(groups.iloc[0])!r:.60}.",
                self.file,
            )
        party = pairs["party"] if any(pairs["party"]) else pairs["side"]
        within = {str(n): r for n, rows in pairs.groupby(party) if n and (r := _correlation(rows))}
        return Comparison(self.file.name, self.column, overall, within)


def _keys(columns: Sequence[pd.Series[str]]) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([column.str.casefold().tolist() for column in columns])


def _correlation(pairs: pd.DataFrame) -> Correlation | None:
    if len(pairs) < FEWEST_GROUPS or pairs[["position", "score"]].nunique().min() < 2:
        return None
    found = pearsonr(pairs["position"].to_numpy(), pairs["score"].to_numpy())
    return Correlation(len(pairs), float(found.statistic), *map(float, found.confidence_interval()))
