"""Binary trees laid out so that all phrases of one height are computed together."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from ibc_build.models.rnn.binary_trees import ROOT, BinaryTrees
from ibc_build.util.arrays import Integers

TREES_AT_ONCE = 256


class Level(NamedTuple):
    """The rows of the phrases of one height, by their place."""

    left: slice
    right: slice
    roots: slice


@dataclass(frozen=True)
class TreeBatch:
    """The phrases of some binary trees, as rows sorted by place and then by height.

    A word can be a left or a right child, so word `w` has the two *uses* `w` and `w + vocabulary`.
    """

    levels: list[Level]
    children: tuple[slice, slice]
    """The rows of all the left children, and of all the right ones."""
    parent: Integers
    """Each row's parent's row."""
    uses: Integers
    """The uses of words that occur here, in order."""
    word_children: csr_array
    """[row, use]: 1 where that use of a word is a child of that phrase."""
    words: Integers
    """Each token's number in the vocabulary."""
    row: Integers
    """Each node's row. After the phrases comes a row for each word of the vocabulary."""
    size: int
    """The number of rows."""

    @classmethod
    def of(cls, trees: BinaryTrees, vocabulary: dict[str, int]) -> Self:
        words = np.array([vocabulary[word] for word in trees.words])
        leaves, phrases = np.flatnonzero(trees.is_word), np.flatnonzero(~trees.is_word)
        heights = trees.heights()
        tallest = int(heights.max())
        key = tallest * trees.place + heights - 1
        phrases = phrases[np.argsort(key[phrases], kind="stable")]
        row = np.empty_like(key)
        row[phrases], row[leaves] = np.arange(len(phrases)), len(phrases) + words

        bounds = np.searchsorted(key[phrases], np.arange(3 * tallest + 1)).tolist()
        blocks = [slice(start, end) for start, end in pairwise(bounds)]
        first_right, first_root = bounds[tallest], bounds[2 * tallest]

        is_child = trees.place[leaves] != ROOT
        use = words + len(vocabulary) * trees.place[leaves]
        uses, column = np.unique(use[is_child], return_inverse=True)
        cells = np.ones(len(column), np.float32), (row[trees.parent[leaves[is_child]]], column)
        return cls(
            levels=[Level(*blocks[height::tallest]) for height in range(tallest)],
            children=(slice(0, first_right), slice(first_right, first_root)),
            parent=row[trees.parent[phrases]],
            uses=uses,
            word_children=csr_array(cells, (len(phrases), len(uses))),
            words=words,
            row=row,
            size=len(phrases) + len(vocabulary),
        )
