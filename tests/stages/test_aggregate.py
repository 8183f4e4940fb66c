import nltk
import pandas as pd
import pytest
from support import Crowd, contents, read_csv, set_setting

import ibc_build as ibc

L, C, N, U = "liberal", "conservative", "neutral", "unsure"


@pytest.fixture
def crowd(study):
    return Crowd(study).admit("ann", "bob", "cy")


def agree(crowd, task, answer=L, workers=("ann", "bob", "cy")):
    for worker in workers:
        crowd.judge(worker, crowd.tasks[task], answer)


def labels(study):
    table = pd.read_parquet(study.treebank).set_index("id")
    return {task: [each["label"] for each in cell] for task, cell in table["labels"].items()}


def statuses(study):
    return read_csv(study.workers).set_index("worker")["status"].to_dict()


def test_the_papers_vote(study, crowd):
    kept, no_majority, unsure, lonely = crowd.tasks[:4]
    for worker, *answers in [("ann", N, U, L, C, L), ("bob", N, U, C, C, L), ("cy", N, U, N, L, N)]:
        crowd.judge(worker, kept, *answers)
    for worker, first, second in ("ann", L, U), ("bob", C, U), ("cy", N, L):
        crowd.judge(worker, no_majority, first)
        crowd.judge(worker, unsure, second)
    crowd.judge("ann", lonely, L)
    result = ibc.aggregate(study, crowd.save())

    assert labels(study) == {kept["task_id"]: [L, C, N, N]}
    root = pd.read_parquet(study.treebank)["labels"][0][0]
    assert (root["start"], root["votes"], root["judgments"]) == (0, 2, 3)
    assert result.votes.dropped == {"unsure": 1, "no_agreement": 1, "too_few_judgments": 117}
    assert result.votes.node_agreement == (5 + 0 + 6) / 18
    assert result.treebank.polarity_switches == 1
    assert result.treebank.labels_by_depth[:2] == [{L: 1, C: 0, N: 0}, {L: 0, C: 1, N: 0}]
    assert (result.unfinished_tasks, result.judgments_needed) == (117, 116 * 3 + 2)
    assert read_csv(study.unfinished).set_index("task").loc[lonely["task_id"]].iloc[0] == "2"
    tree = nltk.Tree.fromstring(study.brackets(False).read_text())
    assert tree.pos()[:2] == [("We", L), ("know", C)]


def test_two_against_two_is_a_marked_tie(study, crowd):
    agree(crowd, 0, L, ["ann", "bob"])
    agree(crowd.admit("di"), 0, C, ["cy", "di"])
    result = ibc.aggregate(study, crowd.save())
    assert result.sentences == 0
    assert result.votes.ties == (read_csv(study.votes)["outcome"] == "tie").sum() > 0


def test_all_work_of_a_worker_who_fails_is_left_out(study):
    crowd = Crowd(study)
    for worker, marks in {
        "a": "--++++++",
        "b": "---+++++++++++",
        "c": "++++++++---",
        "d": "++",
    }.items():
        crowd.quiz(worker, marks)
    agree(crowd, 0, L, "abcd")
    crowd.rows.reverse()
    result = ibc.aggregate(study, crowd.save())
    assert list(statuses(study).values()) == [
        "trusted",
        "failed_quiz",
        "removed",
        "unfinished_quiz",
    ]
    assert (result.counted_judgments, result.sentences) == (1, 0)
    assert (result.workers.quiz_pass_rate, result.workers.removal_rate) == (2 / 3, 1 / 2)


def test_the_quiz_is_the_earliest_gold_by_date(study):
    crowd = Crowd(study)
    crowd.quiz("a", "---+++++++++++++", _created_at="9/30/2016 9:00:00")
    for row in crowd.rows[:3]:
        row["_created_at"] = "10/1/2016 8:00:00"
    ibc.aggregate(study, crowd.save())
    assert statuses(study) == {"a": "trusted"}


