"""Saying what is wrong when the disk fails, so that a whole file is never called damaged."""

import errno
import shutil
import sqlite3
from pathlib import Path

from ibc_build.util.errors import InputError

_FULL = "the disk is full. Free some space, and run the command again."
_NEARLY_NO_BYTES = 2**20


def file_error(error: OSError) -> InputError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return InputError(_FULL, error.filename)
    remedy = "Check the disk" if error.errno in (errno.EFBIG, errno.EIO) else "Check the path"
    return InputError(f"{error.strerror or error}. {remedy}.", error.filename)


def database_error(error: sqlite3.Error, path: Path | None, if_damaged: str) -> InputError:
    """SQLite's error in plain words. `if_damaged` is the remedy when the file is at fault."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_FULL:
        return InputError(_FULL, path)
    if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
        # SQLite also gives these when it has no room for its log.
        if path and path.parent.exists() and shutil.disk_usage(path.parent).free < _NEARLY_NO_BYTES:
            return InputError(_FULL, path)
        remedy = "Check that the disk is not full, and that you may write in this folder."
        return InputError(f"{error}. {remedy}", path)
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return InputError("another program has locked this. Close it, and try again.", path)
    return InputError(f"this cannot be opened ({error}). {if_damaged}", path)
