import re
import shutil
from itertools import product

import pandas as pd
import pytest
from support import Crowd, configure, contents, made_up_corpus, read_csv, set_setting

import ibc_build as ibc
from ibc_build.study.batches import read_batches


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
    configure(new_study, "tasks", path='"full"', max_phrases=2)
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


@pytest.mark.parametrize("authors", [True, False])
def test_candidates_with_the_sides_swapped_cannot_join_the_tasks(study, tmp_path, authors):
    corpus = made_up_corpus() if authors else made_up_corpus().drop(columns="author")
    other = ibc.Study(tmp_path / "other")
    ibc.select(other, corpus, sides={"liberal": "conservative", "conservative": "liberal"})
    shutil.copy(other.candidates, study.candidates)
    with pytest.raises(ibc.InputError, match=r"120 sentences .* would now be on another side"):
        ibc.export_tasks(study, count=130)


def test_a_batch_follows_the_wording_until_it_is_judged(study):
    set_setting(study, "question", '"Seen?"')
    ibc.export_tasks(study)
    crowd = Crowd(study).admit("ann")
    crowd.judge("ann", crowd.tasks[0], "liberal")
    ibc.aggregate(study, crowd.save())
    set_setting(study, "question", '"Later?"')
    ibc.export_tasks(study)
    assert "Seen?" in (study.export / "job.cml").read_text()
    ibc.select(study, made_up_corpus()[30:])
    ibc.export_tasks(study, count=124, draw="random")
    first, second = read_batches(study.tasks)
    assert (first.scheme.question, second.scheme.question) == ("Seen?", "Later?")
    assert (first.selection["candidates"], second.selection["candidates"]) == (216, 156)


def test_a_random_draw_records_each_tasks_chance(study):
    ibc.export_tasks(study, count=144, draw="random")
    assert ordinary(study).groupby("batch")["inclusion"].unique().tolist() == [
        [60 / 108],
        [12 / 48],
    ]


def test_a_new_study_has_lean_paths_and_an_older_one_keeps_full_ones(new_study, tmp_path):
    older = ibc.Study(tmp_path / "older")
    older.create()
    older.toml.write_text(older.toml.read_text().replace('path = "lean"', ""))
    steps = []
    for study in new_study, older:
        ibc.select(study, made_up_corpus())
        steps.append(ibc.export_tasks(study, count=20, draw="random").phrases_per_task)
    assert steps == [2, 3]


def with_courtesies():
    """Each sentence of the made-up corpus, and one by the same author that takes no side."""
    corpus = made_up_corpus()
    thanks = [f"I thank the great committee for report number {n}." for n in corpus.index]
    return pd.concat([corpus, corpus.assign(text=thanks)])


def test_the_default_draw_passes_over_sentences_that_take_no_side(new_study):
    ibc.select(new_study, with_courtesies())
    export = ibc.export_tasks(new_study, count=40)
    tasks = ordinary(new_study)
    assert not tasks["text"].str.contains("thank").any()
    assert (export.draw, export.pool, tasks["inclusion"].count()) == ("ranked", 432, 0)
    assert export.expected_sided == pytest.approx(tasks["sided"].mean(), abs=0.001)


def test_a_later_batch_learns_from_the_judgments_of_an_earlier_one(new_study):
    ibc.select(new_study, made_up_corpus())
    ibc.export_tasks(new_study, count=100, draw="random")
    crowd, texts = Crowd(new_study).admit("ann", "bob"), ordinary(new_study).set_index("id")["text"]
    dull = "corporate greed|death taxes"
    for task, worker in product(crowd.tasks, ["ann", "bob"]):
        crowd.judge(
            worker, task, "neutral" if re.search(dull, texts[task["task_id"]]) else "liberal"
        )
    unjudged = ibc.Study(shutil.copytree(new_study.folder, new_study.folder.with_name("other")))
    ibc.aggregate(new_study, crowd.save())
    shares = []
    for study in new_study, unjudged:
        ibc.export_tasks(study, count=130)
        shares.append(ordinary(study).query("batch == 2")["text"].str.contains(dull).mean())
    assert shares[0] < 0.1 < 0.3 < shares[1]


def test_the_english_ranker_does_not_draw_another_language(new_study):
    set_setting(new_study, "language", '"es"')
    ibc.select(new_study, made_up_corpus())
    with pytest.raises(ibc.InputError, match=r"not 0.* 60 paths do not fit"):
        ibc.export_tasks(new_study, count=10, parser="bundled")
    configure(new_study, "workers", quiz_size=0, quiz_pass=0)
    export = ibc.export_tasks(new_study, count=10, parser="bundled")
    assert (export.draw, export.expected_sided) == ("random", None)
