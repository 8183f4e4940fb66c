import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support import made_up_corpus

import ibc_build as ibc
from ibc_build.selection.active_learning.dualist import CLASSES, Bags, Dualist


@pytest.fixture
def selected(new_study):
    ibc.select(new_study, made_up_corpus())
    return new_study


def test_dualist_is_naive_bayes_with_one_step_of_em():
    texts = ["greed greed ruins", "lunch menu", "greed menu", "ruins tour", "lunch tour tour"]
    labelled, words = {0: "biased", 1: "neutral"}, {"ruins": "biased"}
    vocabulary = set(" ".join(texts).split())

    def posterior(text, weights):
        odds = []
        for label in CLASSES:
            counts = Counter({word: 1 + 50 * (words.get(word) == label) for word in vocabulary})
            for row, weight in weights.items():
                for word in texts[row].split():
                    counts[word] += weight[label]
            total = counts.total() - 50 * (label == "biased")
            prior = 1 + sum(weight[label] for weight in weights.values())
            odds.append(prior * math.prod(counts[w] / total for w in text.split()))
        return {label: each / sum(odds) for label, each in zip(CLASSES, odds, strict=True)}

    weights = {
        row: {
            c: labelled[row] == c if row in labelled else p / 10
            for c, p in posterior(text, {}).items()
        }
        for row, text in enumerate(texts)
    }
    expected = [1, 0, *(posterior(text, weights)["biased"] for text in texts[2:])]
    model = Dualist.fit(Bags.of(texts), labelled, words)
    np.testing.assert_allclose(model.biased, expected)
    assert model.sentences_to_ask() == sorted([2, 3, 4], key=lambda row: abs(expected[row] - 0.5))
    offered = model.words_to_ask()
    assert (offered["biased"][0], offered["neutral"][0]) == ("greed", "lunch")
    assert "ruins" not in offered["biased"]


def test_export_draws_only_from_what_is_kept(selected, write):
    rows = "Ohio;Biased\ntexas;biased\nmaine;keep\nthe;neutral\nutah;drop\niowa;drop\nidaho;drop"
    words = write("w.csv", f"Word;Label\n{rows}")
    spared = made_up_corpus()["text"][3]
    sentences = write(
        "s.csv", f"text,label\n{spared.upper()},biased\n=Not in Ohio corpus,partisan\nUnread,\n"
    )
    result = ibc.triage(selected, sentences=sentences, words=words)
    assert (result.labelled_sentences, result.unused_words) == (2, ["the"])
    assert ibc.triage(selected, sentences=sentences, words=words) == result
    assert len(pd.read_csv(selected.triage_labels)) == 9
    verdicts = pd.read_parquet(selected.candidates).merge(pd.read_parquet(selected.triage))
    kept = verdicts[verdicts["kept"]]
    assert (kept["text"].str.contains("Ohio|Texas|Maine").sum(), spared in kept["text"].values) == (
        108,
        True,
    )
    assert len(kept) == 109
    assert ibc.export_tasks(selected, count=900).tasks == 2 * min(result.kept_by_side.values())
    assert pd.read_parquet(selected.tasks).query("not gold")["id"].isin(kept["id"]).all()

    ibc.select(selected, made_up_corpus()[3:])
    assert ibc.export_tasks(selected).added == 0
    with pytest.raises(ibc.InputError, match="triage --no-browser"):
        ibc.export_tasks(selected, count=900)


def test_a_word_labelled_biased_makes_no_other_sentence_look_neutral():
    bags = Bags.of(["greed ruins", "radical plan", "lunch menu", "museum tour"])
    fewer, more = (
        {"lunch": "neutral"} | dict.fromkeys(words, "biased")
        for words in (["greed"], ["greed", "radical"])
    )
    assert Dualist.fit(bags, {}, more).biased[3] == pytest.approx(
        Dualist.fit(bags, {}, fewer).biased[3], abs=0.02
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("greed,left", "line 2: the label is 'left'"),
        ("greed,biased\ndeath taxes,biased", "line 3: 'death taxes' is not a word"),
        ("greed,biased\nzebra,neutral", "nothing is labelled neutral"),
    ],
)
def test_bad_labels_change_nothing(selected, write, rows, message):
    with pytest.raises(ibc.InputError, match=message):
        ibc.triage(selected, words=write("words.csv", f"word,label\n{rows}"))
    assert not selected.triage_labels.exists()
