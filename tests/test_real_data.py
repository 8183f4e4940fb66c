import os
from collections import Counter
from itertools import compress

import numpy as np
import pandas as pd
import pytest

import ibc_build as ibc
from ibc_build.corpus.readers import Columns, read_documents
from ibc_build.models.rnn.training import objective
from ibc_build.models.vectors import vocabulary_of
from ibc_build.platforms.crowdflower.report import read_full_report


def rehearse(study, count):
    assert ibc.export_tasks(study, count=count).tasks == count
    assert ibc.aggregate(study, ibc.simulate(study).file).sentences > 0.9 * count
    assert ibc.train(study, dimensions=20, iterations=10).held_out_authors > 10


def test_convote(new_study, real_data):
    selection = ibc.select(new_study, real_data / "convote/convote_v1.1_stage_one.tar.gz")
    funnel = pd.DataFrame(selection.funnel).sum()
    assert (funnel["documents"], selection.other_values) == (8090, {"I": 31})
    assert funnel["lexicon"] / funnel["usable"] < 1 / 3
    assert {"death tax", "illegal aliens"} <= set(selection.bigrams["conservative"])
    assert "middle class" in selection.bigrams["liberal"]
    texts = pd.read_parquet(new_study.candidates)["text"]
    assert not texts.str.contains(r"xz\d{7}| n't|``|& amp| ,").any()
    rehearse(new_study, 7000 if os.environ.get("FULL_LOAD") else 1000)


def test_canada(new_study, real_data):
    selection = ibc.select(
        new_study,
        real_data / "canada/speeches.csv.gz",
        side_column="party",
        author_column="speaker_id",
        sides={"Progressive Conservative": "conservative"},
    )
    assert sum((selection.funnel["documents"] | selection.other_values).values()) == 21554
    assert "carbon tax" in selection.bigrams["conservative"]
    rehearse(new_study, 1000)


@pytest.mark.parametrize("options", [{"model": "lr1"}, {"model": "rnn2", "dimensions": 30}])
def test_models_beat_chance_on_the_ibc(new_study, real_data, options):
    trained = ibc.train(new_study, real_data / "ibc/treebank.jsonl", **options)
    assert trained.sentences + trained.held_out + sum(trained.left_out.values()) == 4326
    assert trained.interval[0] > 0.5


def test_pretrained_vectors_carry_the_rnn_well_past_chance_on_the_ibc(new_study, real_data):
    trained = ibc.train(new_study, real_data / "ibc/treebank.jsonl", model="rnn2-w2v", held_out=0.3)
    assert trained.interval[0] > 0.6


def test_the_authors_pickle_and_its_neutral_phrases(new_study, real_data):
    sample = ibc.read_treebank(real_data / "ibc/sampleData.pkl")
    counts = Counter(label for sentence in sample for label in sentence.labels.values())
    assert (len(sample), counts) == (150, {"liberal": 210, "conservative": 169, "neutral": 452})

    def words_in_the_loss(sentence):
        """Those whose smallest labelled phrase takes a side."""
        by_size = sorted(sentence.labels, key=lambda span: span.end - span.start)
        around = (next(s for s in by_size if s.covers(w.span)) for w in sentence.tree.leaves())
        sides = [sentence.labels[span] != "neutral" for span in around]
        return set(compress(map(str.lower, sentence.tree.words()), sides))

    vocabulary = vocabulary_of(sentence.tree for sentence in sample)
    cost = objective(sample[:100], ["liberal", "conservative"], vocabulary, 2, 0)
    taught = set(compress(vocabulary, cost.word_targets.any(axis=1)))
    assert taught == set().union(*map(words_in_the_loss, sample[:100]))
    assert taught < set(vocabulary_of(sentence.tree for sentence in sample[:100]))

    for neutral, sentences, phrases in (False, 100, 266), (True, 150, 681):
        table = ibc.evaluate(
            new_study, real_data / "ibc/sampleData.pkl", models="lr2", folds=2, neutral=neutral
        )
        assert table.sentences == sentences
        assert 0.9 * phrases < table.models["lr2"].phrases.nodes < phrases  # less those in training


def test_five_classes_of_the_sentiment_treebank(new_study, real_data):
    files = real_data / "sst/test.txt", real_data / "sst/dev.txt"
    trained = ibc.train(new_study, files[0], test=files[1], model="rnn2-w2v", balance=False)
    assert trained.held_out > 1090
    assert trained.interval[0] > trained.guessing + 0.05


def test_convote_with_its_speakers_sides_shuffled_gives_chance(new_study, real_data):
    archive = real_data / "convote/convote_v1.1_stage_one.tar.gz"
    speeches = pd.concat(read_documents(archive, Columns()))[::6]
    speakers = speeches.drop_duplicates("author").set_index("author")["side"]
    speakers[:] = np.random.default_rng(0).permutation(speakers)
    shuffled = speeches.assign(side=speeches["author"].map(speakers))
    ibc.select(new_study, shuffled, sides={"D": "liberal", "R": "conservative"})
    honest, paper = (
        ibc.evaluate(new_study, models="lr1", labels="side", folds=5, protocol=protocol)
        for protocol in ("honest", "paper")
    )
    low, high = honest.models["lr1"].interval
    assert low < 0.5 < high < paper.models["lr1"].interval[0]


def test_a_real_full_report(real_data):
    report = read_full_report(real_data / "platforms/csta_f354277.csv", ["policy_area"])
    assert (len(report), report["_worker_id"].nunique()) == (46, 14)
