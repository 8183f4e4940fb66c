"""Positions from authors' sides alone, with no annotation. Wordscores has the same aim.

All that an author said is one tf-idf vector of which words and word pairs they used. A ridge
regression learns other authors' sides from theirs, and its score is mapped to the expected side,
from -1 to 1. The settings are those that best predicted party in Convote.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array, diags_array
from scipy.stats import pearsonr

from ibc_build.corpus.words import Words
from ibc_build.evaluation.positions.pooling import intervals, pool
from ibc_build.treebank.tokens import is_word
from ibc_build.util.arrays import Floats, Integers
from ibc_build.util.blas import one_blas_thread
from ibc_build.util.errors import InputError
from ibc_build.util.folds import stratified_folds

FOLDS = 40
PENALTY = 0.01
FEWEST_USERS = 5
"""A term counts if this many authors use it, or two in a corpus of under 50 authors."""
STEEPEST = 1.5
"""The typical author is placed no further out than tanh of this, so that authors whose side is
plain to see can still be told apart."""
PRIOR_DOCUMENTS = 4
"""How many documents' worth of the usual variance is mixed into each author's own."""
_COLUMNS = 2**24


def terms(sentences: Sequence[str]) -> csr_array:
    """[sentence, hash]: which words and word pairs each has. Batches share no vocabulary."""
    words = Words.of(sentences)
    kept = np.fromiter(map(is_word, words.vocabulary), bool)[words.ids]
    hashes = pd.util.hash_array(np.array(words.vocabulary, object))[words.ids[kept]]
    row = words.sentence[kept]
    paired = row[1:] == row[:-1]
    pairs = (hashes[:-1] * np.uint64(1_000_003) + hashes[1:])[paired]
    columns = (np.concatenate([hashes, pairs]) % _COLUMNS).astype(np.int32)
    cells = np.ones(len(columns), bool), (np.concatenate([row, row[1:][paired]]), columns)
    return csr_array(cells, (len(sentences), _COLUMNS))


def from_sides(
    sentences: pd.DataFrame, used: csr_array, rng: np.random.Generator
) -> tuple[pd.DataFrame, bool]:
    """The positions, and whether they tell the authors' sides better than chance.

    `sentences` has `group`, `author`, `document`, and a `sign` of -1, 1, or 0 for an author who
    is to be placed but not learnt from. `used` has their `terms`."""
    author, sign = pd.factorize(sentences["author"])[0], sentences["sign"].to_numpy()
    teacher = _numbers(sentences, ["author", "sign"])  # Someone who changed sides is two.
    first = np.unique(teacher, return_index=True)[1]
    side, counts = sign[first], np.zeros((author.max() + 1, 3), int)
    counts[author[first], side + 1] = 1
    if min(counts[:, 0].sum(), counts[:, 2].sum()) < 2:
        raise InputError(
            "each side needs two authors or more, since nobody is placed by their own words' "
            "side. Name the authors, or else the documents, with --author-column."
        )
    fold = stratified_folds(counts[:, counts.any(axis=0)], min(FOLDS, len(counts)), rng)[author]
    used, idf = _common_terms(used, author)
    cell = _numbers(sentences, ["group", "author"])
    known, placed = (_tf_idf(_sums(rows, used), idf) for rows in (teacher, cell))
    shares = csr_array(placed.multiply(_sums(cell, used).power(-1)))
    parts, intercept, guess = np.zeros(len(cell)), np.zeros(len(cell)), np.zeros(len(side))
    for number in np.unique(fold):
        held, rows = fold[first] == number, np.flatnonzero(fold == number)
        weights, bias = _ridge(known[~held & (side != 0)], side[~held & (side != 0)])
        guess[held], intercept[rows] = known[held] @ weights + bias, bias
        parts[rows] = _parts(used[rows], shares, cell[rows], weights)
    cells = _cells(sentences.assign(cell=cell, part=parts, intercept=intercept))
    guess, side = guess[side != 0], side[side != 0]
    works = bool(np.ptp(guess) and pearsonr(guess, side, alternative="greater").pvalue < 0.05)
    slope = _slope(guess, side) if works else 1  # It would magnify noise.
    table = intervals(pool(cells, ["group"]).set_index("group"))
    return pd.DataFrame(np.tanh(slope * table.to_numpy()), table.index, table.columns), works


def _numbers(table: pd.DataFrame, columns: list[str]) -> Integers:
    return table.groupby(columns, sort=False).ngroup().to_numpy()


def _sums(rows: Integers, used: csr_array) -> csr_array:
    """[row, term]: in how many of the row's sentences the term is."""
    members = np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))
    return csr_array(csr_array(members) @ used)