@pytest.mark.parametrize(("column", "value"), [("retired", "yes"), ("answer", U)])
def test_retiring_or_correcting_gold_rescores_everyone(study, column, value):
    crowd = Crowd(study)
    crowd.quiz("a", "-++++++--", _tainted="TRUE")
    crowd.quiz("b", "++++++++", _tainted="true")
    ibc.aggregate(study, crowd.save())
    assert statuses(study) == {"a": "removed", "b": "flagged"}

    gold, bad = read_csv(study.gold), crowd.gold[0]
    sentence = bad[f"phrase_{bad['steps']}"]
    gold.loc[gold["path"].str.replace(r"[\[\]]", "", regex=True) == sentence, column] = value
    gold.to_csv(study.gold, index=False)
    with pytest.raises(ibc.InputError, match=r"gold.csv changed. Run `ibc-build aggregate"):
        ibc.train(study)
    ibc.aggregate(study)
    assert statuses(study) == {"a": "trusted", "b": "flagged"}


def test_other_countries_are_left_out_and_unknown_ones_pass(study):
    crowd = Crowd(study)
    for worker, country in ("a", "usa"), ("b", ""), ("c", "IND"):
        crowd.quiz(worker, _country=country)
        crowd.judge(worker, crowd.tasks[0], L, _country=country)
    ibc.aggregate(study, crowd.save())
    assert statuses(study) == {"a": "trusted", "b": "trusted", "c": "wrong_country"}
    set_setting(study, "countries", '["CAN"]')
    with pytest.raises(ibc.InputError, match=r"2 of 3 judgments .* workers.countries"):
        ibc.aggregate(study)


def test_a_judgment_counts_once_and_a_worker_votes_once(study, crowd):
    agree(crowd, 0, L, ["ann"])
    early = crowd.save("early.csv")
    agree(crowd, 0, C, ["ann", "ann", "bob"])
    result = ibc.aggregate(study, [early, crowd.save(), early])
    assert (result.judgments, result.repeated_judgments, result.counted_judgments) == (28, 2, 2)
    assert result.sentences == 0


def test_a_later_report_adds_to_the_earlier_ones(study, crowd):
    agree(crowd, 0)
    first = crowd.save()
    ibc.aggregate(study, first)
    first.unlink()
    crowd.rows.clear()
    agree(crowd, 1)
    assert ibc.aggregate(study, crowd.save("second.csv")).sentences == 2


def test_real_judgments_replace_a_rehearsal_and_never_mix_with_one(study, crowd):
    rehearsal = ibc.simulate(study).file
    ibc.aggregate(study, rehearsal)
    agree(crowd, 0)
    result = ibc.aggregate(study, crowd.save())
    assert (result.sentences, result.simulated) == (1, False)
    assert not study.brackets(simulated=True).exists()
    before = contents(study.folder)
    with pytest.raises(ibc.InputError, match="simulated"):
        ibc.aggregate(study, rehearsal)
    assert contents(study.folder) == before


def test_unusable_rows_are_reported_by_line_and_can_be_corrected(study, crowd):
    task = crowd.tasks[0]
    crowd.judge("ann", task, " Liberal")
    crowd.judge("bob", task, L, answer_1="libral")
    crowd.judge("cy", task, L, task_id="s404")
    crowd.judge("cy", task, L, phrase_1="another study's phrase")
    result = ibc.aggregate(study, crowd.save())
    assert [problem.split("report.csv, ")[1][:28] for problem in result.problems] == [
        "line 27: answer_1 is 'libral",
        "line 28: task 's404' is not ",
        'line 29: phrase_1 is "anothe',
    ]
    assert len(labels(study)[task["task_id"]]) == int(task["steps"]) - 1
    crowd.rows[-3]["answer_1"] = L
    ibc.aggregate(study, crowd.save())
    assert len(labels(study)[task["task_id"]]) == int(task["steps"])


def test_no_place_is_stored_and_the_treebank_has_no_worker_or_gold(study, crowd):
    agree(crowd.admit("=worker-7"), 0, L, ["ann", "=worker-7"])
    ibc.aggregate(study, crowd.save())
    stored = {
        name: content.decode(errors="ignore") for name, content in contents(study.folder).items()
    }
    stored |= {f.name: pd.read_parquet(f).to_csv() for f in study.folder.glob("*.parquet")}
    assert not [name for name, text in stored.items() if "Springfield" in text or "192.0.2" in text]
    assert {n for n, text in stored.items() if "worker-7" in text} == {
        "workers.csv",
        "judgments.parquet",
    }
    assert "'=worker-7" in statuses(study)
    assert list(labels(study)) == [crowd.tasks[0]["task_id"]]


