"""Putting our tokens into a tree that was made on another tokeniser's words."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ibc_build.treebank.trees import Tree

type Extent = tuple[int, int]
"""Where something starts and ends, in characters."""


def align(
    tree: Tree, leaves: Sequence[Extent], tokens: Sequence[str], extents: Sequence[Extent]
) -> Tree:
    """Replace the tree's leaves with our tokens, and drop any phrase that is left empty.

    A token takes the place of the highest leaf that it overlaps, or of the last of the highest.

        split hyphen     (NP (NML (JJ middle) - (NN class)) (NNS jobs))
                         (NP (NML (NN middle-class)) (NNS jobs))

        multi-word token (PP (IN de) (NP (DT le) (NN pays))), where `de` and `le` both lie on "du"
                         (PP (IN du) (NP (NN pays)))
    """
    depths = list(_depths(tree))
    starts, ends = zip(*leaves, strict=True)
    homes: defaultdict[int, list[Tree]] = defaultdict(list)
    tags, home = [leaf.category for leaf in tree.leaves()], 0
    for position, (token, (start, end)) in enumerate(zip(tokens, extents, strict=True)):
        overlapping = range(max(bisect_right(ends, start), home), bisect_left(starts, end))
        home = min(reversed(overlapping), key=depths.__getitem__, default=home)
        homes[home].append(Tree.leaf(tags[home], token, position))

    def refilled(node: Tree) -> list[Tree]:
        if not node.children:
            return homes[node.span.start]
        children = [kept for child in node.children for kept in refilled(child)]
        return [Tree.phrase(node.category, *children)] if children else []

    return refilled(tree)[0]


def _depths(node: Tree, depth: int = 0) -> Iterator[int]:
    if not node.children:
        yield depth
    for child in node.children:
        yield from _depths(child, depth + 1)
