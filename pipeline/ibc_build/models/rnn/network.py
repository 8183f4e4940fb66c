"""The recursive network's equations (Iyyer et al. 2014, section 2.1).

    phrase = tanh(W_L left + W_R right + b_1)                 (2)
    label  = softmax(W_cat node + b_2)                        (3)
    cost   = mean cross-entropy of all nodes + λ/2 |θ|²       (6)

Vectors are rows here, so the matrices multiply from the right.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax

from ibc_build.models.rnn.tree_batch import LEFT, RIGHT, TreeBatch
from ibc_build.util.arrays import Floats

Map = Callable[..., Iterator[Any]]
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
    def of(cls, theta: Floats, shape: Shape) -> "Weights":
        parts = shape.parts()
        pieces = np.split(theta, np.cumsum([math.prod(part) for part in parts[:-1]]))
        return cls(*(piece.reshape(part) for piece, part in zip(pieces, parts, strict=True)))

    def scores(self, vectors: Floats) -> Floats:
        """The log-probability of each label."""
        return log_softmax(vectors @ self.classify + self.classify_bias, axis=1)


def word_messages(weights: Weights, each: Map) -> Floats:
    """Each word's contribution to its parent, as a left and as a right child. Half of all
    children are words, and words repeat, so these products are computed once."""
    messages = np.empty((2, *weights.words.shape), weights.words.dtype)
    for _ in each(np.matmul, [weights.words] * 2, weights.compose, messages):
        pass
    return messages.reshape(2 * len(weights.words), -1)


def forward(batch: TreeBatch, weights: Weights, messages: Floats) -> Floats:
    """The vector of each phrase."""
    vectors: Floats = batch.word_children @ messages[batch.uses]
    for level in batch.levels:
        done = vectors[level.rows]
        done += weights.compose_bias
        np.tanh(done, out=done)
        for rows, matrix in zip(level.children, weights.compose, strict=True):
            vectors[batch.parent[rows]] += vectors[rows] @ matrix
    return vectors


def cross_entropy(
    vectors: Floats, targets: Floats, weights: Weights, gradient: Weights
) -> tuple[float, Floats]:
    """The loss, and its gradient at each node's scores. Adds to the softmax's part of `gradient`.

    A row of `targets` holds the node's weight under its label, or zeros if it is not in the loss.
    """
    scores = weights.scores(vectors)
    slope = np.exp(scores) * targets.sum(axis=1, keepdims=True) - targets
    gradient.classify[:] += vectors.T @ slope
    gradient.classify_bias[:] += slope.sum(axis=0)
    return -float((targets * scores).sum(dtype=np.float64)), slope


def backward(
    batch: TreeBatch, vectors: Floats, slope: Floats, weights: Weights, gradient: Weights
) -> Floats:
    """Backpropagation through structure. Returns the gradient at each use of a word.

    Each row of `vectors` is overwritten with the gradient before its tanh, once it has been used.
    """
    for level in reversed(batch.levels):
        above = slope[level.rows] @ weights.classify.T
        for place, rows in enumerate(level.children):
            parents = vectors[batch.parent[rows]]
            gradient.compose[place] += vectors[rows].T @ parents
            start = rows.start - level.rows.start
            above[start : start + len(parents)] += parents @ weights.compose[place].T
        here = vectors[level.rows]
        np.square(here, out=here)
        np.subtract(1, here, out=here)
        here *= above
    gradient.compose_bias[:] += vectors.sum(axis=0)
    return np.asarray(batch.word_children.T @ vectors)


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

    def __call__(self, theta: Floats) -> tuple[float, Floats]:
        weights, flat = Weights.of(theta, self.shape), self.l2 * theta
        gradient = Weights.of(flat, self.shape)
        messages = word_messages(weights, self.each)
        above_words = self.shape._replace(words=0)

        def one_batch(batch: TreeBatch, targets: Floats) -> tuple[float, Floats, Floats]:
            own = np.zeros(above_words.size, theta.dtype)
            part = Weights.of(own, above_words)
            vectors = forward(batch, weights, messages)
            loss, slope = cross_entropy(vectors, targets, weights, part)
            return loss, own, backward(batch, vectors, slope, weights, part)

        cost = float(theta @ flat) / 2
        at_uses = np.zeros_like(messages)
        results = self.each(one_batch, self.batches, self.phrase_targets)
        for batch, (loss, own, uses) in zip(self.batches, results, strict=True):
            cost += loss
            flat[weights.words.size :] += own
            at_uses[batch.uses] += uses

        def one_place(place: int) -> Floats:
            slope = at_uses.reshape(2, *weights.words.shape)[place]
            gradient.compose[place] += weights.words.T @ slope
            return np.asarray(slope @ weights.compose[place].T)

        through_parents = self.each(one_place, (LEFT, RIGHT))
        loss, slope = cross_entropy(weights.words, self.word_targets, weights, gradient)
        for part in (slope @ weights.classify.T, *through_parents):
            gradient.words[:] += part
        return cost + loss, flat
