"""A pass of the RNN, with L-BFGS's own work, beside a peer's bare pass on the same trees.

python benchmarks/rnn_pass.py TREEBANK [PEER COMMAND...]

The peer is given the treebank's path, and prints JSON with its `seconds`.
"""

import json
import subprocess
import sys
import time
import timeit
from itertools import islice, pairwise

import numpy as np

from ibc_build import read_treebank
from ibc_build.models.hyperparameters import Hyperparameters
from ibc_build.models.rnn.lbfgs import MEMORY, minimize
from ibc_build.models.rnn.network import Objective
from ibc_build.models.rnn.training import all_cores, objective, preconditioner, random_weights
from ibc_build.models.vectors import vocabulary_of


def fastest(work) -> float:
    return min(timeit.repeat(work, number=1, repeat=6))


def seconds_a_pass(cost: Objective) -> float:
    """The fastest of six iterations that took one pass, once L-BFGS's memory is full."""
    theta = random_weights(cost.shape, np.random.default_rng(0))
    iterates = islice(minimize(cost, theta, preconditioner(cost)), MEMORY, None)
    ends = ((time.perf_counter(), iterate.passes) for iterate in iterates)
    single = (now - then for (then, n), (now, m) in pairwise(ends) if m == n + 1)
    return min(islice(single, 6))


def operations(cost: Objective) -> int:
    """Those in matrix products: one forward and two back, for each child phrase and word's use."""
    phrases = sum(rows.stop - rows.start for batch in cost.batches for rows in batch.children)
    return 3 * (phrases + len(cost.uses)) * 2 * cost.shape.dimensions**2


def product_rate(size: int = 3000) -> float:
    """Operations a second in one large product, with all of BLAS's threads."""
    matrix = np.ones((size, size), np.float32)
    other = matrix.copy()
    return 2 * size**3 / fastest(lambda: matrix @ other)


def main(treebank: str, *peer: str) -> None:
    sentences = read_treebank(treebank)
    labels = sorted({each.label for each in sentences})
    vocabulary = vocabulary_of(each.tree for each in sentences)
    with all_cores() as each:
        cost = objective(
            sentences, labels, vocabulary, Hyperparameters.dimensions, Hyperparameters.l2, each
        )
        ours = seconds_a_pass(cost)
    rate, best = operations(cost) / ours, product_rate()
    print(f"ibc-build: {ours:.2f} s a pass over {len(sentences)} trees")
    print(f"{rate / 1e9:.0f} GFLOP/s, {rate / best:.0%} of a bare product's {best / 1e9:.0f}")
    if peer:
        theirs = json.loads(subprocess.check_output([*peer, treebank]))["seconds"]
        print(f"peer: {theirs:.2f} s, {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:])
