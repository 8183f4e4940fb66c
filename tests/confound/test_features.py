import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from ibc_build.confound.features import VECTORIZERS, Vectorizer, VectorizerConfig

COUNTS = np.array([[3, 1, 0]] * 2 + [[1, 0, 0]] * 3 + [[2, 2, 4]], np.float32)
PERIOD = np.arange(6) < 5


def vectors(counts=COUNTS, **config):
    return (
        Vectorizer(sparse.csr_array(counts), PERIOD).vectors(VectorizerConfig(**config)).toarray()
    )


@pytest.mark.parametrize(
    ("weighting", "last"), [("boolean", [1, 1, 0]), ("tf", [2, 2, 0]), ("tf-norm", [0.25, 0.25, 0])]
)
def test_a_word_that_only_the_other_period_has_is_unknown(weighting, last):
    assert vectors(weighting=weighting, rare_words=True)[-1].tolist() == last


def test_tf_idf_is_scikit_learns():
    expected = TfidfTransformer().fit(COUNTS[PERIOD, :2]).transform(COUNTS[:, :2]).toarray()
    assert vectors(rare_words=True)[:, :2] == pytest.approx(expected, abs=1e-6)


def test_rare_and_common_words_can_be_dropped():
    assert vectors(weighting="tf")[0].tolist() == [3, 0, 0]
    counts = np.tile(np.arange(1, 504, dtype=np.float32), (6, 1))
    assert np.flatnonzero(vectors(counts, common_words=False)[0]).tolist() == [0, 1, 2]


def test_every_kernel_holds_the_inner_products_of_its_vectors():
    counts = np.random.default_rng(0).poisson(30 / np.arange(1, 2001), (90, 2000))
    period = np.arange(90) < 60
    vectorizer = Vectorizer(sparse.csr_array(counts.astype(np.float32)), period)
    for config in VECTORIZERS:
        plain = vectorizer.vectors(config).toarray()
        np.testing.assert_allclose(vectorizer.kernel(config), plain @ plain[period].T, rtol=1e-4)
