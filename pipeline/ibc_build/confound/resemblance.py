"""Does a speaker resemble their own side in the other period, or those who then had their status?

Say that the two sides' mean vectors differ by s + t under one government and by s - t under the
other: s is what follows side, and t what follows status. The inner product of the two differences
is |s|² - |t|². It is also a sum over pairs of speakers, so the jackknife gives it an interval that
holds where a binomial one on cross-validated accuracy does not: with speakers who sit in both
periods, with sides of unequal size, and with words that belong to one period.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.preprocessing import KernelCenterer

from ibc_build.confound.features import RARE_BELOW, reciprocal
from ibc_build.confound.kernels import Weighting, inner_products, users
from ibc_build.confound.speakers import Documents
from ibc_build.util.arrays import Flags, Floats

CONFIDENCE = 0.95
_NEGLIGIBLE = 1e-6
"""Differences below this are rounding error."""


@dataclass(frozen=True)
class Resemblance:
    own_side: float
    """The mean cosine of two speakers from different periods who are on one side..."""
    same_status: float
    """...and of two who are on opposite sides, and so had the same status."""
    interval: tuple[float, float]
    """The confidence interval of `own_side - same_status`."""


def resemblance(documents: Documents, side: str) -> Resemblance:
    first, labels = documents.marked("government", side), documents.marked("side", side)
    cosines = _cosines(documents)[np.ix_(first, ~first)]
    return compare(cosines, labels, documents.table["author"], first)


def _cosines(documents: Documents) -> Floats:
    """Cosine similarities of speakers' centred word frequencies, in the chi-squared metric.

    With tf-idf, the noise in a few very common words would hide much of the difference.
    """
    counts, per_word = documents.counts, reciprocal(documents.counts.sum(axis=1))
    mean_shares = per_word @ counts / len(documents)
    chi_squared = Weighting(factors=reciprocal(np.sqrt(mean_shares)))
    everyone, usual = np.ones(len(documents), bool), users(counts) >= RARE_BELOW
    [(products, _)] = inner_products(counts, usual, everyone, [chi_squared])
    products = KernelCenterer().fit_transform(products * np.outer(per_word, per_word))
    lengths = np.sqrt(products.diagonal().clip(min=_NEGLIGIBLE))
    return np.asarray(products / np.outer(lengths, lengths))


def compare(cosines: Floats, labels: Flags, authors: pd.Series[str], first: Flags) -> Resemblance:
    """`cosines` has a row for each document of the `first` period, and a column for each other."""
    author, names = pd.factorize(authors)
    # Everyone resembles themselves, whatever their side.
    strangers = author[first, None] != author[~first]
    rows, columns = (np.eye(2)[labels[period].astype(int)] for period in (first, ~first))

    def totals(pairs: np.ndarray) -> Floats:
        """Sums by pair of sides: first over everyone, then leaving out each author in turn."""
        left_out = np.zeros((1 + len(names), 2, 2))
        np.add.at(left_out, 1 + author[first], rows[:, :, None] * (pairs @ columns)[:, None])
        np.add.at(left_out, 1 + author[~first], (pairs.T @ rows)[:, :, None] * columns[:, None])
        return np.asarray(rows.T @ pairs @ columns - left_out)

    means = totals(cosines * strangers) / totals(strangers)
    own_side = (means[:, 0, 0] + means[:, 1, 1]) / 2
    same_status = (means[:, 0, 1] + means[:, 1, 0]) / 2
    gap = own_side - same_status
    fewest = min(*rows.sum(axis=0), *columns.sum(axis=0))
    error = np.sqrt((len(names) - 1) * gap[1:].var())
    margin = stats.t.ppf((1 + CONFIDENCE) / 2, fewest - 1) * error + _NEGLIGIBLE
    interval = float(gap[0] - margin), float(gap[0] + margin)
    return Resemblance(float(own_side[0]), float(same_status[0]), interval)
