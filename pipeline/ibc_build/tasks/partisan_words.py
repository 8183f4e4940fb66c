"""The words that say most about an author's side (Iyyer et al. 2014, footnote 6)."""

import numpy as np

from ibc_build.corpus.words import Words
from ibc_build.selection.bigrams import log_likelihood_ratio
from ibc_build.util.arrays import Flags


def partisan_words(words: Words, on_first_side: Flags, content: Flags, each: int = 5) -> list[str]:
    """For each side, the content words whose presence in a sentence points to it most surely."""
    size = len(words.vocabulary)
    sentence, word = np.divmod(np.unique(words.sentence.astype(np.int64) * size + words.ids), size)
    score = content * log_likelihood_ratio(
        both=np.bincount(word[on_first_side[sentence]], minlength=size),
        first=np.bincount(word, minlength=size),
        second=np.full(size, on_first_side.sum()),
        total=words.sentence_count,
    )
    return [
        words.vocabulary[index]
        for lean in (score, -score)
        for index in np.argsort(-lean.round(6), kind="stable")[:each]
        if lean[index] > 0
    ]
