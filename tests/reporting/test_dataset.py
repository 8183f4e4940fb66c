from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ibc_build.reporting.dataset import assign_splits


@given(st.lists(st.tuples(st.sampled_from("abcdeABC"), st.sampled_from(["l", "r"])), min_size=1))
def test_an_author_has_one_split_whatever_their_side_or_spelling(rows):
    authors, sides = zip(*rows, strict=True)
    splits = assign_splits(authors, sides, np.random.default_rng(0))
    names = [author.lower() for author in authors]
    assert len(set(zip(names, splits, strict=True))) == len(set(names))
    assert "train" in splits


def test_sentences_without_authors_are_shared_out_one_by_one():
    splits = assign_splits([""] * 200, ["l", "r"] * 100, np.random.default_rng(0))
    assert Counter(splits) == {"train": 160, "test": 20, "validation": 20}
