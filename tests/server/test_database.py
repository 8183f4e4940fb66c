import errno
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from support import ROOT, configure
from typer.testing import CliRunner
from visitors import work

import ibc_build as ibc
from ibc_build.cli import app
from ibc_build.io.disk import database_error
from ibc_build.server import records
from ibc_build.server.database import checkpoint, connect, opened, scalar


def test_an_upgraded_database_has_the_columns_of_a_new_one(tmp_path):
    old = shutil.copy(ROOT / "tests/saved/format-2/judgments.sqlite", tmp_path)
    columns = """SELECT m.name, c.name, c.type, c."notnull", c.dflt_value
        FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.name NOT LIKE 'sqlite%'"""
    with opened(tmp_path / old) as upgraded, opened(None) as new:
        assert set(upgraded.execute(columns)) == set(new.execute(columns))


def test_each_codebook_that_was_answered_under_is_recorded(study):
    for question, workers in ("One?", ["ann"]), ("Unseen?", []), ("Two?", ["bob"]):
        configure(study, "scheme", question=f'"{question}"')
        work(study, *workers)
    with opened(study.database) as database:
        assert [each.question for each in records.read_codebooks(database)] == ["One?", "Two?"]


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
        database.set_trace_callback(write_meanwhile)
        checkpoint(database, path)
    assert refusals == ["database is locked"]


def test_an_sqlite_that_is_too_old_is_refused(study, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(ibc.InputError, match=r"needs 3\.24\.0"):
        ibc.serve(study, port=0)


def test_a_commit_is_flushed_from_the_drives_cache_on_macos_too(tmp_path):
    with opened(tmp_path / "db") as database:
        assert scalar(database, "PRAGMA fullfsync") == 1
