import numpy as np
import pytest
from scipy.special import softmax

from ibc_build.core.trees import Span, Tree, read_tree
from ibc_build.methods.models import rnn
from ibc_build.methods.models.network import Weights
from ibc_build.methods.models.training import Training

LABELS = ["left", "right"]
TRAINING = Training(dimensions=3, l2=0.01)


def random_tree(rng, start, end):
    if end - start == 1:
        leaf = Tree.leaf("X", rng.choice(list("abcdE")), start)
        return Tree.phrase("U", leaf) if rng.random() < 0.3 else leaf
    cuts = sorted({start, end, *rng.integers(start + 1, end, size=rng.integers(1, 4)).tolist()})
    return Tree.phrase("P", *map(random_tree, [rng] * len(cuts), cuts[:-1], cuts[1:]))


@pytest.fixture
def case(monkeypatch):
    """Seven trees in three forests, with some phrases labelled, and weights in float64."""
    monkeypatch.setattr(rnn, "TREES_PER_FOREST", 3)
    rng = np.random.default_rng(0)
    trees = [random_tree(rng, 0, size) for size in (2, 9, 1, 5, 12, 3, 1)]
    given = [
        {node.span: rng.choice([*LABELS, "neutral"]) for node in tree.nodes() if rng.random() < 0.3}
        | {tree.span: rng.choice(LABELS)}
        for tree in trees
    ]
    vocabulary = rnn.vocabulary_of(trees)
    with rnn.all_cores() as pool:
        cost = rnn.objective(trees, given, LABELS, vocabulary, TRAINING, pool)
        yield trees, given, vocabulary, cost, rng.normal(0, 0.7, cost.shape.size)


def plain_rnn(trees, given, vocabulary, theta, shape):
    """The paper's equations, a node at a time: the cost, its gradient, and each node's softmax."""
    flat = np.zeros_like(theta)
    w, g = Weights.of(theta, shape), Weights.of(flat, shape)
    losses, predictions = [], []

    def visit(nodes, labels, label):
        """The vector of these siblings together, and a function that sends an error down them."""
        span = Span(nodes[0].span.start, nodes[-1].span.end)
        label = labels.get(span, label)
        if len(nodes) == 1 and nodes[0].children:
            return visit(nodes[0].children, labels, label)
        if len(nodes) == 1:
            word = vocabulary.index(nodes[0].word.lower())
            vector = w.words[word]
        else:
            children = visit(nodes[:1], labels, label), visit(nodes[1:], labels, label)
            (a, _), (b, _) = children
            vector = np.tanh(a @ w.compose[0] + b @ w.compose[1] + w.compose_bias)
        p = predictions[-1][span] = softmax(vector @ w.classify + w.classify_bias)

        def send(error):
            if label in LABELS:
                losses.append(-np.log(p[LABELS.index(label)]))
                miss = p - np.eye(2)[LABELS.index(label)]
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

    for tree, labels in zip(trees, given, strict=True):
        predictions.append({})
        visit([tree], labels, None)[1](np.zeros(shape.dimensions))
    cost = np.mean(losses) + TRAINING.l2 / 2 * theta @ theta
    return cost, flat / len(losses) + TRAINING.l2 * theta, predictions


def test_the_gradient_matches_finite_differences(case):
    *_, cost, theta = case
    steps = 1e-5 * np.eye(len(theta))
    slopes = [(cost(theta + step)[0] - cost(theta - step)[0]) / 2e-5 for step in steps]
    np.testing.assert_allclose(cost(theta)[1], slopes, atol=1e-8)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_cost_and_gradient_match_a_plain_recursive_version(case, dtype):
    trees, given, vocabulary, cost, theta = case
    value, gradient, _ = plain_rnn(trees, given, vocabulary, theta, cost.shape)
    ours = cost(theta.astype(dtype))
    assert ours[0] == pytest.approx(value, rel=1e-5)
    assert ours[1].dtype == dtype
    np.testing.assert_allclose(ours[1], gradient, atol=1e-6)


def test_predictions_match_the_plain_version(case):
    trees, given, vocabulary, cost, theta = case
    model = rnn.RecursiveNetwork(LABELS, vocabulary, Weights.of(theta, cost.shape))
    *_, expected = plain_rnn(trees, given, vocabulary, theta, cost.shape)
    for ours, plain in zip(model.predict(trees), expected, strict=True):
        assert ours.keys() == plain.keys()
        np.testing.assert_allclose([ours[span] for span in plain], list(plain.values()))


def test_a_neutral_phrase_and_its_words_are_out_of_the_loss():
    tree = read_tree("(S (NP (X a) (X b)) (X c))")
    labels = {Span(0, 3): "right", Span(0, 2): "neutral"}
    cost = rnn.objective([tree], [labels], LABELS, ["", "a", "b", "c"], TRAINING, pool=None)
    assert cost.phrase_targets[0].tolist() == [[0, 0], [0, 0.5]]
    assert cost.word_targets.tolist() == [[0, 0], [0, 0], [0, 0], [0, 0.5]]
