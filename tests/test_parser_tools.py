import penn
import pytest
from conventions import restyle

from ibc_build.treebank.trees import read_tree


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("(SBAR (NP (WP who)) (S (V won)))", "(SBAR (WHNP (WP who)) (S (V won)))"),
        ("(S (VP (ADVP (R now)) (VP (V go))))", "(S (ADVP (R now)) (VP (V go)))"),
        ("(NP (NML (J top) (HYPH -) (NN rate)) (NN tax))", "(NP (NN top-rate) (NN tax))"),
        ("(NP (NML (CD 5) (NN %)) (NN rise))", "(NP (ADJP (CD 5) (NN %)) (NN rise))"),
        ("(NP ($ $) (QP (CD 5) (CD billion)))", "(NP (QP ($ $) (CD 5) (CD billion)))"),
    ],
)
def test_training_trees_are_put_into_one_style(given, wanted):
    assert str(restyle(penn.clean(given))) == f"(ROOT {wanted})"


def test_scoring_follows_evalb():
    gold = read_tree("(ROOT (S (NP (N a) (N b)) (VP (V c) (PRT (R d))) (. .)))")
    parsed = read_tree("(ROOT (S (NP (N a)) (N b) (VP (V c) (ADVP (R d)) (N .))))")
    assert penn.f1([(gold, parsed)]) == 75
    assert penn.f1([(gold, parsed)], "NP") == 0
