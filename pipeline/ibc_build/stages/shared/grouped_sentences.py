"""The sentences that `estimate` places, from a corpus or from the study's candidates."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from ibc_build.corpus.readers import KEPT, Columns, Corpus, files_of, read_documents, with_language
from ibc_build.corpus.sentences import split_sentences
from ibc_build.corpus.sides import Sides
from ibc_build.io.files import kind
from ibc_build.io.rows import column_name
from ibc_build.io.tables import TABLE_KINDS, read_header, text_column
from ibc_build.selection.choices import Filter
from ibc_build.study.outputs import read_output
from ibc_build.study.provenance import read_provenance
from ibc_build.util.cluster import map_batches
from ibc_build.util.errors import InputError
from ibc_build.util.progress import track

_FIELDS = ["text", "author", "document", "side", "date", "government"]
_USUAL_NAMES = {"speaker": "author", "party": "party", "year": "year"}
"""What these mean in --by when the corpus has no such column."""


def from_corpus(
    corpus: Corpus,
    columns: Columns,
    by: Sequence[str],
    sides: Sides,
    language: str,
    encoding: str,
    scheduler: str | None,
) -> pd.DataFrame:
    """A row for each sentence, with the `_FIELDS` and each column of `by` after `KEPT`.

    Without `columns.side`, sides are read only if the corpus has them. Without a `language`, it is
    the one that the corpus states."""
    header = _header(corpus, columns, encoding)
    if not columns.side and (header is None or "side" in header):
        columns = columns._replace(side="side")
    derived = {name: name for name in ("author", "document", "side", "date")}
    derived |= {name: field for name, field in _USUAL_NAMES.items() if name not in (header or [])}
    columns = columns._replace(keep={name: name for name in by if name not in derived})
    batches, stated = with_language(read_documents(corpus, columns, encoding))

    def placed() -> Iterator[pd.DataFrame]:
        for batch in batches:
            batch = batch.assign(party=text_column(batch, "side"))
            side = sides.place(batch.assign(side=batch["party"]).drop(columns="government"))["side"]
            yield _with_groups(batch.assign(side=side.fillna("")), by, derived)

    parts = map_batches(partial(_split, stated or language), placed(), scheduler)
    return pd.concat(track(parts, "Reading sentences", weight=len), ignore_index=True)


def from_candidates(candidates: Path, by: Sequence[str]) -> pd.DataFrame:
    """The same for a study's candidates, with their `id`, and `reasons` if those picked them."""
    table, made = read_output(candidates), read_provenance(candidates)
    given = made.options.get("columns", {})
    renamed = {column_name(given[f]): f for f in _FIELDS if given.get(f) and f in table}
    derived = _USUAL_NAMES | {"party": "side"} | renamed | {str(name): str(name) for name in table}
    if missing := [name for name in by if name not in derived]:
        raise InputError(
            f"there is no column {missing[0]!r}. Run select again with --keep {missing[0]}, or "
            "give estimate the corpus.",
            candidates,
        )
    rows = _with_groups(table, by, derived).assign(id=table["id"])
    if made.summary.get("filter") != Filter.NONE:
        rows["reasons"] = table["reasons"]
    return rows.assign(document=rows["document"].mask(rows["document"] == "", rows["id"]))


def _header(corpus: Corpus, columns: Columns, encoding: str) -> list[str] | None:
    """The names of a table's columns. Other formats have none."""
    if isinstance(corpus, pd.DataFrame):
        return [column_name(str(name)) for name in corpus.columns]
    tables = [file for file in files_of(corpus) if kind(file) in TABLE_KINDS and file.is_file()]
    return read_header(tables[0], [column_name(columns.text)], encoding) if tables else None


def _with_groups(rows: pd.DataFrame, by: Sequence[str], derived: Mapping[str, str]) -> pd.DataFrame:
    if "year" not in rows:
        rows = rows.assign(year=text_column(rows, "date").str.extract(r"(\d{4})")[0])
    groups = {KEPT + name: text_column(rows, derived.get(name, KEPT + name)) for name in by}
    return pd.DataFrame({name: text_column(rows, name, verbatim=True) for name in _FIELDS} | groups)


def _split(language: str, documents: pd.DataFrame) -> pd.DataFrame:
    sentences = [split_sentences(text, language) for text in documents["text"].tolist()]
    rows = documents.assign(text=pd.Series(sentences, documents.index, object)).explode("text")
    return rows.dropna(subset="text").astype("str")
