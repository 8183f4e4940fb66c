"""An option that would have no effect, or is wrong, is refused before the work."""

import pytest
from support import Crowd, made_up_corpus
from treebanks import plain_rows, row, saved
from typer.testing import CliRunner

import ibc_build as ibc
from ibc_build.cli import app


def refusal(study, *words):
    result = CliRunner().invoke(app, [*map(str, words), "--study", str(study.folder)])
    assert result.exit_code == 2, result.output
    return result.stderr


@pytest.mark.parametrize("option", ["--parser bundled", "--count 130"])
def test_a_top_up_takes_no_option_of_a_new_batch(study, option):
    crowd = Crowd(study).admit("ann")
    crowd.judge("ann", crowd.tasks[0], "liberal")
    ibc.aggregate(study, crowd.save())
    assert option.split()[0] in refusal(study, "export-tasks", "--top-up", *option.split())


def test_a_test_file_leaves_nothing_to_hold_out(new_study, tmp_path):
    rows = [row(n, "want", "union", *[("left", "right")[n % 2]] * 2) for n in range(100, 110)]
    files = saved(tmp_path, plain_rows()), "--test", saved(tmp_path, rows, "test.jsonl")
    assert "--held-out" in refusal(new_study, "train", *files, "--model=lr1", "--held-out=0.3")


def test_a_wrong_side_is_refused_before_any_sentence_is_split(new_study, tmp_path, monkeypatch):
    made_up_corpus().to_csv(tmp_path / "corpus.csv")
    monkeypatch.setattr("ibc_build.corpus.readers.BATCH_CHARACTERS", 1000)
    monkeypatch.setattr("sentencex.segment", None)
    problem = refusal(new_study, "select", tmp_path / "corpus.csv", "--side=progresive=liberal")
    assert "no document has the value 'progresive'" in problem
