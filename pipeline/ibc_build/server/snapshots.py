"""The copies of judgments.sqlite that `serve` keeps in snapshots/.

A snapshot's name has its time and how many pages had been answered.
"""

import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from ibc_build.server.database import copy_database, opened
from ibc_build.server.progress import pages_answered

KEPT = 6
_NAME = re.compile(r"[\d-]+T\d+Z-(\d+)-pages\.sqlite")


def snapshots(folder: Path) -> dict[Path, int]:
    """Each snapshot with its count of pages, the oldest first."""
    counts = {file: int(m[1]) for file in folder.glob("*") if (m := _NAME.fullmatch(file.name))}
    return dict(sorted(counts.items(), key=lambda item: item[1]))


def take_snapshot(path: Path, folder: Path) -> None:
    """Copy the database if it has news, and then delete all but the latest few copies."""
    if not path.exists():
        return
    with opened(path) as database:
        if pages_answered(database) <= max(snapshots(folder).values(), default=-1):
            return
    folder.mkdir(mode=0o700, exist_ok=True)
    copy = folder / ".new"
    copy_database(path, copy)
    with closing(sqlite3.connect(copy)) as database:
        pages = pages_answered(database)
    copy.replace(folder / f"{timestamp()}-{pages}-pages.sqlite")
    for old in list(snapshots(folder))[:-KEPT]:
        old.unlink()


def timestamp() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H%M%SZ}"
