"""The paper's ways to turn a document into a vector (Hirst et al., sections 3.1, 3.2 and 5.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from ibc_build.confound.kernels import InnerProducts, Weighting, inner_products, users
from ibc_build.confound.speakers import Documents
from ibc_build.util.arrays import Flags, Floats

WEIGHTINGS = ("boolean", "tf", "tf-norm", "tf-idf")
COMMON_WORDS = 500
RARE_BELOW = 5
"""A word is rare if fewer documents than this have it."""

type Band = tuple[bool, bool]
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

    @property
    def unscaled_weighting(self) -> str:
        return self.weighting.removesuffix("-norm")

    def keeps(self, common: bool, rare: bool) -> bool:
        return (self.common_words or not common) and (self.rare_words or not rare)


DEFAULT = VectorizerConfig()


class Vectorizer:
    """Treats documents as vectors, with the vocabulary and idf of the training `period`."""

    def __init__(
        self,
        counts: sparse.csc_array,
        period: Flags,
        configs: Sequence[VectorizerConfig] = (DEFAULT,),
    ):
        """Inner products are sums over words, so each band's part is shared by all `configs`."""
        self._counts, self._period, self._lengths = counts, period, counts.sum(axis=1)
        uses, having = period @ counts, users(counts[period])
        self._idf = (np.log((1 + period.sum()) / (1 + having)) + 1).astype(np.float32)
        is_common = np.zeros(len(having), bool)
        is_common[pd.Series(uses).nlargest(COMMON_WORDS).index] = True
        self._bands = {
            (common, rare): (having > 0) & (is_common == common) & ((having < RARE_BELOW) == rare)
            for common, rare in product((False, True), repeat=2)
        }
        weightings = {
            "boolean": Weighting(boolean=True),
            "tf": Weighting(),
            "tf-idf": Weighting(factors=self._idf),
        }
        self._parts: dict[Band, dict[str, InnerProducts]] = {}
        for band, words in self._bands.items():
            if names := {each.unscaled_weighting for each in configs if each.keeps(*band)}:
                parts = inner_products(counts, words, period, [weightings[name] for name in names])
                self._parts[band] = dict(zip(names, parts, strict=True))

    def kernel(self, config: VectorizerConfig = DEFAULT) -> Floats:
        """The inner products of every document's vector with those of the training period."""
        products, squares = self._unscaled(config)
        scale = self._scale(config, squares)
        products *= scale[:, None]
        products *= scale[self._period]
        return products

    def weighted_sum(self, weights: Floats) -> Floats:
        """The sum of the training period's default vectors, each times its weight."""
        factors = np.zeros(len(self._period))
        factors[self._period] = weights
        factors *= self._scale(DEFAULT, self._unscaled(DEFAULT).with_itself)
        kept = np.any([words for band, words in self._bands.items() if DEFAULT.keeps(*band)], 0)
        return np.asarray(factors @ self._counts * self._idf * kept)

    def _unscaled(self, config: VectorizerConfig) -> InnerProducts:
        bands = (band for band in self._bands if config.keeps(*band))
        parts = (self._parts[band][config.unscaled_weighting] for band in bands)
        return InnerProducts(*(np.sum(each, 0, float) for each in zip(*parts, strict=True)))

    def _scale(self, config: VectorizerConfig, squares: Floats) -> Floats:
        """What each document's weighted counts are multiplied by, given their sum of squares."""
        if config.weighting == "tf-norm":
            return reciprocal(self._lengths)
        return np.ones_like(squares) if config.is_raw else reciprocal(np.sqrt(squares))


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
