import numpy as np
import pytest
from treebanks import sentence

from ibc_build.models.hyperparameters import Hyperparameters
from ibc_build.models.linear import BagOfPseudoWords, BagOfWords, TokenCounts
from ibc_build.models.ngrams import partisan_ngrams
from ibc_build.models.pseudo_words import pseudo_words
from ibc_build.models.regression import PENALTIES, choose_penalty
from ibc_build.models.training_data import TrainingData
from ibc_build.models.vectors import Vectors
from ibc_build.treebank.trees import Span, read_tree

LABELS = ["left", "right"]
MODEL = TokenCounts(LABELS, ["greed", "tax"], np.array([[0, -2.0], [0, 1.0]]), np.zeros(2))


def data(sentences):
    return TrainingData(sentences, LABELS, Hyperparameters(), np.random.default_rng(0))


def test_a_phrase_is_scored_by_its_own_words():
    [nodes] = MODEL.predict([read_tree("(S (NP (X Tax) (X tax)) (X greed) (X zib))")])
    log_odds = {tuple(span): round(np.log(p[1] / p[0]), 6) for span, p in nodes.items()}
    assert log_odds == {(0, 4): 0, (0, 2): 2, (0, 1): 1, (1, 2): 1, (2, 3): -2, (3, 4): 0}


def test_a_bag_of_words_has_each_word_once_and_looks_into_compounds():
    tree = sentence("tax anti-tax greed-driven", "left").tree
    assert BagOfWords.count([tree], [[tree.span]], MODEL.vocabulary).toarray().tolist() == [[1, 1]]


def test_partisan_ngrams_are_nodes_of_each_length_and_each_is_listed_once():
    texts = ["Tax tax hikes", "tax tax hikes", "tax on greed", "a tax bill", "greed greed !"]
    table = partisan_ngrams(MODEL, [sentence(text, "left").tree for text in texts], (1, 3), 1)
    assert table == {
        1: {"left": [("greed", 0.8808)], "right": [("Tax", 0.7311)]},
        3: {"left": [("tax on greed", 0.7311)], "right": [("Tax tax hikes", 0.8808)]},
    }


@pytest.mark.parametrize(
    ("verb_phrase", "expected"),
    [
        ("(VP (VBD died))", {"died:subject", "subject:men", "NOOBJ-died"}),
        (
            "(VP (VBD were) (VP (VBN shot) (PP (IN by) (NP (NNS police)))))",
            {"shot:passive-subject", "passive-subject:men", "shot:by", "by:police", "NOOBJ-shot"},
        ),
        (
            "(VP (VBP have) (VP (VBN shot) (NP (PRP us))))",
            {"shot:subject", "subject:men", "shot:object", "object:us", "TRANS-shot"},
        ),
    ],
)
def test_pseudo_words_say_who_did_what(verb_phrase, expected):
    subject = "(NP (NP (JJ old) (NNS men)) (PP (IN of) (NP (NNP Ohio))))"
    assert {
        name for *_, name in pseudo_words(read_tree(f"(S {subject} {verb_phrase})"))
    } == expected


def test_only_pseudo_words_tell_subject_from_object():
    trees = [
        read_tree(f"(S (NP (NN {a})) (VP (VBZ hurts) (NP (NN {b}))))")
        for a, b in [("state", "market"), ("market", "state")]
    ]
    spans, features = [[Span(0, 3)]] * 2, ["market", "state", "subject:state"]
    assert BagOfWords.count(trees, spans, features).toarray().tolist() == [[1, 1, 0], [1, 1, 0]]
    assert BagOfPseudoWords.count(trees, spans, features).toarray()[:, 2].tolist() == [1, 0]


def test_the_penalty_is_strong_for_noise_and_weak_for_signal():
    taught = data([sentence(i, LABELS[i % 2]) for i in range(120)])
    noise = np.random.default_rng(0).normal(size=(120, 50))
    assert choose_penalty(noise, taught) >= PENALTIES[1]
    assert choose_penalty(taught.targets(), taught) == PENALTIES[-1]


def test_the_built_in_vectors_cover_rare_words_and_put_like_ones_together():
    words = ["taxes", "taxation", "anti-taxation", "taxations", "church"]
    vectors = Vectors.built_in().of(words)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    *alike, unlike = vectors[1:] @ vectors[0]
    assert min(alike) > unlike + 0.1
