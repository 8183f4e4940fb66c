"""Each stage is killed, or finds the disk full, before each of its writes, and is run again."""

import shutil
import signal
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import chdir, closing
from itertools import count

import pytest
from faults import run
from support import configure, contents, made_up_corpus, read_csv
from typer.testing import CliRunner
from visitors import work

import ibc_build as ibc
from ibc_build.cli import app

RUN_EACH = """
import sys
from ibc_build.cli import app
for line in sys.argv[1:]:
    assert not app(line.split(), standalone_mode=False)
"""


@pytest.fixture(scope="module")
def _small(tmp_path_factory):
    study = ibc.Study(tmp_path_factory.mktemp("small"))
    configure(study, "select", partisan_words='["none"]')
    configure(study, min_seconds=0)
    ibc.select(study, made_up_corpus()[::3])
    ibc.export_tasks(study, count=24, draw="random")
    return study


@pytest.fixture
def study(_small, new_study):
    """Each command runs many times, so this study is smaller than the usual one."""
    shutil.copytree(_small.folder, new_study.folder)
    return new_study


def state(folder):
    """What the next command finds in a study. Databases and archives are given by their content."""
    files = contents(ibc.Study(folder).folder)
    for name in list(files):
        is_hidden = "/." in f"/{name}" or name.endswith(("-wal", "-shm"))
        if is_hidden or name.startswith(("set-aside", "parses.sqlite", "rankings.sqlite")):
            del files[name]
        elif name.endswith(".sqlite"):
            with closing(sqlite3.connect(folder / name)) as database:
                files[name] = list(database.iterdump())
        elif name.endswith(".zip"):
            with zipfile.ZipFile(folder / name) as archive:
                files[name] = [(each.filename, each.CRC) for each in archive.infolist()]
    return files


def interrupt(study, line):
    """Yields the study's state before the command, after each interruption, and after a whole run.

    Running the command again must then finish the work.
    """
    folder = study.folder.with_name("copy")

    def fresh_copy():
        shutil.rmtree(folder, ignore_errors=True)
        return shutil.copytree(study.folder, folder)

    def run_whole():
        """In this process, which has its models and templates loaded already."""
        with chdir(folder.parent):
            result = CliRunner().invoke(app, [*line.split(), "--study", str(folder)])
        assert result.exit_code == 0, result.output

    fresh_copy()
    run_whole()
    before, after = state(study.folder), state(folder)
    assert after != before
    for fault in "kill", "full":
        for write in count():
            status, output = run(line, fresh_copy(), fault, write)
            if status == 0:
                break
            if fault == "kill":
                assert status == -signal.SIGKILL, output
            else:
                assert (status, "the disk is full" in output) == (2, True), output
            yield before, state(folder), after
            run_whole()
            assert state(folder) == after
        assert write > 0


def check_whole_files(study, line):
    for before, left, after in interrupt(study, line):
        assert left.keys() >= before.keys()
        assert not [name for name in left if left[name] not in (before.get(name), after.get(name))]


@pytest.mark.parametrize(
    "line",
    [
        "select corpus.csv --seed 1",
        "export-tasks --count 26 --draw random",
        "simulate --seed 2",
        "aggregate other.csv",
        "train --dimensions 4 --iterations 3 --seed 1",
    ],
)
def test_an_interrupted_stage_leaves_whole_files(study, tmp_path, line):
    made_up_corpus()[5:].to_csv(tmp_path / "corpus.csv")
    if line.startswith("aggregate"):
        ibc.simulate(study, output=tmp_path / "other.csv", seed=1)
    ibc.aggregate(study, ibc.simulate(study).file)
    if line.startswith("train"):
        ibc.train(study, dimensions=4, iterations=3)
    check_whole_files(study, line)


@pytest.mark.parametrize("line", ["pay export.csv", "withdraw bob", "backup copy/backup.zip"])
def test_an_interrupted_command_on_paid_work_leaves_whole_files(study, write, line):
    work(study, "ann", "bob")
    ibc.aggregate(study)
    ibc.pay(study)
    assert len(read_csv(study.pay)) == 2
    ibc.backup(study, study.folder / "backup.zip")
    work(study, "cat")
    rows = "Submission id,Participant id,Status\n1,ann,REJECTED\n2,bob,APPROVED\n3,cat,APPROVED\n"
    write("export.csv", rows)
    check_whole_files(study, line)


def test_an_interrupted_release_is_the_old_one_or_the_new_one(study):
    ibc.aggregate(study, ibc.simulate(study).file)
    ibc.release(study)
    for before, left, after in interrupt(study, "release --seed 1"):
        assert left in (before, after)


@pytest.mark.parametrize("source", ["backup.zip", "older.sqlite"])
def test_an_interrupted_restore_is_all_or_nothing_and_loses_nothing(study, tmp_path, source):
    shutil.rmtree(study.export)
    work(study, "ann")
    ibc.backup(study, tmp_path / "backup.zip")
    shutil.copy(study.database, tmp_path / "older.sqlite")
    work(study, "bob")
    ibc.pay(study)
    for before, left, after in interrupt(study, f"restore {source}"):
        assert left in (before, after)
        if left == after:
            [aside] = (tmp_path / "copy/set-aside").iterdir()
            assert left | state(aside) == before


def test_the_same_seed_gives_the_same_files(tmp_path):
    made_up_corpus()[5:].to_csv(tmp_path / "corpus.csv")
    for name in "one", "two":
        lines = [
            "select corpus.csv",
            "export-tasks --count 60",
            "simulate",
            f"aggregate {name}/simulated-report.csv",
            "train --iterations 5",
            "train --model lr1",
        ]
        # Each study has a process of its own, and so its own order of sets.
        command = [sys.executable, "-c", RUN_EACH, *(f"{line} --study {name}" for line in lines)]
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert contents(tmp_path / "one") == contents(tmp_path / "two")
