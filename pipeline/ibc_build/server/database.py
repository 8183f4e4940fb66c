"""judgments.sqlite: its tables, and how it is opened, changed and copied."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from ibc_build.io.disk import database_error
from ibc_build.io.files import replacing
from ibc_build.study.migrations import upgrade_database
from ibc_build.study.provenance import FORMAT, check_format
from ibc_build.util.errors import InputError

OLDEST_SQLITE = 3, 24, 0
"""The first with `ON CONFLICT ... DO UPDATE`."""
_RESTORE = "Restore it with `ibc-build restore`, from a backup or from the study's snapshots/."
_PRAGMAS = (
    "synchronous=FULL",
    "fullfsync=ON",  # Without this, macOS leaves a commit in the drive's cache.
    "wal_autocheckpoint=0",  # See `checkpoint`.
    "foreign_keys=ON",
    "secure_delete=ON",
)
_TABLES = (
    "CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE consents (version TEXT PRIMARY KEY, text TEXT NOT NULL)",
    "CREATE TABLE codebooks (id INTEGER PRIMARY KEY, scheme TEXT NOT NULL UNIQUE)",
    """CREATE TABLE workers (
        id TEXT PRIMARY KEY COLLATE NOCASE,
        device TEXT,                         -- the cookie that may act for them, unless released
        attempt INTEGER NOT NULL DEFAULT 1,  -- at the quiz
        politics TEXT                        -- null until asked
    )""",
    """CREATE TABLE submissions (
        id INTEGER PRIMARY KEY,
        worker TEXT REFERENCES workers ON DELETE SET NULL,  -- their pay still counts as spent
        prolific INTEGER NOT NULL,
        study TEXT NOT NULL,
        session TEXT NOT NULL,
        consent TEXT NOT NULL REFERENCES consents,
        stage TEXT NOT NULL,
        began REAL NOT NULL,
        seen REAL NOT NULL,
        seconds REAL NOT NULL,               -- of work to pay for
        hourly_rate REAL NOT NULL,           -- these three as they were when it began
        reward REAL NOT NULL,
        screen_out_reward REAL NOT NULL,
        turn INTEGER NOT NULL DEFAULT 0,     -- how many pages have been answered
        assignment INTEGER,                  -- the latest, until it ends
        away INTEGER NOT NULL DEFAULT 0,
        listing TEXT NOT NULL DEFAULT '',
        notice TEXT NOT NULL DEFAULT ''      -- what their page has to explain
    )""",
    """CREATE TABLE assignments (
        id INTEGER PRIMARY KEY,              -- see `new_assignment_id`
        submission INTEGER NOT NULL REFERENCES submissions,
        worker TEXT NOT NULL REFERENCES workers ON DELETE CASCADE,
        task TEXT NOT NULL,
        kind TEXT NOT NULL,                  -- quiz, gold or task
        attempt INTEGER NOT NULL,
        finished INTEGER NOT NULL DEFAULT 0,
        UNIQUE (worker, task)
    )""",
    """CREATE TABLE answers (
        assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
        step INTEGER NOT NULL,
        answer TEXT NOT NULL,
        time REAL NOT NULL,
        seconds REAL NOT NULL,
        codebook INTEGER REFERENCES codebooks,
        PRIMARY KEY (assignment, step)
    ) WITHOUT ROWID""",
    # Judgments that only judgments.parquet has, because an older database was restored.
    "CREATE TABLE lost (judgment TEXT PRIMARY KEY)",
    "CREATE TABLE pauses (began REAL NOT NULL)",  # It has a row while newcomers are turned away.
    "CREATE INDEX submissions_by_worker ON submissions (worker)",
    "CREATE INDEX assignments_by_task ON assignments (task)",
)


def connect(path: Path | None) -> sqlite3.Connection:
    """Open the database, which is made if it is new. Only its owner can read it.

    Without a path it is in memory.
    """
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise InputError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and the server's database needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later. Install a newer Python."
        )
    with _explained(path), ExitStack() as on_failure:
        if path and not path.exists():
            with replacing(path, private=True) as partial, closing(_open(partial)) as new:
                _create(new)
        database = on_failure.enter_context(closing(_open_existing(path) if path else _open(None)))
        if not path:
            _create(database)
        database.execute("PRAGMA journal_mode=WAL")
        if _version(database) < FORMAT:
            _upgrade(database)
        on_failure.pop_all()
    return database


def _open(path: Path | None, *pragmas: str) -> sqlite3.Connection:
    with ExitStack() as on_failure:
        database = sqlite3.connect(
            path or ":memory:", timeout=30, isolation_level=None, check_same_thread=False
        )
        on_failure.callback(database.close)
        for setting in *pragmas, *_PRAGMAS:
            database.execute(f"PRAGMA {setting}")
        on_failure.pop_all()
    return database


def _open_existing(path: Path, *pragmas: str) -> sqlite3.Connection:
    # SQLite would take an empty file for a new database, and delete the log beside it.
    if path.stat().st_size:
        with ExitStack() as on_failure:
            database = on_failure.enter_context(closing(_open(path, *pragmas)))
            check_format(_version(database), path)
            if _version(database):
                on_failure.pop_all()
                return database
    raise InputError(f"this has been emptied. {_RESTORE}", path)


@contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise database_error(error, path, _RESTORE) from None


def _version(database: sqlite3.Connection) -> int:
    return int(scalar(database, "PRAGMA user_version"))


def _create(database: sqlite3.Connection) -> None:
    generated = {
        "signing_key": secrets.token_urlsafe(32),
        "researcher_token": secrets.token_urlsafe(24),
        "finished_code": secrets.token_hex(4).upper(),
        "screened_out_code": secrets.token_hex(4).upper(),
    }
    with transaction(database):
        for statement in _TABLES:
            database.execute(statement)
        database.executemany("INSERT INTO secrets VALUES (?, ?)", generated.items())
        database.execute(f"PRAGMA user_version = {FORMAT}")


def _upgrade(database: sqlite3.Connection) -> None:
    with transaction(database):
        for statement in upgrade_database(_version(database)):
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {FORMAT}")


@contextmanager
def opened(path: Path | None) -> Iterator[sqlite3.Connection]:
    """A connection for a command, which can run beside the server."""
    with closing(connect(path)) as database, _explained(path):
        yield database


def checkpoint(database: sqlite3.Connection, path: Path) -> None:
    """Move commits from the log into the database's file, while no other connection can write.

    Up to version 3.51.2, SQLite can lose a commit that is made during another connection's
    checkpoint. So automatic checkpoints are off, and this one holds the write lock.
    """
    with closing(_open(path)) as guard, transaction(guard):
        database.execute("PRAGMA wal_checkpoint(PASSIVE)")


def copy_database(path: Path, copy: Path) -> None:
    """Write a private, checked copy of one moment, in one file. The server can go on meanwhile."""
    with (
        _explained(path),
        closing(_open_to_copy(path)) as database,
        replacing(copy, private=True) as partial,
        closing(_open(partial)) as new,
    ):
        try:
            database.backup(new)
            new.execute("PRAGMA journal_mode=DELETE")
        except sqlite3.OperationalError as error:  # Such as a full disk, which is the copy's.
            raise database_error(error, copy, _RESTORE) from None
        code = "SELECT 1 FROM sqlite_master WHERE type IN ('trigger', 'view')"
        if scalar(new, "PRAGMA integrity_check") != "ok" or scalar(new, code):
            raise InputError("this database is damaged. Restore an earlier copy.", path)


def _open_to_copy(path: Path) -> sqlite3.Connection:
    """Sharing the database takes a file beside it. If the disk has no room, it is opened alone."""
    try:
        return _open_existing(path)
    except sqlite3.OperationalError:
        return _open_existing(path, "locking_mode=EXCLUSIVE")


def new_assignment_id(database: sqlite3.Connection) -> int:
    """The time in microseconds, so that not even an older copy of the database repeats an id."""
    latest: int = scalar(database, "SELECT ifnull(max(id), 0) FROM assignments")
    return max(latest + 1, time.time_ns() // 1000)


def scalar(database: sqlite3.Connection, query: str, *values: object) -> Any:
    """The first cell of the result, or None if it has no rows."""
    row = database.execute(query, values).fetchone()
    return row and row[0]


def update(database: sqlite3.Connection, table: str, id: object, **values: object) -> None:
    """Set some columns of the row with this `id`."""
    columns = ", ".join(f"{name} = :{name}" for name in values)
    database.execute(f"UPDATE {table} SET {columns} WHERE id = :id", values | {"id": id})


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield
