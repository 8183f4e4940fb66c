import numpy as np
import pytest
from nltk.metrics import BigramAssocMeasures

from ibc_build.corpus.words import Words, stop_words
from ibc_build.selection.bigrams import BigramCounts, find, log_likelihood_ratio, stickiest


@pytest.mark.parametrize(("both", "sign"), [(8, 1), (20, 1), (1, -1)])
def test_the_ratio_is_nltks_with_a_sign(both, sign):
    [ours] = log_likelihood_ratio(np.array([both]), np.array([20]), np.array([300]), 1000)
    assert ours == pytest.approx(sign * BigramAssocMeasures.likelihood_ratio(both, (20, 300), 1000))


def test_sticky_is_not_the_same_as_frequent():
    sentences = ["death tax"] * 3 + ["new law"] * 4 + ["new to law", "law of the new"] * 2
    words = Words.of([*sentences, "rare pair", "red, green", "red, green"])
    assert stickiest([BigramCounts.of(words, words.content_words(stop_words("en")))], 10) == [
        "death tax",
        "new law",
    ]


def test_a_bigram_stays_within_a_sentence():
    words = Words.of(["the Death Tax.", "death", "tax", "death, tax", "death"])
    assert [each.tolist() for each in find(["no such", "death tax"], words)] == [[0], [1]]
