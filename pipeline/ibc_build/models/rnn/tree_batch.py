"""Binary trees laid out so that all nodes of one height are computed together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ibc_build.models.vectors import tokens
from ibc_build.treebank.trees import Span, Tree
from ibc_build.util.arrays import Integers

LEFT, RIGHT, ROOT = range(3)
TREES_AT_ONCE = 256


def binarize(tree: Tree) -> Tree:
    """Every node gets two children or none. Unary chains collapse, and wide nodes lean right.

    >>> from ibc_build.treebank.trees import read_tree
    >>> print(binarize(read_tree("(S (NP (DT a) (JJ big) (NN lie)))")))
    (NP (DT a) (NP (JJ big) (NN lie)))
    """
    if not tree.children:
        return tree
    *rest, node = map(binarize, tree.children)
    for child in reversed(rest):
        node = Tree.phrase(tree.category, child, node)
    return node


class Level(NamedTuple):
    """The rows of all phrases of one height, and of those that are left and right children."""

    rows: slice
    children: tuple[slice, slice]


@dataclass(frozen=True)
class TreeBatch:
    """The phrases of some binary trees, as rows sorted by height and then by place.

    A word can be a left or a right child, so word `w` has the two *uses* `w` and `w + vocabulary`.
    """

    levels: list[Level]
    parent: Integers
    """Each row's parent's row."""
    uses: Integers
    """The uses of words that occur here."""
    word_children: csr_array
    """[row, use]: 1 where that use of a word is a child of that phrase."""
    rows: list[dict[Span, int]]
    """For each tree, the row of each of its phrases."""
    words: list[list[int]]
    """For each tree, its words' numbers."""
    size: int
    """The number of phrases and of words in the vocabulary."""

    def nodes(self) -> Iterator[dict[Span, int]]:
        """For each tree, the row of each node, with the words' rows after the phrases'."""
        for rows, words in zip(self.rows, self.words, strict=True):
            yield rows | {Span(i, i + 1): len(self.parent) + word for i, word in enumerate(words)}

    @classmethod
    def of(cls, trees: Sequence[Tree], vocabulary: Sequence[str]) -> "TreeBatch":
        heights: list[int] = []
        places: list[int] = []
        parents: list[int] = []
        word_parents: list[int] = []
        word_uses: list[int] = []
        numbers, words = [], []
        number_of = {word: index for index, word in enumerate(vocabulary)}
        for tree in trees:
            number: dict[Span, int] = {}
            ids = [number_of[word] for word in tokens(tree)]
            for node in _phrases_upwards(tree):
                here, height = len(heights), 0
                for place, child in enumerate(node.children):
                    if child.children:
                        below = number[child.span]
                        places[below], parents[below] = place, here
                        height = max(height, heights[below] + 1)
                    else:
                        word_parents.append(here)
                        word_uses.append(ids[child.span.start] + place * len(vocabulary))
                number[node.span] = here
                heights.append(height)
                places.append(ROOT)
                parents.append(here)
            numbers.append(number)
            words.append(ids)

        key = 3 * np.array(heights, dtype=np.intp) + np.array(places, dtype=np.intp)
        order = np.argsort(key, kind="stable")
        row = np.argsort(order)
        bounds = np.searchsorted(key[order], np.arange(3 * max(heights, default=-1) + 4)).tolist()
        blocks = [slice(start, end) for start, end in pairwise(bounds)]
        uses, column = np.unique(np.array(word_uses, dtype=np.intp), return_inverse=True)
        ones = np.ones(len(column), dtype=np.float32)
        row_of = row.tolist()
        return cls(
            levels=[
                Level(slice(left.start, root.stop), (left, right))
                for left, right, root in zip(blocks[::3], blocks[1::3], blocks[2::3], strict=True)
            ],
            parent=row[parents][order],
            uses=uses,
            word_children=csr_array((ones, (row[word_parents], column)), (len(row), len(uses))),
            rows=[{span: row_of[n] for span, n in number.items()} for number in numbers],
            words=words,
            size=len(row) + len(vocabulary),
        )


def _phrases_upwards(tree: Tree) -> Iterator[Tree]:
    return reversed([node for node in tree.nodes() if node.children])
