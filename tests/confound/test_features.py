from dataclasses import asdict

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from ibc_build.confound import kernels
from ibc_build.confound.features import VECTORIZERS, Vectorizer, VectorizerConfig

COUNTS = np.array([[3, 1, 0]] * 2 + [[1, 0, 0]] * 3 + [[2, 2, 4]], np.float32)
PERIOD = np.arange(6) < 5


def vectors(counts=COUNTS, period=PERIOD, **config):
    """The documents' vectors, made in the obvious way."""
    config, users = VectorizerConfig(**config), (counts[period] > 0).sum(axis=0)
    kept = users >= (1 if config.rare_words else 5)
    if not config.common_words:
        kept[np.argsort(-counts[period].sum(axis=0), kind="stable")[:500]] = False
    return {
        "boolean": (counts > 0) * kept * 1.0,
        "tf": counts * kept,
        "tf-norm": counts * kept / counts.sum(axis=1, keepdims=True),
        "tf-idf": TfidfTransformer().fit(counts[period]).transform(counts * kept).toarray(),
    }[config.weighting]


def vectorizer(counts, period):
    return Vectorizer(sparse.csc_array(counts.astype(np.float32)), period, VECTORIZERS)


@pytest.mark.parametrize(("weighting", "product"), [("boolean", 2), ("tf", 8), ("tf-norm", 0.25)])
def test_a_word_that_only_the_other_period_has_is_unknown(weighting, product):
    kernel = vectorizer(COUNTS, PERIOD).kernel(VectorizerConfig(weighting, rare_words=True))
    assert kernel[-1, 0] == product


def test_every_kernel_holds_the_inner_products_of_its_vectors(monkeypatch):
    monkeypatch.setattr(kernels, "_DENSE_WORDS_AT_ONCE", 100)
    rng = np.random.default_rng(0)
    counts, period = rng.poisson(30 / np.arange(1, 2001), (90, 2000)), rng.random(90) < 0.7
    words = vectorizer(counts, period)
    for config in VECTORIZERS:
        plain = vectors(counts, period, **asdict(config))
        np.testing.assert_allclose(words.kernel(config), plain @ plain[period].T, rtol=1e-4)
    weights = rng.normal(size=period.sum())
    expected = weights @ vectors(counts, period)[period]
    np.testing.assert_allclose(words.weighted_sum(weights), expected, atol=1e-5)
