"""The table of what workers answered: a row for each step of each judgment."""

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
        ("time", pa.timestamp("us", "UTC")),
        ("country", pa.string()),
        ("flagged", pa.bool_()),
        ("simulated", pa.bool_()),
    ]
)

_IDENTITY = ["worker", "task", "judgment"]


def merge(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """All the answers, once each and in time order. Of two copies, the earlier table's is kept."""
    answers = pd.concat([table for table in tables if len(table)], ignore_index=True)
    answers["flagged"] = answers.groupby(_IDENTITY)["flagged"].transform("any")
    answers = answers.drop_duplicates([*_IDENTITY, "step"])
    # The rows of one page share a time, and their ids are numbers that count up.
    answers["digits"] = answers["judgment"].str.len()
    in_order = answers.sort_values(["time", "digits", "judgment"], kind="stable", ignore_index=True)
    return in_order.drop(columns="digits")


def first_tries(answers: pd.DataFrame) -> pd.DataFrame:
    """Each worker's first judgment of each task. On a later try they have seen the sentence."""
    first = answers.groupby(["worker", "task"])["judgment"].transform("first")
    return answers[answers["judgment"] == first]


def count_judgments(answers: pd.DataFrame) -> int:
    return len(answers.drop_duplicates(_IDENTITY))
