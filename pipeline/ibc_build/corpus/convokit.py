"""ConvoKit (Chang et al. 2020): utterances.jsonl, with metadata on utterances and on speakers."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ibc_build.corpus.folder import Folder, Record
from ibc_build.io.files import read_text
from ibc_build.io.tables import json_objects
from ibc_build.util.errors import InputError

_UTTERANCES = "utterances.jsonl"
_SPEAKERS = ("speakers.json", "users.json")
_OTHERS = ("conversations.json", "corpus.json", "index.json")
_STATUSES = {"true": "government", "false": "opposition"}


def own_files(folder: Folder) -> list[Path]:
    """Never the pickles that may lie beside them, since loading one can run code."""
    homes = {file.parent for file in folder.files if file.name == _UTTERANCES}
    names = (_UTTERANCES, *_SPEAKERS, *_OTHERS)
    return [file for file in folder.files if file.parent in homes and file.name in names]


def read(folder: Folder, files: list[Path]) -> Iterator[Record]:
    """A field is a column by its own name, and as `meta.NAME` or `speaker.NAME`."""
    for file in (file for file in files if file.name == _UTTERANCES):
        speakers = _speakers(file.parent, folder.encoding)
        for utterance in json_objects(file, folder.encoding):
            author = utterance.get("speaker", utterance.get("user"))
            about, meta = speakers.get(str(author), {}), _fields(utterance.get("meta"))
            fields = about | {name: value for name, value in meta.items() if value is not None}
            usual = {
                "side": fields.get("party"),
                "government": _STATUSES.get(str(fields.get("is_incumbent")).lower()),
                "date": _date(utterance.get("timestamp")),
            }
            speaker = about | {"id": author, "meta": about}
            own = {"author": author, "document": utterance.get("id"), "speaker": speaker}
            yield usual | fields | utterance | own


def _speakers(home: Path, encoding: str) -> dict[str, Record]:
    for file in filter(Path.exists, (home / name for name in _SPEAKERS)):
        text = read_text(file, encoding)
        try:
            return {name: _fields(s.get("meta", s)) for name, s in json.loads(text).items()}
        except ValueError, AttributeError, RecursionError:
            problem = "this is not a JSON object of speakers. Download it again."
            raise InputError(problem, file) from None
    return {}


def _fields(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def _date(timestamp: Any) -> Any:
    """Seconds or milliseconds since 1970 as a date. Small numbers only give an order.

    >>> _date(1528000000), _date(1528000000000), _date(7), _date("2018-06-03")
    ('2018-06-03', '2018-06-03', None, '2018-06-03')
    """
    if not isinstance(timestamp, int | float):
        return timestamp
    seconds = timestamp // 1000 if timestamp >= 10**11 else timestamp
    return str(datetime.fromtimestamp(seconds, UTC).date()) if 10**8 <= seconds < 10**10 else None
