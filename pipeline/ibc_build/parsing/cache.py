"""An SQLite cache of trees, so that no sentence is parsed twice."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ibc_build.util.errors import InputError

_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Cache:
    """Keeps a tree under a hash of its text and of the `fingerprint` of what made it."""

    database: sqlite3.Connection
    fingerprint: str

    def get(self, texts: Sequence[str]) -> dict[str, str]:
        text_of = {self._key(text): text for text in texts}
        query = "SELECT key, tree FROM trees WHERE key IN (SELECT value FROM json_each(?))"
        rows = self.database.execute(query, [json.dumps(list(text_of))])
        return {text_of[key]: tree for key, tree in rows}

    def add(self, trees: Mapping[str, str]) -> None:
        rows = [(self._key(text), tree) for text, tree in trees.items()]
        with self.database:
            self.database.executemany("INSERT OR IGNORE INTO trees VALUES (?, ?)", rows)

    def _key(self, text: str) -> str:
        return hashlib.blake2b(f"{self.fingerprint}\n{text}".encode(), digest_size=16).hexdigest()


@contextmanager
def open_cache(path: Path | None, fingerprint: str) -> Iterator[Cache]:
    """Open the cache at `path`, or a temporary one if there is no path."""
    try:
        with closing(sqlite3.connect(path or "", timeout=_WAIT_SECONDS)) as database:
            database.execute("PRAGMA synchronous = OFF")  # Whatever is lost can be parsed again.
            database.execute("CREATE TABLE IF NOT EXISTS trees (key TEXT PRIMARY KEY, tree TEXT)")
            yield Cache(database, fingerprint)
    except sqlite3.DatabaseError as error:
        raise InputError(f"{error}. This only saves time, so delete it.", path) from None
