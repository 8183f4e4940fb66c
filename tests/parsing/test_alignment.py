from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibc_build.parsing.alignment import align
from ibc_build.treebank.tokens import locate
from ibc_build.treebank.trees import Tree, read_tree


@pytest.mark.parametrize(
    ("theirs", "text", "tokens", "ours"),
    [
        (
            "(ADJP (NML (N New) (N York)) (H -) (V based))",
            "New York-based",
            ["New", "York-based"],
            "(ADJP (NML (N New)) (V York-based))",
        ),
        ("(NP (D l') (N état))", "l'état", ["l'état"], "(NP (N l'état))"),
        ("(NP (N :-RRB-) (N x))", ":) x", [":", ")", "x"], "(NP (N :) (N -RRB-) (N x))"),
    ],
)
def test_tokens_are_joined_and_split(theirs, text, tokens, ours):
    tree = read_tree(theirs)
    assert str(align(tree, locate(tree.words(), text), tokens, locate(tokens, text))) == ours


def test_a_multi_word_token_stays_outside_the_phrase_of_its_second_word():
    tree = read_tree("(PP (P de) (NP (D le) (N pays)))")
    aligned = align(tree, [(0, 2), (0, 2), (3, 7)], ["du", "pays"], [(0, 2), (3, 7)])
    assert str(aligned) == "(PP (P du) (NP (N pays)))"


cuts = st.sets(st.integers(1, 11)).map(lambda inner: list(pairwise([0, *sorted(inner), 12])))


@given(cuts, cuts, st.randoms(use_true_random=False))
def test_any_two_tokenisations_give_a_tree_of_our_tokens(theirs, ours, rng):
    nodes = [Tree.leaf("X", "x", position) for position in range(len(theirs))]
    while len(nodes) > 1:
        start = rng.randrange(len(nodes) - 1)
        nodes[start : start + 2] = [Tree.phrase("P", *nodes[start : start + 2])]
    tokens = [f"t{start}" for start, _ in ours]
    tree = align(Tree.phrase("ROOT", *nodes), theirs, tokens, ours)
    assert tree.words() == tokens
    assert read_tree(str(tree)) == tree
