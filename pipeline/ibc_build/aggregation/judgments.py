"""The table of what workers answered: a row for each step of each judgment.

`answer` is empty where it could not be read. `expected` is the gold answer that the platform had.
`attempt` is the try at the quiz that the worker was on, and `listing` is the
`SubmissionStatus` from Prolific's export.

A large study has millions of rows and few distinct texts, so `merge` makes its text `categorical`.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from ibc_build.aggregation.categories import combined, concat
from ibc_build.io.parquet import parquet_batches, to_frame
from ibc_build.study.migrations import upgrade_judgments
from ibc_build.study.outputs import read_output, write_parts
from ibc_build.study.provenance import Provenance, read_provenance
from ibc_build.util.arrays import Integers

JUDGMENTS = pa.schema(
    [
        ("judgment", pa.string()),
        ("task", pa.string()),
        ("worker", pa.string()),
        ("step", pa.int32()),
        ("answer", pa.string()),
        ("expected", pa.string()),
        ("time", pa.timestamp("us", "UTC")),
        ("country", pa.string()),
        ("flagged", pa.bool_()),
        ("simulated", pa.bool_()),
        ("source", pa.string()),
        ("attempt", pa.int32()),
        ("listing", pa.string()),
        ("seconds", pa.float32()),
        ("kind", pa.string()),
    ]
)

NODE = ["task", "step"]
MODEL_PREFIX = "model:"
"""A model's worker id is this and its name, so that it cannot be taken for a person's."""
_IDENTITY = ["worker", "task", "judgment"]
_ROWS_AT_ONCE = 100_000


class Source(StrEnum):
    CROWDFLOWER = "crowdflower"
    LABEL_STUDIO = "labelstudio"
    SERVER = "server"
    TABLE = "table"
    ANNOTATE = "annotate"


class Kind(StrEnum):
    """Who gave a judgment."""

    HUMAN = "human"
    MODEL = "model"
    SIMULATED = "simulated"


class SubmissionStatus(StrEnum):
    """What Prolific's export says of a submission."""

    UNCHECKED = ""
    LISTED = "listed"
    """It awaits review. Prolific pays the full reward unless it is returned or rejected."""
    ACTIVE = "active"
    PARTIALLY_APPROVED = "partially_approved"
    UNKNOWN = "unknown"
    APPROVED = "approved"
    SCREENED_OUT = "screened_out"
    TIMED_OUT = "timed_out"
    VOUCHED = "vouched"
    """The researcher invited this worker by some other way."""
    RETURNED = "returned"
    """The worker returned the submission, which withdraws their consent."""
    REJECTED = "rejected"
    UNLISTED = "unlisted"
    """Prolific never sent this worker, so the id is made up."""


VOID = (SubmissionStatus.RETURNED, SubmissionStatus.REJECTED, SubmissionStatus.UNLISTED)
"""The answers of these submissions are not votes."""


class Judgment(NamedTuple):
    worker: str
    answers: list[str]
    """One for each step."""


def read_judgments(path: Path) -> pd.DataFrame:
    return upgrade_judgments(read_output(path), read_provenance(path).format)


def stream_judgments(path: Path, tasks: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
    """The same, some rows at a time, and perhaps only those of some `tasks`."""
    version = read_provenance(path).format
    for batch in parquet_batches(path, lambda names: list(range(len(names))), _ROWS_AT_ONCE):
        if tasks is not None:
            batch = batch.filter(compute.is_in(batch["task"], pa.array(tasks, pa.string())))
        yield upgrade_judgments(to_frame(batch), version)


def write_judgments(path: Path, answers: pd.DataFrame, origin: Provenance) -> None:
    """Some rows at a time, since as plain text they take ten times the room."""
    table = pa.Table.from_pandas(answers[JUDGMENTS.names], preserve_index=False)
    parts = (table.slice(first, _ROWS_AT_ONCE) for first in range(0, len(table), _ROWS_AT_ONCE))
    write_parts(path, (part.cast(JUDGMENTS) for part in parts), JUDGMENTS, origin, private=True)


def merge(tables: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Merge tables of answers into one, in time order and without duplicates.

    Of two copies of an answer the later is kept, unless it is empty. The second table returned
    lists the copies that changed an answer, with the old one in `before`.
    """
    copies = concat(tables)
    node = pd.Series(combined(copies, [*_IDENTITY, "step"]))
    is_replaced, before = node.duplicated(keep="last"), copies["answer"][:0]
    if is_replaced.any():
        latest = copies["answer"].mask(copies["answer"] == "").groupby(node).ffill()
        copies["answer"], before = latest.fillna(copies["answer"]), latest.groupby(node).shift()
        before = before[before.notna() & (before != latest)]
    rows = _time_order(copies)
    rows = rows[~is_replaced.to_numpy()[rows]]
    answers = copies[JUDGMENTS.names].take(rows).reset_index(drop=True)
    return answers, copies.loc[before.index].assign(before=before)


def _time_order(answers: pd.DataFrame) -> Integers:
    """The rows of one page share a time, and their ids are numbers that count up. Rows without a
    time come last, and a plain table keeps its own order."""
    ids = answers["judgment"].cat
    digits = ids.categories.str.len().to_numpy()[ids.codes]
    ties = combined(answers.assign(digits=digits), ["digits", "judgment", "worker", *NODE])
    ties[answers["source"] == Source.TABLE] = np.iinfo(np.int64).max
    order = ties.argsort(kind="stable")
    by_time: Integers = answers["time"].to_numpy("datetime64[us]")[order].argsort(kind="stable")
    return order[by_time]


def excluding(answers: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """The answers without the judgments that are in `others`."""
    ours, theirs = (pd.MultiIndex.from_frame(table[_IDENTITY]) for table in (answers, others))
    return answers[~ours.isin(theirs)]


def nth_tries(answers: pd.DataFrame, n: int) -> pd.DataFrame:
    """Each worker's nth judgment of each task. Only on the first is the sentence new to them."""
    node = pd.Series(combined(answers, ["worker", *NODE]))
    nth = ~node.duplicated() if n == 1 else node.groupby(node).cumcount() == n - 1
    return answers[nth.to_numpy()]


def by_task(answers: pd.DataFrame) -> dict[str, list[Judgment]]:
    """Group answers by task. A worker must have judged a task only once, with steps in order."""
    given: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    columns = (answers[name].tolist() for name in ("task", "worker", "answer"))
    for task, worker, answer in zip(*columns, strict=True):
        given[task].setdefault(worker, []).append(answer)
    return {task: list(map(Judgment._make, theirs.items())) for task, theirs in given.items()}


def worker_hash(worker: str) -> str:
    """The hash by which a withdrawn worker is remembered, so that no report brings them back."""
    return hashlib.sha256(worker.casefold().encode()).hexdigest()


def without(answers: pd.DataFrame, hashes: Collection[str]) -> pd.DataFrame:
    workers = answers["worker"].unique() if hashes else ()
    gone = [each for each in workers if worker_hash(each) in hashes]
    return answers[~answers["worker"].isin(gone)]


def count_judgments(answers: pd.DataFrame) -> int:
    return len(pd.unique(combined(answers, _IDENTITY)))
