"""An SQLite cache of what is slow to compute from a text, such as its tree or its vector."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ibc_build.io.disk import database_error

_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Cache[Value: (str, bytes)]:
    """Keeps a value under a hash of its text and of the `fingerprint` of what made it."""

    database: sqlite3.Connection
    table: str
    fingerprint: str

    def get(self, texts: Sequence[str]) -> dict[str, Value]:
        text_of = {self._key(text): text for text in texts}
        query = f"SELECT * FROM {self.table} WHERE key IN (SELECT value FROM json_each(?))"
        rows = self.database.execute(query, [json.dumps(list(text_of))])
        return {text_of[key]: value for key, value in rows}

    def add(self, values: Mapping[str, Value]) -> None:
        rows = [(self._key(text), value) for text, value in values.items()]
        with self.database:
            self.database.executemany(f"INSERT OR IGNORE INTO {self.table} VALUES (?, ?)", rows)

    def _key(self, text: str) -> str:
        return hashlib.blake2b(f"{self.fingerprint}\n{text}".encode(), digest_size=16).hexdigest()


@contextmanager
def open_cache[Value: (str, bytes)](
    path: Path | None, table: str, kind: type[Value], fingerprint: str
) -> Iterator[Cache[Value]]:
    """Open the cache at `path`, or a temporary one if there is no path."""
    columns = f"key TEXT PRIMARY KEY, value {'TEXT' if kind is str else 'BLOB'}"
    try:
        with closing(sqlite3.connect(path or "", timeout=_WAIT_SECONDS)) as database:
            database.execute("PRAGMA synchronous = OFF")  # Whatever is lost can be made again.
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
            yield Cache(database, table, fingerprint)
    except sqlite3.DatabaseError as error:
        raise database_error(error, path, "This only saves time, so delete it.") from None
