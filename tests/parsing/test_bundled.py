import pytest
from support import made_up_corpus

import ibc_build as ibc
from ibc_build.io.files import bundled

TREE = (
    "(ROOT (S (NP (DT The) (NN death) (NN tax)) (VP (VBZ hurts) (NP (JJ small) (NNS businesses)))"
    " (. .)))"
)


def test_cased_lower_cased_and_tokenised_text():
    [cased] = ibc.parse(["The death tax hurts small businesses."])
    [lower] = ibc.parse(["the death tax hurts small businesses ."], tokenized=True)
    assert str(cased) == TREE
    assert str(lower) == TREE.replace("The", "the")


def test_a_tree_does_not_depend_on_the_other_sentences():
    sentences = [*made_up_corpus()["text"][::40], "Why?", "We, who won, say so " * 12]
    assert ibc.parse(sentences) == [ibc.parse([sentence])[0] for sentence in sentences]


@pytest.mark.parametrize("line", ["No", "\\ :) tax(es)", "😀 \u200b 中文", "xqzjvk-wqxz " * 300])
def test_the_leaves_are_the_tokens(line):
    assert ibc.parse([line], tokenized=True)[0].words() == line.split()


def test_empty_and_overlong_lines_have_no_tree():
    assert ibc.parse(["", "word " * 400]) == [None, None]


def test_the_weights_are_small():
    assert bundled("data", "parser/parser.onnx").stat().st_size < 30e6
