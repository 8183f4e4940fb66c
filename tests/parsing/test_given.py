import pytest

from ibc_build.parsing.given import with_trees
from ibc_build.treebank.tokens import cut
from ibc_build.treebank.trees import read_tree


@pytest.mark.parametrize(
    ("text", "leaves", "shown"),
    [
        ("an 8\xa01/2\nhour day", "an 8\xa01/2 hour day", "an 8\xa01/2 hour day"),
        ("at six o`clock .", "at six o`clock .", "at six o`clock ."),
        ("tax and/or spend", r"tax and\/or spend", "tax and/or spend"),
        ("in the U.S.", "in the U.S. .", "in the U.S."),
        ("we \u200bwin (now)", "we win -LRB- now -RRB-", "we win (now)"),
    ],
)
def test_leaves_as_treebanks_spell_them(text, leaves, shown):
    [(sentence, brackets)] = with_trees(text, f"(S (X {') (X '.join(leaves.split(' '))}))")
    tree = read_tree(brackets)
    assert cut(sentence, tree.words(), [tree.span]) == [shown]
