"""Each sentence's place in its document, and the sentences on either side of it.

A document can be spread over consecutive rows of a corpus, and so over batches. Such rows are one
passage, as long as one author goes on speaking:

    document   author   text             passage   positions
    con-1987   Con      One. Two.        1         1, 2
    con-1987   Con      Three.           1         3
    lab-1987   Lab      Four.            2         1
"""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from ibc_build.selection.screening import Screened
from ibc_build.treebank.columns import CONTEXT

LONGEST_NEIGHBOUR = 1000
"""The most characters of a neighbour that are shown."""

_SAME_PASSAGE = ["document", "author", "side", "date", "government"]


def with_passages(batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Number each row's `passage`. This comes before any row is left out."""
    count, last = 0, None
    for documents in filter(len, batches):
        keys = documents[_SAME_PASSAGE].to_numpy()
        changes = np.append(tuple(keys[0]) != last, (keys[1:] != keys[:-1]).any(axis=1))
        passage = count + np.cumsum(changes | (keys[:, 0] == ""))
        count, last = passage[-1], tuple(keys[-1])
        yield documents.assign(passage=passage)


def with_positions(batches: Iterable[Screened]) -> Iterator[Screened]:
    """Give each sentence its `position` in its passage."""
    last, count = 0, 0
    for batch in batches:
        passage = batch.sentences["passage"].to_numpy()
        position = np.arange(len(passage)) - np.searchsorted(passage, passage) + 1
        position[passage == last] += count
        if len(passage):
            last, count = passage[-1], position[-1]
        column = pa.array(position, pa.int32())
        yield batch._replace(sentences=batch.sentences.append_column("position", column))


def with_context(batches: Iterable[Screened]) -> Iterator[Screened]:
    """Give each sentence its neighbours, whether or not they will be candidates."""
    previous: list[tuple[int, str]] = [(0, "")]
    for batch, following in pairwise(chain(_with_sentences(batches), [None])):
        assert batch
        own = _passages_and_texts(batch.sentences)
        first = _passages_and_texts(following.sentences[:1]) if following else [(0, "")]
        around = list(pairwise([*previous, *own, *first]))
        before = [_end(text) if a == b else "" for (a, text), (b, _) in around[:-1]]
        after = [_start(text) if a == b else "" for (a, _), (b, text) in around[1:]]
        table, previous = batch.sentences, own[-1:]
        for name, cells in zip(CONTEXT, (before, after), strict=True):
            table = table.append_column(name, pa.array(cells, pa.string()))
        yield batch._replace(sentences=table)


def _with_sentences(batches: Iterable[Screened]) -> Iterator[Screened]:
    """The batches that have a sentence, or the last one if none has."""
    batch, found = None, False
    for batch in batches:
        if len(batch.sentences):
            found = True
            yield batch
    if batch and not found:
        yield batch


def _passages_and_texts(sentences: pa.Table) -> list[tuple[int, str]]:
    return list(zip(sentences["passage"].to_pylist(), sentences["text"].to_pylist(), strict=True))


def _start(text: str) -> str:
    return text if len(text) <= LONGEST_NEIGHBOUR else f"{text[:LONGEST_NEIGHBOUR]}…"


def _end(text: str) -> str:
    return text if len(text) <= LONGEST_NEIGHBOUR else f"…{text[-LONGEST_NEIGHBOUR:]}"
