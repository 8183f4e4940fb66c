"""A study whose files are lost, cut short, or older than the rest."""

import os
import re
import resource
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing

import load
import pandas as pd
import pytest
import tomlkit
from support import configure
from visitors import Worker, gold_by_phrase, work

import ibc_build as ibc
from ibc_build.server import snapshots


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


def test_a_mistyped_study_is_not_made(new_study, tmp_path):
    file = tmp_path / "backup.zip"
    for command in ibc.report, ibc.release, ibc.pay, lambda study: ibc.backup(study, file):
        with pytest.raises(ibc.InputError):
            command(new_study)
    assert not new_study.folder.exists()


@pytest.mark.parametrize("keep_log", [False, True])
def test_a_copy_that_lacks_a_killed_servers_last_answer_is_noticed(study, tmp_path, keep_log):
    """There is no later snapshot, and the log, if it is kept, holds only a newcomer's consent."""
    port, copy, gold = load.free_port(), tmp_path / "copy.sqlite", gold_by_phrase(study)
    with load.serving(study, port):
        ann = Worker(f"http://127.0.0.1:{port}/", "worker=ann", gold).until("Sentence")
        with closing(sqlite3.connect(study.database)) as live:
            with closing(sqlite3.connect(copy)) as older:
                live.backup(older)
            ann.step()
            if keep_log:
                live.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                Worker(f"http://127.0.0.1:{port}/", "worker=bob", gold).step()
    shutil.copy(copy, study.database)
    for log in [] if keep_log else study.folder.glob("judgments.sqlite-*"):
        log.unlink()
    for command in ibc.pay, ibc.aggregate, lambda study: ibc.serve(study, port=0):
        with pytest.raises(ibc.InputError, match=r"last answer.*such as .*judgments\.sqlite\.$"):
            command(study)
    ibc.restore(study, study.database)
    assert ibc.pay(study).submissions == 1 + keep_log


def test_a_withdrawal_beside_a_server_is_not_taken_for_lost_work(study):
    work(study, "ann")
    with ibc.serve(study, port=0) as server:
        bob = Worker(server.opening.url, "worker=bob", gold_by_phrase(study)).until("Sentence")
        ibc.withdraw(study, "ann")
        bob.until()
        ibc.withdraw(study, "bob")
    assert ibc.pay(study).submissions == 0


def test_rejecting_a_newcomer_voids_no_vote_that_an_older_database_lacks(study, tmp_path, write):
    work(study, "ann")
    older = shutil.copy(study.database, tmp_path / "older.sqlite")
    work(study, "bob")
    counted = ibc.aggregate(study).counted_judgments
    ibc.restore(study, older)
    work(study, "cat")
    rows = "Submission id,Participant id,Status\n1,ann,APPROVED\n2,bob,APPROVED\n3,cat,REJECTED\n"
    ibc.pay(study, write("export.csv", rows))
    assert ibc.aggregate(study).counted_judgments == counted > 0


def test_status_names_a_disk_that_takes_no_more(study):
    work(study, "ann")
    result = subprocess.run(
        [sys.executable, "-m", "ibc_build", "status", "--study", study.folder],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        capture_output=True,
        text=True,
    )
    assert "Restore" not in result.stderr
    assert (result.returncode, "the disk is not full" in result.stderr) == (2, True)
