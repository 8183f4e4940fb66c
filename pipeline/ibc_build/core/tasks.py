"""The tables that lead up to annotation: candidates and tasks."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ibc_build.core.errors import InputError
from ibc_build.core.tokens import locate
from ibc_build.core.trees import Span, read_words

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

TASKS = pa.schema(
    [
        *CANDIDATES,
        ("batch", pa.int32()),
        TREE,
        ("path", pa.list_(pa.struct(SPAN_FIELDS))),
        ("gold", pa.bool_()),
    ]
)


def check_sides(tasks: pd.DataFrame, sides: Sequence[str], settings_file: Path) -> None:
    """Refuse settings that have lost a side of the exported tasks."""
    if strangers := sorted(set(tasks.loc[~tasks["gold"], "side"]) - set(sides)):
        problem = (
            f"tasks were exported with the side {strangers[0]!r}. Put it back in scheme.sides."
        )
        raise InputError(problem, settings_file)


def spans(path: Iterable[Mapping[str, int]]) -> list[Span]:
    """A cell of the `path` column, as spans."""
    return [Span(int(step["start"]), int(step["end"])) for step in path]


def cut(text: str, words: Sequence[str], path: Iterable[Span]) -> list[str]:
    """The phrases that a worker sees: the author's own characters.

    >>> cut("I don't care.", ["I", "do", "n't", "care", "."], [Span(1, 4), Span(0, 5)])
    ["don't care", "I don't care."]
    """
    offsets = locate(words, text)
    return [text[offsets[start][0] : offsets[end - 1][1]] for start, end in path]


def phrases_by_task(tasks: pd.DataFrame) -> dict[str, list[str]]:
    return {
        task: cut(text, read_words(tree), spans(path))
        for task, text, tree, path in tasks[["id", "text", "tree", "path"]].itertuples(index=False)
    }
