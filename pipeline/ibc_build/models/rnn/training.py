"""Training the recursive network: its objective, its initial weights, and the optimisers."""

import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

import numpy as np

from ibc_build.models.hyperparameters import Optimizer
from ibc_build.models.rnn import adam, lbfgs
from ibc_build.models.rnn.binary_trees import BinaryTrees
from ibc_build.models.rnn.network import Map, Objective, Shape, Weights
from ibc_build.models.rnn.tree_batch import TREES_AT_ONCE, TreeBatch
from ibc_build.models.training_data import TrainingData
from ibc_build.models.vectors import numbered, vocabulary_of
from ibc_build.treebank.sentence import Sentence
from ibc_build.util.arrays import Floats
from ibc_build.util.batches import in_chunks
from ibc_build.util.blas import one_blas_thread
from ibc_build.util.progress import track

TREES_PER_BATCH = 32
INHERITED = 0.3 / 0.7
"""The weight of a node that has its label from an ancestor."""
RANDOM_RATES = adam.Rates(words=5e-4, compose=3e-5, classify=3e-3)
PRETRAINED_RATES = adam.Rates(words=2e-3, compose=4e-6, classify=2e-2)
"""For one label per sentence. `_pretrained_rates` scales them for more."""


def objective(
    sentences: Sequence[Sentence],
    labels: Sequence[str],
    vocabulary: Sequence[str],
    dimensions: int,
    l2: float,
    each: Map = map,
) -> Objective:
    """The cost of the sentences' labels, once they have spread to every node.

    A node whose label is not among `labels`, such as a neutral one, is left out.
    """
    batches, of_phrases, numbers = [], [], numbered(vocabulary)
    of_words = np.zeros((len(vocabulary), len(labels)), np.float32)
    for chunk in in_chunks(sentences, TREES_AT_ONCE):
        trees = BinaryTrees.of([sentence.tree for sentence in chunk])
        batch = TreeBatch.of(trees, numbers)
        targets = np.zeros((batch.size, len(labels)), np.float32)
        np.add.at(targets, batch.row, _node_targets(trees, chunk, labels))
        batches.append(batch)
        of_phrases.append(targets[: len(batch.parent)].copy())
        of_words += targets[len(batch.parent) :]
    total = sum(float(targets.sum()) for targets in (of_words, *of_phrases))
    shape, means = Shape(len(vocabulary), dimensions, len(labels)), [t / total for t in of_phrases]
    return Objective(shape, batches, means, of_words / total, l2, each)


def _node_targets(
    trees: BinaryTrees, sentences: Sequence[Sentence], labels: Sequence[str]
) -> Floats:
    """[node, label]: the node's weight under its own label, or its closest labelled ancestor's."""
    labelled = trees.find([sentence.labels for sentence in sentences])
    own = np.zeros((len(trees.parent), len(labels)), np.float32)
    own[labelled] = [
        [sentence.weight(span) * (label == column) for column in labels]
        for sentence in sentences
        for span, label in sentence.labels.items()
    ]
    targets = INHERITED * own[trees.closest(labelled)]
    targets[labelled] = own[labelled]
    return targets


def random_weights(shape: Shape, rng: np.random.Generator) -> Floats:
    """Small random weights, around a composition that averages the two children."""
    d = shape.dimensions
    theta = _averaging_weights(shape, rng.normal(0, 0.01, (shape.words, d)))
    weights = Weights.of(theta, shape)
    weights.compose[:] += rng.normal(0, 0.08 / d**0.5, weights.compose.shape)
    weights.classify[:] = rng.normal(0, (2 / d) ** 0.5, weights.classify.shape)
    return theta


def _averaging_weights(shape: Shape, words: Floats) -> Floats:
    """W_L = W_R = I/2 (section 2.2)."""
    theta = np.zeros(shape.size, np.float32)
    weights = Weights.of(theta, shape)
    weights.words[:], weights.compose[:] = words, np.eye(shape.dimensions) / 2
    return theta


def train(
    data: TrainingData, vocabulary: Sequence[str], words: Floats | None
) -> tuple[Weights, int]:
    """The weights, and how many passes they took. `words` are pretrained vectors to start from."""
    dimensions = data.hyperparameters.dimensions if words is None else words.shape[1]
    shape = Shape(len(vocabulary), dimensions, len(data.labels))
    theta = random_weights(shape, data.rng) if words is None else _averaging_weights(shape, words)
    if data.hyperparameters.optimizer == Optimizer.ADAM:
        rates = RANDOM_RATES if words is None else _pretrained_rates(data)
        _by_adam(theta, shape, data, vocabulary, rates)
        return Weights.of(theta, shape), data.iterations
    theta, passes = _by_lbfgs(theta, shape, data, vocabulary)
    return Weights.of(theta, shape), passes


def _pretrained_rates(data: TrainingData) -> adam.Rates:
    """Scale the composition's learning rate by the number of labels per sentence. Averaging
    pretrained vectors is a strong start, and only phrase labels show how to improve on it."""
    labels_each = sum(map(len, data.spans)) / len(data.sentences)
    return PRETRAINED_RATES._replace(compose=PRETRAINED_RATES.compose * labels_each)


def _by_lbfgs(
    theta: Floats, shape: Shape, data: TrainingData, vocabulary: Sequence[str]
) -> tuple[Floats, int]:
    iterations, l2, passes = data.iterations, data.hyperparameters.l2, 1
    with all_cores() as each:
        cost = objective(data.sentences, data.labels, vocabulary, shape.dimensions, l2, each)
        iterates = islice(lbfgs.minimize(cost, theta, preconditioner(cost)), iterations)
        for iterate in track(iterates, "Training", iterations):
            theta, passes = iterate.average, iterate.passes
    return theta, passes


def _by_adam(
    theta: Floats, shape: Shape, data: TrainingData, vocabulary: Sequence[str], rates: adam.Rates
) -> None:
    epochs, batches = data.iterations, []
    shuffled = [data.sentences[i] for i in data.rng.permutation(len(data.sentences)).tolist()]
    for sentences in in_chunks(shuffled, TREES_PER_BATCH):
        words = vocabulary_of(sentence.tree for sentence in sentences)
        cost = objective(sentences, data.labels, words, shape.dimensions, data.hyperparameters.l2)
        batches.append(adam.Batch(np.array([bisect_left(vocabulary, w) for w in words]), cost))
    steps = [batches[i] for _ in range(epochs) for i in data.rng.permutation(len(batches))]
    with one_blas_thread():
        adam.descend(theta, shape, rates, steps)


def preconditioner(cost: Objective) -> Floats:
    """Longer steps for rare words, because the cost's curvature grows with a word's frequency.
    Without them, L-BFGS spends most of its iterations on "the" and the comma."""
    tokens = np.concatenate([batch.words for batch in cost.batches])
    counts = np.bincount(tokens, minlength=cost.shape.words)
    scales = np.ones(cost.shape.size, np.float32)
    Weights.of(scales, cost.shape).words[:] = (len(tokens) / 4 / (counts + 100))[:, None]
    return scales


@contextmanager
def all_cores() -> Iterator[Map]:
    """A `map` that runs batches of trees on all cores. Unlike BLAS's threads, it also runs tanh
    and indexing in parallel, and the result does not depend on the number of cores."""
    with one_blas_thread(), ThreadPoolExecutor(os.process_cpu_count()) as pool:
        yield pool.map
