import subprocess
import sys

from chat_stand_in import StandIn, gold_answers, last_text
from support import Crowd, configure, made_up_corpus, set_setting
from visitors import work

import ibc_build as ibc


def states(study):
    return [step.state for step in ibc.status(study).steps]


def next_step(study):
    return ibc.status(study).next.removeprefix("ibc-build ").partition(" --study")[0]


def alternatives(study):
    return [command.split()[1] for command in ibc.status(study).alternatives]


def ask_a_model(study, **options):
    gold = gold_answers(study)
    with StandIn(lambda body: gold.get(last_text(body), "liberal")) as endpoint:
        ibc.annotate(study, endpoint=endpoint.url, model="stand-in", limit=2, **options)


def test_an_empty_study_starts_with_select(new_study):
    assert ibc.status(new_study).next.startswith("ibc-build select CORPUS")
    assert not new_study.folder.exists()


def test_staleness_follows_the_settings_that_matter(study):
    assert states(study) == ["done", "done", "missing", "missing"]
    ibc.aggregate(study, ibc.simulate(study).file)
    ibc.train(study, model="lr1")
    set_setting(study, "per_task", 0.25)
    assert states(study) == ["done"] * 4
    set_setting(study, "min_votes", 3)
    assert states(study)[2] == "stale"
    assert ibc.status(study).next.startswith("ibc-build aggregate --study")
    ibc.aggregate(study)
    assert states(study) == ["done", "done", "done", "stale"]


def test_too_little_gold_leads_to_gold(new_study):
    ibc.select(new_study, made_up_corpus())
    header, *rows = new_study.gold.read_text().splitlines()
    new_study.gold.write_text("\n".join([header, *rows[:17]]))
    assert next_step(new_study) == "export-tasks"
    new_study.gold.write_text("\n".join([header, *rows[:17]]) + "yes")
    assert next_step(new_study) == "gold"
    assert ibc.status(new_study).steps[1].detail.startswith("16 of the 17")


def test_tasks_lead_to_a_rehearsal_and_to_real_workers(study):
    assert next_step(study) == "simulate"
    assert alternatives(study) == ["serve", "annotate", "aggregate"]
    report = ibc.simulate(study).file
    assert next_step(study) == f"aggregate {report}"
    ibc.aggregate(study, report)
    assert (next_step(study), alternatives(study)[0]) == ("train", "serve")


def test_real_judgments_lead_to_more_until_there_is_something_to_train_on(study):
    crowd = Crowd(study).admit("ann", "bob")
    crowd.judge("ann", crowd.tasks[0], "liberal")
    ibc.aggregate(study, crowd.save())
    assert (next_step(study), alternatives(study)) == ("aggregate REPORT", [])
    crowd.judge("bob", crowd.tasks[0], "liberal")
    ibc.aggregate(study, crowd.save())
    assert (next_step(study), alternatives(study)) == ("train", ["aggregate"])


def test_an_empty_treebank_leads_back_to_the_server(study):
    work(study, "ann")
    assert next_step(study) == "aggregate"
    ibc.aggregate(study)
    assert next_step(study) == "serve"


def test_a_models_new_answers_lead_to_aggregate(study):
    configure(study, "vote", labels_from='"models"')
    assert next_step(study).startswith("annotate")
    ask_a_model(study)
    assert next_step(study) == "aggregate"
    assert "not yet aggregated" in ibc.status(study).steps[2].detail
    ibc.aggregate(study)
    assert next_step(study) == "train"
    assert "not yet aggregated" not in ibc.status(study).steps[2].detail

    configure(study, "vote", labels_from='"people"')
    assert next_step(study) == "simulate"
    code = (
        f"import sys, ibc_build as i; i.status(i.Study({str(study.folder)!r})); print(*sys.modules)"
    )
    assert "pandas" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_a_random_draw_of_all_sentences_leads_to_positions(new_study):
    ibc.select(new_study, made_up_corpus(), filter="none")
    assert next_step(new_study) == "export-tasks --draw random"
    ibc.export_tasks(new_study, count=30, draw="random")
    ibc.aggregate(new_study, ibc.simulate(new_study).file)
    assert next_step(new_study) == "estimate --by side"
    ibc.estimate(new_study, by="side")
    assert next_step(new_study) == "report"
    assert ibc.status(new_study).steps[3].detail == "2 positions"
