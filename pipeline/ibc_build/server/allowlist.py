"""Workers' ids, and the list of those who may enter."""

import re
from pathlib import Path

from ibc_build.io.files import read_text
from ibc_build.util.errors import InputError

# It starts with a letter or digit, so no spreadsheet takes it for a formula. It is ASCII,
# because that is all whose case SQLite can ignore.
WORKER_ID = re.compile(r"\w[\w.@+-]{0,79}", re.ASCII)
ID_RULE = "An id has up to 80 letters from a to z, digits and marks such as - or @, and no spaces."


def read_allow_list(path: Path) -> dict[str, str]:
    """The allowed ids, keyed by their lower case. The file has one per line, or uses commas."""
    allowed = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        for worker in filter(None, (cell.strip().strip('"') for cell in re.split(r"[,;\t]", line))):
            if not WORKER_ID.fullmatch(worker):
                raise InputError(f"{worker[:80]!r} is not an id. {ID_RULE}", path, number)
            allowed[worker.casefold()] = worker
    return allowed
