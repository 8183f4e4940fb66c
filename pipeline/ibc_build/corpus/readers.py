"""Reading a corpus of any format as batches of documents."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pandas as pd

from ibc_build.corpus import convokit, convote, huggingface, parlamint, side_folders
from ibc_build.corpus.archives import is_archive, unpacked
from ibc_build.corpus.folder import Folder, Omissions, Record
from ibc_build.io.files import MAX_CELL, AnyPath, cell_too_long, paths
from ibc_build.io.rows import column_name
from ibc_build.io.tables import MissingColumnError, stream_table, text_column, with_nested
from ibc_build.treebank.columns import METADATA, OWN_COLUMNS
from ibc_build.util.batches import batched
from ibc_build.util.errors import InputError, place

type Corpus = AnyPath | Sequence[AnyPath] | pd.DataFrame

BATCH_CHARACTERS = 4_000_000
KEPT = "kept:"
"""Starts the name of a kept column in a batch, so that it cannot clash with a working column."""

_FORMATS = (parlamint, convokit, huggingface, convote, side_folders)
_WITHOUT_COLUMNS = (convote, side_folders)
_IF_PRESENT = ("side", "author", "government", "document", "date")


class Columns(NamedTuple):
    """The corpus's name for each column.

    `author`, `government`, `document` and `date` need none if they go by those names.
    """

    text: str = "text"
    side: str | None = "side"
    """None in a study without sides."""
    author: str | None = None
    government: str | None = None
    """The party or side that governed at the time, or the speaker's status."""
    section: str | None = None
    tree: str | None = None
    document: str | None = None
    date: str | None = None
    keep: Mapping[str, str] = MappingProxyType({})
    """For each name that travels with the sentences, the corpus's column."""

    def record(self) -> dict[str, object]:
        """For provenance."""
        return self._asdict() | {"keep": dict(self.keep)}

    def named(self) -> dict[str, str]:
        """For each column of a batch that the corpus must have, its name there."""
        fields = {field: name for field, name in self._asdict().items() if field != "keep"}
        fields |= {KEPT + name: column for name, column in self.keep.items()}
        return {field: column_name(name) for field, name in fields.items() if name}

    def remedy(self) -> str:
        """What to do if the corpus lacks one of them."""
        flags = dict.fromkeys("--keep" if KEPT in f else f"--{f}-column" for f in self.named())
        return f"Name yours with {', '.join(flags)}."


def kept_columns(flags: Iterable[str]) -> dict[str, str]:
    """`Columns.keep` from the values of --keep.

    >>> kept_columns(["Topic", "position=office", "date"])
    {'topic': 'topic', 'office': 'position'}
    """
    kept: dict[str, str] = {}
    for flag in flags:
        column, _, name = map(column_name, flag.partition("="))
        if (name := name or column) == column and name in ("document", "date"):
            continue
        if not column or name in {*OWN_COLUMNS, *METADATA} or kept.get(name, column) != column:
            raise InputError(
                f"--keep {flag}: the name {name!r} is taken. Give the column another, as in "
                f"--keep {column}=corpus_{name}."
            )
        kept[name] = column
    return kept


def files_of(corpus: Corpus) -> list[Path]:
    return [] if isinstance(corpus, pd.DataFrame) else paths(corpus)


def read_documents(
    corpus: Corpus, columns: Columns, encoding: str = "utf-8", omissions: Omissions | None = None
) -> Iterator[pd.DataFrame]:
    """Batches of documents as text columns, with "" for what is unknown.

    They have the named `columns` and those of `_IF_PRESENT`. `usual_side` is what `side` stands
    for and `corpus_language` the language, where the format says so. With a column of trees,
    `place` gives each row's file and line, for error messages.
    """
    omissions, count, has_text = omissions or Omissions(), 0, False
    for documents in _from_sources(corpus, columns, encoding, omissions):
        count, has_text = count + len(documents), has_text or bool(documents["text"].ne("").any())
        yield documents
    source = ", ".join(map(str, files_of(corpus))) or "the corpus"
    if not count:
        raise _no_documents(source, omissions)
    if not has_text:
        problem = f"all {count:,} documents are empty. Check the files, and any --text-column."
        raise InputError(problem, source)


def _no_documents(source: Path | str, omissions: Omissions) -> InputError:
    problem = "this holds no documents. Check that it was saved or downloaded in full."
    return InputError(" ".join([problem, *omissions.notes()]), source)


