from support import set_setting

import ibc_build as ibc


def states(study):
    return [step.state for step in ibc.status(study).steps]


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
