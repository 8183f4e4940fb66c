"""The columns that candidates, tasks and the treebank have in common."""

from collections.abc import Iterable, Mapping

import pyarrow as pa

from ibc_build.treebank.trees import Span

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


def spans(path: Iterable[Mapping[str, int]]) -> list[Span]:
    """A cell of the `path` column, as spans."""
    return [Span(int(step["start"]), int(step["end"])) for step in path]
