"""The rows of a platform's report that are no judgment of one of the study's tasks."""

import html
import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from ibc_build.io.tables import text_column
from ibc_build.util.arrays import Integers


def our_phrases(tasks: pd.Series[str], phrases: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """How many `steps` each row's task has in this study, and their phrases `joined`."""
    codes, distinct = pd.factorize(tasks)
    ours = [phrases.get(task, ()) for task in distinct.tolist()]
    steps, joined = np.array(list(map(len, ours)), int), pd.array(list(map("\0".join, ours)), "str")
    return pd.DataFrame({"steps": steps[codes], "joined": joined[codes]}, tasks.index)


def find_misfits(
    table: pd.DataFrame,
    judgments: pd.DataFrame,
    last: Integers,
    ours: pd.DataFrame,
    phrases: Mapping[str, Sequence[str]],
) -> dict[int, str]:
    """Why each row that is no judgment of one of the study's tasks is not, by line."""
    steps = numbered(table, "phrase_{}")
    shown = table[[f"phrase_{step}" for step in steps]].astype("str")
    # Nearly all rows repeat our phrases exactly. Only the others need a closer look.
    is_same = _joined(shown) == (ours["joined"] if steps else "")
    doubtful = ~is_same | (ours["steps"] < np.maximum(last, 1))
    shown, misfits = shown[doubtful], {}
    cells = (text_column(shown, name).tolist() for name in shown.columns)
    for line, task, answered, *theirs in zip(
        shown.index, judgments["task"][doubtful], last[doubtful], *cells, strict=True
    ):
        if why := _mismatch(
            task, answered, dict(zip(steps, theirs, strict=True)), phrases.get(task)
        ):
            misfits[line] = f"{why}. Check --study."
    is_unnamed = (judgments[["task", "worker", "judgment"]] == "").any(axis=1)
    unnamed = "task_id, _worker_id or _id is empty. Download it again."
    return misfits | dict.fromkeys(table.index[is_unnamed], unnamed)


def _joined(cells: pd.DataFrame) -> pd.Series[str]:
    """Each row's cells up to the last that is filled, with a zero byte between them."""
    if cells.empty:
        return pd.Series("", cells.index, "str")
    columns = pa.Table.from_pandas(cells, preserve_index=False).columns
    zero = pa.scalar("\0", pa.large_string())
    joined = compute.binary_join_element_wise(*columns, zero, null_handling="replace")
    return pd.Series(compute.ascii_rtrim(joined, "\0"), cells.index, "str")


def numbered(table: pd.DataFrame, field: str) -> list[int]:
    """The numbers of columns such as `answer_1` and `answer_2`, in order."""
    found = (re.fullmatch(field.format(r"([1-9]\d{0,3})"), name) for name in table.columns)
    return sorted(int(each[1]) for each in found if each)


def _mismatch(
    task: str, last: int, shown: dict[int, str], ours: Sequence[str] | None
) -> str | None:
    """Why a row whose `last` answer is to that step does not fit the study's task, if so."""
    if ours is None:
        return f"task {task!r} is not in this study"
    if last > len(ours):
        return f"there is an answer_{last}, but task {task} has {len(ours)} steps"
    for step, phrase in enumerate(ours, 1):
        cell = shown.get(step) or phrase
        theirs = html.unescape(cell)
        if phrase not in (cell, theirs) and _ascii_letters(theirs) != _ascii_letters(phrase):
            return f"phrase_{step} is {theirs!r}, but this study's is {phrase!r}"
    return None


def _ascii_letters(text: str) -> str:
    """The part of a phrase that survives a trip through a spreadsheet."""
    return re.sub("[^a-z]", "", text.encode("ascii", "ignore").decode().lower())
