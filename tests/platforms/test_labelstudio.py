import json
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from support import read_csv, set_setting
from visitors import gold_by_phrase

import ibc_build as ibc
from ibc_build.platforms.labelstudio import QUIZ_FILE, read_export


def annotation(number, user, answers, **more):
    result = [
        {"from_name": f"answer_{step}", "type": "choices", "value": {"choices": [answer]}}
        for step, answer in enumerate(answers, 1)
    ]
    when = f"2024-05-15T12:00:00.{number:06}Z"
    return {"id": number, "completed_by": user, "result": result, "created_at": when} | more


@pytest.fixture
def imported(study):
    """The tasks of the quiz's project, then those of the batch's."""
    batch = Path(ibc.export_tasks(study, format="labelstudio").file)
    return json.loads((study.export / QUIZ_FILE).read_bytes()) + json.loads(batch.read_bytes())


def test_the_quiz_is_a_project_of_its_own_and_no_task_tells_an_answer(study, imported):
    gold = pd.read_parquet(study.tasks).set_index("id")["gold"]
    assert len({task["data"]["task_id"] for task in imported}) == len(imported) == 180
    assert len(json.loads((study.export / QUIZ_FILE).read_bytes())) == 8
    assert gold[[task["data"]["task_id"] for task in imported[:8]]].all()
    assert len({tuple(task["data"]) for task in imported}) == 1
    config = ElementTree.parse(study.export / "labelstudio.xml")
    variables = {each.get("value") for each in config.iter() if each.tag in ("Text", "Choices")}
    assert variables - {None} == {f"${name}" for name in imported[0]["data"]} - {"$task_id"}


def test_the_researchers_words_stay_text_in_the_config(study):
    set_setting(study, "question", """'Is "$5" <b> & more?'""")
    ibc.export_tasks(study, format="labelstudio")
    header = ElementTree.parse(study.export / "labelstudio.xml").find("Header").get("value")
    assert header == 'Is "$\u200b5" <b> & more?'  # Label Studio reads $5 as a variable


def test_an_export_becomes_a_treebank_and_each_annotation_counts_once(study, imported, write):
    gold = gold_by_phrase(study)
    for number, task in enumerate(imported):
        data = task["data"]
        phrases = [data[f"phrase_{n + 1}"] for n in range(int(data["length"][0]["value"]))]
        answers = [gold.get(phrase, "liberal") for phrase in phrases]
        task |= {"id": number}
        task["annotations"] = [
            annotation(3 * number, 1, answers, lead_time=2.0 * len(answers)),
            annotation(3 * number + 1, {"id": 2, "email": "a@example.org"}, answers),
            annotation(3 * number + 2, 3, answers, was_cancelled=True),
        ]
    imported[-1]["annotations"][0]["result"].pop()
    result = ibc.aggregate(study, write("export.json", json.dumps(imported + imported[7:20])))
    assert (result.judgments, result.counted_judgments) == (360, 240)
    assert "export.json, task 179, annotation 537: answer_" in result.problems[0]
    workers = read_csv(study.workers)[["worker", "status", "seconds_per_answer"]]
    assert workers.values.tolist() == [
        ["labelstudio-1", "trusted", "2.0"],
        ["labelstudio-2", "trusted", ""],
    ]


@pytest.mark.parametrize(
    "content", ["[{", '[{"id": 1, "answer_1": "liberal"}]', "{}", '[{"data": {}}]', "[]"]
)
def test_another_json_file_is_refused(study, write, content):
    with pytest.raises(ibc.InputError, match=r"not JSON-MIN|no rows"):
        ibc.aggregate(study, write("export.json", content))


def test_real_exports(real_data):
    [row] = read_export(real_data / "platforms/sdk_history.json").to_dict("records")
    assert (row["_worker_id"], row["sentiment"]) == ("labelstudio-901", "Positive")


@pytest.mark.parametrize("name", ["{}", "{}.json", "project-1/{}"])
def test_a_file_for_each_annotation_is_read_as_a_folder_or_one_by_one(study, imported, write, name):
    gold, files = gold_by_phrase(study), []
    for number, task in enumerate(imported[:12]):
        data = task["data"]
        phrases = [data[f"phrase_{n + 1}"] for n in range(int(data["length"][0]["value"]))]
        for user in 1, 2:
            answers = [gold.get(phrase, "liberal") for phrase in phrases]
            stored = annotation(2 * number + user, {"id": user}, answers, was_cancelled=user == 2)
            stored["task"] = task | {"id": number}
            files.append(write(f"storage/{name.format(stored['id'])}", json.dumps(stored)))
    folder = write("storage/.DS_Store", b"\0").parent
    for given in files, folder:
        assert ibc.aggregate(study, given).judgments == 12
        assert ibc.vote(given, label_column="answer_1").tally.votes == 12
    assert read_csv(study.workers)["status"].tolist() == ["trusted"]


def test_a_file_for_each_task_is_read(write):
    task = {"id": 7, "data": {}, "annotations": [annotation(1, 1, "a"), annotation(2, 2, "a")]}
    assert ibc.vote(write("out/7.json", json.dumps(task)).parent).tally.votes == 2
    with pytest.raises(ibc.InputError, match="no annotations"):
        ibc.vote(write("other/notes.txt", "").parent)