def _common_terms(used: csr_array, author: Integers) -> tuple[csr_array, Floats]:
    authors = author.max() + 1
    columns, distinct = pd.factorize(used.indices)
    used = csr_array((used.data, columns, used.indptr), (len(author), len(distinct)))
    users = np.bincount(_sums(author, used).indices)
    if not len(kept := np.flatnonzero(users >= (FEWEST_USERS if authors >= 50 else 2))):
        raise InputError("these authors have no words in common. Check --text-column.")
    return used[:, kept], np.log((1 + authors) / (1 + users[kept])) + 1


def _tf_idf(counts: csr_array, idf: Floats) -> csr_array:
    from sklearn.preprocessing import normalize

    return csr_array(normalize(counts.sign() @ diags_array(idf)))


def _ridge(vectors: csr_array, side: Integers) -> tuple[Floats, float]:
    """The targets sum to zero. With plain -1 and 1, leaving an author out would tilt every score
    towards the other side, which among few authors is enough to reverse the positions."""
    from sklearn.linear_model import Ridge

    targets = side * len(side) / np.bincount(side + 1)[side + 1] / 2
    with one_blas_thread():
        ridge = Ridge(PENALTY, solver="sparse_cg", tol=1e-3).fit(vectors, targets)
    return ridge.coef_, float(ridge.intercept_)


def _parts(used: csr_array, shares: csr_array, cell: Integers, weights: Floats) -> Floats:
    """Each sentence's part in its cell's score. A term is shared by the sentences that have it."""
    row, term = used.nonzero()
    cells, own = np.unique(cell, return_inverse=True)
    # SciPy bisects only sorted rows, and only if it is asked for many of their values.
    share = shares[cells].sorted_indices()[own[row], term] if len(row) else 0
    return np.bincount(row, share * weights[term], len(cell)).astype(float)


def _cells(sentences: pd.DataFrame) -> pd.DataFrame:
    """The score of each author in each group, and its variance over their documents. If hardly
    anyone has two documents, sentences take their place."""
    cells = sentences.groupby("cell").agg(
        group=("group", "first"),
        total=("part", "sum"),
        intercept=("intercept", "first"),
        weight=("part", "size"),
    )
    parts = sentences.groupby(["cell", "document"])["part"].agg(["sum", "size"])
    if len(parts) < len(cells) + PRIOR_DOCUMENTS:
        parts = sentences.set_index("cell").assign(sum=lambda rows: rows["part"], size=1)
    cell = parts.index.get_level_values("cell").to_numpy()
    even = parts["size"].to_numpy() * (cells["total"] / cells["weight"]).to_numpy()[cell]
    count = np.bincount(cell)
    squares = count * np.bincount(cell, (parts["sum"].to_numpy() - even) ** 2)
    usual = squares.sum() / max((count - 1).sum(), 1)
    freedom = count - 1 + PRIOR_DOCUMENTS
    variance = (squares + PRIOR_DOCUMENTS * usual) / freedom
    score = cells["total"] + cells["intercept"]
    return cells.assign(score=score, variance=variance, doubt=variance / np.sqrt(freedom))


def _slope(scores: Floats, side: Integers) -> float:
    """The b for which tanh(b * score) comes closest to the sides."""
    most = STEEPEST / max(float(np.abs(scores).mean()), 1e-3)
    best = minimize_scalar(
        lambda b: ((np.tanh(b * scores) - side) ** 2).sum(), bounds=(1, 1 + most)
    )
    return float(best.x)
