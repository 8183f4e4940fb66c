"""Decoding: build the best tree from the network's probability for each span."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ibc_build.treebank.trees import MAX_DEPTH, write_leaf

type Bounds = tuple[int, int]
"""A span as a plain tuple, which is quicker to make than a treebank `Span`."""

# A span raises a tree's score only if its probability of being a phrase is above this.
THRESHOLD = 0.5
_MOST_LEVELS = MAX_DEPTH - 10
_NOTHING: tuple[float, tuple[Bounds, ...]] = (0, ())


def best_nesting(gains: Mapping[Bounds, float]) -> dict[Bounds, tuple[Bounds, ...]]:
    """For each span, the spans directly under it when the total gain inside it is greatest.

    This finds what CKY would, but visits only the spans that gain something, and those are about
    as many as the words. Inside each, the choice is that of weighted interval scheduling.

    >>> best_nesting({(0, 2): 0.3, (1, 3): 0.5, (2, 3): 0.1, (0, 3): 1})[0, 3]
    ((1, 3),)
    """
    order = sorted(gains, key=lambda span: (span[1], -span[0]))
    worth: dict[Bounds, float] = {}
    children = {}
    for outer in order:
        # The best choice so far that goes no further than each of these ends
        ends, choices = [outer[0]], [_NOTHING]
        for span, its_worth in worth.items():
            if span[0] >= outer[0]:
                total, before = choices[bisect_right(ends, span[0]) - 1]
                if total + its_worth > choices[-1][0]:
                    ends.append(span[1])
                    choices.append((total + its_worth, (*before, span)))
        total, children[outer] = choices[-1]
        worth[outer] = gains[outer] + total
    return children


class LabelSet(NamedTuple):
    """The phrase categories and part-of-speech tags that the network's outputs index."""

    chains: Sequence[str]
    """Such as S+VP, an S whose only child is a VP."""
    tags: Sequence[str]

    def decode(
        self,
        words: Sequence[str],
        spans: Sequence[Sequence[int]],
        probabilities: Sequence[float],
        chains: Sequence[int],
        tags: Sequence[int],
    ) -> str:
        """The best tree's brackets. `spans` are the whole sentence and all over the threshold."""
        chain_of = {(start, end): n for (start, end), n in zip(spans, chains, strict=True)}
        gains = (probability - THRESHOLD for probability in probabilities)
        children = best_nesting(dict(zip(chain_of, gains, strict=True)))
        leaves = [write_leaf(self.tags[tag], word) for tag, word in zip(tags, words, strict=True)]

        def brackets(span: Bounds, depth: int) -> str:
            chain, parts, position = self.chains[chain_of[span]].split("+"), [], span[0]
            for child in children[span] if depth < _MOST_LEVELS else ():
                parts += [*leaves[position : child[0]], brackets(child, depth + len(chain))]
                position = child[1]
            inside = " ".join(parts + leaves[position : span[1]])
            return f"({' ('.join(chain)} {inside}{')' * len(chain)}"

        return f"(ROOT {brackets((0, len(words)), 1)})"
