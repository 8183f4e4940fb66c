"""CKY decoding: from a probability for each span to the best tree."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ibc_build.core.trees import Span, Tree

# A span pays its way in the tree when it is a phrase with more than this probability.
THRESHOLD = 0.42


def best_spans(gain: NDArray[np.floating]) -> list[Span]:
    """The non-crossing spans with the greatest total `gain[start, end]`, outermost first."""
    size = len(gain) - 1
    # The same chart twice, so that the left and right parts of every split are plain slices.
    by_start = np.zeros((size + 1, size + 1))  # [start, width]
    by_end = np.zeros((size + 1, size + 1))  # [end, width]
    split = np.zeros((size + 1, size + 1), dtype=int)  # [start, width] -> the left part's width
    worth = np.maximum(gain, 0)
    for width in range(1, size + 1):
        count = size - width + 1
        best = worth.diagonal(width)
        if width > 1:
            parts = by_start[:count, 1:width] + by_end[width:, width - 1 : 0 : -1]
            split[:count, width] = parts.argmax(axis=1) + 1
            best = best + parts.max(axis=1)
        by_start[:count, width] = by_end[width:, width] = best

    spans, stack = [], [Span(0, size)]
    while stack:
        start, end = span = stack.pop()
        if gain[span] > 0:
            spans.append(span)
        if end - start > 1:
            middle = start + int(split[start, end - start])
            stack += [Span(middle, end), Span(start, middle)]
    return spans


def decode(
    words: Sequence[str],
    tags: Sequence[str],
    probability: NDArray[np.floating],
    chain: NDArray[np.integer],
    chains: Sequence[str],
) -> Tree:
    """The best tree, where the span (i, j) would be the unary chain `chains[chain[i, j]]`.

    The chain "S+VP" stands for an S whose only child is a VP.
    """
    gain = probability - THRESHOLD
    gain[0, len(words)] = 1
    # The highest node built so far that starts at each word.
    highest = [
        Tree.leaf(tag, word, i) for i, (tag, word) in enumerate(zip(tags, words, strict=True))
    ]
    for span in reversed(best_spans(gain)):
        children = [highest[span.start]]
        while children[-1].span.end < span.end:
            children.append(highest[children[-1].span.end])
        for category in reversed(chains[chain[span]].split("+")):
            children = [Tree.phrase(category, *children)]
        highest[span.start] = children[0]
    return Tree.phrase("ROOT", highest[0])
