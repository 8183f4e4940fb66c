"""The paper's ways to turn a document into a vector (Hirst et al., sections 3.1, 3.2 and 5.1)."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from ibc_build.confound.speakers import Documents
from ibc_build.confound.svm import inner_products
from ibc_build.util.arrays import Flags, Floats

WEIGHTINGS = ("boolean", "tf", "tf-norm", "tf-idf")
COMMON_WORDS = 500
RARE_BELOW = 5
"""A word is rare if fewer documents than this have it."""

Band = tuple[bool, bool]
"""A class of words: whether they are common, and whether they are rare."""


@dataclass(frozen=True)
class VectorizerConfig:
    """How to weight and filter words. The defaults are those of the paper's tables."""

    weighting: str = "tf-idf"
    stemmed: bool = False
    common_words: bool = True
    rare_words: bool = False

    @property
    def is_raw(self) -> bool:
        """Whether its vectors grow with a document's length."""
        return self.weighting in ("boolean", "tf")

    def keeps(self, common: bool, rare: bool) -> bool:
        return (self.common_words or not common) and (self.rare_words or not rare)


class Vectorizer:
    """Turns documents into vectors, with the vocabulary and idf of the training `period`."""

    def __init__(self, counts: sparse.csr_array, period: Flags):
        self._counts, self._period = counts, period
        uses, users = counts[period].sum(axis=0), (counts[period] > 0).sum(axis=0)
        self._idf = (np.log((1 + period.sum()) / (1 + users)) + 1).astype(np.float32)
        is_common = np.zeros(len(uses), bool)
        is_common[np.argsort(-uses, kind="stable")[:COMMON_WORDS]] = True
        self._bands = {
            (common, rare): (users > 0) & (is_common == common) & ((users < RARE_BELOW) == rare)
            for common, rare in product((False, True), repeat=2)
        }
        self._parts: dict[tuple[str, Band], tuple[Floats, Floats]] = {}

    def vectors(self, config: VectorizerConfig) -> sparse.csr_array:
        kept = np.any([words for band, words in self._bands.items() if config.keeps(*band)], axis=0)
        vectors = self._weighted(config.weighting, kept)
        return sparse.csr_array(vectors * self._scale(config, _squares(vectors))[:, None])

    def kernel(self, config: VectorizerConfig) -> Floats:
        """The inner products of every document's vector with those of the training period.

        They are sums over words, so each band's share is computed once for all configurations.
        """
        weighting = config.weighting.removesuffix("-norm")
        parts = [self._part(weighting, band) for band in self._bands if config.keeps(*band)]
        products, squares = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
        scale = self._scale(config, squares)
        return np.asarray(products * np.outer(scale, scale[self._period]))

    def _part(self, weighting: str, band: Band) -> tuple[Floats, Floats]:
        if (weighting, band) not in self._parts:
            vectors = self._weighted(weighting, self._bands[band])
            self._parts[weighting, band] = inner_products(vectors, self._period), _squares(vectors)
        return self._parts[weighting, band]

    def _weighted(self, weighting: str, words: Flags) -> sparse.csr_array:
        vectors = self._counts.sign() if weighting == "boolean" else self._counts.copy()
        vectors.data *= (words * self._idf if weighting == "tf-idf" else words)[vectors.indices]
        vectors.eliminate_zeros()
        return vectors

    def _scale(self, config: VectorizerConfig, squares: Floats) -> Floats:
        """What each document's weighted counts are multiplied by, given their sum of squares."""
        if config.weighting == "tf-norm":
            return reciprocal(self._counts.sum(axis=1))
        return np.ones_like(squares) if config.is_raw else reciprocal(np.sqrt(squares))


def _squares(vectors: sparse.csr_array) -> Floats:
    return np.asarray(vectors.power(2).sum(axis=1))


VECTORIZERS = [
    VectorizerConfig(weighting, stemmed, common, rare)
    for stemmed, common, rare in product((False, True), (True, False), (False, True))
    for weighting in WEIGHTINGS
]


def lexicon_features(documents: Documents) -> dict[str, pd.DataFrame]:
    """The three sets of section 5.1, or those that the lexicon allows, as shares of all words."""
    shares = documents.categories.div(documents.lengths, axis=0)
    features = {"all categories": shares} if len(shares.columns) else {}
    if {"posemo", "negemo"} <= set(shares.columns):
        features["posemo and negemo"] = shares[["posemo", "negemo"]]
        features["posemo minus negemo"] = (shares["posemo"] - shares["negemo"]).to_frame()
    return features


def standardised_kernel(features: pd.DataFrame, period: Flags) -> Floats:
    """Inner products of z-scores by the training period, so that no large category dominates."""
    scores = StandardScaler().fit(features.to_numpy()[period]).transform(features.to_numpy())
    return np.asarray(scores @ scores[period].T)


def reciprocal(values: np.ndarray) -> np.ndarray:
    """1 / values, with 0 where a value is 0."""
    return np.asarray(np.divide(1, values, out=np.zeros_like(values), where=values > 0))
