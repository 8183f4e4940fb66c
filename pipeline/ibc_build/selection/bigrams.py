"""Sticky bigrams: pairs of words that cling together in one side's text and not in the other's.

Iyyer et al. 2014, section 3.1.1, after Yano, Resnik and Smith 2010.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from ibc_build.corpus.words import Words, numbered
from ibc_build.util.arrays import Flags, Integers, offsets


def log_likelihood_ratio(
    both: Integers, first: Integers, second: Integers, total: int
) -> NDArray[np.float64]:
    """Dunning's G² for two events, negative where they meet less often than by chance."""
    observed = np.array(
        [[both, first - both], [second - both, total - first - second + both]], float
    )
    expected = observed.sum(0, keepdims=True) * observed.sum(1, keepdims=True) / max(total, 1)
    ratio = np.divide(observed, expected, out=np.ones_like(observed), where=observed > 0)
    score: NDArray[np.float64] = 2 * (observed * np.log(ratio)).sum(axis=(0, 1))
    score[observed[0, 0] < expected[0, 0]] *= -1
    return score


class BigramCounts(NamedTuple):
    """The word frequencies and content-word bigrams of one batch of sentences."""

    vocabulary: pa.Array
    frequency: Integers
    first: Integers
    second: Integers
    """The two words of each occurrence of a bigram of content words."""

    @classmethod
    def of(cls, words: Words, content: Flags) -> BigramCounts:
        is_content = content.take(words.ids)
        paired = is_content[:-1] & is_content[1:] & (words.sentence[:-1] == words.sentence[1:])
        frequency = np.bincount(words.ids, minlength=len(words.vocabulary)).astype(np.int32)
        vocabulary, starts = pa.array(words.vocabulary, pa.large_string()), np.flatnonzero(paired)
        return cls(vocabulary, frequency, words.ids[starts], words.ids[starts + 1])


def stickiest(batches: Sequence[BigramCounts], count: int) -> list[str]:
    """The bigrams of content words with the highest log-likelihood ratio, of those used twice."""
    vocabulary, numbers = numbered(pa.concat_arrays([batch.vocabulary for batch in batches]))
    size = len(vocabulary)
    word_starts = offsets([len(batch.frequency) for batch in batches])
    pair_starts = offsets([len(batch.first) for batch in batches])
    frequency, pairs = np.zeros(size, np.int64), np.empty(pair_starts[-1], np.int64)
    for n, batch in enumerate(batches):
        shared = numbers[word_starts[n] : word_starts[n + 1]].astype(np.int64)
        frequency[shared] += batch.frequency
        pairs[pair_starts[n] : pair_starts[n + 1]] = (
            shared[batch.first] * size + shared[batch.second]
        )
    pairs.sort()
    pairs = pairs[1:][pairs[1:] == pairs[:-1]]  # Most are used only once, and end here.
    pairs, repeats = np.unique(pairs, return_counts=True)
    first, second = np.divmod(pairs, size)
    total = int(frequency.sum())
    score = log_likelihood_ratio(repeats + 1, frequency[first], frequency[second], total)
    return [
        f"{vocabulary[first[index]]} {vocabulary[second[index]]}"
        for index in np.argsort(-score.round(6), kind="stable")[:count]
        if score[index] > 0
    ]


def distinctive(
    stickiest_of: Mapping[str, Sequence[str]], count: int, without: Iterable[str] = ()
) -> dict[str, list[str]]:
    """Each side's top bigrams, without those that are sticky for another side too.

    >>> distinctive({"left": ["new york", "living wage"], "right": ["death tax", "new york"]}, 1)
    {'left': ['living wage'], 'right': ['death tax']}
    """
    sides = Counter(chain(*stickiest_of.values()))
    dropped = {bigram for bigram in sides if sides[bigram] > 1}.union(without)
    return {
        side: [bigram for bigram in bigrams if bigram not in dropped][:count]
        for side, bigrams in stickiest_of.items()
    }


class Occurrences(NamedTuple):
    """A row for each sentence and each bigram that it has, in order."""

    sentence: Integers
    bigram: Integers
    """Its place in the list that was searched for."""


def find(bigrams: Sequence[str], words: Words) -> Occurrences:
    pairs = pa.array([word for bigram in bigrams for word in bigram.split(" ")], pa.string())
    ids = compute.index_in(pairs, pa.array(words.vocabulary, pa.string())).fill_null(-1).to_numpy()
    first, second, size = ids[::2].astype(np.int64), ids[1::2], len(words.vocabulary)
    known = (first >= 0) & (second >= 0)
    starts = words.with_neighbour(words.positions(first[known]), 1, second[known])
    seen = words.ids[starts].astype(np.int64) * size + words.ids[starts + 1]
    bigram = compute.index_in(seen, pa.array(first * size + second, mask=~known))
    sentence = words.sentence[starts][np.asarray(bigram.is_valid())].astype(np.int64)
    both = np.unique(sentence * len(bigrams) + bigram.drop_null().to_numpy())
    return Occurrences(*np.divmod(both, len(bigrams)))
