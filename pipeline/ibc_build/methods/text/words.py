"""Many sentences as arrays of word numbers, so that filters run in NumPy and not word by word."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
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
        chunks = compute.utf8_split_whitespace(pa.array(list(sentences), pa.large_string()))
        encoded = compute.dictionary_encode(chunks.flatten())
        sentence = np.repeat(np.arange(len(chunks), dtype=np.int32), chunks.value_lengths())
        # No token crosses a space, so each distinct chunk needs tokenising only once.
        unsplit = cls(
            encoded.dictionary.to_pylist(), encoded.indices.to_numpy(), sentence, len(chunks)
        )
        return unsplit.split(lambda chunk: map(fold, tokenize(chunk)))

    def split(self, parts_of: Callable[[str], Iterable[str]]) -> "Words":
        """The same sentences, with each token replaced by its parts."""
        parts = [list(parts_of(token)) for token in self.vocabulary]
        vocabulary = sorted({part for each in parts for part in each})
        number = {part: index for index, part in enumerate(vocabulary)}
        numbered = [[number[part] for part in each] for each in parts]
        ids = pa.array(numbered, pa.large_list(pa.int32())).take(self.ids)
        sentence = np.repeat(self.sentence, ids.value_lengths())
        return Words(vocabulary, ids.flatten().to_numpy(), sentence, self.sentence_count)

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

    def matching(self, pattern: str) -> list[int]:
        """The ids of the words that fit `pattern`. Next to letters, `*` stands for any others."""
        stem, *rest = pattern.split("*") if is_word(pattern) else [pattern]
        beyond = stem + ("\U0010ffff" if rest else "\0")
        ids = range(bisect_left(self.vocabulary, stem), bisect_left(self.vocabulary, beyond))
        if not any(rest):
            return list(ids)
        form = re.compile(".*".join(map(re.escape, [stem, *rest])))
        return [word for word in ids if form.fullmatch(self.vocabulary[word])]

    def positions(self, ids: Iterable[int]) -> Integers:
        """Where in the corpus these words are."""
        order, starts = self._index
        return np.concatenate(
            [order[:0], *(order[starts[word] : starts[word + 1]] for word in ids)]
        )

    def with_neighbour(self, positions: Integers, offset: int, ids: Sequence[int]) -> Integers:
        """The positions that have one of these words `offset` tokens on, in the same sentence."""
        positions = positions[(positions + offset >= 0) & (positions + offset < len(self.ids))]
        same_sentence = self.sentence[positions + offset] == self.sentence[positions]
        found: Flags = same_sentence & np.isin(self.ids[positions + offset], ids)
        return positions[found]

    @cached_property
    def _index(self) -> tuple[Integers, Integers]:
        counts = np.bincount(self.ids, minlength=len(self.vocabulary))
        return np.argsort(self.ids), np.concatenate([[0], np.cumsum(counts)])
