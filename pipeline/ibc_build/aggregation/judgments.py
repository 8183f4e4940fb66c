"""The table of what workers answered: a row for each step of each judgment.

`answer` is empty where it could not be read. `expected` is the gold answer that the platform had.
`attempt` is the try at the quiz that the worker was on, and `listing` is the
`SubmissionStatus` from Prolific's export.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from ibc_build.study.migrations import upgrade_judgments
from ibc_build.study.outputs import read_output
from ibc_build.study.provenance import read_provenance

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


def merge(tables: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Merge tables of answers into one, in time order and without duplicates.

    Of two copies of an answer the later is kept, unless it is empty. The second table returned
    lists the copies that changed an answer, with the old one in `before`.
    """
    copies = pd.concat(tables, ignore_index=True)
    key = [*_IDENTITY, "step"]
    copies["answer"] = copies["answer"].mask(copies["answer"] == "")
    node = copies.groupby(key, sort=False).ngroup()
    copies["answer"] = copies["answer"].groupby(node).ffill()
    copies["before"] = copies["answer"].groupby(node).shift()
    changes = copies[copies["before"].notna() & (copies["before"] != copies["answer"])]
    answers = copies.loc[~node.duplicated(keep="last"), JUDGMENTS.names].fillna({"answer": ""})
    # The rows of one page share a time, and their ids are numbers that count up.
    order = answers[["judgment", "worker", "task", "step"]]
    order.insert(0, "digits", answers["judgment"].str.len())
    order = order.mask(answers["source"] == Source.TABLE, axis=0)  # A table keeps its own order.
    order.insert(0, "time", answers["time"])
    rows = order.sort_values(list(order.columns)).index
    return answers.loc[rows].reset_index(drop=True), changes


def excluding(answers: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """The answers without the judgments that are in `others`."""
    ours, theirs = (pd.MultiIndex.from_frame(table[_IDENTITY]) for table in (answers, others))
    return answers[~ours.isin(theirs)]


def nth_tries(answers: pd.DataFrame, n: int) -> pd.DataFrame:
    """Each worker's nth judgment of each task. Only on the first is the sentence new to them."""
    return answers[answers.groupby(["worker", "task", "step"], sort=False).cumcount() == n - 1]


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
    gone = [each for each in answers["worker"].unique() if worker_hash(each) in hashes]
    return answers[~answers["worker"].isin(gone)]


def count_judgments(answers: pd.DataFrame) -> int:
    return int((~answers.duplicated(_IDENTITY)).sum())
