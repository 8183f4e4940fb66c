import errno
import html
import os
import re
import shutil
from collections import Counter

import datasets
import pandas as pd
import pytest
from pyarrow import parquet
from support import ROOT, Crowd, contents, made_up_corpus, read_csv, set_setting

import ibc_build as ibc
from ibc_build.study.outputs import write_parquet
from ibc_build.study.provenance import read_provenance
from ibc_build.treebank.columns import with_metadata
from ibc_build.treebank.formats import TREEBANK

WORKERS = ["A3QXKZ71PLW9", "-5f8d0c1e77aa", "48151623"]


def judged(study, workers=WORKERS):
    if study.settings.workers.screening != "gold":
        set_setting(study, "screening", '"gold"')
    crowd = Crowd(study).admit(*workers)
    crowd.quiz("SPAMMER99", "--------")
    for number, task in enumerate(crowd.tasks):
        side = ("liberal", "conservative")[number % 2]
        for worker, phrase in zip(workers, ["neutral", "neutral", "unsure"], strict=True):
            crowd.judge(worker, task, phrase, side, _id=777000000 + len(crowd.rows))
    crowd.judge("SPAMMER99", crowd.tasks[0], "liberal")
    ibc.aggregate(study, crowd.save("f9090123.csv"))
    return study


def test_no_file_has_anything_that_leads_to_a_worker(study):
    ibc.release(judged(study))
    private = [*WORKERS, "SPAMMER99", "777000", "f9090123", "2016-03", "USA", "192.0.2.77"]
    assert all(worker in read_csv(study.workers).to_csv() for worker in WORKERS)
    for name, content in contents(study.release).items():
        if name.endswith(".parquet"):
            table = parquet.read_table(study.release / name)
            content = f"{table.schema.metadata} {table.to_pandas().to_csv()}".encode()
        assert not [secret for secret in private if secret.encode() in content], name


def test_pseudonyms_do_not_depend_on_the_ids(study, tmp_path):
    twin = ibc.Study(shutil.copytree(study.folder, tmp_path / "twin"))
    ibc.release(judged(study))
    ibc.release(judged(twin, ["zz", "b", "a"]))
    assert contents(study.release) == contents(twin.release)


def test_the_counted_judgments_give_the_treebanks_votes(study):
    result = ibc.release(judged(study))
    answers = pd.read_parquet(study.release / "judgments.parquet")
    assert (result.judgments, result.workers) == (361, 4)
    assert answers.groupby("worker")["counted"].all().sum() == 3
    votes = Counter(answers.query("counted").set_index(["id", "start", "end", "answer"]).index)
    for row in pd.read_parquet(study.treebank).itertuples():
        for label in row.labels:
            assert votes[row.id, label["start"], label["end"], label["label"]] == label["votes"]
        assert answers.loc[answers["id"] == row.id, "phrase"].iloc[-1] == row.text


def test_work_that_was_taken_back_is_not_published(study):
    answers = pd.read_parquet(judged(study).judgments)
    answers.loc[answers["worker"] == "SPAMMER99", "listing"] = "returned"
    answers.to_parquet(study.judgments)
    ibc.withdraw(study, WORKERS[2])
    with pytest.raises(ibc.InputError, match="stale"):
        ibc.release(study)
    ibc.aggregate(study)
    result = ibc.release(study)
    assert (result.judgments, result.workers) == (240, 2)


