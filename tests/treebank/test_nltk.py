import nltk
import pytest
from nltk.corpus.reader import BracketParseCorpusReader
from support import ROOT

from ibc_build import InputError, read_treebank
from ibc_build.treebank.trees import Tree, read_tree


def test_a_tree_goes_to_nltk_and_back():
    brackets = "(ROOT (S (NP (NN Tax) (-LRB- -LRB-) (NN VAT) (-RRB- -RRB-)) (VP (VBD rose))))"
    tree = read_tree(brackets)
    assert tree.to_nltk() == nltk.Tree.fromstring(brackets)
    assert Tree.from_nltk(tree.to_nltk()) == tree


@pytest.mark.parametrize("brackets", ["(NP the tax)", "(S (NP) (VB go))", "(S go (NN home))"])
def test_an_nltk_tree_without_tags_is_refused(brackets):
    with pytest.raises(InputError, match=r"Write \(TAG word\)"):
        Tree.from_nltk(nltk.Tree.fromstring(brackets))


def test_nltks_corpus_reader_reads_the_bracketed_treebank(monkeypatch):
    folder = ROOT / "tests/saved/format-2"
    monkeypatch.setattr(nltk.data, "path", [str(folder)])
    theirs = BracketParseCorpusReader(str(folder), ["treebank.txt"]).parsed_sents()
    ours = read_treebank(folder / "treebank.parquet")
    assert ours
    assert [(tree.label(), Tree.from_nltk(tree).words()) for tree in theirs] == [
        (sentence.label, sentence.tree.words()) for sentence in ours
    ]