def _from_sources(
    corpus: Corpus, columns: Columns, encoding: str, omissions: Omissions
) -> Iterator[pd.DataFrame]:
    if isinstance(corpus, pd.DataFrame):
        table = corpus.set_axis(range(1, len(corpus) + 1))
        yield from _documents([_lower_cased(table)], columns, "the table")
    files = files_of(corpus)
    if missing := [path for path in files if not path.exists()]:
        raise InputError("No such file or directory. Check the path.", missing[0])
    # Tables go last, so that what Convote says of D and R holds for them too.
    for path in sorted(files, key=lambda path: not (path.is_dir() or is_archive(path))):
        prefix = f"{path.name}:" if len(files) > 1 else ""
        if path.is_dir():
            yield from _from_folder(Folder.of(path, encoding, omissions), columns, prefix)
        elif is_archive(path):
            with unpacked(path) as root:
                yield from _from_folder(Folder.of(root, encoding, omissions), columns, prefix)
        elif path.suffix.lower() == ".xml":
            raise InputError("to read ParlaMint, give the folder or archive that holds this.", path)
        else:
            required = list(columns.named().values())
            only = {*required, *_IF_PRESENT, "id"}
            parts = stream_table(path, required, columns.remedy(), encoding, only)
            try:
                yield from _documents(parts, columns, path, prefix)
            except MissingColumnError as error:
                raise error if error.found else _no_documents(path, Omissions()) from None


def with_language(batches: Iterator[pd.DataFrame]) -> tuple[Iterator[pd.DataFrame], str]:
    """The same batches, and the language that the corpus states at its start, if any."""
    first = list(islice(batches, 1))
    stated = (language for batch in first for language in batch["corpus_language"][:1])
    return chain(first, batches), next(stated, "")


def _from_folder(folder: Folder, columns: Columns, prefix: str) -> Iterator[pd.DataFrame]:
    found = ((each, files) for each in _FORMATS if (files := each.own_files(folder)))
    form, files = next(found, (None, []))
    if not form:
        raise InputError(
            "found no ParlaMint (other than .ana), ConvoKit, Hugging Face or Convote corpus, and "
            "no subfolder of .txt, .docx or .pdf files for each side. Give a table by its name.",
            folder.root,
        )
    folder.omissions.files += map(folder.name, sorted(set(folder.files) - set(files)))
    if form in _WITHOUT_COLUMNS:  # The names are for the tables that come with it.
        columns = columns._replace(text="text", side="side", author=None, document=None, date=None)
    records = form.read(folder, files)
    if (first := next(records, None)) is None:
        raise _no_documents(folder.root, folder.omissions)
    yield from _documents(_tables(chain([first], records)), columns, folder.root, prefix)


def _tables(records: Iterable[Record]) -> Iterator[pd.DataFrame]:
    count = 0
    for batch in batched(records, lambda record: len(str(record)), BATCH_CHARACTERS):
        yield _lower_cased(pd.DataFrame(batch, range(count + 1, count + len(batch) + 1), dtype="O"))
        count += len(batch)


def _lower_cased(table: pd.DataFrame) -> pd.DataFrame:
    """Of two names that differ only in case, the one in lower case or else the first is kept."""
    names = {column_name(str(name)): name for name in reversed(table.columns)}
    names |= {name: name for name in table.columns if name in names}
    return table[list(names.values())].set_axis(list(names), axis=1)


def _documents(
    parts: Iterable[pd.DataFrame], columns: Columns, source: Path | str, prefix: str = ""
) -> Iterator[pd.DataFrame]:
    named, found, count = columns.named(), dict[str, None](), 0
    fields = {name: name for name in (*_IF_PRESENT, "usual_side", "corpus_language")} | named
    for part in parts:
        part = with_nested(part, named.values())
        found |= dict.fromkeys(n for n in part.columns if "." not in n or part[n].notna().any())
        if "document" not in part and not columns.document:
            rows = [f"{prefix}{row}" for row in range(count + 1, count + len(part) + 1)]
            part = part.assign(document=part.get("id", rows))
        count += len(part)
        documents = pd.DataFrame(
            {
                field: text_column(part, name, verbatim=field in ("text", "tree"))
                for field, name in fields.items()
            }
        )
        if columns.tree:
            documents["place"] = [place(source, line) for line in part.index]
        sizes = documents["text"].str.len().to_numpy()
        if sizes.max(initial=0) > MAX_CELL:
            raise cell_too_long(source, part.index[int(sizes.argmax())])
        cuts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // BATCH_CHARACTERS)) + 1
        for start, end in pairwise([0, *cuts, len(documents)]):
            yield documents.iloc[start:end]
    # Records may each have other fields, so only now is it sure that one is missing.
    if count and (missing := [name for name in named.values() if name not in found]):
        raise MissingColumnError(missing[0], list(found), columns.remedy(), Path(source))
