import pandas as pd

from ibc_build.confound import counting
from ibc_build.confound.speakers import Documents
from ibc_build.selection.liwc import built_in_lexicon


def test_word_counts_are_the_same_however_the_speeches_are_batched(monkeypatch):
    monkeypatch.setattr(counting, "_CELLS_AT_ONCE", 0)
    texts = pd.Series(["Tax, tax.", "We hate war.", "A cruel tax!", "Zoos"], [3, 5, 6, 9])
    speeches = pd.DataFrame({"government": "a", "side": "a", "author": [*"xyxy"]}, texts.index)
    texts[10], speeches.loc[10] = "", ["a", "a", "x"]
    for batches in [texts], [texts.iloc[:1], texts.iloc[1:3], texts.iloc[3:4], texts.iloc[4:]]:
        documents = Documents.of(speeches, batches, built_in_lexicon(), "en")
        assert documents.vocabulary.to_pylist() == [
            "a",
            "cruel",
            "hate",
            "tax",
            "war",
            "we",
            "zoos",
        ]
        counts = documents.counts.toarray().tolist()
        assert counts == [[1, 1, 0, 3, 0, 0, 0], [0, 0, 1, 0, 1, 1, 1]]
        assert (documents.categories["negemo"] > 0).all()
