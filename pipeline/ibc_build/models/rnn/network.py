"""The recursive network's equations (Iyyer et al. 2014, section 2.1).

    phrase = tanh(W_L left + W_R right + b_1)                 (2)
    label  = softmax(W_cat node + b_2)                        (3)
    cost   = mean cross-entropy of all nodes + λ/2 |θ|²       (6)

Vectors are rows here, so the matrices multiply from the right.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax

from ibc_build.models.rnn.binary_trees import LEFT, RIGHT, ROOT
from ibc_build.models.rnn.tree_batch import TreeBatch
from ibc_build.util.arrays import Floats, Integers

type Map = Callable[..., Iterator[Any]]
"""`map`, or that of a pool of threads."""


class Shape(NamedTuple):
    words: int
    dimensions: int
    labels: int

    def parts(self) -> list[tuple[int, ...]]:
        words, d, labels = self
        return [(words, d), (2, d, d), (d,), (d, labels), (labels,)]

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.parts()))


class Weights(NamedTuple):
    """θ, as views of one flat vector."""

    words: Floats
    compose: Floats
    """W_L and W_R"""
    compose_bias: Floats
    classify: Floats
    classify_bias: Floats

    @classmethod
    def of(cls, theta: Floats, shape: Shape) -> Weights:
        parts = shape.parts()
        pieces = np.split(theta, np.cumsum([math.prod(part) for part in parts[:-1]]))
        return cls(*(piece.reshape(part) for piece, part in zip(pieces, parts, strict=True)))

    def scores(self, vectors: Floats) -> Floats:
        """[node, label]: log-probabilities. NumPy is much faster with the few labels as rows."""
        logits = self.classify.T @ vectors.T + self.classify_bias[:, None]
        scores: Floats = log_softmax(logits, axis=0).T
        return scores


def word_messages(weights: Weights, uses: Integers, each: Map = map) -> Floats:
    """[use, dimension]: what a word adds to its parent, as a left or as a right child. Half of all
    children are words, and words repeat, so these products are computed once."""
    messages = np.empty((len(uses), len(weights.compose_bias)), weights.words.dtype)

    def one_place(place: int) -> None:
        rows, words = _in_place(uses, place, len(weights.words))
        np.matmul(weights.words[words], weights.compose[place], out=messages[rows])

    list(each(one_place, (LEFT, RIGHT)))
    return messages


def _in_place(uses: Integers, place: int, vocabulary: int) -> tuple[slice, Integers]:
    """Which of the `uses` have this place, and their words."""
    rows = slice(*np.searchsorted(uses, [place * vocabulary, (place + 1) * vocabulary]))
    return rows, uses[rows] % vocabulary


def forward(batch: TreeBatch, weights: Weights, messages: Floats) -> Floats:
    """The vector of each phrase, given the messages of `batch.uses`."""
    vectors: Floats = batch.word_children @ messages
    for level in batch.levels:
        for place, rows in enumerate(level):
            done = vectors[rows]
            done += weights.compose_bias
            np.tanh(done, out=done)
            if place != ROOT:
                vectors[batch.parent[rows]] += done @ weights.compose[place]
    return vectors


def cross_entropy(
    vectors: Floats, targets: Floats, weights: Weights, gradient: Weights
) -> tuple[float, Floats]:
    """The loss, and its gradient at each vector. Adds to the softmax's part of `gradient`.

    A row of `targets` holds the node's weight under its label, or zeros if it is not in the loss.
    """
    scores = weights.scores(vectors)
    at_scores = np.exp(scores) * targets.sum(axis=1, keepdims=True) - targets
    gradient.classify[:] += (at_scores.T @ vectors).T
    gradient.classify_bias[:] += at_scores.sum(axis=0)
    return -float((targets * scores).sum(dtype=np.float64)), at_scores @ weights.classify.T


def backward(
    batch: TreeBatch, vectors: Floats, slopes: Floats, weights: Weights, gradient: Weights
) -> Floats:
    """Backpropagation through structure. Returns the gradient at the messages of `batch.uses`.

    Each row of `slopes` starts as the gradient of the phrase's own loss at its vector, and ends as
    that of the whole loss before its tanh.
    """
    downwards = np.ascontiguousarray(weights.compose.mT)
    at_parent = np.empty_like(slopes)
    for level in reversed(batch.levels):
        for place, rows in enumerate(level):
            own = slopes[rows]
            if place != ROOT:
                # Any mode but the default writes straight to `out`.
                slopes.take(batch.parent[rows], axis=0, out=at_parent[rows], mode="clip")
                own += at_parent[rows] @ downwards[place]
            own *= 1 - np.square(vectors[rows])
    for place, rows in enumerate(batch.children):
        gradient.compose[place] += vectors[rows].T @ at_parent[rows]
    gradient.compose_bias[:] += slopes.sum(axis=0)
    return np.asarray(batch.word_children.T @ slopes)


@dataclass(frozen=True)
class Objective:
    """Equation 6 and its gradient, over all training trees."""

    shape: Shape
    batches: Sequence[TreeBatch]
    phrase_targets: Sequence[Floats]
    word_targets: Floats
    """Summed over each word's tokens, which all have the same vector."""
    l2: float
    each: Map

    @cached_property
    def uses(self) -> Integers:
        return np.unique(np.concatenate([batch.uses for batch in self.batches]))

    def __call__(self, theta: Floats, ceiling: float = math.inf) -> tuple[float, Floats]:
        """Both are left unfinished once the cost has passed `ceiling`, since it can only rise."""
        weights, flat = Weights.of(theta, self.shape), self.l2 * theta
        gradient = Weights.of(flat, self.shape)
        messages = word_messages(weights, self.uses, self.each)
        above_words = self.shape._replace(words=0)

        def one_batch(batch: TreeBatch, targets: Floats) -> tuple[float, Floats, Integers, Floats]:
            own, uses = np.zeros(above_words.size, theta.dtype), self.uses.searchsorted(batch.uses)
            part = Weights.of(own, above_words)
            vectors = forward(batch, weights, messages[uses])
            loss, slopes = cross_entropy(vectors, targets, weights, part)
            return loss, own, uses, backward(batch, vectors, slopes, weights, part)

        results = self.each(one_batch, self.batches, self.phrase_targets)
        penalty = float(theta @ flat) / 2
        cost, at_words = cross_entropy(weights.words, self.word_targets, weights, gradient)
        cost += penalty
        gradient.words[:] += at_words
        at_messages = np.zeros_like(messages)
        for loss, own, uses, at_uses in results:
            if (cost := cost + loss) > ceiling:
                return cost, flat
            flat[weights.words.size :] += own
            at_messages[uses] += at_uses

        def one_place(place: int) -> tuple[Integers, Floats]:
            rows, words = _in_place(self.uses, place, self.shape.words)
            gradient.compose[place] += weights.words[words].T @ at_messages[rows]
            return words, at_messages[rows] @ weights.compose[place].T

        for words, through_parents in self.each(one_place, (LEFT, RIGHT)):
            gradient.words[words] += through_parents
        return cost, flat
