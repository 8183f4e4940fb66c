"""Replacing a whole folder in one step, so that it never holds half of two versions."""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield a copy of `folder` to change, and put the copy in its place on success."""
    folder = folder.resolve()
    draft, previous = (folder.with_name(f".{folder.name}.{end}") for end in ("partial", "previous"))
    if previous.exists() and not folder.exists():  # A run was killed between its two renames.
        previous.rename(folder)
    _remove(draft, previous)
    try:
        if folder.exists():
            shutil.copytree(folder, draft, symlinks=True)
        draft.mkdir(exist_ok=True)
        yield draft
        if not _exchange(draft, folder):
            if folder.exists():
                folder.rename(previous)
            draft.rename(folder)
    finally:
        if previous.exists() and not folder.exists():
            previous.rename(folder)
        _remove(draft, previous)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders atomically, if the system can. Python has no call for it."""
    swap = sys.platform == "linux" and getattr(ctypes.CDLL(None), "renameat2", None)
    names = _AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second)
    return swap(*names, _RENAME_EXCHANGE) == 0 if swap else False


def _remove(*folders: Path) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
