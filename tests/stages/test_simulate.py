from random import Random

import pandas as pd
import pytest
from support import Crowd, read_csv

import ibc_build as ibc
from ibc_build.core.tasks import spans
from ibc_build.stages.simulate import rehearse


def test_spammers_are_removed_and_planted_labels_recovered(study):
    tasks = pd.read_parquet(study.tasks).set_index("id")
    crowd = {"careful": 0.2, "spammer": 0.7, "one-sided": 0.1}
    upload, sides = read_csv(study.batch_file(1)), tasks["side"].fillna("").to_dict()
    rehearsal = rehearse(upload, sides, study.settings, Random(0), crowd)
    # Without the platform's verdict, so that it is our scoring that finds them.
    rehearsal.report.drop(columns=["_tainted", "_missed"]).to_csv(study.simulated_report)
    ibc.aggregate(study, study.simulated_report)

    workers = read_csv(study.workers)
    spammers = workers[workers["worker"].map(rehearsal.kinds) == "spammer"]
    # Gold cannot catch one who takes care in the quiz and leaves within a few pages.
    stayed = spammers[~spammers["gold_seen"].astype(int).between(9, 11)]
    assert set(stayed["status"]) == {"failed_quiz", "removed"}
    assert (spammers["status"] == "trusted").mean() < 0.15
    right = [
        label == rehearsal.truth[sentence.id][spans(tasks.loc[sentence.id, "path"]).index(span)]
        for sentence in ibc.read_treebank(study.treebank)
        for span, label in sentence.labels.items()
    ]
    assert len(right) > 500
    assert sum(right) / len(right) > 0.97


def test_the_report_is_laid_out_like_a_real_one(study, real_data):
    ours = read_csv(ibc.simulate(study).file)
    real = read_csv(real_data / "platforms/csta_f354277.csv").drop(columns="_canary")
    assert list(ours)[:15] == [*list(real)[:14], "answer_1"]
    assert "orig__golden" in ours
    assert ours["_created_at"].str.fullmatch(r"[1-9]\d?/[1-9]\d?/\d{4} \d\d:\d\d:\d\d").all()


def test_all_that_is_built_from_it_is_marked(study):
    assert ibc.aggregate(study, ibc.simulate(study).file).simulated
    assert pd.read_parquet(study.treebank)["simulated"].all()
    assert set(read_csv(study.workers)["simulated"]) == {"True"}
    assert [file.name for file in study.folder.glob("*.txt")] == ["treebank-simulated.txt"]
    assert ibc.train(study, model="lr1").simulated
    assert ibc.predict(study, "lr1", "Taxes rose.").table()["simulated"].all()
    assert ibc.status(study).simulated


def test_it_never_overwrites_a_real_report(study):
    report = Crowd(study).admit("1").save()
    with pytest.raises(ibc.InputError, match="not a simulated report"):
        ibc.simulate(study, output=report)
