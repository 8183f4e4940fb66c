"""One document for each speaker and government (Hirst et al., section 3.1).

A period is all the time in which one side governed, and goes by that side's name.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import Stemmer
from scipy import sparse

from ibc_build.confound.counting import Tally, grouping, tally, total, without_punctuation
from ibc_build.corpus.words import Words
from ibc_build.selection.lexicon import Lexicon
from ibc_build.util.arrays import Flags, Integers
from ibc_build.util.cluster import map_batches

SPEAKER = ["government", "side", "author"]
USUAL_MIN_WORDS = 500
MOST_SPEAKERS = 600
"""The limit for each side in each period, because the SVM's memory is quadratic in speakers."""
_MOST_THREADS = 3
"""More would hold more text in memory, and mostly wait for each other."""


@dataclass(frozen=True)
class Documents:
    table: pd.DataFrame
    """A row for each document, with its `government`, `side` and `author`. The side of another
    party is empty."""
    vocabulary: pa.Array
    counts: sparse.csc_array
    """Documents by words."""
    categories: pd.DataFrame
    """How often each document uses each of the lexicon's categories."""

    @classmethod
    def of(
        cls,
        speeches: pd.DataFrame,
        texts: Iterable[pd.Series[str]],
        lexicon: Lexicon | None,
        language: str,
    ) -> Self:
        """A document for each speaker and any `section`. The speeches' `texts` come in batches."""
        groups = speeches.groupby(list(speeches.filter([*SPEAKER, "section"])))
        document_of, size = groups.ngroup(), groups.ngroups
        categories = pd.DataFrame(0.0, range(size), sorted(lexicon.categories if lexicon else ()))

        def count(batch: tuple[pa.Array, Integers]) -> tuple[Tally, dict[str, np.ndarray]]:
            tokens, document = Words.of(batch[0]), batch[1]
            hits = lexicon.counts(tokens) if lexicon else {}
            by_document = {name: np.bincount(document, hits[name], size) for name in hits}
            return tally(tokens, document, size, language), by_document

        def tallies() -> Iterator[Tally]:
            batches = (
                (pa.chunked_array(batch).combine_chunks(), document_of[batch.index].to_numpy())
                for batch in texts
            )
            for counted, hits in map_batches(count, batches, most_threads=_MOST_THREADS):
                for name in hits:
                    categories[name] += hits[name]
                yield counted

        vocabulary, counts = without_punctuation(total(tallies()))
        table = groups.size().index.to_frame(index=False)
        return cls(table, vocabulary, counts.T, categories)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def lengths(self) -> Integers:
        return np.asarray(self.counts.sum(axis=1), int)

    def marked(self, column: str, value: str) -> Flags:
        return (self.table[column] == value).to_numpy()

    def subset(self, keep: Flags) -> Self:
        if keep.all():
            return self
        return replace(
            self, table=self.table[keep], counts=self.counts[keep], categories=self.categories[keep]
        )

    def by_speaker(self) -> Self:
        """Join each speaker's documents in each period. A speaker who changed side counts twice."""
        speakers = self.table.groupby(SPEAKER)
        join = grouping(speakers.ngroup().to_numpy(), speakers.ngroups)
        table = speakers.size().reset_index().filter(SPEAKER)
        categories = pd.DataFrame(join @ self.categories.to_numpy(), None, self.categories.columns)
        return replace(self, table=table, counts=join.tocsc() @ self.counts, categories=categories)

    def stems(self, language: str) -> sparse.csc_array | None:
        """The counts of the words' Snowball stems, or None if the language has no stemmer."""
        try:
            stemmer = Stemmer.Stemmer(language, 0)  # No word comes twice, so it needs no cache.
        except KeyError, UnicodeError:
            return None
        stems = pa.array(stemmer.stemWords(self.vocabulary.to_pylist()), pa.string())
        encoded = stems.dictionary_encode()
        by_stem = grouping(encoded.indices.to_numpy(), len(encoded.dictionary))
        return sparse.csc_array(self.counts @ by_stem.T)

    def usual_min_words(self) -> int:
        """500, or less in a corpus so small that this would leave many speakers out."""
        return max(min(USUAL_MIN_WORDS, int(np.median(self.lengths)) // 4), 1)

    def sample(self, rng: np.random.Generator) -> Self:
        shuffled = self.table.sample(frac=1, random_state=rng)
        place = shuffled.groupby(["government", "side"]).cumcount().reindex(self.table.index)
        return self.subset((place < MOST_SPEAKERS).to_numpy())


def headcount(table: pd.DataFrame, sides: tuple[str, str]) -> dict[str, dict[str, int]]:
    """Under each side's government, the number of speakers on each side."""
    counts = table.groupby(["government", "side"])["author"].nunique().to_dict()
    return {period: {side: counts.get((period, side), 0) for side in sides} for period in sides}
