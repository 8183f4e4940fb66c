"""Trees made binary, as arrays. Unary chains collapse, and wide phrases lean right.

Nodes are numbered from left to right, one tree after another. So words and phrases alternate, and
the nodes beneath a phrase are a range of numbers:

    (NP (DT a) (JJ big) (NN lie))         1
                                        /   \\
                                       /      3
                                      /      / \\
                                     0      2   4
                                     a     big  lie
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from ibc_build.models.vectors import tokens
from ibc_build.treebank.trees import Span, Tree
from ibc_build.util.arrays import Flags, Integers, offsets, ranges

LEFT, RIGHT, ROOT = range(3)


@dataclass(frozen=True)
class BinaryTrees:
    """
    >>> from ibc_build.treebank.trees import read_tree
    >>> trees = BinaryTrees.of([read_tree("(S (NP (DT a) (JJ big) (NN lie)))")])
    >>> trees.parent.tolist(), trees.heights().tolist()
    ([1, 1, 3, 1, 3], [0, 2, 0, 1, 0])
    """

    words: list[str]
    starts: Integers
    """Each tree's first node."""
    first: Integers
    last: Integers
    """For each node, the first and the last word beneath it. A word is beneath itself."""
    place: Integers
    parent: Integers
    """A root is its own parent."""

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> Self:
        lengths = np.array([tree.span.end for tree in trees])
        bounds = offsets(2 * lengths - 1)
        gaps = np.fromiter(chain.from_iterable(chain(*map(_phrases, trees))), np.intp)
        start, middle, end = 2 * gaps.reshape(-1, 3).T + np.repeat(bounds[:-1], lengths - 1)
        nodes = np.arange(bounds[-1])
        first, last = nodes.copy(), nodes.copy()
        first[middle - 1], last[middle - 1] = start, end - 2
        # A node's parent is just outside it, and shares its other end.
        is_left = np.append(first, -1)[last + 1] == first
        is_right = np.append(last, -1)[first - 1] == last
        place = np.select([is_left, is_right], [LEFT, RIGHT], ROOT)
        parent = np.select([is_left, is_right], [last + 1, first - 1], nodes)
        return cls([*chain(*map(tokens, trees))], bounds[:-1], first, last, place, parent)

    @property
    def is_word(self) -> Flags:
        return np.asarray(self.first == self.last)

    def heights(self) -> Integers:
        """The steps from each node down to its furthest word."""
        heights, height = np.zeros_like(self.parent), 0
        nodes = np.flatnonzero(self.is_word)
        while len(nodes := np.unique(self.parent[nodes[self.place[nodes] != ROOT]])):
            heights[nodes] = height = height + 1
        return heights

    def find(self, spans: Sequence[Collection[Span]]) -> Integers:
        """The node of each span of each tree."""
        ends = np.fromiter(chain.from_iterable(chain(*spans)), np.intp).reshape(-1, 2).T
        first, after = 2 * ends + np.repeat(self.starts, list(map(len, spans)))
        keys = self.first * len(self.first) + self.last
        order = np.argsort(keys)
        wanted = first * len(self.first) + after - 2
        return np.asarray(order[np.searchsorted(keys, wanted, sorter=order)])

    def beneath(self, nodes: Integers) -> tuple[Integers, Integers]:
        """All the nodes in the subtree of each of `nodes` in turn, and how many each has."""
        sizes = self.last[nodes] - self.first[nodes] + 1
        return ranges(self.first[nodes], sizes), sizes

    def closest(self, marked: Integers) -> Integers:
        """For each node, itself if it is marked, or else its closest marked ancestor or root."""
        closest = self.parent.copy()
        closest[marked] = marked
        while ((further := closest[closest]) != closest).any():
            closest = further
        return closest


def _phrases(tree: Tree) -> Iterator[tuple[int, int, int]]:
    """Where each binary phrase starts, where its right child starts, and where it ends."""
    stack = [tree]
    while stack:
        node = stack.pop()
        for child in node.children[:-1]:
            yield *child.span, node.span.end
        stack += [child for child in node.children if child.children]
