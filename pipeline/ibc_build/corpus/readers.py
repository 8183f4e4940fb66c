"""Reading a corpus: a table, a folder with a subfolder per side, or Convote."""

import html
import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from ibc_build.io.files import (
    MAX_CELL,
    AnyPath,
    cell_too_long,
    check_size,
    decode,
    kind,
    paths,
    read_bytes,
    read_text,
)
from ibc_build.io.rows import column_name
from ibc_build.io.tables import stream_table, text_column
from ibc_build.util.batches import batched
from ibc_build.util.errors import InputError, place

Corpus = AnyPath | Sequence[AnyPath] | pd.DataFrame

BATCH_CHARACTERS = 4_000_000
_ARCHIVES = (".tar", ".tgz")

# bill_speaker_pageindex_PMV.txt: party, whether the bill is mentioned, vote
_CONVOTE_FILE = re.compile(r"\d+_\d+_\d+_[A-Z][MO][YN]\.txt")
_CONVOTE_MARKUP = re.compile(r" ?(?:\bxz\d{7}\b|& lt ; \S+ & gt ;|& nbsp ?;)")
_CONVOTE_ENTITY = re.compile(r"& (amp|lt|gt) ?;")
_CONVOTE_SIDES = {"D": "liberal", "R": "conservative"}


class Columns(NamedTuple):
    text: str = "text"
    side: str = "side"
    author: str | None = None
    """If None, the column `author` is used where there is one."""
    government: str | None = None
    """The party or side that governed at the time."""
    section: str | None = None
    tree: str | None = None


class Document(NamedTuple):
    text: str
    side: str
    """The corpus's own value, such as a party's name."""
    author: str
    usual_side: str = ""
    """What `side` stands for, where the corpus's format says so."""


def files_of(corpus: Corpus) -> list[Path]:
    return [] if isinstance(corpus, pd.DataFrame) else paths(corpus)


def read_documents(
    corpus: Corpus, columns: Columns, encoding: str = "utf-8"
) -> Iterator[pd.DataFrame]:
    """Batches with the fields of `Document`, and with any other `columns` that are named.

    If there is a column of trees, `place` gives each row's file and line, for error messages.
    """
    if isinstance(corpus, pd.DataFrame):
        yield from _from_table(corpus.set_axis(range(1, len(corpus) + 1)), columns, "the table")
    if missing := [path for path in files_of(corpus) if not path.exists()]:
        raise InputError("No such file or directory. Check the path.", missing[0])
    # Tables go last, so that what Convote says of D and R holds for them too.
    for path in sorted(files_of(corpus), key=_is_table):
        if not _is_table(path):
            yield from _from_texts(path, columns, encoding)
        else:
            names = Columns(*(name and column_name(name) for name in columns))  # type: ignore[arg-type]
            flags = (f"--{field}-column" for field, name in names._asdict().items() if name)
            remedy, required = f"Name yours with {', '.join(flags)}.", [n for n in names if n]
            for part in stream_table(path, required, remedy, encoding, only={*required, "author"}):
                yield from _from_table(part, names, path)


def _is_table(path: Path) -> bool:
    return not path.is_dir() and kind(path) not in _ARCHIVES


def _from_table(
    table: pd.DataFrame, columns: Columns, source: Path | str
) -> Iterator[pd.DataFrame]:
    if missing := [name for name in columns if name and name not in table]:
        raise InputError(f"the corpus has no column {missing[0]!r}, only {list(table.columns)}.")
    named = columns._replace(author=columns.author or "author")._asdict()
    documents = pd.DataFrame(
        {field: text_column(table, name) for field, name in named.items() if name}
    ).assign(usual_side="")
    if columns.tree:
        documents["place"] = [place(source, line) for line in table.index]
    sizes = documents["text"].str.len().to_numpy()
    if sizes.max(initial=0) > MAX_CELL:
        raise cell_too_long(source, table.index[int(sizes.argmax())])
    cuts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // BATCH_CHARACTERS)) + 1
    for start, end in pairwise([0, *cuts, len(documents)]):
        yield documents.iloc[start:end]


def _from_texts(path: Path, columns: Columns, encoding: str) -> Iterator[pd.DataFrame]:
    if wanted := columns.government or columns.tree:
        raise InputError(f"this has no column {wanted!r}. Give a table with that column.", path)
    found = (
        _read_folder(path, encoding) if path.is_dir() else _convote(_archive_files(path), encoding)
    )
    for documents in batched(found, lambda document: len(document.text), BATCH_CHARACTERS):
        if not documents:
            problem = "found neither Convote's files nor a subfolder of .txt files for each side."
            raise InputError(problem, path)
        yield pd.DataFrame(documents)


def _read_folder(folder: Path, encoding: str) -> Iterable[Document]:
    """In `left/smith/1.txt` and in `left/smith.txt`, the side is left and the author left/smith."""
    names = sorted(
        name
        for name in (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
        if kind(name) == ".txt" and not any(part.startswith(".") for part in name.parts)
    )
    if segments := [folder / name for name in names if _CONVOTE_FILE.fullmatch(name.name)]:
        return _convote(((file.as_posix(), read_bytes(file)) for file in segments), encoding)
    return (
        Document(
            read_text(folder / name, encoding),
            side=name.parts[0] if len(name.parts) > 1 else "",
            author=re.sub(r"(?i)\.txt(\.gz)?$", "", "/".join(name.parts[:2])),
        )
        for name in names
    )


def _archive_files(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                check_size(member.offset_data + member.size, path)
                is_segment = _CONVOTE_FILE.fullmatch(PurePosixPath(member.name).name)
                if is_segment and member.isfile() and (file := archive.extractfile(member)):
                    yield member.name, file.read()
    except (tarfile.TarError, EOFError, OSError, zlib.error):
        raise InputError("this is not a whole tar archive. Download it again.", path) from None


def _convote(files: Iterable[tuple[str, bytes]], encoding: str) -> list[Document]:
    """Convote's full download has three versions of each speech. Only stage one is complete."""
    segments: Sequence[tuple[str, bytes]] = sorted(files)
    documents = []
    for name, content in [each for each in segments if "stage_one" in each[0]] or segments:
        _, speaker, _, flags = PurePosixPath(name).stem.split("_")
        text = _CONVOTE_MARKUP.sub("", decode(content, name, encoding))
        text = html.unescape(_CONVOTE_ENTITY.sub(r"&\1;", text))
        documents.append(Document(text, flags[0], speaker, _CONVOTE_SIDES.get(flags[0], "")))
    return documents
