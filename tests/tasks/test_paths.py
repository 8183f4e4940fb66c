import pytest

from ibc_build.tasks.paths import choose_path, shorten
from ibc_build.treebank.trees import Span, read_tree

TREE = """(ROOT (S
  (NP (DT The) (NN market))
  (VP (VBZ makes) (S (NP (NNS taxes))
      (ADJP (JJ hard) (S (VP (TO to) (VP (VB justify)))))))
  (. .)))"""
WHOLE = "The market makes taxes hard to justify ."


def shown(brackets, partisan=()):
    tree = read_tree(brackets)
    return [" ".join(tree.words()[start:end]) for start, end in choose_path(tree, partisan)]


def test_without_a_partisan_word_the_path_has_the_most_open_class_nodes():
    assert shown(TREE) == [
        "justify",
        "to justify",
        "hard to justify",
        "makes taxes hard to justify",
        WHOLE,
    ]


def test_a_partisan_word_draws_the_path_to_it():
    assert shown(TREE, {"market"}) == ["The market", WHOLE]


def test_of_two_partisan_words_the_deeper_wins():
    assert shown(TREE, {"market", "taxes"}) == ["taxes", "makes taxes hard to justify", WHOLE]


def test_the_same_words_are_never_shown_twice():
    tree = "(ROOT (S (VP (VB Cut) (NP (`` “) (NP (NP (NNS taxes))) ('' ”))) (. !)))"
    assert shown(tree) == ["“ taxes ”", "Cut “ taxes ” !"]


def test_no_phrase_starts_inside_a_word():
    tree = "(ROOT (S (NP (PRP We)) (VP (VBP ’re) (VP (VBG winning)))))"
    assert shown(tree) == ["winning", "We ’re winning"]


def test_no_phrase_is_a_dangling_possessive():
    tree = "(ROOT (S (NP (NP (NNP Ohio) (POS 's)) (NNS farms)) (VP (VBP grow))))"
    assert shown(tree, {"ohio"}) == ["Ohio 's farms", "Ohio 's farms grow"]


def test_one_word_is_one_step():
    assert shown("(ROOT (NP (NN Freedom)))") == ["Freedom"]


@pytest.mark.parametrize(
    ("most", "keep", "ends"),
    [
        (0, None, [1, 2, 3, 4, 5]),
        (9, None, [1, 2, 3, 4, 5]),
        (2, None, [1, 5]),
        (1, None, [5]),
        (3, Span(0, 4), [1, 4, 5]),
        (1, Span(0, 2), [2, 5]),
    ],
)
def test_a_cap_keeps_the_sentence_and_the_gold_node(most, keep, ends):
    assert [span.end for span in shorten([Span(0, n) for n in range(1, 6)], most, keep)] == ends
