"""Backups and snapshots."""

import json
import re
import shutil
import zipfile

import load
import pandas as pd
import pytest
from support import ROOT, contents, mode, read_csv
from visitors import Worker, eventually, gold_by_phrase, work

import ibc_build as ibc
from ibc_build.io.files import write_text
from ibc_build.platforms.language_models import store
from ibc_build.server import records, snapshots
from ibc_build.server.database import opened, scalar
from ibc_build.stages import serve


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


def served(study):
    with opened(study.database) as database:
        return records.read_answers(database)


def naming(worker, folder):
    return [file for file in folder.rglob("*") if file.is_file() and worker in file.read_bytes()]


def test_a_backup_of_a_running_server_restores_into_an_empty_folder(study, file, tmp_path):
    write_text(study.models / "mine" / "model.json", "{}")
    with ibc.serve(study, port=0) as server:
        Worker(server.opening.url, "worker=ann", gold_by_phrase(study)).until("Sentence")
        made = ibc.backup(study, file)
        with pytest.raises(ibc.InputError, match="a server is running"):
            ibc.restore(study, file)
    copy = ibc.Study(tmp_path / "copy")
    assert ibc.restore(copy, file).set_aside is None
    assert made.served_answers == len(served(copy)) > 0
    assert served(copy).equals(served(study))
    ours, theirs = (
        {n: c for n, c in contents(s.folder).items() if not re.search("sqlite|snapshots", n)}
        for s in (study, copy)
    )
    assert ours == theirs
    assert mode(file) == mode(copy.database) == 0o600


def test_restore_sets_newer_work_aside_and_brings_back_nobody_who_withdrew(study, file):
    work(study, "ann", "quitter")
    ibc.aggregate(study)
    ibc.pay(study)
    ibc.backup(study, file)
    work(study, "latecomer")
    ibc.withdraw(study, "quitter")
    assert not naming(b"quitter", study.folder)
    before = served(study)
    result = ibc.restore(study, file)
    assert result.newer_answers == (before["worker"] == "latecomer").sum() > 0
    assert served(ibc.Study(result.set_aside)).equals(before)
    assert (
        set(served(study)["worker"]) == set(pd.read_parquet(study.judgments)["worker"]) == {"ann"}
    )
    assert not naming(b"quitter", study.folder)
    assert ibc.pay(study).submissions == 1
    ibc.withdraw(study, "latecomer")
    assert not naming(b"latecomer", study.folder)


@pytest.mark.parametrize(
    "names",
    [["../outside"], ["models/../../outside"], ["/outside"], ["code.py"], ["models"],
     ["models/a", "models/a/b"], ["gold.csv/a"], ["judgments.sqlite"]],
)  # fmt: skip
def test_an_archive_with_strange_files_changes_nothing(study, file, tmp_path, names):
    names = [
        "study.toml",
        *(
            name.replace("/outside", f"{tmp_path}/outside") if name[0] == "/" else name
            for name in names
        ),
    ]
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("ibc-build-backup.json", json.dumps({"files": names, "pages": 0}))
        for name in names:
            archive.writestr(name, "format = 4")
    before = contents(tmp_path)
    with pytest.raises(ibc.InputError):
        ibc.restore(study, file)
    assert contents(tmp_path) == before


def test_a_cut_or_altered_backup_changes_nothing(study, file):
    ibc.backup(study, file)
    whole, before = file.read_bytes(), contents(study.folder)
    for damaged in b"", whole[:-30], whole[100:], whole.replace(b"budget = 5", b"budget = 9"):
        file.write_bytes(damaged)
        with pytest.raises(ibc.InputError, match="not a whole backup"):
            ibc.restore(study, file)
        assert contents(study.folder) == before


