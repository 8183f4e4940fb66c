from collections import Counter

import numpy as np
import pytest
from treebanks import sentence

from ibc_build.evaluation.protocol import EvaluationRules
from ibc_build.evaluation.splitting import cross_validation, distinct, hold_out


def by_forty_authors(rng):
    return [
        sentence(i, "left" if rng.random() < (0.9 if who % 2 else 0.3) else "right", f"a{who}")
        for i, who in enumerate(rng.integers(40, size=600))
    ]


def assert_apart_and_balanced(split):
    assert split.by_author
    assert not {s.author for s in split.training} & {s.author for s in split.held_out}
    for part in split.training, split.held_out:
        assert len(set(Counter(s.label for s in part).values())) == 1


def test_repeats_are_merged_and_conflicting_ones_dropped():
    pairs = [("a", "left"), ("A!", "left"), ("b", "left"), ("b", "right"), ("c", "right")]
    assert [each.id for each in distinct([sentence(*pair) for pair in pairs])] == ["a", "c"]


@pytest.mark.parametrize("seed", range(5))
def test_no_author_is_in_both_parts_and_both_are_balanced(seed):
    rng = np.random.default_rng(seed)
    split = hold_out(by_forty_authors(rng), 0.2, EvaluationRules(), rng)
    assert_apart_and_balanced(split)
    assert 60 < len(split.held_out) < 160


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_authors_apart_and_test_each_sentence_once(seed):
    rng = np.random.default_rng(seed)
    splits = cross_validation(by_forty_authors(rng), 5, EvaluationRules(), rng)
    tested = sorted(s.id for split in splits for s in split.held_out)
    assert (len(splits), len(set(tested))) == (5, len(tested))
    for split in splits:
        assert_apart_and_balanced(split)
        assert 70 < len(split.held_out) < 120
        assert sorted(s.id for s in split.training + split.held_out) == tested


def test_without_authors_folds_use_all_of_the_rarer_label():
    sentences = [sentence(i, "left" if i < 23 else "right") for i in range(60)]
    splits = cross_validation(sentences, 10, EvaluationRules(), np.random.default_rng(0))
    assert sorted(len(split.held_out) for split in splits) == [4] * 7 + [6] * 3


@pytest.mark.parametrize(
    ("authors", "protocol", "folds", "by_author"),
    [(6, "honest", 3, True), (2, "honest", 10, False), (6, "paper", 10, False)],
)
def test_few_authors_give_fewer_folds_rather_than_a_leak(authors, protocol, folds, by_author):
    sentences = [sentence(i, "lr"[i % 2], f"a{i % authors}") for i in range(60)]
    splits = cross_validation(
        sentences, 10, EvaluationRules(protocol=protocol), np.random.default_rng(0)
    )
    assert [split.by_author for split in splits] == [by_author] * folds


def test_with_one_author_a_side_sentences_are_held_out_and_it_says_so():
    sentences = [sentence(i, side, side) for i, side in enumerate(["left", "right"] * 20)]
    split = hold_out(sentences, 0.1, EvaluationRules(), np.random.default_rng(0))
    assert (len(split.training), len(split.held_out), split.by_author) == (36, 4, False)


def test_authors_are_apart_only_if_all_are_known_whatever_their_case():
    names = ["smith", "jones", "lee", "kim", "SMITH", "JONES", "LEE", "KIM"]
    sentences = [sentence(i, "lr"[i % 2], names[i % 8]) for i in range(80)]
    rng = np.random.default_rng(0)
    split = hold_out(sentences, 0.3, EvaluationRules(), rng)
    assert len({s.author.lower() for s in split.training}) == 2
    assert not hold_out([*sentences, sentence("x", "l")], 0.3, EvaluationRules(), rng).by_author
