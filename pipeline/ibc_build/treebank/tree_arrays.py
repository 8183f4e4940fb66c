"""Many trees as arrays, for the work on a whole study that would be slow one `Tree` at a time.

The nodes of all the trees stand in one row, parents first, and tokens are counted across trees:

    (S (X Cut) (NP (X the) (X tax)))   (S (X No))

    node     S   X   NP  X   X         S   X
    start    0   0   1   1   2         3   3
    end      3   1   3   2   3         4   4
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from ibc_build.treebank.columns import SPAN_FIELDS
from ibc_build.treebank.trees import escape_brackets
from ibc_build.util.arrays import Flags, Integers, offsets

_TREES_AT_ONCE = 2000


class Spans(NamedTuple):
    """Some nodes: the number of each one's tree, and its tokens there. Trees are in order."""

    tree: Integers
    start: Integers
    end: Integers

    @classmethod
    def of(cls, cells: pd.Series[Any]) -> Self:
        """All the spans in a column such as `path`, which has a list of them for each tree."""
        lists = pa.array(cells, pa.list_(pa.struct(SPAN_FIELDS)) if cells.dtype == object else None)
        spans = compute.list_flatten(lists)
        start, end = (compute.struct_field(spans, name) for name in ("start", "end"))
        return cls(*map(np.asarray, (compute.list_parent_indices(lists), start, end)))

    def of_trees(self, trees: slice) -> tuple[slice, Spans]:
        """Which of these are in a run of trees, and those with the trees numbered from 0."""
        rows = slice(*self.tree.searchsorted([trees.start, trees.stop]))
        return rows, Spans(self.tree[rows] - trees.start, self.start[rows], self.end[rows])


class TreeArrays:
    def __init__(self, brackets: pd.Series[str]):
        """The `brackets` must be as `write_tree` writes them. They are not checked."""
        pieces = compute.split_pattern(compute.utf8_slice_codeunits(_text(brackets), 1), "(")
        self._first_node = np.asarray(pieces.offsets)
        self._pieces = pieces.flatten()
        """What follows each opening bracket, such as "NP " or "X tax)) "."""
        codes, ends = _bytes(self._pieces)
        self._closed = np.diff(np.flatnonzero(codes == ord(")")).searchsorted(ends))
        self._start = offsets(np.sign(self._closed))  # Only a word closes brackets.
        self._first_token = self._start[self._first_node]

    @classmethod
    def in_parts(cls, brackets: pd.Series[str]) -> Iterator[tuple[slice, Self]]:
        """Some trees at a time, with their place in the column, so that little memory is needed."""
        for first in range(0, len(brackets), _TREES_AT_ONCE):
            rows = slice(first, first + _TREES_AT_ONCE)
            yield rows, cls(brackets.iloc[rows])

    def depths(self, nodes: Spans) -> Integers:
        """How far each node is from its root. Nodes over the same words count as one."""
        start, end = self._tokens(nodes)
        distinct = self._keys[np.diff(self._keys, append=0) != 0]
        ended = np.bincount(-distinct % 2**32).cumsum()
        return np.asarray(distinct.searchsorted(self._key(start, end)) - ended[start])

    def relabelled(self, nodes: Spans, labels: Sequence[str], label: Integers) -> list[str]:
        """The brackets of each tree that has labelled `nodes`, with the closest label around each
        node in place of its category. A tree's `nodes` are a path that ends at its root.
        """
        start, end = self._tokens(nodes)
        size = len(self._pieces) + 1
        entered = np.bincount(self._keys.searchsorted(self._key(start, end)), minlength=size)
        left = np.bincount(self._start.searchsorted(end), minlength=size)
        around = (entered - left).cumsum()[:-1]
        after_root = nodes.tree.searchsorted(np.arange(len(self._first_node) - 1), "right")
        closest = np.append(label, 0)[after_root.repeat(np.diff(self._first_node)) - around]
        openings = pa.array([f"({name} " for name in labels], pa.large_string()).take(closest)
        pieces = compute.binary_join_element_wise(openings, self._after_category, _NOTHING)
        lines: list[str] = _joined(pieces, self._first_node).take(np.unique(nodes.tree)).to_pylist()
        return lines

    def phrases(self, texts: pd.Series[str], nodes: Spans) -> tuple[list[str], Flags]:
        """Each node's part of its tree's text, and whether each text is just its tokens and spaces.
        If it is not, as when a treebank respells quotes, its phrases are empty: use `cut`."""
        words = compute.ascii_rtrim(self._after_category.filter(self._closed > 0), ") ")
        for bracket in "()":
            words = compute.replace_substring(words, escape_brackets(bracket), bracket)
        codes, ends = _bytes(_text(texts))
        places = np.flatnonzero(codes != ord(" "))
        firsts = places.searchsorted(ends)
        unspaced = _strings(codes[places], firsts)
        fits = np.asarray(compute.equal(_joined(words, self._first_token), unspaced))
        # Where a phrase starts and ends is known by how many bytes but spaces precede it.
        so_far, is_cut = _bytes(words)[1], fits[nodes.tree]
        shift = (firsts - so_far[self._first_token])[nodes.tree]
        start, end = ((so_far[token] + shift) * is_cut for token in self._tokens(nodes))
        places = np.append(places, -1)
        content, ranges = codes.tobytes(), (places[start].tolist(), (places[end - 1] + 1).tolist())
        return [content[first:last].decode() for first, last in zip(*ranges, strict=True)], fits

    @cached_property
    def _after_category(self) -> pa.Array:
        halves = compute.split_pattern(self._pieces, " ", max_splits=1).flatten()
        return halves.take(np.arange(1, len(halves), 2))

    @cached_property
    def _keys(self) -> Integers:
        """Each node's span as one number. They are in rising order."""
        count = len(self._pieces)
        open_after = np.arange(1, count + 1) - self._closed.cumsum()
        level, closer = open_after + self._closed, np.arange(count).repeat(self._closed)
        closed_level = closer + 1 - np.arange(count)
        # The nth bracket to open at a level is the nth to close at it.
        end = np.empty(count, np.int64)
        opening, closing = (np.int16(each).argsort(kind="stable") for each in (level, closed_level))
        end[opening] = self._start[closer[closing] + 1]
        return self._key(self._start[:-1], end)

    @staticmethod
    def _key(start: Integers, end: Integers) -> Integers:
        return start * 2**32 - end

    def _tokens(self, nodes: Spans) -> tuple[Integers, Integers]:
        first = self._first_token[nodes.tree]
        return first + nodes.start, first + nodes.end


_NOTHING = pa.scalar("", pa.large_string())


def _text(cells: pd.Series[str]) -> pa.Array:
    return pa.table({"text": cells})["text"].cast(pa.large_string()).combine_chunks()


def _bytes(strings: pa.Array) -> tuple[Integers, Integers]:
    """All their bytes, and the `offsets` of each string's."""
    _, ends, content = strings.buffers()
    ends = np.frombuffer(ends, np.int64)[strings.offset :][: len(strings) + 1]
    return np.frombuffer(content, np.uint8)[ends[0] : ends[-1]], ends - ends[0]


def _strings(codes: Integers, ends: Integers) -> pa.Array:
    return pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(codes))


def _joined(strings: pa.Array, firsts: Integers) -> pa.Array:
    """Each run of the strings, from one of the `firsts` to the next, as one string."""
    codes, ends = _bytes(strings)
    return _strings(codes, ends[firsts])