def test_a_backup_overwrites_only_one_that_has_no_more_work(study, file, tmp_path, write):
    earlier = ibc.Study(shutil.copytree(study.folder, tmp_path / "earlier"))
    ibc.backup(study, file)
    work(study, "ann")
    ibc.backup(study, file)
    for target in file, write("notes.txt", "mine"), earlier.judgments:
        with pytest.raises(ibc.InputError, match="Choose another"):
            ibc.backup(earlier, target)


def test_snapshots_rotate_while_the_server_runs(study, monkeypatch):
    monkeypatch.setattr(serve, "SNAPSHOT_SECONDS", 0.02)
    monkeypatch.setattr(snapshots, "KEPT", 2)
    with ibc.serve(study, port=0) as server:
        ann = Worker(server.opening.url, "worker=ann", gold_by_phrase(study))
        for pages in 1, 2, 3:
            ann.step()
            eventually(lambda n=pages: n in snapshots.snapshots(study.snapshots).values())
    kept = snapshots.snapshots(study.snapshots)
    assert [(mode(file), pages) for file, pages in kept.items()] == [(0o600, 2), (0o600, 3)]


def test_a_model_s_answers_are_backed_up_while_it_works(study, file):
    add = "INSERT INTO notes VALUES (?)"
    with store.opened(study.model_answers, create=True) as answers:
        answers.execute("CREATE TABLE notes (text)")
        answers.execute(add, ["before"])
        answers.commit()
        ibc.backup(study, file)
        answers.execute(add, ["after"])
        answers.commit()
    aside = ibc.Study(ibc.restore(study, file).set_aside)
    for each, notes in (study, 1), (aside, 2):
        with store.opened(each.model_answers) as answers:
            assert scalar(answers, "SELECT count(*) FROM notes") == notes


def test_restore_leaves_no_newer_trees_behind(study, file):
    ibc.backup(study, file)
    write_text(study.brackets(simulated=False), "(newer)")
    ibc.restore(study, file)
    assert not study.brackets(simulated=False).exists()


def test_an_earlier_release_s_study_takes_quick_answers_as_it_did():
    assert ibc.Study(ROOT / "tests/saved/format-2").settings.serve.min_seconds == 0


def test_an_earlier_release_s_study_is_backed_up_and_upgraded(tmp_path, file):
    old = ibc.Study(shutil.copytree(ROOT / "tests/saved/format-2", tmp_path / "old"))
    copy = ibc.Study(tmp_path / "copy")
    assert ibc.backup(old, file).served_answers == ibc.restore(copy, file).served_answers > 0
    assert ibc.pay(copy).submissions == len(read_csv(old.pay))
    with opened(copy.database) as database:
        assert records.read_codebooks(database) == []


def test_files_with_workers_ids_are_private(study):
    work(study, "ann", "bob")
    ibc.aggregate(study)
    ibc.pay(study)
    files = study.workers, study.pay, study.judgments, study.database
    assert set(map(mode, files)) == {0o600}
    ibc.withdraw(study, "bob")
    assert set(map(mode, [*files, study.withdrawn])) == {0o600}


def test_a_backup_has_every_answer_of_a_killed_server(study, file, tmp_path):
    port, copy = load.free_port(), ibc.Study(tmp_path / "copy")
    with load.serving(study, port):
        ann = Worker(f"http://127.0.0.1:{port}/", "worker=ann", gold_by_phrase(study))
        given = sum(bool(page.phrase) for page in ann.until("Sentence").seen[:-1])
    ibc.backup(study, file)
    ibc.restore(copy, file)
    assert len(served(copy)) == given > 0
    assert copy.toml.read_text() == study.toml.read_text()


def test_a_backup_needs_no_room_beside_the_database(study, file):
    """On a full disk, SQLite cannot make the file by which connections share a database."""
    work(study, "ann")
    answers = len(served(study))
    study.folder.joinpath("judgments.sqlite-shm").symlink_to("no-such-folder/file")
    with pytest.raises(ibc.InputError, match="disk"):
        served(study)
    for _ in "new", "replacing the first":
        assert ibc.backup(study, file).served_answers == answers
