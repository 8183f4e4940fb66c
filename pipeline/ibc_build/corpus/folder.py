"""A folder that holds a corpus, and what each format's reader needs of it."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

type Record = dict[str, Any]
"""One document, as a row of a table. Its `text`, `side` and `author` go by those names."""


@dataclass
class Omissions:
    """What was left out while a corpus was read."""

    files: list[str] = field(default_factory=list)
    documents: Counter[str] = field(default_factory=Counter)
    """By reason."""

    def notes(self) -> list[str]:
        notes = [f"Left out {count:,} documents {why}." for why, count in self.documents.items()]
        if self.files:
            notes.append(f"Did not read {len(self.files):,} files: {', '.join(self.files[:20])}")
        return notes


@dataclass(frozen=True)
class Folder:
    root: Path
    files: list[Path]
    """All that are not hidden, at any depth, in order."""
    encoding: str
    omissions: Omissions

    @classmethod
    def of(cls, root: Path, encoding: str, omissions: Omissions) -> Folder:
        names = sorted(file.relative_to(root) for file in root.rglob("*") if file.is_file())
        shown = (name for name in names if not any(p.startswith((".", "~$")) for p in name.parts))
        return cls(root, [root / name for name in shown], encoding, omissions)

    def name(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix()
