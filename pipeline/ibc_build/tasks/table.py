"""tasks.parquet: the sentences that workers judge, each with its tree and its path."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ibc_build.io.parquet import to_frame
from ibc_build.study.batches import BatchRecord
from ibc_build.study.outputs import read_output, write_parquet
from ibc_build.study.provenance import Provenance
from ibc_build.treebank.columns import CANDIDATES, CONTEXT, SPAN_FIELDS, TREE, spans, with_metadata
from ibc_build.treebank.tokens import cut
from ibc_build.treebank.tree_arrays import Spans, TreeArrays
from ibc_build.treebank.trees import read_words
from ibc_build.util.errors import InputError

TASKS = pa.schema(
    [
        *CANDIDATES,
        ("batch", pa.int32()),
        TREE,
        ("path", pa.list_(pa.struct(SPAN_FIELDS))),
        ("gold", pa.bool_()),
        ("sided", pa.float32()),
        ("inclusion", pa.float64()),
    ]
)
"""`sided` is the probability that a task takes a side, as expected when it was drawn. `inclusion`
is the chance that a random draw had of taking it. Either may be empty."""


def read_tasks(path: Path) -> pd.DataFrame:
    """The study's tasks, or an empty table if it has none yet."""
    return read_output(path) if path.exists() else to_frame(TASKS.empty_table())


def add_tasks(
    path: Path, rows: Sequence[Mapping[str, Any]], batches: Sequence[BatchRecord]
) -> None:
    """Add `rows` to the last of the `batches`, and store their records. No earlier task changes."""
    new = pd.DataFrame(rows, dtype=object).assign(batch=len(batches))
    records = [batch.model_dump(mode="json") for batch in batches]
    made = Provenance(stage="export-tasks", seed=batches[-1].seed, summary={"batches": records})
    tasks = pd.concat([read_tasks(path).astype(object), new])
    write_parquet(path, tasks, with_metadata(TASKS, tasks.columns), made)


def check_same_sides(tasks: pd.DataFrame, candidates: pd.DataFrame) -> None:
    """Refuse candidates that put most of the tasks' sentences or authors on another side.

    A few may differ, since people do change sides.
    """
    for column, noun in ("id", "sentences"), ("author", "authors"):
        before, now = (table[[column, "side"]].drop_duplicates() for table in (tasks, candidates))
        pairs = before[before[column] != ""].dropna().merge(now, on=column)
        stayed = (pairs["side_x"] == pairs["side_y"]).groupby(pairs[column]).any()
        if 2 * (moved := int((~stayed).sum())) > len(stayed):
            raise InputError(
                f"{moved:,} {noun} of the exported tasks would now be on another side. Run select "
                "with the --side values of the first batch, or start another --study."
            )


def check_sides(tasks: pd.DataFrame, sides: Sequence[str], settings_file: Path) -> None:
    """Refuse settings that have lost a side of the exported tasks."""
    if strangers := sorted(set(tasks.loc[~tasks["gold"], "side"]) - set(sides or [""])):
        problem = (
            f"tasks were exported with the side {strangers[0]!r}. Put it back in scheme.sides."
            if strangers[0]
            else "tasks were exported without sides. Set scheme.sides back to []."
        )
        raise InputError(problem, settings_file)


def phrases_by_task(tasks: pd.DataFrame) -> dict[str, list[str]]:
    """The phrase that a worker sees at each step of each task."""
    steps, found = Spans.of(tasks["path"]), list[list[str]]()
    for rows, trees in TreeArrays.in_parts(tasks["tree"]):
        part, (_, theirs) = tasks.iloc[rows], steps.of_trees(rows)
        phrases, fits = trees.phrases(part["text"], theirs)
        ends = theirs.tree.searchsorted(range(len(part) + 1)).tolist()
        found += (phrases[first:last] for first, last in pairwise(ends))
        for row in np.flatnonzero(~fits):
            text, tree, path = (part[name].iloc[row] for name in ("text", "tree", "path"))
            found[rows.start + row] = cut(text, read_words(tree), spans(path))
    return dict(zip(tasks["id"].tolist(), found, strict=True))


def context_by_task(tasks: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """The text to show before and after each task that has any."""
    rows = tasks.reindex(columns=["id", *CONTEXT]).astype(object).fillna("").to_numpy()
    return {task: (before, after) for task, before, after in rows if before or after}
