"""The words that say most about an author's side (Iyyer et al. 2014, footnote 6)."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ibc_build.corpus.words import Words
from ibc_build.selection.bigrams import log_likelihood_ratio
from ibc_build.util.arrays import Integers

WORDS_PER_SIDE = 5
SHARE_OF_AUTHORS = 0.1
"""A side's word must be used by this share of its authors, and by two at least. Otherwise one
speaker's habit or one debate's subject would steer every path."""


def partisan_words(
    sentences: pd.DataFrame, sides: Sequence[str], stop_words: Collection[str]
) -> list[str]:
    """For each side, the content words whose presence in a sentence points to it most surely."""
    words = Words.of(sentences["text"])
    size, content = len(words.vocabulary), words.content_words(stop_words)
    sentence, word = _distinct_pairs(words.sentence, words.ids, size)
    author = pd.factorize(sentences["author"].str.casefold())[0]
    found = []
    for side in sides:
        theirs = (sentences["side"] == side).to_numpy()
        own = theirs[sentence]
        score = log_likelihood_ratio(
            both=np.bincount(word[own], minlength=size),
            first=np.bincount(word, minlength=size),
            second=np.full(size, theirs.sum()),
            total=len(sentences),
        )
        users = np.bincount(_distinct_pairs(author[sentence[own]], word[own], size)[1], None, size)
        authors = len(set(author[theirs]))
        score *= content & (users >= min(authors, max(SHARE_OF_AUTHORS * authors, 2)))
        best = np.argsort(-score.round(6), kind="stable")[:WORDS_PER_SIDE]
        found += [words.vocabulary[index] for index in best if score[index] > 0]
    return found


def _distinct_pairs(owner: Integers, word: Integers, size: int) -> tuple[Integers, Integers]:
    """Each owner with each of its words, once."""
    return np.divmod(np.unique(owner.astype(np.int64) * size + word), size)
