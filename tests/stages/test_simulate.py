from random import Random

import pandas as pd
import pytest
from support import Crowd, read_csv, set_setting

import ibc_build as ibc
from ibc_build.simulation.crowd import CAREFUL, send_workers
from ibc_build.simulation.crowdflower_run import CrowdFlowerRun
from ibc_build.stages.serve import load_job
from ibc_build.treebank.columns import spans


def test_spammers_are_removed_and_planted_labels_recovered(study):
    tasks, rng = pd.read_parquet(study.tasks).assign(sided=0.84), Random(0)
    mix = {"careful": 0.2, "spammer": 0.7, "one-sided": 0.1}
    job = CrowdFlowerRun(tasks, load_job(study).key, study.settings, rng)
    sent = send_workers(job, mix, CAREFUL, study.settings.scheme, rng)
    kinds = {str(number): worker.kind for number, worker in enumerate(sent, 10_000_001)}
    paths = tasks.set_index("id")["path"].map(spans)
    # Without the platform's verdict, so that it is our scoring that finds them.
    job.report().drop(columns=["_tainted", "_missed"]).to_csv(study.simulated_report)
    result = ibc.aggregate(study, study.simulated_report)

    workers = read_csv(study.workers)
    spammers = workers[workers["worker"].map(kinds) == "spammer"]
    assert {"failed_quiz", "removed"} <= set(spammers["status"])
    # Gold cannot catch the few who take care in the quiz and leave within some pages.
    assert (spammers["status"] == "trusted").mean() < 0.15

    def recovered():
        return sum(
            label == job.truth[each.id][paths[each.id].index(span)]
            for each in ibc.read_treebank(study.treebank)
            for span, label in each.labels.items()
        )

    screened = recovered()
    assert screened > 0.95 * result.treebank.labelled_nodes > 500
    set_setting(study, "quiz_pass", 0)
    set_setting(study, "gold_accuracy", 0)
    set_setting(study, "screening", '"gold"')  # Or their disagreement alone gives them away.
    ibc.aggregate(study)
    assert recovered() < screened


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


def test_it_never_overwrites_real_rows_that_were_pasted_into_a_rehearsal(study):
    crowd = Crowd(study).admit("1")
    crowd.quiz("2", _channel="simulated")
    with pytest.raises(ibc.InputError, match="not a simulated report"):
        ibc.simulate(study, output=crowd.save())


def test_workers_answer_from_a_key_with_their_usual_mistakes(study):
    tasks = pd.read_parquet(study.tasks).query("not gold")["id"]
    key = {task: ("liberal", "conservative", "neutral")[n % 3] for n, task in enumerate(tasks)}
    result = ibc.aggregate(study, ibc.simulate(study, answers=key | {"other": "neutral"}).file)
    treebank = ibc.read_treebank(study.treebank)
    assert sum(each.label == key[each.id] for each in treebank) > 0.85 * len(key)
    assert result.simulated
    assert result.agreement.by_depth[0].alpha < 0.95
    for answers, message in ({tasks[0]: "libral"}, "'libral'"), ({"other": "neutral"}, "no task"):
        with pytest.raises(ibc.InputError, match=message):
            ibc.simulate(study, answers=answers)
