"""Convote (Thomas, Pang and Lee 2006): a file for each speech in the US House in 2005."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from ibc_build.corpus.folder import Folder, Record
from ibc_build.io.files import read_text

# bill_speaker_pageindex_PMV.txt: party, whether the bill is mentioned, vote
_FILE = re.compile(r"\d+_\d+_\d+_[A-Z][MO][YN]\.txt")
_MARKUP = re.compile(r" ?(?:\bxz\d{7}\b|& lt ; \S+ & gt ;|& (?:amp ; )?nbsp ?;)")
_ENTITY = re.compile(r"& (amp|lt|gt) ?;")
_SIDES = {"D": "liberal", "R": "conservative"}


def own_files(folder: Folder) -> list[Path]:
    """The full download has three versions of each speech. Only stage one is complete."""
    speeches = [file for file in folder.files if _FILE.fullmatch(file.name)]
    return [file for file in speeches if "stage_one" in folder.name(file)] or speeches


def read(folder: Folder, files: list[Path]) -> Iterator[Record]:
    for file in files:
        bill, speaker, _, flags = file.stem.split("_")
        party, vote = flags[0], flags[2]
        text = _MARKUP.sub("", read_text(file, folder.encoding))
        yield {
            "text": html.unescape(_ENTITY.sub(r"&\1;", text)),
            "side": party,
            "usual_side": _SIDES.get(party, ""),
            "author": speaker,
            "document": file.stem,
            "bill": bill,
            "vote": vote,
        }
