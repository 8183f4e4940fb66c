import contextlib

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibc_build import InputError
from ibc_build.treebank.trees import MAX_DEPTH, Span, Tree, read_tokens, read_tree, read_words


def flat(words):
    return Tree.phrase("S", *(Tree.leaf("X", word, i) for i, word in enumerate(words)))


def test_spans_count_tokens():
    tree = read_tree("( (S (NP (DT The) (NN tax))\n (VP (VBZ hurts))) )")
    assert [(node.category, *node.span) for node in tree.nodes() if node.children] == [
        ("ROOT", 0, 3),
        ("S", 0, 3),
        ("NP", 0, 2),
        ("VP", 2, 3),
    ]


def test_awkward_tokens_survive_and_nltk_reads_them():
    words = ["tax(es)", ":)", "\\", "(", "a\\"]
    brackets = str(flat(words))
    assert read_tree(brackets).words() == read_words(brackets) == words
    assert nltk.Tree.fromstring(brackets).leaves() == [
        "tax-LRB-es-RRB-",
        ":-RRB-",
        "\\",
        "-LRB-",
        "a\\",
    ]


def test_a_no_break_space_stays_in_its_leaf():
    assert read_tree("(NP (CD 1\u00a01/2))").span == Span(0, 1)
    assert read_tokens("1\u00a01/2 -LRB-") == ["1\u00a01/2", "("]


@given(st.lists(st.text("ab()\\\u00a0é", min_size=1), min_size=1))
def test_any_words_survive(words):
    assert read_tree(str(flat(words))) == flat(words)


@pytest.mark.parametrize(
    "brackets",
    ["", "word", "(S (X a)", "(S (X a)))", "(S)", "(X a) (X b)", "(NP a b)", "(S a (X b))"],
)
def test_malformed_trees_are_refused(brackets):
    with pytest.raises(InputError):
        read_tree(brackets)


def test_a_tree_past_the_depth_limit_is_refused():
    with pytest.raises(InputError, match=str(MAX_DEPTH)):
        read_tree("(S " * 5000 + "(X a)" + ")" * 5000)


@given(st.text("() a", max_size=30))
def test_any_text_gives_a_tree_that_reads_back_or_our_error(text):
    with contextlib.suppress(InputError):
        tree = read_tree(text)
        assert tree.words() == read_words(text)
