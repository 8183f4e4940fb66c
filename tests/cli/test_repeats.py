import pytest
from typer.testing import CliRunner

from ibc_build.cli import app


@pytest.mark.parametrize(
    "line",
    [
        "select a.csv --text-column a --text-column b",
        "status --study=a --study b",
        "train --seed 1 --seed 2",
    ],
)
def test_no_repeated_option_drops_a_value(line):
    result = CliRunner().invoke(app, line.split())
    assert result.exit_code == 2
    assert "Give it only once" in result.output