def test_the_wrong_download_is_named(study, write):
    with pytest.raises(ibc.InputError, match="Download the full report"):
        ibc.aggregate(study, write("a.csv", "_unit_id,_unit_state,task_id,answer_1\n1,done,s,x\n"))
    crowd = Crowd(study)
    agree(crowd, 0)
    with pytest.raises(ibc.InputError, match="with its test questions"):
        ibc.aggregate(study, crowd.save())
    crowd.rows[1]["_created_at"] = "24/3/2016 17:57"
    with pytest.raises(ibc.InputError, match=r"line 3: _created_at .* '24/3/2016 17:57'"):
        ibc.aggregate(study, crowd.save())


def test_a_report_on_another_studys_tasks_is_refused_though_the_gold_matches(study, crowd):
    crowd.judge("ann", crowd.tasks[0], L, task_id="s404")
    with pytest.raises(ibc.InputError, match="'s404' is not in this study"):
        ibc.aggregate(study, crowd.save())
    assert not study.judgments.exists()


def test_ids_that_went_through_pandas_or_a_spreadsheet_never_count_twice(study):
    crowd = Crowd(study).admit(17)
    agree(crowd, 0, L, [17])
    original = crowd.save("original.csv")
    crowd.rows = [row | {"_id": float(row["_id"]), "_worker_id": 17.0} for row in crowd.rows]
    assert ibc.aggregate(study, [original, crowd.save()]).judgments == 9
    crowd.rows[0]["_id"] = "1.13778E+09"
    with pytest.raises(ibc.InputError, match="line 2: _id was rounded"):
        ibc.aggregate(study, crowd.save())


def test_a_changed_answer_is_reported_and_a_blank_never_replaces_one(study, crowd):
    agree(crowd, 0, L, ["ann", "bob"])
    ibc.aggregate(study, crowd.save())
    crowd.rows[-1] |= {"answer_1": C, "answer_2": ""}
    result = ibc.aggregate(study, crowd.save())
    assert (
        "line 27: answer_1 is 'conservative', and replaces an earlier copy's" in result.problems[1]
    )
    assert len(labels(study)[crowd.tasks[0]["task_id"]]) == int(crowd.tasks[0]["steps"]) - 1


def test_a_blank_on_gold_is_a_miss(study):
    crowd = Crowd(study)
    crowd.quiz("a", "++++++++")
    for gold in crowd.gold[8:11]:
        crowd.judge("a", gold, "")
    agree(crowd, 0, L, "a")
    ibc.aggregate(study, crowd.save())
    assert statuses(study) == {"a": "removed"}


def test_repeated_gold_can_remove_a_worker_but_never_save_one(study):
    crowd = Crowd(study)
    for worker, first, again in ("a", "++++++++", "---+++++"), ("b", "++++++++---", "+" * 11):
        crowd.quiz(worker, first)
        crowd.quiz(worker, again)
    ibc.aggregate(study, crowd.admit("c", "c").save())
    assert statuses(study) == {"a": "removed", "b": "removed", "c": "trusted"}


def test_a_removal_on_the_platform_stands_only_if_gold_does_not_explain_it(study):
    crowd = Crowd(study)
    for worker, marks in ("recovered", "++++++---+++"), ("weak", "++++++---"), ("fast", "+" * 9):
        crowd.quiz(worker, marks, _tainted="true")
    set_setting(study, "gold_accuracy", 0.6)
    ibc.aggregate(study, crowd.save())
    assert statuses(study) == {"fast": "flagged", "recovered": "trusted", "weak": "trusted"}
    set_setting(study, "keep_flagged", "true")
    assert ibc.aggregate(study).workers.statuses["trusted"] == 3
    set_setting(study, "keep_flagged", "false")
    crowd.rows = [row | {"_tainted": "false"} for row in crowd.rows]
    assert ibc.aggregate(study, crowd.save()).workers.statuses["trusted"] == 3


def test_edits_to_gold_are_counted_and_a_comma_is_none(study, crowd):
    text = study.gold.read_text().replace("Families in", "Voters in", 1)
    study.gold.write_text(text.replace("No honest reform", "No honest; reform"))
    gold = ibc.aggregate(study, crowd.save()).gold
    assert gold == {"scored": 59, "retired_or_changed": 1, "not_exported": 1}


def test_a_country_that_is_spelt_out_is_not_unknown(study, crowd):
    agree(crowd, 0)
    crowd.rows = [row | {"_country": "India"} for row in crowd.rows]
    with pytest.raises(ibc.InputError, match="from INDIA"):
        ibc.aggregate(study, crowd.save())
