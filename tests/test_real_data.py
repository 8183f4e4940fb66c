import pandas as pd
import pytest

import ibc_build as ibc
from ibc_build.methods.crowdflower.report import read_full_report


def rehearse(study, count):
    assert ibc.export_tasks(study, count=count).tasks == count
    assert ibc.aggregate(study, ibc.simulate(study).file).sentences > 0.9 * count
    assert ibc.train(study, dimensions=20, iterations=10).held_out_authors > 10


def test_convote_at_the_papers_size(new_study, real_data):
    selection = ibc.select(new_study, real_data / "convote/convote_v1.1_stage_one.tar.gz")
    funnel = pd.DataFrame(selection.funnel).sum()
    assert (funnel["documents"], selection.other_values) == (8090, {"I": 31})
    assert funnel["lexicon"] / funnel["usable"] < 1 / 3
    assert {"death tax", "illegal aliens"} <= set(selection.bigrams["conservative"])
    assert "middle class" in selection.bigrams["liberal"]
    texts = pd.read_parquet(new_study.candidates)["text"]
    assert not texts.str.contains(r"xz\d{7}| n't|``|& amp| ,").any()
    rehearse(new_study, 7000)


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


@pytest.mark.parametrize("model", ["lr1", "rnn2"])
def test_models_beat_chance_on_the_ibc(new_study, real_data, model):
    trained = ibc.train(new_study, real_data / "ibc/treebank.jsonl", model=model, dimensions=30)
    assert trained.sentences + trained.held_out + sum(trained.left_out.values()) == 4326
    assert trained.interval[0] > 0.5


def test_a_real_full_report(real_data):
    report = read_full_report(real_data / "platforms/csta_f354277.csv", ["policy_area"])
    assert (len(report), report["_worker_id"].nunique()) == (46, 14)
