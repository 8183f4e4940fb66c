from itertools import combinations

import numpy as np
import pytest

from ibc_build.methods.parsing.cky import best_spans, decode


def crosses(a, b):
    return a[0] < b[0] < a[1] < b[1] or b[0] < a[0] < b[1] < a[1]


@pytest.mark.parametrize("seed", range(20))
def test_cky_finds_what_brute_force_finds(seed):
    gain = np.random.default_rng(seed).normal(size=(6, 6))
    good = [span for span in combinations(range(6), 2) if gain[span] > 0]
    subsets = (subset for size in range(len(good) + 1) for subset in combinations(good, size))
    nested = (s for s in subsets if not any(crosses(a, b) for a, b in combinations(s, 2)))
    assert set(best_spans(gain)) == set(max(nested, key=lambda s: sum(gain[span] for span in s)))


def test_chains_unfold_and_the_sentence_always_has_a_node():
    probability, chain = np.zeros((4, 4)), np.zeros((4, 4), int)
    probability[1, 3], chain[1, 3] = 0.9, 1
    tree = decode(["a", "b", "c"], ["X", "Y", "Z"], probability, chain, ["FRAG", "S+VP"])
    assert str(tree) == "(ROOT (FRAG (X a) (S (VP (Y b) (Z c)))))"
