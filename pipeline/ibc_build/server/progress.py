"""snapshots/progress.txt: how much work the database has had, noted after every commit.

It shows when an older database has been put back, even one that lacks a single answer.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ibc_build.server.database import scalar

# An answer was one of its worker's turns, so this count does not fall when they withdraw.
_ANSWERS = """SELECT count(*) + (SELECT ifnull(sum(turn), 0) FROM submissions WHERE worker IS NULL)
    AS answers FROM answers JOIN assignments ON id = assignment"""


def pages_answered(database: sqlite3.Connection) -> int:
    """Each submission's consent form, and every page after it. This count never falls."""
    return int(scalar(database, "SELECT count(*) + total(turn) FROM submissions"))


def progress(database: sqlite3.Connection) -> tuple[int, int]:
    """Its answers and its pages.

    Pages alone would not do. An older file that is put beside a killed server's log takes its
    latest changes from the log, and so can have every page counted but lack earlier answers.
    """
    return scalar(database, _ANSWERS), pages_answered(database)


def is_behind(database: sqlite3.Connection, note: Path) -> bool:
    """Whether the database lacks work that the note has."""
    try:
        noted_answers, noted_pages = map(int, note.read_bytes().split())
    except FileNotFoundError, ValueError:  # A power cut can leave it empty.
        return False
    answers, pages = progress(database)
    return answers < noted_answers or pages < noted_pages


@contextmanager
def noting_progress(database: sqlite3.Connection, note: Path) -> Iterator[Callable[[], None]]:
    """Note the progress now, and yield a function that notes it again after a commit.

    That function is quick, since a trigger counts the answers and nothing waits for the disk. It
    never fails either: a note that lags is still true.
    """
    database.execute(f"CREATE TEMP TABLE progress AS {_ANSWERS}")
    database.execute(
        """CREATE TEMP TRIGGER counting AFTER INSERT ON answers
        BEGIN UPDATE progress SET answers = answers + 1; END"""
    )
    note.parent.mkdir(mode=0o700, exist_ok=True)
    note.touch()
    with note.open("r+b", buffering=0) as file:

        def update() -> None:
            with suppress(OSError, sqlite3.Error):
                counts = scalar(database, "SELECT answers FROM progress"), pages_answered(database)
                file.seek(0)
                file.write(b"%12d %12d\n" % counts)

        update()
        yield update
