"""Text from a corpus cannot command the terminal."""

import pytest
from support import made_up_corpus
from typer.testing import CliRunner

from ibc_build.cli import app


@pytest.mark.parametrize("code", ["\x1b[2J", "\x1b]0;title\x07", "\x9b2J"])
def test_control_characters_in_a_name_are_spelled_out(new_study, tmp_path, code):
    corpus, file = made_up_corpus(), tmp_path / f"Ann{code}.csv"
    corpus.drop(columns="text").to_csv(file)
    arguments = ["select", str(file), "--study", str(new_study.folder)]
    result = CliRunner().invoke(app, arguments, color=True)
    assert result.exit_code == 2
    assert f"Ann{ascii(code)[1:-1]}.csv" in result.output
