from itertools import combinations

import numpy as np
import pytest

from ibc_build.parsing.decoding import LabelSet, best_nesting
from ibc_build.treebank.trees import read_tree


def crosses(a, b):
    return a[0] < b[0] < a[1] < b[1] or b[0] < a[0] < b[1] < a[1]


def under(span, children):
    return {span}.union(*(under(child, children) for child in children[span]))


@pytest.mark.parametrize("seed", range(20))
def test_the_nesting_is_what_brute_force_finds(seed):
    rng = np.random.default_rng(seed)
    gains = {span: rng.random() for span in combinations(range(6), 2) if rng.random() < 0.6}
    gains[0, 5] = 1
    subsets = (subset for size in range(len(gains) + 1) for subset in combinations(gains, size))
    nested = (s for s in subsets if not any(crosses(a, b) for a, b in combinations(s, 2)))
    best = max(nested, key=lambda subset: sum(map(gains.get, subset)))
    assert under((0, 5), best_nesting(gains)) == set(best)


def test_chains_unfold_and_the_sentence_always_has_a_node():
    labels = LabelSet(["FRAG", "S+VP"], ["X", "Y"])
    tree = labels.decode(["a", "(", "c"], [[0, 3], [1, 3]], [0.1, 0.9], [0, 1], [0, 1, 1])
    assert tree == "(ROOT (FRAG (X a) (S (VP (Y -LRB-) (Y c)))))"


def test_no_tree_is_too_deep_to_read_back():
    spans = [[start, 300] for start in range(300)]
    tree = LabelSet(["S+VP"], ["X"]).decode(["a"] * 300, spans, [1] * 300, [0] * 300, [0] * 300)
    assert read_tree(tree).span.end == 300
