"""No label of a language model's is presented as a person's, in the report or in the release."""

import json
import re

import pandas as pd
import pytest
from support import Crowd, read_csv, set_setting

import ibc_build as ibc
from ibc_build.aggregation.adaptive import is_test_task

PEOPLE = ["ann", "bo", "cy"]


def answered(study, labels_from):
    """A model always agrees with three people. In a mixed study it stands in for two of them."""
    set_setting(study, "labels_from", f'"{labels_from}"')
    set_setting(study, "test_share", 0.5)
    set_setting(study, "screening", '"gold"')
    rules = study.settings.vote
    people, model = Crowd(study).admit(*PEOPLE), Crowd(study).admit("any")
    for number, task in enumerate(people.tasks):
        side = ("liberal", "conservative")[number % 2]
        model.judge("any", task, "neutral", side)
        is_shared = labels_from == "mixed" and not is_test_task(task["task_id"], rules)
        for person in PEOPLE[:1] if is_shared else PEOPLE:
            people.judge(person, task, "neutral", side)
    ibc.aggregate(study, people.save())
    result = ibc.aggregate(study, model.save("model.csv"), kind="model", model="small-lm")
    ibc.report(study)
    ibc.release(study)
    return result, study.report.read_text(), (study.release / "README.md").read_text()


def test_a_mixed_study_says_what_each_label_and_figure_rests_on(study):
    result, page, card = answered(study, "mixed")
    assert result.partner == "small-lm"
    treebank = pd.concat(map(pd.read_parquet, (study.release / "treebank").iterdir()))
    answers = pd.read_parquet(study.release / "judgments.parquet")
    assert set(answers.query("kind == 'model'")["worker"]) == {"model:small-lm"}
    assert set(answers.query("kind == 'human'")["worker"]) == {f"annotator-{n}" for n in (1, 2, 3)}

    voters = answers.query("counted").groupby(["id", "start", "end"])["kind"].agg(set)
    data = json.loads(re.search(r'type="application/json">(.*)</script>', page)[1])
    shown = {each["text"]: each for each in data["sentences"]}
    expected = {"human": "people", "mixed": "people and a language model"}
    assert set(treebank["rests_on"]) == expected.keys()
    for row in treebank.itertuples():
        assert shown[row.text]["source"] == f"Labels by {expected[row.rests_on]}"
        for label, mark in zip(row.labels, shown[row.text]["marks"], strict=True):
            by_model = "model" in voters[row.id, label["start"], label["end"]]
            assert label["rests_on"] == ("mixed" if by_model else "human")
            assert mark[-1] == expected[label["rests_on"]]

    assert "annotations_creators: [crowdsourced, machine-generated]" in card
    assert "by 3 workers" in card
    assert "Labels by people and a language model" in (study.figures / "depth.svg").read_text()
    assert len(read_csv(study.workers)) == 4
    for text in page, card:
        assert "given by people and a language model" in text
        assert "3 trusted workers" in text
        assert "The alt-test" in text
        assert "workers agreed on" not in text


@pytest.mark.parametrize(
    ("labels_from", "givers", "counted"),
    [("people", "people", {"human"}), ("models", "a language model", {"model"})],
)
def test_only_the_answers_that_made_labels_are_credited(study, labels_from, givers, counted):
    _, page, card = answered(study, labels_from)
    assert f"given by {givers}:" in page
    assert f"given by {givers}.**" in card
    answers = pd.read_parquet(study.release / "judgments.parquet")
    assert set(answers.query("counted")["kind"]) == counted
