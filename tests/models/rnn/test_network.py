from itertools import pairwise

import numpy as np
import pytest
from scipy.special import softmax

from ibc_build.models.rnn import adam, model, training
from ibc_build.models.rnn.network import Weights
from ibc_build.models.rnn.readout import ReadOut
from ibc_build.models.vectors import vocabulary_of
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.trees import Span, Tree, read_tree

LABELS = ["left", "right"]
L2 = 0.01


def random_tree(rng, start, end):
    if end - start == 1:
        leaf = Tree.leaf("X", rng.choice(list("abcdE")), start)
        return Tree.phrase("U", leaf) if rng.random() < 0.3 else leaf
    cuts = sorted({start, end, *rng.integers(start + 1, end, size=rng.integers(1, 4)).tolist()})
    return Tree.phrase("P", *(random_tree(rng, *ends) for ends in pairwise(cuts)))


@pytest.fixture
def case(monkeypatch):
    """Seven trees in three batches, with some phrases labelled, and weights in float64."""
    for module in model, training:
        monkeypatch.setattr(module, "TREES_AT_ONCE", 3)
    rng = np.random.default_rng(0)
    trees = [random_tree(rng, 0, size) for size in (2, 9, 1, 5, 12, 3, 1)]
    given = [
        {node.span: rng.choice([*LABELS, "neutral"]) for node in tree.nodes() if rng.random() < 0.3}
        | {tree.span: rng.choice(LABELS)}
        for tree in trees
    ]
    sentences = [
        Sentence("", tree, labels, probabilities={span: rng.uniform(0.5, 1) for span in labels})
        for tree, labels in zip(trees, given, strict=True)
    ]
    vocabulary = vocabulary_of(trees)
    with training.all_cores() as each:
        cost = training.objective(sentences, LABELS, vocabulary, 3, L2, each)
        yield sentences, vocabulary, cost, rng.normal(0, 0.7, cost.shape.size)


def plain_rnn(sentences, vocabulary, theta, shape):
    """The paper's equations, a node at a time: the cost, its gradient, and each node's vector."""
    flat = np.zeros_like(theta)
    w, g = Weights.of(theta, shape), Weights.of(flat, shape)
    losses, weights, vectors = [], [], []

    def visit(nodes, sentence, source):
        """The vector of these siblings together, and a function that sends an error down them."""
        span = Span(nodes[0].span.start, nodes[-1].span.end)
        source = span if span in sentence.labels else source
        label = sentence.labels[source]
        if len(nodes) == 1 and nodes[0].children:
            return visit(nodes[0].children, sentence, source)
        if len(nodes) == 1:
            word = vocabulary.index(nodes[0].word.lower())
            vector = w.words[word]
        else:
            children = visit(nodes[:1], sentence, source), visit(nodes[1:], sentence, source)
            (a, _), (b, _) = children
            vector = np.tanh(a @ w.compose[0] + b @ w.compose[1] + w.compose_bias)
        vectors[-1][span] = vector
        p = softmax(vector @ w.classify + w.classify_bias)

        def send(error):
            if label in LABELS:
                weights.append(sentence.probabilities[source] * (0.7 if source == span else 0.3))
                losses.append(-np.log(p[LABELS.index(label)]))
                miss = weights[-1] * (p - np.eye(2)[LABELS.index(label)])
                g.classify[:] += np.outer(vector, miss)
                g.classify_bias[:] += miss
                error = error + w.classify @ miss
            if len(nodes) == 1:
                g.words[word] += error
                return
            error = error * (1 - vector**2)
            g.compose_bias[:] += error
            for place, (child, send_on) in enumerate(children):
                g.compose[place] += np.outer(child, error)
                send_on(w.compose[place] @ error)

        return vector, send

    for sentence in sentences:
        vectors.append({})
        visit([sentence.tree], sentence, None)[1](np.zeros(shape.dimensions))
    cost = np.average(losses, weights=weights) + L2 / 2 * theta @ theta
    return cost, flat / sum(weights) + L2 * theta, vectors


def test_the_gradient_matches_finite_differences(case):
    *_, cost, theta = case
    steps = 1e-5 * np.eye(len(theta))
    slopes = [(cost(theta + step)[0] - cost(theta - step)[0]) / 2e-5 for step in steps]
    np.testing.assert_allclose(cost(theta)[1], slopes, atol=1e-8)


def test_a_pass_is_cut_short_only_above_its_ceiling(case):
    *_, cost, theta = case
    whole, gradient = cost(theta)
    assert 0 < cost(theta, 0)[0] < whole
    assert cost(theta, whole)[0] == whole
    np.testing.assert_array_equal(cost(theta, whole)[1], gradient)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_cost_and_gradient_match_a_plain_recursive_version(case, dtype):
    sentences, vocabulary, cost, theta = case
    value, gradient, _ = plain_rnn(sentences, vocabulary, theta, cost.shape)
    ours = cost(theta.astype(dtype))
    assert ours[0] == pytest.approx(value, rel=1e-5)
    assert ours[1].dtype == dtype
    np.testing.assert_allclose(ours[1], gradient, atol=1e-6)


@pytest.mark.parametrize("with_read_out", [False, True])
def test_predictions_match_the_plain_version(case, with_read_out):
    sentences, vocabulary, cost, theta = case
    w, (own, beneath) = Weights.of(theta, cost.shape), theta[:12].reshape(2, 3, 2)
    read_out = ReadOut(own, beneath, theta[-2:]) if with_read_out else None

    def plain_scores(span, vectors):
        if not read_out:
            return vectors[span] @ w.classify + w.classify_bias
        below = [vector for other, vector in vectors.items() if span.covers(other)]
        return vectors[span] @ own + sum(below) @ beneath / (4 * len(below)) ** 0.5 + read_out.bias

    rnn = model.RecursiveNetwork(LABELS, vocabulary, w, read_out)
    *_, expected = plain_rnn(sentences, vocabulary, theta, cost.shape)
    trees = [sentence.tree for sentence in sentences]
    for tree, ours, vectors in zip(trees, rnn.predict(trees), expected, strict=True):
        assert list(ours) == tree.spans()
        for span in ours:
            np.testing.assert_allclose(ours[span], softmax(plain_scores(span, vectors)), atol=1e-6)


def test_a_neutral_phrase_and_its_words_are_out_of_the_loss():
    tree = read_tree("(S (NP (X a) (X b)) (X c))")
    sentence = Sentence("", tree, {Span(0, 3): "right", Span(0, 2): "neutral"})
    cost = training.objective([sentence], LABELS, ["a", "b", "c"], 3, L2)
    np.testing.assert_allclose(cost.phrase_targets[0], [[0, 0], [0, 0.7]], atol=1e-6)
    np.testing.assert_allclose(cost.word_targets, [[0, 0], [0, 0], [0, 0.3]], atol=1e-6)


def test_adam_lowers_the_cost_and_moves_only_the_words_of_its_batches(case):
    _, vocabulary, cost, theta = case
    shape = cost.shape._replace(words=len(vocabulary) + 1)
    padded = np.concatenate([[7, 7, 7], theta])
    batch = adam.Batch(np.arange(1, shape.words), cost)
    adam.descend(padded, shape, adam.Rates(0.1, 0.03, 0.03), [batch] * 60)
    assert padded[:3].tolist() == [7, 7, 7]
    assert (padded[3:] != theta).all()
    assert cost(padded[3:])[0] < 0.7 * cost(theta)[0]
