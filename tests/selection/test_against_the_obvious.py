"""`select`, in many small batches, against the same rules written word by word."""

from collections import Counter
from itertools import pairwise

import pandas as pd
import pytest
from nltk.metrics import BigramAssocMeasures
from support import configure, random_corpus

import ibc_build as ibc
from ibc_build.corpus import readers
from ibc_build.corpus.sentences import split_sentences
from ibc_build.selection import pool
from ibc_build.treebank.columns import CANDIDATES
from ibc_build.treebank.tokens import is_word, sentence_id, tokenize


def usable(documents):
    rows = sorted(
        (sentence_id(sentence), author, sentence, side)
        for text, side, author in documents.to_numpy()
        for sentence in split_sentences(text)
    )
    sides = Counter(name for name, _ in {(name, side) for name, *_, side in rows})
    first = {row[0]: row for row in reversed(rows) if sides[row[0]] == 1}
    return [
        (*row, words)
        for row in sorted(first.values())
        if sum(map(is_word, words := tokenize(row[2].lower()))) >= 4
    ]


def stickiest(sentences):
    uses = Counter(word for words in sentences for word in words)
    pairs = Counter(pair for words in sentences for pair in pairwise(words))
    scores = {
        (a, b): BigramAssocMeasures.likelihood_ratio(both, (uses[a], uses[b]), uses.total())
        for (a, b), both in pairs.items()
        if both > 1 and not {a, b} & {"the", "."} and both * uses.total() > uses[a] * uses[b]
    }
    return sorted(scores, key=lambda pair: (-round(scores[pair], 6), pair))[:12]


def matches(documents):
    rows = usable(documents)
    pools = {
        side: stickiest([words for *_, its_side, words in rows if its_side == side])
        for side in ("conservative", "liberal")
    }
    shared = set.intersection(*map(set, pools.values()))
    top = {side: [pair for pair in pools[side] if pair not in shared][:5] for side in pools}
    for name, author, text, side, words in rows:
        reasons = ["lexicon:negemo:cruel"] * ("cruel" in words) + sorted(
            f"bigram:{its_side} {a} {b}".replace(" ", ":", 1)
            for its_side in top
            for a, b in set(top[its_side]) & set(pairwise(words))
        )
        if reasons:
            yield name, text, side, author, tuple(reasons)


@pytest.mark.parametrize("seed", range(3))
def test_batches_and_temporary_files_change_nothing(new_study, monkeypatch, seed):
    documents = random_corpus(600, seed)
    configure(new_study, "select", bigrams=5, bigram_pool=12)
    whole = ibc.select(new_study, documents)
    monkeypatch.setattr(readers, "BATCH_CHARACTERS", 1000)
    monkeypatch.setattr(pool, "ROWS_AT_ONCE", 50)
    assert ibc.select(new_study, documents[::-1]) == whole
    assert min(whole.skipped[why] for why in ("too_short", "repeated", "on_both_sides")) > 0

    expected = set(matches(documents))
    candidates = pd.read_parquet(new_study.candidates, columns=CANDIDATES.names)
    found = [(*row, tuple(reasons)) for *row, reasons in candidates.values]
    assert found == sorted(expected.intersection(found))
    assert whole.funnel["either"] == Counter(row[2] for row in expected)
    assert len(found) == 2 * min(whole.funnel["either"].values())