def test_it_loads_with_datasets_in_splits_that_share_no_author(study, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    result = ibc.release(judged(study))
    loaded = datasets.load_dataset(str(study.release), cache_dir=tmp_path / "cache")
    assert loaded.num_rows == result.splits
    assert list(loaded) == ["train", "test", "validation"]
    assert sum(len(set(part["author"])) for part in loaded.values()) == 12
    assert sum(result.splits.values()) == 120
    for name, part in loaded.items():
        assert set(part["side"]) == {"liberal", "conservative"}
        ours = ibc.read_treebank(study.release / f"treebank/{name}.parquet")
        brackets = ibc.read_treebank(study.release / f"brackets/{name}.txt")
        assert [each.id for each in brackets] == [each.id for each in ours] == list(part["id"])
    answers = datasets.load_dataset(str(study.release), "judgments", cache_dir=tmp_path / "cache")
    assert answers["train"].num_rows == 361 * 6


def test_the_card_has_the_reports_figures_and_the_instructions_as_text(study):
    set_setting(study, "question", '"<b>Which</b>\\n# side?"')
    ibc.export_tasks(study)
    ibc.evaluate(judged(study), models="lr1", folds=2)
    ibc.release(study)
    ibc.report(study)
    card = (study.release / "README.md").read_text()
    page = re.sub(r"(</?td[^>]*>)+", " | ", study.report.read_text())
    rows = re.findall(
        r"(?m)^\| (?:lr1|Quiz pass rate|Sentences|With either|All|(?:Depth )?0) \|.*", card
    )
    assert len(rows) == 8
    assert all(row in page for row in rows)
    assert "\n    <b>Which</b>\n    # side?\n" in card
    assert "SIMULATED" not in card
    assert "The question was “&lt;b&gt;Which&lt;/b&gt;" in page


def test_simulated_work_is_marked_and_then_replaced(tmp_path):
    study = ibc.Study(shutil.copytree(ROOT / "tests/saved/format-1", tmp_path / "study"))
    assert ibc.release(study).simulated
    assert "# SIMULATED" in (study.release / "README.md").read_text()
    assert pd.read_parquet(study.release / "judgments.parquet")["simulated"].all()
    assert ibc.read_treebank(study.release / "brackets/train-simulated.txt")[0].simulated
    ibc.release(judged(study))
    assert not list(study.release.rglob("*simulated*"))


def test_a_researchers_edits_are_never_lost(study):
    ibc.release(judged(study))
    (study.release / "LICENSE").write_text("Mine")
    ibc.release(study, seed=1)
    card = study.release / "README.md"
    card.write_text(card.read_text().replace("To be written", "Written"))
    before = contents(study.release)
    with pytest.raises(ibc.InputError, match=r"README.md: this has been edited"):
        ibc.release(study)
    assert contents(study.release) == before
    assert before["LICENSE"] == b"Mine"


def test_what_is_missing_or_out_of_step_is_refused(study):
    with pytest.raises(ibc.InputError, match="aggregate REPORT"):
        ibc.release(study)
    judged(study).workers.write_text("worker,status\n")
    with pytest.raises(ibc.InputError, match=r"workers.csv: this does not fit the treebank"):
        ibc.release(study)
    assert not study.release.exists()


def test_a_release_that_fails_at_any_write_leaves_the_previous_one(study, monkeypatch):
    ibc.release(judged(study))
    before, fsync = contents(study.release), os.fsync
    for room in range(8):
        writes = iter(range(room))

        def fill_up(file, writes=writes):
            if next(writes, None) is None:
                assert contents(study.release) == before  # What a kill would leave now.
                raise OSError(errno.ENOSPC, "No space left on device")
            fsync(file)

        monkeypatch.setattr(os, "fsync", fill_up)
        with pytest.raises((OSError, ibc.InputError)):
            ibc.release(study, seed=1)
        assert contents(study.release) == before
    assert not list(study.folder.glob(".release*"))


def test_the_card_and_the_report_describe_what_was_sent_out(study):
    asked = judged(study).settings.scheme.question
    set_setting(study, "question", '"A question that no worker saw?"')
    set_setting(study, "path", '"lean"')
    ibc.select(study, made_up_corpus()[::2])
    ibc.release(study)
    ibc.report(study)
    card = (study.release / "README.md").read_text()
    assert asked in card
    assert "no worker saw" not in card
    for text in card, html.unescape(re.sub(r"(</?td[^>]*>)+", " | ", study.report.read_text())):
        assert "| Documents | 108 | 108 |" in text
        assert "at random within each side" in text
        assert 'The path rule was "full"' in text


def test_what_an_older_study_did_not_record_is_not_made_up(tmp_path):
    study = ibc.Study(shutil.copytree(ROOT / "tests/saved/format-3", tmp_path / "study"))
    ibc.release(study)
    card = study.release / "README.md"
    assert "that workers saw were not recorded" in card.read_text()
    assert "| Documents |" in card.read_text()
    ibc.select(study, made_up_corpus())
    ibc.release(study)
    assert "| Documents |" not in card.read_text()
    assert "candidates was not recorded" in card.read_text()
    assert "selection" in ibc.report(study).sections


def test_a_corpus_own_columns_are_released_and_described(study):
    made = read_provenance(judged(study).treebank)
    table = pd.read_parquet(study.treebank).assign(region="north")
    write_parquet(study.treebank, table, with_metadata(TREEBANK, table.columns), made)
    ibc.release(study)
    assert set(pd.read_parquet(study.release / "treebank/test.parquet")["region"]) == {"north"}
    assert "    region: as the corpus gave it\n" in (study.release / "README.md").read_text()
