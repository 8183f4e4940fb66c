from itertools import product
from random import Random

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from support import made_up_corpus

from ibc_build.selection import ranker
from ibc_build.selection.active_learning import classifier, dualist
from ibc_build.selection.active_learning.features import Features, Featurizer
from ibc_build.selection.active_learning.labels import CLASSES, TriageLabel
from ibc_build.selection.active_learning.scoring import score

THINGS = ["the budget", "abortion", "lunch", "welfare", "the museum", "gun control"]
FRAMES = [
    "We must abolish {}.",
    "The committee discussed {}.",
    "Greedy elites profit from {} while workers suffer.",
    "I thank my friend for his question on {}.",
    "Government has no business in {}.",
]
TEXTS = [frame.format(thing) for frame, thing in product(FRAMES, THINGS)]


def sentence(text, label):
    return TriageLabel("sentence", text, label)


@pytest.fixture(params=["en", "es"])
def learner(request):
    featurizer = Featurizer(request.param)
    return dualist.ActiveLearner(dualist.Pool(TEXTS, featurizer), featurizer)


def logits(learner, labels):
    return learner.fit(labels).logits(learner.pool)


def test_without_a_ranker_the_classifier_is_ridge_logistic_regression():
    rng = np.random.default_rng(0)
    features = Features(np.zeros(50), rng.normal(size=(50, 4)).astype(np.float32) / 2)
    biased = features.vectors[:, 0] + rng.normal(size=50) > 0
    scaled = np.c_[classifier.WEIGHT_SD * features.vectors, np.full(50, classifier.INTERCEPT_SD)]
    expected = LogisticRegression(fit_intercept=False).fit(scaled, biased).decision_function(scaled)
    fitted = classifier.Classifier.fit(features, biased)
    np.testing.assert_allclose(fitted.logits(features), expected, atol=0.02)


def test_labels_from_the_top_of_the_ranking_leave_the_rest_calibrated():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(10_000, 20)).astype(np.float32) / np.float32(20**0.5)
    features = Features(rng.normal(-1, 2, 10_000), vectors)
    truth = expit(0.7 * features.prior - 0.5 + 2 * vectors[:, 0])
    rest, top = np.split(np.argsort(features.prior), [8_000])
    fitted = classifier.Classifier.fit(features[top], rng.random(2_000) < truth[top])
    assert np.abs(expit(fitted.logits(features[rest])) - truth[rest]).mean() < 0.05


@pytest.mark.parametrize("seed", range(2))
def test_each_label_stands_and_moves_the_number_kept_its_own_way(learner, seed):
    rng, labels = Random(seed), []
    things = [("sentence", text) for text in TEXTS] + [("word", "lunch"), ("word", "abolish")]
    for kind, text in rng.sample(things, len(things)):
        before = dualist.count_kept(logits(learner, labels))
        labels.append(TriageLabel(kind, text, rng.choice(CLASSES)))
        after = logits(learner, labels)
        change = dualist.count_kept(after) - before
        assert change >= 0 if labels[-1].label == "biased" else change <= 0
        for each in labels:
            if each.kind == "sentence":
                assert (after[TEXTS.index(each.text)] >= 0) == (each.label == "biased")


def test_the_monotone_count_is_that_of_going_through_every_label():
    rng = Random(0)
    for size in list(range(12)) * 20:
        labels = [sentence("x", rng.choice(CLASSES)) for _ in range(size)]
        counts = [rng.randrange(10) for _ in range(size + 1)]
        expected = counts[0]
        for each, count in zip(labels, counts[1:], strict=True):
            expected = (max if each.label == "biased" else min)(expected, count)
        assert dualist.monotone_count(labels, lambda some, n=counts: n[len(some)]) == expected


@pytest.mark.parametrize(("label", "sign"), [("biased", 1), ("neutral", -1)])
def test_a_word_moves_its_own_sentences_and_no_others(learner, label, sign):
    change = logits(learner, [TriageLabel("word", "lunch", label)]) - logits(learner, [])
    assert np.sign(change).tolist() == [sign * ("lunch" in text) for text in TEXTS]


def test_the_questions_are_the_doubtful_sentences_and_the_telling_words():
    pool = dualist.Pool(
        ["greed ruins", "lunch menu", "greed menu", "lunch ruins"], Featurizer("es")
    )
    odds = np.array([np.inf, -3, 2, -1])
    assert dualist.sentences_to_ask(odds) == [3, 2, 1]
    assert dualist.words_to_ask(pool, odds, ["ruins"]) == {
        "biased": ["greed"],
        "neutral": ["lunch", "menu"],
    }


def test_with_no_labels_the_score_is_the_rankers_and_is_cached(tmp_path, monkeypatch):
    expected, cache = ranker.rank(TEXTS), tmp_path / "rankings.sqlite"
    first = score(TEXTS, "en", cache=cache)
    np.testing.assert_allclose(first.probability, expected.probability, atol=1e-5)
    np.testing.assert_allclose(first.vectors, expected.vectors, atol=0.01)
    asked, rank = [], ranker.rank
    monkeypatch.setattr(ranker, "rank", lambda texts, _: asked.extend(texts) or rank(texts))
    again = score([*TEXTS, "One more."], "en", cache=cache)
    assert asked == ["One more."]
    np.testing.assert_array_equal(again.vectors[:-1], first.vectors)
    monkeypatch.setattr(ranker, "fingerprint", lambda: "other weights")
    score(TEXTS, "en", cache=cache)
    assert asked[1:] == TEXTS


def test_another_language_is_scored_from_the_labels_alone(monkeypatch):
    monkeypatch.delattr(ranker, "rank")
    labels = [sentence("Los impuestos arruinan.", "biased"), sentence("Gracias, señor.", "neutral")]
    texts = ["Ese impuesto arruina todo.", "Muchas gracias, señora."]
    assert score(texts, "es", labels[:1]) is None
    ranking = score(texts, "es", labels)
    assert (ranking.probability > 0.5).tolist() == [True, False]
    np.testing.assert_allclose(np.linalg.norm(ranking.vectors, axis=1), 1, rtol=1e-5)


def test_labels_of_other_sentences_teach_what_the_ranker_does_not_know():
    corpus = made_up_corpus()["text"].tolist()
    texts = corpus[::5]
    labels = [sentence(text, CLASSES["Ohio" not in text]) for text in corpus if text not in texts]
    probability, in_ohio = score(texts, "en", labels).probability, np.char.find(texts, "Ohio") > 0
    assert probability[in_ohio].mean() > 1.5 * probability[~in_ohio].mean()
    assert probability.mean() == pytest.approx(in_ohio.mean(), abs=0.05)


@pytest.mark.parametrize(("label", "kept"), [("biased", len(TEXTS)), ("neutral", 0)])
def test_labels_of_one_class_keep_nearly_all_or_none(learner, label, kept):
    labels = [sentence(f"{text} Yes, {n}.", label) for text in TEXTS for n in range(2)]
    assert dualist.count_kept(logits(learner, labels)) == pytest.approx(kept, abs=3)
