"""Counting the words of documents whose speeches come in batches, in any order."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import regex
from scipy import sparse

from ibc_build.corpus.words import Words, numbered
from ibc_build.study.languages import ENGLISH
from ibc_build.treebank.tokens import is_word
from ibc_build.util.arrays import Integers

_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\p{M}*"
)
_CELLS_AT_ONCE = 3_000_000


class Tally(NamedTuple):
    vocabulary: pa.Array
    """In order."""
    counts: sparse.csr_array
    """Words by documents."""


def tally(tokens: Words, document: Integers, documents: int, language: str) -> Tally:
    """Count the tokens of some speeches, given the number of each speech's `document`.

    Outside English, an apostrophe ends a word, and so does each character of a script that has no
    spaces.

    >>> without_punctuation(tally(Words.of(["l'état, 政府"]), np.array([0]), 1, "fr"))[0].tolist()
    ['l', 'état', '府', '政']
    """
    if language != ENGLISH:
        tokens = tokens.cut(lambda text: _UNSPACED.sub(r" \g<0> ", text).replace("'", " "))
    counts = _count_pairs(tokens.ids, document[tokens.sentence], len(tokens.vocabulary), documents)
    return Tally(pa.array(tokens.vocabulary, pa.string()), counts)


def total(tallies: Iterable[Tally]) -> Tally:
    """The sum of one or more tallies. They wait until they outweigh the sum so far, so that the
    time is linear in their number, and the memory in the size of the result."""
    held: list[Tally] = []
    for each in tallies:
        held.append(each)
        if sum(part.counts.nnz for part in held[1:]) > max(held[0].counts.nnz, _CELLS_AT_ONCE):
            held = [_merged(held)]
    return _merged(held)


def _merged(tallies: Sequence[Tally]) -> Tally:
    vocabulary, numbers = numbered(pa.concat_arrays([each.vocabulary for each in tallies]))
    stacked = sparse.vstack([each.counts for each in tallies], "csr")
    return Tally(vocabulary, grouping(numbers, len(vocabulary)) @ stacked)


def without_punctuation(counted: Tally) -> Tally:
    words = np.fromiter(map(is_word, counted.vocabulary.to_pylist()), bool)
    return Tally(counted.vocabulary.filter(words), counted.counts[words])


def grouping(groups: Integers, size: int) -> sparse.csr_array:
    """A matrix that adds up the rows of each group, when it multiplies another from the left.

    >>> (grouping(np.array([1, 0, 1]), 2) @ np.array([5, 7, 9])).tolist()
    [7.0, 14.0]
    """
    starts, ones = np.arange(len(groups) + 1, dtype=np.int32), np.ones(len(groups), np.float32)
    return sparse.csc_array((ones, groups.astype(np.int32), starts), (size, len(groups))).tocsr()


def _count_pairs(rows: Integers, columns: Integers, height: int, width: int) -> sparse.csr_array:
    """How often each pair of a row and a column occurs."""
    cells, counts = np.unique(rows.astype(np.int64) * width + columns, return_counts=True)
    starts = np.searchsorted(cells, np.arange(height + 1) * width).astype(np.int32)
    columns = (cells % width).astype(np.int32)
    return sparse.csr_array((counts.astype(np.float32), columns, starts), (height, width))
