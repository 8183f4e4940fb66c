"""The paper's ways to turn a document into a vector (Hirst et al., sections 3.1, 3.2 and 5.1)."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import StandardScaler

from ibc_build.confound.speakers import Documents
from ibc_build.util.arrays import Flags

WEIGHTINGS = ("boolean", "tf", "tf-norm", "tf-idf")
COMMON_WORDS = 500
RARE_BELOW = 5
"""A word is rare if fewer documents than this have it."""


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

    def vectors(self, counts: sparse.csr_array, period: Flags) -> sparse.csr_array:
        """Vectorise every document, with vocabulary and idf taken from the training `period`."""
        uses, documents = counts[period].sum(axis=0), (counts[period] > 0).sum(axis=0)
        kept = documents >= (1 if self.rare_words else RARE_BELOW)
        if not self.common_words:
            kept[np.argsort(-uses, kind="stable")[:COMMON_WORDS]] = False
        vectors = (counts.sign() if self.weighting == "boolean" else counts) * kept
        if self.weighting == "tf-norm":
            vectors = vectors * reciprocal(counts.sum(axis=1))[:, None]
        if self.weighting == "tf-idf":
            vectors = TfidfTransformer().fit(counts[period]).transform(vectors)
        return sparse.csr_array(vectors)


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


def standardised(features: pd.DataFrame, period: Flags) -> sparse.csr_array:
    """Z-scores by the training period, so that a few large categories do not dominate."""
    values = features.to_numpy()
    return sparse.csr_array(StandardScaler().fit(values[period]).transform(values))


def reciprocal(values: np.ndarray) -> np.ndarray:
    """1 / values, with 0 where a value is 0."""
    return np.asarray(np.divide(1, values, out=np.zeros_like(values), where=values > 0))
