"""What triage learns on: the ranker's output in English, and character n-grams elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import logit

from ibc_build.corpus.words import Words
from ibc_build.io.cache import open_cache
from ibc_build.selection import ranker
from ibc_build.study.scheme import Scheme
from ibc_build.treebank.tokens import sentence_id
from ibc_build.util.arrays import Floats, Integers
from ibc_build.util.batches import in_chunks

_LEFT_OR_RIGHT = {"left", "right", "liberal", "conservative", "progressive"}
HASHES = 2**16
_TEXTS_AT_ONCE = 20_000
_RECORD = np.dtype([("logit", "<f4"), ("vector", "i1", ranker.DIMENSIONS)])


@dataclass(frozen=True)
class Features:
    prior: Floats
    """[sentence]: the log odds of taking a side by a screening model, or else the ranker, or 0."""
    vectors: Floats | sparse.csr_array
    """[sentence, dimension], each of length 1."""

    def __getitem__(self, rows: Integers) -> Self:
        return type(self)(self.prior[rows], self.vectors[rows])

    def __add__(self, more: Self) -> Self:
        stack: Any = sparse.vstack if sparse.issparse(self.vectors) else np.vstack
        return type(self)(np.append(self.prior, more.prior), stack([self.vectors, more.vectors]))


def is_left_or_right(codebook: Scheme) -> bool:
    """Whether workers are asked just what the ranker learnt to predict."""
    return not codebook.is_scale and set(codebook.positions) <= _LEFT_OR_RIGHT


def ranker_fits(codebook: Scheme) -> bool:
    """The ranker finds sentences that argue for the left or the right, which are also likely to
    show a party. It knows nothing of topics, and would rob a scale of its middle."""
    asks_for_sides = not codebook.is_scale and set(codebook.positions) <= set(codebook.sides)
    return asks_for_sides or is_left_or_right(codebook)


@dataclass(frozen=True)
class Featurizer:
    language: str
    cache: Path | None = None
    scheduler: str | None = None
    codebook: Scheme = field(default_factory=Scheme)
    screened: Mapping[str, float] = field(default_factory=dict)
    """A language model's probability that a sentence takes a side, by id."""

    @property
    def has_prior(self) -> bool:
        return self.has_ranker or bool(self.screened)

    @property
    def has_ranker(self) -> bool:
        return self.language == ranker.LANGUAGE and ranker_fits(self.codebook)

    def encode(self, texts: Sequence[str]) -> Features:
        features = self._ranked(texts) if self.has_ranker else _hashed(texts)
        if self.screened:
            given = np.array([self.screened.get(sentence_id(text), np.nan) for text in texts])
            return Features(
                np.where(np.isnan(given), features.prior, logit(given)), features.vectors
            )
        return features

    def _ranked(self, texts: Sequence[str]) -> Features:
        """New sentences also go through the cache's rounding, so the cache changes no result."""
        packed = bytearray()
        with open_cache(self.cache, "rankings", bytes, ranker.fingerprint()) as cache:
            for chunk in in_chunks(texts, _TEXTS_AT_ONCE):
                known = cache.get(chunk)
                if new := [text for text in dict.fromkeys(chunk) if text not in known]:
                    made = dict(zip(new, _pack(ranker.rank(new, self.scheduler)), strict=True))
                    cache.add(made)
                    known |= made
                packed += b"".join(known[text] for text in chunk)
        records = np.frombuffer(packed, _RECORD)
        vectors = records["vector"].astype(np.float32)
        vectors /= np.sqrt(np.einsum("sd,sd->s", vectors, vectors))[:, None]
        return Features(records["logit"].astype(float), vectors)


def _pack(ranking: ranker.Ranking) -> list[bytes]:
    """A byte for each dimension keeps the cache of a million sentences to about 500 MB."""
    records = np.empty(len(ranking.vectors), _RECORD)
    records["logit"] = logit(ranking.probability.clip(1e-6, 1 - 1e-6))
    largest = np.abs(ranking.vectors).max(axis=1, keepdims=True)
    records["vector"] = np.rint(127 * ranking.vectors / largest)
    return [record.tobytes() for record in records]


def word_counts(words: Words) -> sparse.csr_array:
    """The bag-of-words matrix [sentence, word]."""
    shape = words.sentence_count, len(words.vocabulary)
    return sparse.csr_array(
        (np.ones(len(words.ids), np.float32), (words.sentence, words.ids)), shape
    )


def _hashed(texts: Sequence[str]) -> Features:
    """Which runs of four characters each sentence has in its words. A short word counts whole."""
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.preprocessing import normalize

    if not texts:
        return Features(np.zeros(0), sparse.csr_array(np.zeros((0, HASHES), np.float32)))
    words = Words.of(texts)
    hasher = HashingVectorizer(
        analyzer="char_wb", ngram_range=(4, 4), n_features=HASHES, norm=None, dtype=np.float32
    )
    present = (word_counts(words) @ hasher.transform(words.vocabulary)).sign()
    return Features(np.zeros(len(texts)), sparse.csr_array(normalize(present)))
