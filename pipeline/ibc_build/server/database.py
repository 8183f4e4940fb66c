"""judgments.sqlite: its tables, and how changes are committed to disk before they are confirmed."""

import asyncio
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ibc_build.study.provenance import FORMAT, check_format
from ibc_build.util.errors import InputError

Result = TypeVar("Result")

_PRAGMAS = "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"
_TABLES = (
    "CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE consents (version TEXT PRIMARY KEY, text TEXT NOT NULL)",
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
        listing TEXT NOT NULL DEFAULT ''
    )""",
    """CREATE TABLE assignments (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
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
        PRIMARY KEY (assignment, step)
    ) WITHOUT ROWID""",
    "CREATE INDEX submissions_by_worker ON submissions (worker)",
    "CREATE INDEX assignments_by_task ON assignments (task)",
)


def connect(path: Path | None) -> sqlite3.Connection:
    """Open the database, which is made if it is new. Only its owner can read it.

    Without a path it is in memory.
    """
    if path is None:
        path = Path(":memory:")
    elif not path.exists():
        path.touch(mode=0o600)
    database = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    try:
        check_format(_version(database), path)
        for setting in _PRAGMAS:
            database.execute(f"PRAGMA {setting}")
        if not _version(database):
            with transaction(database):
                _create(database)
    except sqlite3.DatabaseError as error:
        database.close()
        problem = f"this cannot be opened ({error}). Restore it from a backup."
        raise InputError(problem, path) from None
    return database


def _version(database: sqlite3.Connection) -> int:
    return int(scalar(database, "PRAGMA user_version"))


def _create(database: sqlite3.Connection) -> None:
    for statement in _TABLES:
        database.execute(statement)
    generated = {
        "signing_key": secrets.token_urlsafe(32),
        "researcher_token": secrets.token_urlsafe(24),
        "finished_code": secrets.token_hex(4).upper(),
        "screened_out_code": secrets.token_hex(4).upper(),
    }
    database.executemany("INSERT INTO secrets VALUES (?, ?)", generated.items())
    database.execute(f"PRAGMA user_version = {FORMAT}")


@contextmanager
def opened(path: Path | None) -> Iterator[sqlite3.Connection]:
    """A connection for a command, which can run beside the server."""
    with closing(connect(path)) as database:
        try:
            yield database
        except sqlite3.DatabaseError as error:
            raise InputError(f"{error}. Try again, or restore it from a backup.", path) from None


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


class Committer:
    """Runs changes, and returns each one's result once it is on disk.

    The changes that arrive together share a transaction, and so one wait for the disk. No
    transaction stays open while other code runs, so nobody reads what may yet be lost.
    """

    def __init__(self, database: sqlite3.Connection):
        self._database = database
        self._waiting: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []

    async def __call__(self, change: Callable[[], Result]) -> Result:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._commit_waiting)
        done: asyncio.Future[Result] = loop.create_future()
        self._waiting.append((change, done))
        return await asyncio.shield(done)

    def _commit_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        try:
            self._commit(waiting)
        except Exception:
            # All were rolled back. One that fails must not take the others with it.
            for change, done in waiting:
                try:
                    self._commit([(change, done)])
                except Exception as error:
                    done.set_exception(error)

    def _commit(self, waiting: list[tuple[Callable[[], Any], asyncio.Future[Any]]]) -> None:
        with transaction(self._database):
            results = [change() for change, _ in waiting]
        for (_, done), result in zip(waiting, results, strict=True):
            done.set_result(result)
