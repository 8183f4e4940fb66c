import pytest

from ibc_build.core.settings import WorkerSettings
from ibc_build.methods.workers import gold_status


@pytest.mark.parametrize(
    ("marks", "retired", "status"),
    [
        ("++++++--", 0, "trusted"),
        ("+++++---", 0, "failed_quiz"),
        ("+++++---++++++++", 0, "failed_quiz"),
        ("---", 0, "failed_quiz"),
        ("++++++---+++", 0, "trusted"),
        ("++++++---++", 0, "removed"),
        ("++++++", 0, "trusted"),
        ("+++++", 0, "unfinished_quiz"),
        ("", 0, "unfinished_quiz"),
        ("+++++", 3, "trusted"),
        ("+++++--", 1, "failed_quiz"),
        ("", 8, "unfinished_quiz"),
    ],
)
def test_six_of_the_first_eight_and_three_quarters_in_the_end(marks, retired, status):
    assert gold_status([mark == "+" for mark in marks], WorkerSettings(), retired) == status
