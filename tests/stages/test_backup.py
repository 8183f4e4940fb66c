"""Backups, snapshots, and what happens to a study whose files are lost or out of step."""

import errno
import json
import os
import re
import shutil
import sqlite3
import tomllib
import zipfile
from contextlib import closing

import pandas as pd
import pytest
import tomlkit
from support import ROOT, configure, contents, read_csv
from typer.testing import CliRunner
from visitors import Worker, eventually, gold_by_phrase, work

import ibc_build as ibc
from ibc_build.cli import app
from ibc_build.io.disk import database_error
from ibc_build.io.files import replacing, write_text
from ibc_build.platforms.language_models import store
from ibc_build.server import records, snapshots
from ibc_build.server.database import checkpoint, connect, opened, scalar
from ibc_build.stages import serve


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


def served(study):
    with opened(study.database) as database:
        return records.read_answers(database)


def mode(path):
    return path.stat().st_mode & 0o777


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
        {n: c for n, c in contents(s.folder).items() if "sqlite" not in n} for s in (study, copy)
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


@pytest.mark.parametrize("witness", ["judgments.parquet", "pay.csv", "its latest snapshot"])
def test_an_older_database_is_noticed(study, witness):
    work(study, "ann")
    old = study.database.read_bytes()
    work(study, "bob")
    if command := {"judgments.parquet": ibc.aggregate, "pay.csv": ibc.pay}.get(witness):
        command(study)
        shutil.rmtree(study.snapshots)
    study.database.write_bytes(old)
    for command in ibc.pay, ibc.aggregate, lambda study: ibc.serve(study, port=0):
        with pytest.raises(ibc.InputError, match=f"older than {witness}"):
            command(study)
    assert "restore" in ibc.status(study).next


def test_work_that_an_older_database_lacks_keeps_its_ids_and_is_not_bought_again(study):
    work(study, "ann")
    [*_, snapshot] = snapshots.snapshots(study.snapshots)
    needed = work(study, "bob").judgments_needed, work(study).judgments_needed
    ibc.aggregate(study)
    assert ibc.restore(study, snapshot).newer_answers > 0
    assert work(study, "cat").judgments_needed == needed[1] < needed[0]
    ibc.aggregate(study)
    stored = pd.read_parquet(study.judgments)
    assert set(stored["worker"]) == {"ann", "bob", "cat"}
    assert stored.groupby("judgment")["worker"].nunique().max() == 1


@pytest.mark.parametrize("harm", [lambda path: path.write_bytes(b""), os.remove])
def test_a_lost_database_is_refused_until_a_snapshot_is_restored(study, harm):
    work(study, "ann")
    ibc.pay(study)
    owed = study.pay.read_bytes()
    harm(study.database)
    for command in ibc.pay, ibc.aggregate, lambda study: ibc.serve(study, port=0):
        with pytest.raises(ibc.InputError, match="ibc-build restore"):
            command(study)
    assert study.pay.read_bytes() == owed
    ibc.restore(study, [*snapshots.snapshots(study.snapshots)][-1])
    ibc.pay(study)
    assert study.pay.read_bytes() == owed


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


@pytest.mark.parametrize("keep", [None, 0, 30, -400])
def test_settings_that_are_gone_or_cut_short_are_refused(study, keep):
    text = study.toml.read_text()
    study.toml.unlink()
    if keep is not None:
        study.toml.write_text(text[:keep].rpartition("\n")[0])
    for command in ibc.status, ibc.export_tasks, lambda study: ibc.serve(study, port=0):
        with pytest.raises(ibc.InputError, match=r"study\.toml: .* from a backup"):
            command(study)
    assert study.toml.exists() == (keep is not None)


