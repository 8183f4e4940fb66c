import sys

import pandas as pd
import pytest
from pyarrow import array, float32, parquet
from support import Crowd, configure

import ibc_build as ibc
from ibc_build.io.rendering import render
from ibc_build.selection.ranker import rank
from ibc_build.server.assignments import Assignments
from ibc_build.server.sessions import Sessions


def set_sided(study, probability):
    tasks = parquet.read_table(study.tasks)
    cells = array([probability] * len(tasks), float32())
    changed = tasks.set_column(tasks.schema.get_field_index("sided"), "sided", cells)
    parquet.write_table(changed, study.tasks)


def shown(forecast):
    return render("terminal/forecast.txt", **vars(forecast))


@pytest.mark.parametrize("probability", [0.1, 0.7])
def test_the_forecast_and_the_rehearsal_follow_the_tasks_probabilities(study, probability):
    set_sided(study, probability)
    forecast = ibc.forecast(study, 1000)
    assert forecast.sided_sentences / 120 == pytest.approx(probability, abs=0.12)
    assert forecast.cost_per_sided_sentence == round(forecast.cost / forecast.sided_sentences, 2)
    first, second, *_ = shown(forecast).splitlines()
    assert f"{forecast.cost_per_sided_sentence:.2f}" in first
    assert "by the ranker" in second

    ibc.aggregate(study, ibc.simulate(study).file)
    sided = sum(each.label != "neutral" for each in ibc.read_treebank(study.treebank))
    assert sided / 120 == pytest.approx(probability, abs=0.12)
    assert ibc.forecast(study, 0).sided.basis == "ranker"  # Simulated judgments are no evidence.


def test_tasks_with_no_probability_are_ranked_if_they_are_english(study):
    set_sided(study, None)
    texts = pd.read_parquet(study.tasks).query("not gold")["text"].tolist()
    sided = ibc.forecast(study, 0).sided
    assert (sided.basis, sided.share) == ("ranker", round(rank(texts).probability.mean(), 3))

    configure(study, "select", language='"de"')
    forecast = ibc.forecast(study, 0)
    assert (forecast.sided.basis, forecast.cost_per_sided_sentence) == ("assumption", None)
    assert "25% of tasks are assumed" in shown(forecast)


@pytest.mark.parametrize(
    ("judged", "basis", "share"), [(10, "ranker", 0.9), (40, "judgments", 0.2)]
)
def test_enough_real_judgments_overrule_the_ranker(study, judged, basis, share):
    set_sided(study, 0.9)
    crowd = Crowd(study).admit("ann", "bob")
    for number, task in enumerate(crowd.tasks[:judged]):
        for worker in "ann", "bob":
            crowd.judge(worker, task, "neutral" if number % 5 else "liberal")
    ibc.aggregate(study, crowd.save())
    forecast = ibc.forecast(study, 0)
    assert vars(forecast.sided) == {"share": share, "basis": basis, "judged": judged}
    assert basis in shown(forecast).splitlines()[1]


@pytest.mark.parametrize(
    "settings",
    [
        {"workers": {"screening": '"gold"'}, "serve": {"reward": 2.5, "ask_politics": "true"}},
        {"vote": {"adaptive": "true"}, "serve": {"batch": 20}},
        {"vote": {"adaptive": "true", "method": '"bayes"'}, "serve": {"batch": 10}},
    ],
)
@pytest.mark.parametrize("budget", [20, 1000])
def test_the_forecast_is_just_what_the_servers_own_sessions_give(
    study, monkeypatch, settings, budget
):
    set_sided(study, 0.5)
    for section, values in settings.items():
        configure(study, section, **values)
    quick = ibc.forecast(study, budget, spammers=0.3)
    stage = sys.modules["ibc_build.stages.forecast"]
    monkeypatch.setattr(stage, "QuickSessions", Sessions)
    monkeypatch.setattr(stage, "RememberedAssignments", Assignments)
    assert quick.judgments
    assert quick == ibc.forecast(study, budget, spammers=0.3)
