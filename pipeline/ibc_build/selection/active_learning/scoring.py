"""The ranker as adapted to one study, for drawing its tasks."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.special import expit

from ibc_build.corpus.words import stop_words
from ibc_build.selection.active_learning.dualist import Learner, Pool
from ibc_build.selection.active_learning.features import HASHES, Featurizer
from ibc_build.selection.active_learning.labels import TriageLabel, missing_class
from ibc_build.selection.ranker import DIMENSIONS, Ranking
from ibc_build.study.scheme import Scheme
from ibc_build.util.arrays import Floats


def score(
    texts: Sequence[str],
    language: str,
    labels: Sequence[TriageLabel] = (),
    cache: Path | None = None,
    scheduler: str | None = None,
    codebook: Scheme | None = None,
    screened: Mapping[str, float] | None = None,
) -> Ranking | None:
    """Each text's probability of taking a side, and a dense vector for finding topics.

    The labels need not be of these texts. A text that has a label gets 1 or 0. The result is None
    if there is nothing to go by: the ranker does not fit the language or the codebook, no model has
    `screened`, and the labels lack a class.
    """
    featurizer = Featurizer(language, cache, scheduler, codebook or Scheme(), screened or {})
    if not featurizer.has_prior and missing_class(labels):
        return None
    pool = Pool(texts, featurizer, stop_words(language))
    logits = Learner(featurizer).fit(labels).logits(pool)
    return Ranking(expit(logits), _dense(pool.features.vectors))


def _dense(vectors: Floats | sparse.csr_array) -> Floats:
    """Hashed n-grams are hashed again, into as many dimensions as the ranker's vectors have."""
    if isinstance(vectors, np.ndarray):
        return vectors
    from sklearn.preprocessing import normalize

    folding = sparse.eye_array(DIMENSIONS, dtype=np.float32, format="csr")[
        np.arange(HASHES) % DIMENSIONS
    ]
    return np.asarray(normalize((vectors @ folding).toarray()))
