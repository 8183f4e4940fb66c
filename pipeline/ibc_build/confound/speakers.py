"""One document for each speaker and government (Hirst et al., section 3.1).

A period is all the time in which one side governed, and goes by that side's name.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import regex
import Stemmer
from scipy import sparse

from ibc_build.corpus.words import Words
from ibc_build.selection.lexicon import Lexicon
from ibc_build.treebank.tokens import is_word
from ibc_build.util.arrays import Flags, Integers

SPEAKER = ["government", "side", "author"]
USUAL_MIN_WORDS = 500
MOST_SPEAKERS = 600
"""The limit for each side in each period, because the SVM's memory is quadratic in speakers."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_PIECE = regex.compile(rf"[{_UNSPACED}]\p{{M}}*|[^{_UNSPACED}']+")


@dataclass(frozen=True)
class Documents:
    table: pd.DataFrame
    """A row for each document, with its `government`, `side` and `author`. The side of another
    party is empty."""
    vocabulary: list[str]
    counts: sparse.csr_array
    """Documents by words."""
    categories: pd.DataFrame
    """How often each document uses each of the lexicon's categories."""

    @classmethod
    def of(
        cls,
        speeches: pd.DataFrame,
        texts: Iterable["pd.Series[str]"],
        lexicon: Lexicon | None,
        language: str,
    ) -> Self:
        """A document for each speaker and any `section`. The speeches' `texts` come in batches."""
        groups = speeches.groupby(list(speeches.filter([*SPEAKER, "section"])))
        document_of, size = groups.ngroup(), groups.ngroups
        numbers: dict[str, int] = {}
        counts = _tally(np.zeros(0, int), np.zeros(0, int), size, 0)
        categories = pd.DataFrame(0.0, range(size), sorted(lexicon.categories if lexicon else ()))
        for batch in texts:
            tokens, documents = Words.of(batch), document_of[batch.index].to_numpy()
            words = Words.each(tokens.vocabulary).split(lambda token: _words_in(token, language))
            ids = np.array([numbers.setdefault(w, len(numbers)) for w in words.vocabulary], int)
            in_token = _tally(words.sentence, ids[words.ids], words.sentence_count, len(numbers))
            uses = _tally(documents[tokens.sentence], tokens.ids, size, len(tokens.vocabulary))
            counts.resize((size, len(numbers)))  # type: ignore[arg-type]
            counts += (uses @ in_token).sorted_indices()
            for name, hits in (lexicon.counts(tokens) if lexicon else {}).items():
                categories[name] += np.bincount(documents, hits, size)
        vocabulary, table = sorted(numbers), groups.size().index.to_frame(index=False)
        return cls(table, vocabulary, counts[:, [numbers[w] for w in vocabulary]], categories)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def lengths(self) -> Integers:
        return np.asarray(self.counts.sum(axis=1), int)

    def marked(self, column: str, value: str) -> Flags:
        return (self.table[column] == value).to_numpy()

    def subset(self, keep: Flags) -> Self:
        return replace(
            self, table=self.table[keep], counts=self.counts[keep], categories=self.categories[keep]
        )

    def by_speaker(self) -> Self:
        """Join each speaker's documents in each period. A speaker who changed side counts twice."""
        speakers = self.table.groupby(SPEAKER)
        join = _indicator(speakers.ngroup().to_numpy(), speakers.ngroups).T.tocsr()
        table = speakers.size().reset_index().filter(SPEAKER)
        categories = pd.DataFrame(join @ self.categories.to_numpy(), None, self.categories.columns)
        return replace(self, table=table, counts=join @ self.counts, categories=categories)

    def stemmed(self, language: str) -> Self | None:
        """A copy with Snowball stems for words, or None if the language has no stemmer."""
        try:
            stemmer = Stemmer.Stemmer(language)
        except (KeyError, UnicodeError):
            return None
        numbers, stems = pd.factorize(np.array(stemmer.stemWords(self.vocabulary), object))
        counts = self.counts @ _indicator(numbers, len(stems))
        return replace(self, vocabulary=stems.tolist(), counts=counts)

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


def _words_in(token: str, language: str) -> Iterable[str]:
    """Without punctuation. Outside English, an apostrophe ends a word, and so does each character
    of a script that has no spaces.

    >>> list(_words_in("l'état", "fr")), list(_words_in("政府", "zh"))
    (['l', 'état'], ['政', '府'])
    """
    return filter(is_word, [token] if language == "en" else _PIECE.findall(token))


def _tally(rows: Integers, columns: Integers, height: int, width: int) -> sparse.csr_array:
    """How often each pair of a row and a column occurs."""
    cells, counts = np.unique(rows.astype(np.int64) * width + columns, return_counts=True)
    return sparse.csr_array((counts.astype(np.float32), np.divmod(cells, width)), (height, width))


def _indicator(groups: Integers, size: int) -> sparse.csr_array:
    """A row for each item, with a 1 in its group's column."""
    return _tally(np.arange(len(groups)), groups, len(groups), size)
