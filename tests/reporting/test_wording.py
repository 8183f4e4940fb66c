from ibc_build.reporting import dataset_tables, model_tables


def test_positions_without_a_model_do_not_speak_of_one():
    group = {"group": ["a"], "method": "corrected", "position": 0, "low": -1, "high": 1}
    estimate = {"positions": [group | {"sentences": 9}], "by": ["side"], "model": None}
    assert "model" not in model_tables.positions(estimate).note
    assert "a model's score" in model_tables.positions(estimate | {"model": "lr1"}).note


def test_the_vote_on_a_scale_is_called_the_median():
    votes = {"node_agreement": None, "ties": 0, "corrections": 0, "dropped": {}}
    figures = {"method": "majority", "votes": votes, "unfinished_tasks": 0, "judgments": 0}
    for level, name in ("nominal", "majority"), ("ordinal", "median"):
        [table] = dataset_tables.agreement(figures | {"agreement": {"by_level": {level: {}}}})
        assert table.rows[0] == ["Voting method", name]
