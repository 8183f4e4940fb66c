"""The columns of candidates, tasks and the treebank, and how their nested cells are read."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from ibc_build.treebank.trees import Span, Tree
from ibc_build.util.errors import InputError

SPAN_FIELDS = [("start", pa.int32()), ("end", pa.int32())]

CANDIDATES = pa.schema(
    [
        ("id", pa.string()),
        ("text", pa.string()),
        ("side", pa.string()),
        ("author", pa.string()),
        ("reasons", pa.list_(pa.string())),
    ]
)

TREE = pa.field("tree", pa.string())
"""Candidates have this column too if their corpus brought trees."""

POSITION = pa.field("position", pa.int32())
"""A sentence's number in its `document`, from 1. It is the only metadata that is not text."""

METADATA = ("document", POSITION.name, "date")
"""Where a sentence is from. `select` gives these to every candidate, before any kept column."""

CONTEXT = ("context_before", "context_after")
"""The sentences around a task, if workers are shown them. They travel as metadata does."""

OWN_COLUMNS = frozenset(
    [
        *CANDIDATES.names,
        *("tree", "batch", "path", "gold", "sided", "inclusion"),
        *("label", "labels", "tokens", "simulated", "rests_on"),
    ]
)
"""The columns that stages make. Any other is metadata, which travels with its sentence."""


def metadata_columns(names: Iterable[str]) -> list[str]:
    """Which of a table's columns came from the corpus.

    >>> metadata_columns(["id", "text", "document", "position", "tree", "topic"])
    ['document', 'position', 'topic']
    """
    return [name for name in names if name not in OWN_COLUMNS]


def with_metadata(schema: pa.Schema, names: Iterable[str]) -> pa.Schema:
    """The schema, followed by the metadata among a table's column `names`. Cells may be null."""
    extra = (name for name in metadata_columns(names) if name not in schema.names)
    fields = (POSITION if name == POSITION.name else pa.field(name, pa.string()) for name in extra)
    return pa.schema([*schema, *fields])


def spans(path: Iterable[Mapping[str, int]]) -> list[Span]:
    """A cell of the `path` column, as spans."""
    return [Span(int(step["start"]), int(step["end"])) for step in path]


def read_labels(cell: Any, tree: Tree) -> dict[Span, str]:
    """A cell of the `labels` column as a label for each span, checked against its tree."""
    try:
        pairs = [(Span(item["start"], item["end"]), item["label"].strip().lower()) for item in cell]
        labels = dict(pairs)
    except TypeError, KeyError, AttributeError:
        problem = f"labels is {cell!r:.60}. Give a list of objects with start, end and label."
        raise InputError(problem) from None
    nodes = {node.span for node in tree.nodes()}
    for span, label in pairs:
        if span not in nodes:
            raise InputError(
                f"no node covers tokens {span.start!r} to {span.end!r}. "
                "Count tokens from 0, and leave out the end."
            )
        if not label or label != labels[span]:
            raise InputError(f"tokens {span.start} to {span.end} need exactly one label.")
    if tree.span not in labels:
        raise InputError(f"the root has no label. Add one for tokens 0 to {tree.span.end}.")
    return labels


def read_probabilities(cell: Any) -> dict[Span, float]:
    given = {Span(item["start"], item["end"]): item.get("probability") for item in cell}
    known = {span: value for span, value in given.items() if value is not None}
    for span, value in known.items():
        if not (isinstance(value, int | float) and 0 < value <= 1):
            raise InputError(
                f"tokens {span.start} to {span.end} have the probability {value!r:.40}. "
                "Give a number above 0 and up to 1, or leave it out."
            )
    return known
