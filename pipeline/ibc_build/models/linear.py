"""The logistic regression baselines (Iyyer et al. 2014, section 4.1), and one on tf-idf.

A phrase's features are those of its tokens, so these models label phrases too.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array
from scipy.special import softmax

from ibc_build.corpus.words import Words
from ibc_build.models.base import Arrays, Fit, by_tree, contains
from ibc_build.models.pseudo_words import Feature, pseudo_words
from ibc_build.models.regression import choose_penalty, regress
from ibc_build.models.training_data import TrainingData
from ibc_build.models.vectors import Vectors, numbered, tokens, vocabulary_of
from ibc_build.treebank.trees import Span, Tree
from ibc_build.util.arrays import Floats
from ibc_build.util.batches import in_chunks

TF_IDF_PENALTY = 0.45
TF_IDF_PHRASE_WEIGHT = 0.4
_TREES_AT_ONCE = 2000


@dataclass(frozen=True)
class TokenCounts:
    """Logistic regression on token counts. Subclasses change the features or their weighting."""

    labels: list[str]
    vocabulary: list[str]
    weights: Floats
    """[word, label]"""
    bias: Floats
    _counts_repeats: ClassVar[bool] = True

    @property
    def dimensions(self) -> int:
        return len(self.vocabulary)

    def predict(self, trees: Sequence[Tree]) -> list[dict[Span, Floats]]:
        return by_tree([tree.spans() for tree in trees], softmax(self.scores(trees), axis=1))

    def scores(self, trees: Sequence[Tree], phrases: bool = True) -> Floats:
        """[span, label]: the logits for each span of each tree in turn, or for the roots alone."""
        scores = [np.empty((0, len(self.labels)))]
        for chunk in in_chunks(trees, _TREES_AT_ONCE):
            spans = [tree.spans() if phrases else [tree.span] for tree in chunk]
            counts = self.count(chunk, spans, self.vocabulary)
            scores.append(self._weigh(counts) @ self.weights + self.bias)
        return np.concatenate(scores)

    def arrays(self) -> Arrays:
        return {"weights": self.weights, "bias": self.bias}

    @classmethod
    def from_arrays(cls, labels: list[str], vocabulary: list[str], arrays: Arrays) -> Self:
        return cls(labels, vocabulary, arrays["weights"], arrays["bias"])

    @classmethod
    def fit(cls, data: TrainingData) -> Fit[Self]:
        vocabulary = cls._vocabulary(data.trees)
        counts = cls.count(data.trees, data.spans, vocabulary)
        weights, bias, passes = regress(counts, data.targets(), choose_penalty(counts, data))
        return Fit(cls(data.labels, vocabulary, weights, bias), passes)

    @classmethod
    def count(
        cls, trees: Sequence[Tree], spans: Sequence[Sequence[Span]], vocabulary: Sequence[str]
    ) -> csr_array:
        """[span, feature]: how often each feature lies within each span of each tree."""
        column = numbered(vocabulary)
        columns, sizes = [np.empty(0, np.int32)], [np.zeros(1, np.intp)]
        for tree, wanted in zip(trees, spans, strict=True):
            known = [(a, b, column[name]) for a, b, name in cls._features(tree) if name in column]
            starts, ends, numbers = np.array(known, np.int32).reshape(-1, 3).T
            inside = contains(wanted, starts, ends)
            columns.append(numbers[inside.nonzero()[1]])
            sizes.append(inside.sum(axis=1))
        indices, bounds = np.concatenate(columns), np.concatenate(sizes).cumsum(dtype=np.int32)
        counts = csr_array((np.ones(len(indices)), indices, bounds), (len(bounds) - 1, len(column)))
        counts.sum_duplicates()
        return counts if cls._counts_repeats else counts.sign()

    @staticmethod
    def _features(tree: Tree) -> Iterator[Feature]:
        return ((position, position + 1, word) for position, word in enumerate(tokens(tree)))

    @classmethod
    def _vocabulary(cls, trees: Sequence[Tree]) -> list[str]:
        return sorted({name for tree in trees for _, _, name in cls._features(tree)})

    def _weigh(self, counts: csr_array) -> csr_array:
        return counts


class BagOfWords(TokenCounts):
    """Binary bag of words, with compounds split. It is a stronger baseline than counts."""

    _counts_repeats = False

    @staticmethod
    def _features(tree: Tree) -> Iterator[Feature]:
        for start, end, token in TokenCounts._features(tree):
            for word in _parts(token):
                yield start, end, word

    def predict_words(self, sentences: Words) -> Floats:
        """[sentence, label]: what `predict` gives at each root, with no tree and far faster."""
        words = sentences.split(_parts)
        shape = words.sentence_count, len(words.vocabulary)
        present = csr_array((np.ones(len(words.ids)), (words.sentence, words.ids)), shape).sign()
        rows = pd.Index(self.vocabulary).get_indexer(pd.Index(words.vocabulary))
        weights = self.weights[rows] * (rows >= 0)[:, None]
        probabilities: Floats = softmax(present @ weights + self.bias, axis=1)
        return probabilities


class BagOfPseudoWords(BagOfWords):
    @staticmethod
    def _features(tree: Tree) -> Iterator[Feature]:
        yield from BagOfWords._features(tree)
        yield from pseudo_words(tree)


@dataclass(frozen=True)
class TfIdf(TokenCounts):
    """Logistic regression on tf-idf of words, bigrams, and character 4- and 5-grams."""

    idf: Floats
    """Saved models call this array "rarity"."""

    def arrays(self) -> Arrays:
        return super().arrays() | {"rarity": self.idf}

    @classmethod
    def from_arrays(cls, labels: list[str], vocabulary: list[str], arrays: Arrays) -> Self:
        return cls(labels, vocabulary, arrays["weights"], arrays["bias"], arrays["rarity"])

    @classmethod
    def fit(cls, data: TrainingData) -> Fit[Self]:
        from sklearn.feature_extraction.text import TfidfTransformer

        trees, vocabulary = data.trees, cls._vocabulary(data.trees)
        counts = cls.count(trees, data.spans, vocabulary)
        idf = TfidfTransformer().fit(counts[data.roots]).idf_
        features, targets = _tf_idf(counts, idf), data.targets(TF_IDF_PHRASE_WEIGHT)
        # With this many weights, L-BFGS takes several times as long to the same optimum.
        weights, bias, passes = regress(features, targets, TF_IDF_PENALTY, "newton-cg")
        return Fit(cls(data.labels, vocabulary, weights, bias, idf), passes)

    @classmethod
    def count(
        cls, trees: Sequence[Tree], spans: Sequence[Sequence[Span]], vocabulary: Sequence[str]
    ) -> csr_array:
        """Words repeat, so each distinct one is cut into runs of characters only once."""
        words = vocabulary_of(trees)
        runs = list(map(_character_runs, words))
        rows = np.repeat(np.arange(len(words), dtype=np.int32), list(map(len, runs)))
        columns = pd.Index(vocabulary).get_indexer(pd.Index(list(chain(*runs)))).astype(np.int32)
        known = columns >= 0
        cells = np.ones(known.sum()), (rows[known], columns[known])
        in_words = csr_array(cells, (len(words), len(vocabulary)))
        counts = super().count(trees, spans, vocabulary)
        counts += TokenCounts.count(trees, spans, words) @ in_words
        counts.sort_indices()
        return counts

    @staticmethod
    def _features(tree: Tree) -> Iterator[Feature]:
        words = list(tokens(tree))
        yield from ((start, start + 1, word) for start, word in enumerate(words))
        yield from ((start, start + 2, " ".join(two)) for start, two in enumerate(pairwise(words)))

    @classmethod
    def _vocabulary(cls, trees: Sequence[Tree]) -> list[str]:
        runs = map(_character_runs, vocabulary_of(trees))
        return sorted({*super()._vocabulary(trees), *chain(*runs)})

    def _weigh(self, counts: csr_array) -> csr_array:
        return _tf_idf(counts, self.idf)


@dataclass(frozen=True)
class MeanVector:
    labels: list[str]
    vectors: Vectors
    weights: Floats
    """[dimension, label]"""
    bias: Floats

    @property
    def vocabulary(self) -> list[str]:
        return self.vectors.words

    @property
    def dimensions(self) -> int:
        return self.vectors.dimensions

    def predict(self, trees: Sequence[Tree]) -> list[dict[Span, Floats]]:
        spans, words = [tree.spans() for tree in trees], vocabulary_of(trees)
        scores = _shares(trees, spans, words) @ (self.vectors.of(words) @ self.weights)
        return by_tree(spans, softmax(scores + self.bias, axis=1))

    def arrays(self) -> Arrays:
        return {"words": self.vectors.matrix, "weights": self.weights, "bias": self.bias}

    @classmethod
    def from_arrays(cls, labels: list[str], vocabulary: list[str], arrays: Arrays) -> Self:
        return cls(labels, Vectors(vocabulary, arrays["words"]), arrays["weights"], arrays["bias"])

    @classmethod
    def fit(cls, data: TrainingData) -> Fit[Self]:
        assert data.vectors
        trees, words = data.trees, vocabulary_of(data.trees)
        means = _shares(trees, data.spans, words) @ data.vectors.of(words)
        centre, spread = means.mean(axis=0), means.std(axis=0).mean() or 1
        means = (means - centre) / spread
        weights, bias, passes = regress(means, data.targets(), choose_penalty(means, data))
        weights /= spread
        return Fit(cls(data.labels, data.vectors, weights, bias - centre @ weights), passes)


@lru_cache(maxsize=2**16)
def _parts(token: str) -> list[str]:
    return re.findall(r"\w+", token) or [token]


def _character_runs(word: str) -> list[str]:
    """
    >>> _character_runs("tax")
    ['#<tax', '#tax>', '#<tax>']
    """
    marked = f"<{word}>"
    return [f"#{marked[n : n + size]}" for size in (4, 5) for n in range(len(marked) + 1 - size)]


def _tf_idf(counts: csr_array, idf: Floats) -> csr_array:
    from sklearn.feature_extraction.text import TfidfTransformer

    transformer = TfidfTransformer(sublinear_tf=True)
    transformer.idf_ = idf
    return csr_array(transformer.transform(counts))


def _shares(
    trees: Sequence[Tree], spans: Sequence[Sequence[Span]], words: Sequence[str]
) -> csr_array:
    """[span, word]: what share of the span's tokens are that word."""
    counts = TokenCounts.count(trees, spans, words)
    return csr_array(diags_array(1 / counts.sum(axis=1)) @ counts)
