import pandas as pd
import pytest
from support import contents, made_up_corpus, read_csv, set_setting

import ibc_build as ibc


def ordinary(study):
    return pd.read_parquet(study.tasks).query("not gold")


def test_half_the_tasks_are_from_each_side_and_all_gold_is_mixed_in(study):
    assert ordinary(study)["side"].value_counts().tolist() == [60, 60]
    upload = read_csv(study.batch_file(1))
    golden = upload["_golden"] == "TRUE"
    assert (len(upload), golden.sum()) == (180, 60)
    assert 15 < golden[:90].sum() < 45
    assert ((upload.filter(regex="_gold$") != "").sum(axis=1) == golden).all()
    assert not {"side", "author", "reasons"} & set(upload)


def test_each_phrase_lies_in_the_next_and_the_last_is_the_sentence(study):
    texts = pd.read_parquet(study.tasks).set_index("id")["text"]
    for row in read_csv(study.batch_file(1)).to_dict("records"):
        phrases = [cell for name, cell in row.items() if name.startswith("phrase_") and cell]
        assert len(phrases) == int(row["steps"])
        assert phrases[-1] == texts[row["task_id"]]
        assert all(phrases[i] in phrases[i + 1] != phrases[i] for i in range(len(phrases) - 1))


@pytest.mark.parametrize("count", [120, 50, None])
def test_a_rerun_changes_nothing(study, count):
    before = contents(study.folder)
    assert ibc.export_tasks(study, count=count, seed=5).added == 0
    assert contents(study.folder) == before


def test_a_higher_count_adds_a_batch_even_from_another_corpus(study):
    tasks, first_file = ordinary(study), study.batch_file(1).read_bytes()
    ibc.select(study, made_up_corpus().query("text.str.contains('Ohio|Utah|Iowa')"))
    assert ibc.export_tasks(study, count=131).added == 11
    pd.testing.assert_frame_equal(ordinary(study).query("batch == 1"), tasks)
    assert study.batch_file(1).read_bytes() == first_file
    second = read_csv(study.export / "tasks-2.csv")
    assert second["_golden"].value_counts().to_dict() == {"TRUE": 60, "": 11}
    assert not second["task_id"].isin(tasks["id"]).any()


def test_too_few_candidates_give_all_there_are(study):
    assert ibc.export_tasks(study, count=7000).tasks == 216


def test_the_settings_steer_and_cap_the_paths(new_study):
    set_setting(new_study, "partisan_words", '["Ohio"]')
    set_setting(new_study, "max_phrases", 2)
    ibc.select(new_study, made_up_corpus().query("text.str.contains('Ohio')"))
    ibc.export_tasks(new_study, count=6)
    upload = read_csv(new_study.batch_file(1))
    assert set(upload["steps"]) == {"2"}
    assert set(upload.query("_golden == ''")["phrase_1"]) == {"Ohio"}


def test_gold_does_not_stand_out_in_a_tokenised_corpus(new_study):
    corpus = made_up_corpus()
    corpus["text"] = corpus["text"].str.lower().str.replace("will", "wo n't").str.replace(".", " .")
    ibc.select(new_study, corpus)
    ibc.export_tasks(new_study, count=6)
    shown = " ".join(read_csv(new_study.batch_file(1)).filter(like="phrase_").to_numpy().ravel())
    assert shown.islower()
    assert "won't" in shown
    assert " ." not in shown


def test_gold_that_is_edited_before_upload_reaches_the_csv(study):
    gold = read_csv(study.gold)
    gold.loc[:9, "retired"] = "yes"
    gold.loc[60] = ["We [walked [home]].", "home", "neutral", "=Plain.", ""]
    gold.to_csv(study.gold, index=False)
    assert ibc.export_tasks(study).gold == 51
    upload = read_csv(study.batch_file(1)).set_index("phrase_1")
    assert len(upload) == 171
    assert upload.loc["home", "answer_1_gold_reason"] == "&#61;Plain."


def test_missing_and_stale_input_name_the_command_to_run(study, tmp_path):
    with pytest.raises(ibc.InputError, match="Run `ibc-build select CORPUS --study"):
        ibc.export_tasks(ibc.Study(tmp_path / "other"))
    set_setting(study, "min_words", 7)
    with pytest.raises(ibc.InputError, match=r"select.min_words changed. Run `ibc-build select"):
        ibc.export_tasks(study, count=130)


def test_a_lost_task_table_does_not_lead_to_a_second_first_batch(study):
    study.tasks.unlink()
    with pytest.raises(ibc.InputError, match="Restore it"):
        ibc.export_tasks(study, seed=1)


def test_a_task_cannot_become_gold(study):
    with study.gold.open("a") as gold:
        gold.write(f"{ordinary(study)['text'].iloc[0]},,neutral,Why.,\n")
    with pytest.raises(ibc.InputError, match="line 62: this sentence is a task"):
        ibc.export_tasks(study)
