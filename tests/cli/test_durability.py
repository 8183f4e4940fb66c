"""Each stage is killed just before each of its writes would take effect, and then run again."""

import shutil
import signal
import subprocess
import sys
from itertools import count

import pytest
from support import contents, made_up_corpus

import ibc_build as ibc

DYING = """
import itertools, os, signal, sys
from ibc_build.cli import app

writes, fatal = itertools.count(), int(sys.argv.pop(1))
def die_in_midwrite(event, arguments):
    if event == "os.rename" and next(writes) == fatal:
        os.truncate(arguments[0], 10)
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(die_in_midwrite)
app()
"""


def run(line, folder, fatal_write=-1):
    command = [
        sys.executable,
        "-B",
        "-c",
        DYING,
        str(fatal_write),
        *line.split(),
        "--study",
        folder,
    ]
    return subprocess.run(command, cwd=folder.parent, capture_output=True).returncode


@pytest.mark.parametrize(
    "line",
    [
        "select corpus.csv --seed 1",
        "export-tasks --count 124",
        "simulate --seed 2",
        "aggregate other.csv",
        "train --dimensions 4 --iterations 3 --seed 1",
    ],
)
def test_a_killed_stage_leaves_whole_files_and_a_rerun_finishes(study, tmp_path, line):
    made_up_corpus()[5:].to_csv(tmp_path / "corpus.csv")
    ibc.simulate(study, output=tmp_path / "other.csv", seed=1)
    ibc.aggregate(study, ibc.simulate(study).file)
    ibc.train(study, dimensions=4, iterations=3)
    before = contents(study.folder)
    assert run(line, shutil.copytree(study.folder, tmp_path / "undisturbed")) == 0
    after = contents(tmp_path / "undisturbed")
    assert after != before

    for fatal_write in count():
        folder = shutil.copytree(study.folder, tmp_path / f"killed-{fatal_write}")
        if (outcome := run(line, folder, fatal_write)) == 0:
            break
        assert outcome == -signal.SIGKILL
        left = contents(folder)
        assert left.keys() >= before.keys()
        assert all(content in (before.get(name), after.get(name)) for name, content in left.items())
        assert run(line, folder) == 0
        assert contents(folder) == after
    assert fatal_write > 0


def test_the_same_seed_gives_the_same_files(tmp_path):
    made_up_corpus()[5:].to_csv(tmp_path / "corpus.csv")
    for name in "one", "two":
        for line in [
            "select corpus.csv",
            "export-tasks --count 60",
            "simulate",
            f"aggregate {name}/simulated-report.csv",
            "train --iterations 5",
            "train --model lr1",
        ]:
            assert run(line, tmp_path / name) == 0
    assert contents(tmp_path / "one") == contents(tmp_path / "two")
