"""The files that `predict` reads and writes, in parts so that they can be of any size."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import pandas as pd

from ibc_build.io.files import kind, replacing
from ibc_build.io.overwriting import check_overwrite
from ibc_build.io.spreadsheets import as_text
from ibc_build.io.tables import TABLE_KINDS, stream_table
from ibc_build.util.batches import Spool, batched
from ibc_build.util.errors import InputError

COLUMNS = ["line", "sentence", "kind", "text", "label", "probability", "simulated", "switch"]
AVERAGE_COLUMNS = ["group", "sentences", "label", "probability", "simulated"]
_CHARACTERS_AT_ONCE = 4_000_000


def check_output(path: Path) -> None:
    """Predictions replace earlier predictions, and no other file."""
    check_overwrite(path, ".csv", map(",".join, [COLUMNS[:6], AVERAGE_COLUMNS]), "predictions")


def read_parts(
    file: Path, columns: list[str], encoding: str, lines: Callable[[Path, str], Iterable[str]]
) -> Iterator[pd.DataFrame]:
    """A table that has these `columns`, indexed by line. Plain text, which `lines` reads, is a
    table whose one column is `text`."""
    if kind(file) in TABLE_KINDS:
        remedy = "Name yours with --text-column, --author-column or --by."
        yield from stream_table(file, columns, remedy, encoding)
        return
    if columns[0] != "text":
        raise InputError(f"plain text has no column {columns[0]!r}. Leave out --text-column.", file)
    if columns[1:]:
        problem = f"plain text has no column {columns[1]!r}."
        raise InputError(f"{problem} Give a table, or --by line.", file)
    numbered = enumerate(lines(file, encoding), 1)
    for part in batched(numbered, lambda line: len(line[1]) + 20, _CHARACTERS_AT_ONCE):
        yield pd.DataFrame({"text": pd.Series(dict(part), dtype="str")})


def write_parts(path: Path, tables: Iterable[pd.DataFrame]) -> None:
    """One CSV like that of `write_csv`, from tables that are never in memory together."""
    bodies, columns, is_ascii = Spool[pd.DataFrame](), dict[str, None](), True
    for table in tables:  # A late row of JSON Lines can bring a new column.
        texts = table.select_dtypes(exclude=["number", "bool"])
        cells = {name: list(map(as_text, texts[name].tolist())) for name in texts.columns}
        is_ascii &= all(str(cell).isascii() for cell in chain(table.columns, *cells.values()))
        bodies.append(
            table.assign(**{n: pd.Series(c, table.index, object) for n, c in cells.items()})
        )
        columns |= dict.fromkeys(table.columns)
    encoding, header = "utf-8" if is_ascii else "utf-8-sig", [str(as_text(n)) for n in columns]
    with replacing(path) as partial, partial.open("w", encoding=encoding, newline="") as file:
        for number, table in enumerate(bodies):
            whole = table.reindex(columns=list(columns))
            whole.to_csv(file, header=not number and header, index=False, lineterminator="\n")
