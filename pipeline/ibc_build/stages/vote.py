"""`vote`: a label for each task of any table of judgments."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ibc_build.aggregation.spellings import read_scale
from ibc_build.aggregation.table_vote import COLUMNS, Vote, count
from ibc_build.io.files import AnyPath, paths
from ibc_build.io.overwriting import check_overwrite
from ibc_build.io.tables import write_csv
from ibc_build.platforms.judgment_tables import read_judgment_table
from ibc_build.study.choices import VotingMethod
from ibc_build.util.errors import check_choice, check_range


def vote(
    judgments: AnyPath | Sequence[AnyPath] | pd.DataFrame,
    *,
    output: AnyPath | None = None,
    method: VotingMethod = VotingMethod.MAJORITY,
    task_column: str = "task",
    worker_column: str = "worker",
    label_column: str = "label",
    order: str | Sequence[object] | None = None,
    kind_column: str | None = None,
    epsilon: float = 0.1,
    keep_rejected: bool = False,
    encoding: str = "utf-8",
) -> Vote:
    """Label each task, and write the table to `output` if that is given.

    `order` lists the labels of a scale. Rows whose `kind_column` says `model` are not votes: each
    such worker takes the alt-test. Judgments that their platform rejected are left out, unless
    `keep_rejected`.
    """
    check_choice("method", method, VotingMethod)
    check_range("epsilon", epsilon, 0, 1)
    scale = {} if order is None else read_scale(order)
    if output:
        check_overwrite(Path(output), ".csv", [",".join(COLUMNS)], "voted labels")
    source = judgments if isinstance(judgments, pd.DataFrame) else paths(judgments)
    table = read_judgment_table(
        source, task_column, worker_column, label_column, kind_column, encoding
    )
    result = count(table, method, scale, epsilon, keep_rejected)
    if output:
        write_csv(Path(output), result.table)
    return result
