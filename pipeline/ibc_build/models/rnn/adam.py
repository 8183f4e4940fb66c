"""Training in small batches: Adam (Kingma and Ba 2015), with AdaGrad for the word vectors.

A batch has few of the words, so only their rows change. AdaGrad takes ever shorter steps for a
word that keeps coming, which keeps "the" and the comma from drifting.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ibc_build.models.rnn.network import Objective, Shape, Weights
from ibc_build.util.arrays import Floats, Integers
from ibc_build.util.progress import track

_MOMENTUM, _SQUARES_MOMENTUM, _TINY = 0.9, 0.99, 1e-8


class Rates(NamedTuple):
    words: float
    compose: float
    classify: float


class Batch(NamedTuple):
    words: Integers
    """For each word in the batch, its row in the whole vocabulary."""
    cost: Objective


def descend(theta: Floats, shape: Shape, rates: Rates, batches: Sequence[Batch]) -> None:
    """Update `theta` in place, a step per batch. The rate decays to zero over the second half."""
    words = Weights.of(theta, shape).words
    rest = theta[words.size :]
    rate = np.full_like(rest, rates.compose)
    of_rest = Weights.of(rate, shape._replace(words=0))
    of_rest.classify[:] = of_rest.classify_bias[:] = rates.classify
    mean, mean_square = np.zeros_like(rest), np.zeros_like(rest)
    word_squares = np.zeros((len(words), 1), theta.dtype)

    for step, batch in enumerate(track(batches, "Training"), 1):
        _, gradient = batch.cost(np.concatenate([words[batch.words].ravel(), rest]))
        at_words, at_rest = Weights.of(gradient, batch.cost.shape).words, gradient[-len(rest) :]
        pace = min(1, 2 * (len(batches) + 1 - step) / len(batches))

        word_squares[batch.words] += np.square(at_words).mean(axis=1, keepdims=True)
        word_rates = pace * rates.words / (np.sqrt(word_squares[batch.words]) + _TINY)
        words[batch.words] -= word_rates * at_words

        mean += (1 - _MOMENTUM) * (at_rest - mean)
        mean_square += (1 - _SQUARES_MOMENTUM) * (np.square(at_rest) - mean_square)
        unbiasing = (1 - _SQUARES_MOMENTUM**step) ** 0.5 / (1 - _MOMENTUM**step)
        rest -= pace * unbiasing * rate * mean / (np.sqrt(mean_square) + _TINY)
