"""The table of what workers answered: a row for each step of each judgment.

`answer` is empty where it could not be read. `expected` is the gold answer that the platform had.
"""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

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
    ]
)

_IDENTITY = ["worker", "task", "judgment"]


def merge(tables: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All the answers, once each and in time order, and the copies that changed one from `before`.

    Of two copies of an answer the later is kept, unless it is empty.
    """
    copies = pd.concat(tables, ignore_index=True)
    key = [*_IDENTITY, "step"]
    copies["answer"] = copies["answer"].mask(copies["answer"] == "")
    copies["answer"] = copies.groupby(key)["answer"].ffill()
    copies["before"] = copies.groupby(key)["answer"].shift()
    changes = copies[copies["before"].notna() & (copies["before"] != copies["answer"])]
    answers = copies.drop_duplicates(key, keep="last").fillna({"answer": ""})
    # The rows of one page share a time, and their ids are numbers that count up.
    answers["digits"] = answers["judgment"].str.len()
    in_order = answers.sort_values(
        ["time", "digits", "judgment", *key[:2], "step"], ignore_index=True
    )
    return in_order.filter(JUDGMENTS.names), changes


def nth_tries(answers: pd.DataFrame, n: int) -> pd.DataFrame:
    """Each worker's nth judgment of each task. Only on the first is the sentence new to them."""
    return answers[answers.groupby(["worker", "task", "step"]).cumcount() == n - 1]


def count_judgments(answers: pd.DataFrame) -> int:
    return len(answers.drop_duplicates(_IDENTITY))
