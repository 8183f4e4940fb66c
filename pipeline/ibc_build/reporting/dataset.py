"""A treebank and its judgments, made fit to hand to strangers."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ibc_build.tasks.table import phrases_by_task
from ibc_build.treebank.columns import SPAN_FIELDS, spans
from ibc_build.util.folds import assign_folds, author_groups

SHARES = {"train": 0.8, "test": 0.1, "validation": 0.1}
"""In the order in which they get an author if there are too few for all."""

PUBLIC_JUDGMENTS = pa.schema(
    [
        ("id", pa.string()),
        ("step", pa.int32()),
        *SPAN_FIELDS,
        ("phrase", pa.string()),
        ("worker", pa.string()),
        ("answer", pa.string()),
        ("counted", pa.bool_()),
        ("simulated", pa.bool_()),
    ]
)


def assign_splits(
    authors: Sequence[str], sides: Sequence[str], rng: np.random.Generator
) -> list[str]:
    """Each sentence's split. An author is never divided, and each side is shared out by itself."""
    rows = pd.DataFrame({"author": author_groups(authors), "side": sides})
    groups = rows.groupby("author")["side"].agg(["first", "size"]).sample(frac=1, random_state=rng)
    names = list(SHARES)
    split: dict[object, int] = {}
    for _, side in groups.sort_values("size", ascending=False, kind="stable").groupby("first"):
        folds = assign_folds(side[["size"]].to_numpy(), list(SHARES.values()))
        split |= zip(side.index, folds.tolist(), strict=True)
    return [names[split[author]] for author in rows["author"]]


def public_judgments(answers: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    """The answers to `tasks`, with nothing that a platform also has but the answers themselves."""
    phrases = phrases_by_task(tasks)
    steps = pd.DataFrame(
        [
            (task, step, *span, phrase)
            for task, path in zip(tasks["id"], map(spans, tasks["path"]), strict=True)
            for step, (span, phrase) in enumerate(zip(path, phrases[task], strict=True), 1)
        ],
        columns=["id", "step", "start", "end", "phrase"],
    )
    rows = steps.merge(answers.rename(columns={"task": "id"}), on=["id", "step"])
    rows["worker"] = rows["worker"].map(_pseudonyms(rows))
    return rows.filter(PUBLIC_JUDGMENTS.names).sort_values(
        ["id", "step", "worker"], ignore_index=True
    )


def _pseudonyms(rows: pd.DataFrame) -> Mapping[str, str]:
    """Workers are numbered in the order of their published answers. So a pseudonym tells nothing
    that its rows do not, and there is no hash to reverse or key to lose."""
    answers = rows.set_index(["id", "step", "answer", "counted"]).groupby("worker").groups
    in_order = sorted(answers, key=lambda worker: sorted(answers[worker]))
    width = len(str(len(in_order)))
    return {str(worker): f"annotator-{n:0{width}}" for n, worker in enumerate(in_order, 1)}
