"""Replacing several files of a folder as one change, which a crash cannot leave half made.

The new files are gathered in a hidden folder. Writing the plan commits the change: from then on,
whoever calls `finish` completes it. The caller holds the folder's lock.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ibc_build.io.files import write_text


class Swap:
    def __init__(self, folder: Path):
        self._folder = folder
        self._incoming = folder / ".incoming"
        self._plan = folder / ".swap.json"

    @property
    def is_unfinished(self) -> bool:
        return self._plan.exists()

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A private folder for the new files. They are dropped unless `commit` is called."""
        self._incoming.mkdir(mode=0o700)
        try:
            yield self._incoming
        finally:
            self.finish()

    def commit(self, outgoing: Iterable[Path], aside: Path) -> None:
        """Decide that `outgoing` move to `aside`, and that the new files take their place."""
        names = [path.relative_to(self._folder).as_posix() for path in (aside, *outgoing)]
        write_text(self._plan, json.dumps(names))

    def finish(self) -> None:
        """Complete a change that was committed, or drop one that was not."""
        if self.is_unfinished:
            aside, *outgoing = json.loads(self._plan.read_bytes())
            for name in outgoing:
                old, kept = self._folder / name, self._folder / aside / name
                if os.path.lexists(old) and not os.path.lexists(kept):
                    (self._folder / aside).mkdir(mode=0o700, parents=True, exist_ok=True)
                    kept.parent.mkdir(exist_ok=True)
                    old.rename(kept)
            for new in sorted(self._incoming.glob("[!.]*")):
                new.replace(self._folder / new.name)
            self._plan.unlink()
        if self._incoming.exists():
            shutil.rmtree(self._incoming)
