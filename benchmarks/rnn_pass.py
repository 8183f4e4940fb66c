"""One loss-and-gradient pass of the RNN, beside a peer's on the same trees.

python benchmarks/rnn_pass.py TREEBANK [PEER COMMAND...]

The peer is given the treebank's path, and prints JSON with its `seconds`.
"""

import json
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np

from ibc_build import read_treebank
from ibc_build.methods.models import rnn
from ibc_build.methods.models.training import Training


def main(treebank: str, *peer: str) -> None:
    sentences = read_treebank(Path(treebank))
    trees, given = [each.tree for each in sentences], [each.labels for each in sentences]
    labels = sorted({each.label for each in sentences})
    with rnn.all_cores() as pool:
        cost = rnn.objective(trees, given, labels, rnn.vocabulary_of(trees), Training(), pool)
        theta = rnn.initial_weights(cost.shape, np.random.default_rng(0))
        ours = min(timeit.repeat(lambda: cost(theta), number=1, repeat=6))
    print(f"ibc-build: {ours:.2f} s a pass over {len(trees)} trees")
    if peer:
        theirs = json.loads(subprocess.check_output([*peer, treebank]))["seconds"]
        print(f"peer: {theirs:.2f} s, {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:])
