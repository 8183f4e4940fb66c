"""Many sentences as arrays of word numbers, so that filters run in NumPy and not word by word."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from ibc_build.core.files import bundled, read_text
from ibc_build.core.tokens import is_word, tokenize

Integers = NDArray[np.integer]
Flags = NDArray[np.bool_]


def fold(token: str) -> str:
    """A token as word lists have it."""
    return token.lower().replace("’", "'")


@dataclass(frozen=True)
class Words:
    vocabulary: list[str]
    """Every distinct token, folded and sorted."""
    ids: Integers
    """For each token of the corpus, its place in the vocabulary..."""
    sentence: Integers
    """...and the number of its sentence."""
    sentence_count: int

    @classmethod
    def of(cls, sentences: Iterable[str]) -> "Words":
        texts = pa.array(list(sentences), pa.large_string())
        chunks = compute.utf8_split_whitespace(texts)
        encoded = compute.dictionary_encode(chunks.flatten())
        # No token crosses a space, so each distinct chunk needs tokenising only once.
        tokens = [list(map(fold, tokenize(chunk))) for chunk in encoded.dictionary.to_pylist()]
        vocabulary = sorted({token for chunk in tokens for token in chunk})
        number = {token: index for index, token in enumerate(vocabulary)}
        numbered = [[number[token] for token in chunk] for chunk in tokens]
        ids = pa.array(numbered, pa.large_list(pa.int32())).take(encoded.indices)
        sentence = np.repeat(np.arange(len(texts), dtype=np.int32), chunks.value_lengths())
        return cls(
            vocabulary,
            ids.flatten().to_numpy(),
            np.repeat(sentence, ids.value_lengths()),
            len(texts),
        )

    def lengths(self, punctuation: bool = False) -> Integers:
        """How many words each sentence has."""
        counted = np.array([punctuation or is_word(token) for token in self.vocabulary], dtype=bool)
        return np.bincount(self.sentence[counted[self.ids]], minlength=self.sentence_count)

    def subset(self, keep: Flags) -> "Words":
        """The sentences that `keep` marks, numbered from 0 again."""
        kept, renumbered = keep[self.sentence], np.cumsum(keep, dtype=np.int32) - 1
        sentence = renumbered[self.sentence[kept]]
        return Words(self.vocabulary, self.ids[kept], sentence, int(keep.sum()))

    def content_words(self, more_stop_words: Iterable[str] = ()) -> Flags:
        """For each word of the vocabulary, whether it has letters and is not a stop word."""
        stop = {*read_text(bundled("data", "stop-words.txt")).split(), *more_stop_words}
        return np.array(
            [word not in stop and sum(map(str.isalpha, word)) > 1 for word in self.vocabulary],
            dtype=bool,
        )

    def matching(self, pattern: str) -> range:
        """The ids of a word, or of all that begin like `pattern` if it ends in `*`."""
        stem = pattern.removesuffix("*")
        after = stem + ("\0" if stem == pattern else "\U0010ffff")
        return range(bisect_left(self.vocabulary, stem), bisect_left(self.vocabulary, after))

    def positions(self, ids: range) -> Integers:
        """Where in the corpus these words are."""
        order, starts = self._index
        return order[starts[ids.start] : starts[ids.stop]]

    @cached_property
    def _index(self) -> tuple[Integers, Integers]:
        counts = np.bincount(self.ids, minlength=len(self.vocabulary))
        return np.argsort(self.ids), np.concatenate([[0], np.cumsum(counts)])
