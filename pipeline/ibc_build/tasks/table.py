"""The tables that lead up to annotation: candidates and tasks."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ibc_build.treebank.columns import CANDIDATES, SPAN_FIELDS, TREE, spans
from ibc_build.treebank.tokens import cut
from ibc_build.treebank.trees import read_words
from ibc_build.util.errors import InputError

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


def phrases_by_task(tasks: pd.DataFrame) -> dict[str, list[str]]:
    return {
        task: cut(text, read_words(tree), spans(path))
        for task, text, tree, path in tasks[["id", "text", "tree", "path"]].itertuples(index=False)
    }