def test_every_cut_that_loses_a_setting_is_refused(new_study):
    new_study.create()
    text = new_study.toml.read_text()
    for end in range(0, text.rindex('"'), 7):
        new_study.toml.write_text(text[:end])
        with pytest.raises(ibc.InputError, match="from a backup"):
            _ = new_study.settings


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: re.sub(r"(?s)(\n\[pay\].*?)(\n\[.*)", r"\2\1", text),
        lambda text: text.rpartition("# End")[0],
        lambda text: text.partition("\n[serve]")[0] + "\n[serve]\nbudget = 20\n",
        lambda text: tomlkit.dumps(tomllib.loads(text)),
        lambda text: text.replace("\n", "\r\n"),
        lambda _: "[serve]\nbudget = 20",
    ],
)
def test_an_edit_is_not_taken_for_a_cut(new_study, edit):
    new_study.create()
    configure(new_study, budget=20)
    new_study.toml.write_text(edit(new_study.toml.read_text()))
    assert new_study.settings.serve.budget == 20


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


def test_an_upgraded_database_has_the_columns_of_a_new_one(tmp_path):
    old = shutil.copy(ROOT / "tests/saved/format-2/judgments.sqlite", tmp_path)
    columns = """SELECT m.name, c.name, c.type, c."notnull", c.dflt_value
        FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.name NOT LIKE 'sqlite%'"""
    with opened(tmp_path / old) as upgraded, opened(None) as new:
        assert set(upgraded.execute(columns)) == set(new.execute(columns))


def test_a_mistyped_study_is_not_made(new_study, file):
    for command in ibc.report, ibc.release, ibc.pay, lambda study: ibc.backup(study, file):
        with pytest.raises(ibc.InputError):
            command(new_study)
    assert not new_study.folder.exists()


def test_each_codebook_that_was_answered_under_is_recorded(study):
    for question, workers in ("One?", ["ann"]), ("Unseen?", []), ("Two?", ["bob"]):
        configure(study, "scheme", question=f'"{question}"')
        work(study, *workers)
    with opened(study.database) as database:
        assert [each.question for each in records.read_codebooks(database)] == ["One?", "Two?"]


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


@pytest.mark.parametrize(
    ("before", "private", "after"),
    [(0o664, False, 0o664), (0o640, True, 0o640), (0o644, True, 0o600)],
)
def test_rewriting_follows_a_link_and_keeps_a_safe_mode(write, tmp_path, before, private, after):
    target, link = write("elsewhere/target", "old"), tmp_path / "link"
    target.chmod(before)
    link.symlink_to(target)
    with replacing(link, private=private) as partial:
        assert mode(partial) == 0o600
        partial.write_text("new")
    assert (link.is_symlink(), target.read_text(), mode(target)) == (True, "new", after)


def test_a_full_disk_is_named(tmp_path, monkeypatch):
    with closing(connect(tmp_path / "db")) as database:
        database.execute("PRAGMA max_page_count = 1")
        with pytest.raises(sqlite3.OperationalError) as failure:
            database.execute("INSERT INTO consents VALUES ('', zeroblob(99999))")
    assert "the disk is full" in str(database_error(failure.value, tmp_path / "db", "Restore it."))

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    result = CliRunner().invoke(app, ["init", "--study", str(tmp_path / "new")])
    assert result.exit_code == 2
    assert "gold.csv: the disk is full" in result.output


def test_no_checkpoint_can_race_a_commit(tmp_path):
    path, refusals = tmp_path / "db", []

    def write_meanwhile(_):
        try:
            other.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            refusals.append(str(error))

    with closing(connect(path)) as database, closing(sqlite3.connect(path, timeout=0)) as other:
        assert scalar(database, "PRAGMA wal_autocheckpoint") == 0
        assert scalar(database, "PRAGMA fullfsync") == 1
        database.set_trace_callback(write_meanwhile)
        checkpoint(database, path)
    assert refusals == ["database is locked"]


def test_an_sqlite_that_is_too_old_is_refused(study, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(ibc.InputError, match=r"needs 3\.24\.0"):
        ibc.serve(study, port=0)
